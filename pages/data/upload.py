"""From an uploaded file to stored records. Nothing is stored before the last button."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, TypeVar

import streamlit as st

from tandem.engine.conditions import DATE, parse_condition
from tandem.engine.io import (
    HEADER_SEARCH_ROWS,
    Consultations,
    Conventions,
    Report,
    Table,
    columns_of,
    import_table,
    known_sources,
    matching_condition,
    missing_words,
    only_columns,
    parse_records,
    parse_table,
)
from tandem.pages import markup
from tandem.pages.access import user_store
from tandem.pages.condition_workspace import THERAPY
from tandem.pages.data import existing_condition, new_condition
from tandem.pages.markup import download, plain

NEW = "@new"
FILE_TYPES = ["csv", "tsv", "txt", "xlsx", "xls", "parquet"]
T = TypeVar("T")


@dataclass
class Upload:
    """One session's file, and what was worked out from it. No other session can reach it."""

    id: str
    table: Table
    stored: tuple[str, Report] | None = None
    _results: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def once(self, name: str, inputs: object, work: Callable[[], T]) -> T:
        if name not in self._results or self._results[name][0] != inputs:
            self._results[name] = inputs, work()
        return self._results[name][1]


def render() -> None:
    file = st.file_uploader(
        "A table with one row per consultation",
        type=FILE_TYPES,
    )
    if file is None:
        st.session_state.pop("upload", None)
        st.caption(
            "It needs a column for the patient, one for the treatment, and at least one outcome. "
            "An empty template is under Stored records."
        )
        return
    header_row = st.number_input(
        "Row of the header",
        1,
        HEADER_SEARCH_ROWS,
        None,
        placeholder="Find it",
        width=170,
        key=f"{file.file_id}:header",
    )
    upload: Upload | None = st.session_state.get("upload")
    if upload is None or upload.id != f"{file.file_id}:{header_row}":
        table = parse_table(file.getvalue(), file.name, header_row=header_row)
        upload = st.session_state["upload"] = Upload(f"{file.file_id}:{header_row}", table)
    if upload.stored:
        _done(upload, *upload.stored)
        return
    with st.expander(
        f"{len(upload.table.cells):,} rows under the header in row {upload.table.header_row}"
    ):
        st.dataframe(upload.table.first_rows(), hide_index=True)
    sources = known_sources(user_store())
    conditions = {name: parse_condition(source) for name, source in sources.items()}
    titles = {NEW: "A new condition"} | {
        name: f"{condition.title} ({name})" for name, condition in conditions.items()
    }
    with st.grid(2):
        place = list(titles).index(matching_condition(upload.table.headers, conditions) or NEW)
        name = st.selectbox(
            "These records are for", list(titles), place, titles.__getitem__, key=f"{upload.id}:for"
        )
        proposed = "; ".join(upload.once("missing", None, lambda: missing_words(upload.table)))
        typed = st.text_input(
            "Words that mean “not known”, with ; between", proposed, key=f"{upload.id}:missing"
        )
    missing = [word.strip() for word in typed.split(";") if word.strip()]
    columns = upload.once("columns", missing, lambda: columns_of(upload.table, missing))
    key = f"{upload.id}:{name}"
    if name == NEW:
        answer = new_condition.ask(key, columns, missing, list(sources))
    else:
        answer = existing_condition.ask(key, columns, missing, sources[name])
    if answer:
        _check_and_store(upload, *answer)


def _check_and_store(upload: Upload, source: str, used: dict[str, str]) -> None:
    """`used` gives the key or role of each header that is read."""
    st.subheader("Check and store", anchor=False)
    conventions = _conventions(upload, is_dated=DATE in used.values())
    if conventions is None:
        return
    condition = parse_condition(source)

    def rehearsal() -> tuple[Consultations, Report]:
        rows = parse_records(only_columns(upload.table, used), condition, conventions, date.today())
        return rows, import_table(user_store(), source, rows, rehearse=True)

    with st.spinner("Checking every row…"):
        rows, report = upload.once("rehearsal", (source, used, conventions), rehearsal)
    ignored = [header for header in upload.table.headers if header and header not in used]
    st.info(plain(f"To be stored: {report.summary}"))
    for note in [*([f"Ignored: {', '.join(ignored)}"] if ignored else []), *report.notes]:
        st.warning(markup.plain_lines(note))
    with st.container(horizontal=True):
        if st.button("Store these records", type="primary"):
            upload.stored = source, import_table(user_store(), source, rows)
            st.rerun()
        download("Condition file", source, f"{condition.name}.toml")


def _conventions(upload: Upload, is_dated: bool) -> Conventions | None:
    rows = {
        False: "On the row of the visit that chose the treatment",
        True: "On the next visit’s row",
    }
    next_row = is_dated and st.radio(
        "Where does the file put a treatment’s result?",
        list(rows),
        index=None,
        format_func=rows.__getitem__,
        key=f"{upload.id}:row",
    )
    if next_row is None:
        return None
    return replace(number_and_date_conventions(upload.id, is_dated), outcomes_on_next_row=next_row)


def number_and_date_conventions(key: str, is_dated: bool = True) -> Conventions:
    marks: dict[Any, str] = {None: "As the file shows", ".": "Point: 1.5", ",": "Comma: 1,5"}
    orders: dict[Any, str] = {
        None: "As the file shows",
        "day-first": "Day first",
        "month-first": "Month first",
    }
    with st.container(horizontal=True):
        decimal = st.selectbox(
            "Decimal mark",
            list(marks),
            format_func=marks.__getitem__,
            width=220,
            key=f"{key}:mark",
        )
        order = st.selectbox(
            "Date order",
            list(orders),
            format_func=orders.__getitem__,
            width=220,
            key=f"{key}:order",
            disabled=not is_dated,
        )
    return Conventions(decimal, order)


def _done(upload: Upload, source: str, report: Report) -> None:
    condition = parse_condition(source)
    name, address, destination = condition.name, "consultation", "the consultation"
    if not THERAPY.serves(condition):
        address, destination = ("cases", "similar cases") if condition.options else ("risk", "risk")
    st.success(plain(f"Stored: {report.summary}"))
    st.text("\n".join(report.notes))
    with st.container(horizontal=True):
        if st.button(f"Go to {destination}", type="primary"):
            st.session_state["records:therapy"] = st.session_state["records:cases"] = name
            del st.session_state["upload"]
            markup.go_to(address)
        download("Condition file", source, f"{name}.toml")
