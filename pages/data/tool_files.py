"""Files for the tools that keep records of their own."""

from datetime import date
from typing import get_args

import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.goals import (
    CURRICULUM_FORM,
    Part,
    Reader,
    exported_goals,
    goals_cache,
    import_goals,
)
from tandem.engine.hearing import FORM, Mapping, exported_hearing, import_hearing, parse_hearing
from tandem.engine.io import (
    Form,
    Report,
    Table,
    as_csv,
    header_meanings,
    parse_table,
    read_table,
    recognised,
)
from tandem.pages import markup
from tandem.pages.access import user_store
from tandem.pages.data.storing import number_and_date_conventions
from tandem.pages.data.upload_state import FILE_TYPES
from tandem.pages.markup import download, plain


def hearing() -> None:
    file = st.file_uploader("Hearing tests, experts’ labels or predicted CAFPAs", type=FILE_TYPES)
    if file is None:
        with st.container(horizontal=True):
            download("Empty template", ",".join(FORM.column_keys) + "\r\n", "hearing-template.csv")
            if st.button("Export the hearing records"):
                download(
                    "Download the export", as_csv(exported_hearing(user_store())), "hearing.csv"
                )
        return
    table = parse_table(file.getvalue(), file.name)
    columns = _other_headers(file.file_id, table, FORM)
    with st.grid(2):
        mapping = Mapping(
            columns=columns, no_response=_codes("no response"), missing=_codes("not known")
        )
    rows = parse_hearing(table, mapping, number_and_date_conventions(file.file_id), date.today())
    for note in rows.notes:
        st.warning(markup.plain_lines(note))
    if st.button(f"Store these {len(rows.rows):,} rows", type="primary"):
        _stored(import_hearing(user_store(), rows))


def goals() -> None:
    titles = (
        "Assessments: patient, date, age_months, sex and any scores",
        "Programme: patient, domain, target, started, mastered",
        "Curriculum, if you have one: domain, target, prerequisites",
    )
    with st.grid(3, min_column_width=300):
        assessed, targets, order = (st.file_uploader(title, type=FILE_TYPES) for title in titles)
    if assessed is None:
        if st.button("Export the goals records"):
            with st.container(horizontal=True):
                for part in get_args(Part):
                    download(
                        part.capitalize(), as_csv(exported_goals(user_store(), part)), f"{part}.csv"
                    )
        return
    reader = Reader(number_and_date_conventions("goals"), date.today(), _codes("not known"))
    known = goals_cache(user_store()).records().scores
    assessments, programme, notes = reader.children(assessed, targets, known)
    curriculum = order and reader.curriculum(read_table(order, header_meanings(CURRICULUM_FORM)))
    for note in notes:
        st.warning(markup.plain_lines(note))
    if st.button(
        f"Store {len(assessments):,} assessments and {len(programme):,} targets", type="primary"
    ):
        _stored(import_goals(user_store(), assessments, programme, curriculum))


def _codes(meaning: str) -> tuple[str, ...]:
    typed = st.text_input(f"Codes for “{meaning}”, with ; between", width=460)
    return tuple(word.strip() for word in typed.split(";") if word.strip())


def _other_headers(key: str, table: Table, form: Form) -> dict[str, str]:
    """Asks about the headers that the form does not know."""
    unknown = [
        header for header in dict.fromkeys(table.headers) if header and not recognised(header, form)
    ]
    if unknown:
        st.subheader("Which column is which?", anchor=False)
    labels = {fixed: fixed.capitalize() for fixed in form.fixed}
    labels |= {name: variable.label for name, variable in form.variables.items()}
    with st.grid(5, min_column_width=220):
        chosen = [
            st.selectbox(
                plain(header),
                list(labels),
                None,
                labels.__getitem__,
                f"{key}:{header}",
                placeholder="Ignore",
            )
            for header in unknown
        ]
    if twice := [field for field in chosen if field and chosen.count(field) > 1]:
        raise InputError(f"Two columns are set to “{labels[twice[0]]}”.")
    return {name: header for name, header in zip(chosen, unknown, strict=True) if name}


def _stored(report: Report) -> None:
    st.success(plain(f"Stored: {report.summary}"))
    st.text("\n".join(report.notes))
