"""Which columns were known before the choice. The user confirms what is ticked."""

from typing import Any

import pandas as pd
import streamlit as st

from tandem.engine.io import Column, Context, concern
from tandem.pages.data.upload_state import Upload, kept
from tandem.pages.markup import plain

TYPES = {
    "number": "Number",
    "flag": "Yes or no",
    "ordinal": "Ordered levels",
    "category": "Unordered levels",
}
HEADINGS = ["Column", "Shown as", "Type", "Unit", "Levels, in order", "Lowest to highest"]
CONFIRMATION = "Each of these was known before the treatment was chosen"


def ask(
    upload: Upload, key: str, columns: list[Column], context: Context, all_chosen: bool = False
) -> dict[str, dict[str, Any]] | None:
    """None until it is confirmed. With `all_chosen`, the user has already picked the columns."""
    if not columns:
        return {}
    st.subheader("What is known before the choice", anchor=False)
    concerns = upload.once(
        "concerns",
        (columns, context),
        lambda: {column.header: concern(column, context) for column in columns},
    )
    for text in sorted(set(concerns.values()) - {""}):
        named = ", ".join(header for header, found in concerns.items() if found == text)
        st.warning(plain(f"{text}{', so left out' * (not all_chosen)}: {named}"))
    used = list(concerns)
    if not all_chosen:
        proposed = [header for header, text in concerns.items() if not text]
        # Another outcome brings other doubts, so the proposal starts again.
        used = st.multiselect(
            "Columns that may shape the estimates",
            used,
            proposed,
            select_all=False,
            **kept(f"{key}:used:{hash((*used, '', *proposed))}"),
        )
    chosen = [column for column in columns if column.header in used]
    if not chosen:
        return {}
    attributes = _details(upload, key, chosen)
    is_confirmed = st.checkbox(
        CONFIRMATION,
        help="A later value makes the estimates look good, and hides a treatment’s effect.",
        **kept(f"{key}:confirmed:{hash(tuple(attributes))}"),
    )
    return attributes if is_confirmed else None


def _details(upload: Upload, key: str, columns: list[Column]) -> dict[str, dict[str, Any]]:
    # A table forgets its edits when it leaves the screen, so it then starts from the last ones.
    answers: dict[str, tuple] = upload.once(f"{key}:details", None, dict)
    widget = f"{key}:attributes:{hash(tuple(columns))}"
    if widget not in st.session_state or f"{widget}:rows" not in st.session_state:
        rows = [answers.get(column.header) or _proposed(column) for column in columns]
        st.session_state[f"{widget}:rows"] = pd.DataFrame(rows, columns=HEADINGS)
    edited = st.data_editor(
        st.session_state[f"{widget}:rows"],
        hide_index=True,
        disabled=["Column", "Lowest to highest"],
        height="content",
        column_config={
            "Type": st.column_config.SelectboxColumn(options=list(TYPES.values()), required=True)
        },
        key=widget,
    )
    kinds = {label: kind for kind, label in TYPES.items()}
    attributes: dict[str, dict[str, Any]] = {}
    for row, column in zip(
        edited.fillna("").itertuples(index=False, name=None), columns, strict=True
    ):
        header, label, kind, unit, levels, _ = row
        if row != _proposed(column):
            answers[header] = row
        else:
            answers.pop(header, None)
        attributes[header] = {"label": label or header, "type": kinds[kind]}
        attributes[header] |= {"unit": unit} if unit else {}
        if kinds[kind] in ("ordinal", "category"):
            attributes[header]["levels"] = [level.strip() for level in levels.split("|")]
    return attributes


def _proposed(column: Column) -> tuple[str, ...]:
    has_levels = column.type != "flag" and (column.type != "number" or len(column.values) < 8)
    return (
        column.header,
        column.label,
        TYPES.get(column.type, TYPES["category"]),
        "%" if column.type == "number" and column.has_percent_signs else "",
        " | ".join(column.levels) if has_levels else "",
        column.extent,
    )
