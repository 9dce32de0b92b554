#let data = json(bytes(sys.inputs.content))
#let accent = rgb("#0b6b68")
#let muted = rgb("#4d5860")
#let alarm = rgb("#9b1c1c")
#let small(body) = text(size: 8.5pt, fill: muted, body)
// Lets a very long word wrap instead of running off the page.
#show regex("\S{40,}"): word => word.text.clusters().join("\u{200b}")

#set document(title: "Your treatment decision")
#set page(paper: "a4", margin: 16mm)
#set text(font: "Libertinus Serif", size: 11pt, lang: "en")
#set par(spacing: 0.8em)
#show heading: set text(size: 13pt, fill: accent)

#let sheet = [
  #if data.simulated {
    block(width: 100%, inset: 5pt, stroke: 0.7pt, align(center, strong[
      Simulated demo. These figures do not describe real patients.
    ]))
  }
  #text(size: 21pt, weight: "bold", fill: accent)[Your treatment decision]

  #data.patient · #data.title · #data.day

  #block(width: 100%, inset: 10pt, radius: 4pt, fill: rgb("#e8f3f2"))[
    #text(size: 16pt, weight: "bold", data.decision)

    #data.instructions.join(" · ")

    #for warning in data.warnings { par(text(fill: alarm, weight: "bold", warning)) }
    #if data.reason != "" { par[*Why it was chosen even so:* #data.reason] }
    #if data.note != "" { par[*Note:* #data.note] }
  ]

  = What matters to you
  The weights used to rank the options: #data.priorities.join(", ").

  = What you could expect, from the clinic’s records
  #data.verdict

  #if data.options.len() > 0 {
    table(
      columns: (0.75fr,) + (1fr,) * data.options.len(),
      stroke: (_, y) => if y > 0 { (top: 0.4pt + luma(190)) },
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
          #if cell.icons != "" {
            image(bytes(cell.icons), format: "svg", width: 42mm, alt: cell.text)
          }
        ]),
      )).flatten(),
    )
  }

  #if data.excluded.len() > 0 [
    = Ruled out for you
    #list(..data.excluded)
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
