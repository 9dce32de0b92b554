#opening
#if data.answer != "" { panel(text(size: 16pt, weight: "bold", data.answer)) }

#for section in data.sections {
  heading(section.heading)
  for line in section.lines.filter(entry => entry != "") { par(line) }
  if section.icons != "" { image(bytes(section.icons), format: "svg", width: 70mm, alt: data.answer) }
  if section.rows.len() > 0 {
    table(
      columns: section.header.len(),
      stroke: ruled,
      inset: (x: 5pt, y: 6pt),
      table.header(..section.header.map(strong)),
      ..section.rows.flatten(),
    )
  }
}

#v(6pt)
#small(data.note)
