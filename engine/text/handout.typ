#set page(footer: context align(right, small(counter(page).display("1 / 1", both: true))))
#let section(title, body) = if body != none [#heading(title) #body]
#let points(items) = if items.len() > 0 { list(..items) }
#let sentences(items) = items.filter(item => item != "").join(" ")

#set text(size: 10.5pt)
#set par(leading: 0.5em)
#opening

#panel[
  #text(size: 16pt, weight: "bold", data.decision)

  #data.instructions.join(" · ")

  #for warning in data.warnings { par(text(fill: alarm, weight: "bold", warning)) }
  #for (label, body) in data.remarks { par[#strong(label) #body] }
]

#section(data.titles.next, points(data.next_steps))
#section(data.titles.choice, sentences(data.introduction))
#section(data.titles.priorities, sentences(data.priorities))
#section(data.titles.questions, points(data.questions))

#if data.entries.len() > 0 {
  heading(data.titles.options)
  par(sentences(data.verdict))
  let count = data.entries.len()
  table(
    columns: (1fr,) * count,
    stroke: none,
    inset: (x: 4pt, y: 3pt),
    table.header(..data.entries.map(entry => table.cell(fill: rgb("#e8f3f2"), inset: 5pt)[
      #strong(entry.label) #if entry.is_chosen { text(fill: accent)[(#data.titles.chosen)] }
    ])),
    ..data.entries.map(entry => small(entry.notes.join(linebreak()))),
    ..data.cards.map(card => table.cell(colspan: count, breakable: false, inset: 0pt, {
      line(length: 100%, stroke: 0.4pt + luma(190))
      v(-7pt)
      table(
        columns: (1fr,) * count,
        stroke: none,
        inset: (x: 4pt, y: 2pt),
        table.cell(colspan: count)[#strong(card.title) #card.when],
        ..card.cells.map(cell => {
          if cell.figure != "" { text(size: 13pt, weight: "bold", cell.figure + " ") }
          text(size: 9.5pt, cell.sentence)
          if cell.icons == "" and cell.figure != "" { linebreak() }
          if cell.icons != "" {
            block(above: 3pt, below: 4pt, image(bytes(cell.icons), format: "svg", width: 38mm, alt: cell.figure))
          }
          text(size: 9.5pt, cell.difference)
          if cell.difference != "" { linebreak() }
          small(sentences(cell.details))
        }),
        ..if card.legend != "" { (table.cell(colspan: count, small(card.legend)),) },
        ..if card.drawing != "" {
          (table.cell(colspan: count, image(bytes(card.drawing), format: "svg", width: 120mm, alt: card.title)),)
        },
      )
      v(3pt)
    })),
  )
}

#section(data.titles.ruled_out, points(data.ruled_out))
#section(data.titles.sources, small(sentences(data.sources)))
