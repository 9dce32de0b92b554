"""A hundred figures, some of them filled: the one drawing for screen and paper."""

BENEFIT, HARM, REST, MARKED = "#0b6b68", "#a8480f", "#7c8790", "#ffe9a8"


def icon_array(share: float, is_harm: bool, other: float | None = None, per_row: int = 20) -> str:
    """SVG. Filled and hollow differ without colour too. A rare event fills part of a figure.

    The figures by which it differs from the `other` share stand in a box.
    """
    colour = HARM if is_harm else BENEFIT
    filled = min(round(100 * share), 99)
    first, end = sorted((filled, filled if other is None else min(round(100 * other), 99)))
    parts = []
    for row in range(100 // per_row):
        left, right = (min(max(index - row * per_row, 0), per_row) for index in (first, end))
        if left < right:
            parts.append(
                f'<rect x="{12 * left + 0.4}" y="{17 * row + 0.4}" height="16.2" rx="2" '
                f'width="{12 * (right - left) - 0.8}" fill="{MARKED}" stroke="#1b262c" '
                'stroke-width=".8"/>'
            )
    for index in range(100):
        x, y = 12 * (index % per_row), 17 * (index // per_row)
        head = colour if index < max(filled, 1) else "none"
        body, line = (colour, colour) if index < filled else ("none", REST)
        parts.append(
            f'<g transform="translate({x} {y})" stroke="{line}" stroke-width=".8">'
            f'<circle cx="6" cy="4" r="2.6" fill="{head}"/>'
            f'<path d="M2 15v-3.5a4 3.6 0 0 1 8 0V15z" fill="{body}"/></g>'
        )
    size = f"{12 * per_row} {1700 // per_row}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}">{"".join(parts)}</svg>'
