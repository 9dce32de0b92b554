#let data = json(bytes(sys.inputs.content))
#let accent = rgb("#0b6b68")
#let muted = rgb("#4d5860")
#let alarm = rgb("#9b1c1c")
#let small(body) = text(size: 8.5pt, fill: muted, body)
// Lets a very long word wrap instead of running off the page.
#show regex("\S{40,}"): word => word.text.clusters().join("\u{200b}")

#set document(title: data.heading)
#set page(paper: "a4", margin: 16mm)
#set text(font: "Libertinus Serif", size: 11pt, lang: data.language)
#set par(spacing: 0.8em)
#show heading: set text(size: 13pt, fill: accent)

#let ruled(_, y) = if y > 0 { (top: 0.4pt + luma(190)) }
#let panel(body) = block(width: 100%, inset: 10pt, radius: 4pt, fill: rgb("#e8f3f2"), body)
#let opening = [
  #if data.simulated != "" {
    block(width: 100%, inset: 5pt, stroke: 0.7pt, align(center, strong(data.simulated)))
  }
  #text(size: 21pt, weight: "bold", fill: accent, data.heading)

  #data.about.join(" · ")
]
