"""A hundred figures, some of them filled: the one drawing for screen and paper."""

BENEFIT, HARM, REST = "#0b6b68", "#a8480f", "#7c8790"


def icon_array(share: float, is_harm: bool) -> str:
    """SVG. Filled and hollow differ without colour too. A rare event fills part of a figure."""
    colour = HARM if is_harm else BENEFIT
    filled = min(round(100 * share), 99)
    figures = []
    for index in range(100):
        x, y = 12 * (index % 20), 17 * (index // 20)
        head = colour if index < max(filled, 1) else "none"
        body, line = (colour, colour) if index < filled else ("none", REST)
        figures.append(
            f'<g transform="translate({x} {y})" stroke="{line}" stroke-width=".8">'
            f'<circle cx="6" cy="4" r="2.6" fill="{head}"/>'
            f'<path d="M2 15v-3.5a4 3.6 0 0 1 8 0V15z" fill="{body}"/></g>'
        )
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 240 85">{"".join(figures)}</svg>'
