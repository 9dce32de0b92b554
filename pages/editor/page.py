"""The Conditions view of the Data page, with each condition's versions and its deletion."""

from itertools import pairwise

import streamlit as st

from tandem.engine.common import InputError, decoded
from tandem.engine.conditions import parse_condition
from tandem.engine.io import changes_in_words, replace_condition
from tandem.engine.store import Version, delete_condition, stored_conditions, versions
from tandem.engine.text import wording
from tandem.pages.access import user_store
from tandem.pages.condition_workspace import distinct_titles
from tandem.pages.data.upload_state import choose, kept
from tandem.pages.editor import columns, rules, translations, treatments
from tandem.pages.editor.form import saved
from tandem.pages.markup import download, plain

LATEST_VERSIONS = 30


def render() -> None:
    with user_store().reading() as connection:
        stored = stored_conditions(connection)
    if not stored:
        st.info("No condition is stored yet. Import a table, or start one under Stored records.")
        return
    parts = {
        "General": treatments.general,
        "Options": treatments.options,
        "Columns": columns.attributes,
        "Outcomes": columns.outcomes,
        "Facts": treatments.facts,
        "Rules": rules.rules,
        "Languages": translations.translations,
        "Files": columns.files,
        "Versions": _versions,
    }
    titles = distinct_titles({name: item.condition for name, item in stored.items()})
    state = st.session_state
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = state["edited"] if state.get("edited") in titles else next(iter(titles))
        name = state["edited"] = choose("Condition", titles, usual, f"editor:{titles}", width=380)
        part = st.segmented_control(
            "Part",
            list(parts),
            default="General",
            required=True,
            label_visibility="collapsed",
            **kept("editor part"),
        )
    parts[part](stored[name].source)


def _versions(source: str) -> None:
    condition = parse_condition(source)
    name, edits = condition.name, st.session_state.get("edits", 0)
    with user_store().reading() as connection:
        history: list[Version | None] = [None, *versions(connection, name)]
    with st.container(horizontal=True):
        download("Condition file", source, f"{name}.toml")
        with st.popover("Upload an edited file", key=f"edited file:{edits}"):
            file = st.file_uploader(
                "It replaces this condition’s file",
                ["toml"],
                key=f"toml:{edits}",
                max_upload_size=2,
            )
            is_replaced = file and st.button("Replace the condition", type="primary")
        with st.popover("Delete this condition", key=f"delete:{edits}"):
            st.text("Its records and decisions go with it. A copy of the store is kept beside it.")
            typed = st.text_input("Type its title to confirm", key=f"title:{name}:{edits}")
            is_deleted = st.button("Delete it with all its records")
    if file and is_replaced:
        replace_condition(user_store(), name, decoded(file.getvalue()))
        saved("The condition has been replaced.")
    if is_deleted:
        if typed.strip() != condition.title:
            raise InputError(f"Nothing was deleted, as the title is “{condition.title}”.")
        saved(
            f"Deleted. The store as it was is kept as {delete_condition(user_store(), name).name}."
        )
    for before, version in reversed(list(pairwise(history))[-LATEST_VERSIONS:]):
        assert version is not None
        when = wording.moment(version.saved_at) if version.saved_at else "before versions were kept"
        with st.container(border=True):
            st.markdown(
                f"**Version {version.number}**, "
                + plain(f"{when} {version.account and 'by'} {version.account}")
            )
            st.text("\n".join(line[:300] for line in changes_in_words(before, version)[:20]))
            if version.source != source and st.button(
                "Go back to this version", f"back:{version.number}"
            ):
                replace_condition(user_store(), name, version.source)
                saved(f"The condition is as in version {version.number}.")
