"""From an uploaded file to stored records. Nothing is stored before the last button."""

from io import BytesIO

import streamlit as st

from tandem.engine.conditions import parse_condition
from tandem.engine.io import (
    HEADER_SEARCH_ROWS,
    Report,
    Table,
    known_sources,
    matching_condition,
    missing_words,
    read_table,
    sheet_titles,
)
from tandem.pages import markup
from tandem.pages.access import user_store
from tandem.pages.condition_workspace import THERAPY
from tandem.pages.data import existing_condition, new_condition, storing, undo
from tandem.pages.data.page_words import in_page_words
from tandem.pages.data.upload_state import FILE_TYPES, Upload, choose, kept
from tandem.pages.markup import download, plain

NEW = "@new"


def render() -> None:
    upload: Upload | None = st.session_state.get("upload")
    if upload is None or upload.stored:
        key = f"file:{upload and upload.id}"
        st.file_uploader(
            "A table of consultations", FILE_TYPES, key=key, on_change=_take, args=[key]
        )
    if upload is None:
        st.caption(
            "Excel, CSV, a REDCap export, SPSS, Stata or SAS. It needs a column for the treatment "
            "and at least one outcome. An empty template is under Stored records."
        )
    elif upload.stored:
        _done(*upload.stored)
    else:
        _ask(upload)


def _take(key: str) -> None:
    file, upload = st.session_state[key], st.session_state.get("upload")
    # A browser can report the same file again with the first answer, which must not start afresh.
    if file and not (upload and upload.id == file.file_id):
        st.session_state["upload"] = Upload(_copy(file), id=file.file_id)


def _take_dictionary(upload: Upload, key: str) -> None:
    upload.dictionary = (file := st.session_state[key]) and _copy(file)


def _copy(file: BytesIO) -> BytesIO:
    """Streamlit forgets an uploaded file as soon as its widget leaves the screen."""
    content = BytesIO(file.getvalue())
    content.name = file.name
    return content


def _ask(upload: Upload) -> None:
    table, key = _table(upload)
    with st.expander(f"{len(table.cells):,} rows under the header"):
        st.dataframe(table.first_rows(), hide_index=True)
    sources = known_sources(user_store())
    conditions = {name: parse_condition(source) for name, source in sources.items()}
    titles = {NEW: "A new condition"} | {
        name: f"{condition.title} ({name})" for name, condition in conditions.items()
    }
    with st.grid(2):
        match = matching_condition(table.headers, conditions) or NEW
        name = choose("These records are for", titles, match, f"{key}:for")
        proposed = "; ".join(upload.once("missing", key, lambda: missing_words(table)))
        label = "Words that mean not known, with ; between"
        typed = st.text_input(label, proposed, **kept(f"{key}:missing"))
    missing = [word.strip() for word in typed.split(";") if word.strip()]
    key = f"{key}:{name}"
    if name == NEW:
        draft = new_condition.ask(upload, key, table, missing, list(sources))
    else:
        draft = existing_condition.ask(upload, key, table, missing, sources[name])
    if draft:
        storing.check_and_store(upload, key, draft)


def _table(upload: Upload) -> tuple[Table, str]:
    """The table, and a key that changes with the way it is read."""
    file = upload.file
    titles = upload.once("sheets", None, lambda: sheet_titles(file.getvalue(), file.name))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(plain(file.name), anchor=False, width="content")
        sheets = {None: "Find it"} | {title: title for title in titles}
        sheet = (
            choose("Sheet", sheets, None, f"{upload.id}:sheet", width=200) if titles[1:] else None
        )
        row = st.number_input(
            "Row of the header",
            1,
            HEADER_SEARCH_ROWS,
            None,
            placeholder="Find it",
            width=170,
            **kept(f"{upload.id}:header"),
        )
        with st.popover(plain(upload.dictionary.name) if upload.dictionary else "Add a dictionary"):
            key = f"{upload.id}:dictionary"
            st.file_uploader(
                "REDCap’s data dictionary, or a SAS catalogue of formats",
                ["csv", "xlsx", "sas7bcat"],
                key=key,
                on_change=_take_dictionary,
                args=[upload, key],
            )
        st.button("Use another file", on_click=st.session_state.pop, args=["upload", None])
    way = f"{upload.id}:{sheet}:{row}:{upload.dictionary and hash(upload.dictionary.getvalue())}"
    table = upload.once(
        "table",
        way,
        lambda: read_table(file, (), row, sheet, upload.dictionary),
        "Reading the file…",
    )
    return table, way


def _done(source: str, report: Report) -> None:
    condition = parse_condition(source)
    name, address, destination = condition.name, "consultation", "the consultation"
    if not THERAPY.serves(condition):
        address, destination = ("cases", "similar cases") if condition.options else ("risk", "risk")
    st.success(plain(f"Stored: {report.summary}"))
    for note in report.notes:
        st.caption(in_page_words(note))
    with st.container(horizontal=True):
        if st.button(f"Go to {destination}", type="primary"):
            st.session_state["records:therapy"] = st.session_state["records:cases"] = name
            del st.session_state["upload"]
            markup.go_to(address)
        download("Condition file", source, f"{name}.toml")
        undo.offer(name)
