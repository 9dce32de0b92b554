#let sheet = [
  #opening

  #panel[
    #text(size: 16pt, weight: "bold", data.decision)

    #data.instructions.join(" · ")

    #for warning in data.warnings { par(text(fill: alarm, weight: "bold", warning)) }
    #if data.reason != "" { par[*Why it was chosen even so:* #data.reason] }
    #if data.note != "" { par[*Note:* #data.note] }
  ]

  = What matters to you
  The weights used to rank the options: #data.priorities.join(", ").

  #heading(data.source)
  #data.verdict

  #if data.options.len() > 0 {
    table(
      columns: (0.75fr,) + (1fr,) * data.options.len(),
      stroke: ruled,
      inset: (x: 5pt, y: 6pt),
      [],
      ..data.options.map(option => [
        #strong(option.label) #if option.chosen { text(fill: accent)[(chosen)] } \
        #small(option.notes.join(linebreak()))
      ]),
      ..data.rows.map(row => (
        [#strong(row.label) #if row.period != "" [\ #small(row.period)]],
        ..row.cells.map(cell => if cell.text == "" { cell.detail } else [
          #text(size: 13pt, weight: "bold", cell.text) \ #small(cell.detail)
          #if cell.levels != "" [\ #small(cell.levels)]
          #if cell.icons != "" {
            image(bytes(cell.icons), format: "svg", width: 42mm, alt: cell.text)
          }
          #if cell.difference != "" { par(text(size: 9.5pt, cell.difference)) }
        ]),
      )).flatten(),
    )
  }

  #for curves in data.curves {
    heading(curves.label)
    image(bytes(curves.drawing), format: "svg", width: 130mm, alt: curves.label)
  }

  #if data.excluded.len() > 0 [
    = Ruled out for you
    #list(..data.excluded)
  ]

  #if data.sources.len() > 0 [
    = Published sources
    #small((..data.sources, data.sources_note).join(linebreak()))
  ]

  #v(6pt)
  #small(data.small_print)
]

// Always one page: a long sheet is laid out wider, then shrunk to fit.
#layout(room => {
  let factor = 1.0
  while measure(sheet, width: room.width / factor).height * factor > room.height - 1pt {
    factor *= 0.95
  }
  place(scale(factor * 100%, origin: top + left, box(
    width: room.width / factor,
    height: room.height / factor,
    sheet,
  )))
})
