"""The Data page: bring records in, see how complete they are, and take them out."""

import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.conditions import parse_condition
from tandem.engine.io import (
    as_import_file,
    completeness,
    exported,
    known_sources,
    start_condition,
    template,
)
from tandem.engine.store import Event, audit
from tandem.pages import refresh
from tandem.pages.access import note_once, user_store
from tandem.pages.condition_workspace import ConditionWorkspace, distinct_titles, stored_by_name
from tandem.pages.data import tool_files, undo, upload
from tandem.pages.data.page_words import in_page_words
from tandem.pages.data.upload_state import kept
from tandem.pages.editor import page as editor
from tandem.pages.markup import download
from tandem.pages.records_choice import workspace_on

LATEST_EVENTS = 1000


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "View",
            ["Import", "Stored records", "Conditions", "Hearing", "Goals", "Audit trail"],
            default="Import",
            required=True,
            label_visibility="collapsed",
            **kept("data:view"),
        )
        st.caption("For staff. Files stay on the machine that runs Tandem.")
    undo.report()
    try:
        _draw(view)
    except InputError as error:
        st.error(in_page_words(error))


def _draw(view: str) -> None:
    if view == "Stored records":
        _stored_records()
    elif view == "Conditions":
        editor.render()
    elif view == "Hearing":
        tool_files.hearing()
    elif view == "Goals":
        tool_files.goals()
    elif view == "Audit trail":
        note_once(user_store(), Event("viewed the audit trail"))
        refresh.watch([], None)
        with user_store().reading() as connection:
            st.dataframe(audit.trail(connection, LATEST_EVENTS), hide_index=True, height=560)
        st.caption(f"The latest {LATEST_EVENTS:,} events. `tandem audit` prints all of them.")
    else:
        upload.render()


def _stored_records() -> None:
    sources = known_sources(user_store())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Condition",
            list(sources),
            format_func=distinct_titles(
                {name: parse_condition(text) for name, text in sources.items()}
            ).__getitem__,
            width=380,
        )
        condition = parse_condition(sources[name])
        download("Empty template", template(condition), f"{name}-template.csv")
        download("Condition file", sources[name], f"{name}.toml")
        is_stored = name in stored_by_name()
        if is_stored and st.button("Export the records"):
            with st.spinner("Exporting…", show_time=True):
                text = as_import_file(*exported(user_store(), name))
            download("Download the export", text, f"{name}.csv")
        if is_stored:
            undo.offer(name)
    if not is_stored:
        st.info("No records are stored for this condition.")
        if st.button("Start it with no records"):
            start_condition(user_store(), sources[name])
            st.rerun()
        return
    st.subheader("How complete the records are", anchor=False)
    share = st.column_config.ProgressColumn(
        format="percent", min_value=0, max_value=1, color="#0b6b68"
    )
    with st.spinner("Counting…", show_time=True):
        records = workspace_on(ConditionWorkspace, name).load()
        table = records.derived(completeness)
    st.dataframe(table, hide_index=True, column_config={"Share": share}, height="content")
    st.caption(
        "Attributes are counted at the start of each treatment, and outcomes once they are due."
    )
