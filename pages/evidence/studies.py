"""The list of stored studies, with the way to export and remove them."""

import streamlit as st

from tandem.engine.io import as_csv, exported_trials, remove_trials
from tandem.engine.therapy import TrialEvidence, studies_table
from tandem.pages import markup
from tandem.pages.condition_workspace import ConditionWorkspace


def render(workspace: ConditionWorkspace, evidence: TrialEvidence) -> None:
    table = studies_table(evidence)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if st.button("Export the trials"):
            exported = as_csv(exported_trials(workspace.store, workspace.name))
            markup.download("Download the export", exported, f"{workspace.name}-trials.csv")
        if not workspace.simulated:
            chosen = st.multiselect("Studies to remove", list(table["study"]), width=420)
            if chosen and st.button(f"Remove {len(chosen)} for good"):
                remove_trials(workspace.store, workspace.name, chosen)
                st.session_state["notice"] = "Removed."
                st.rerun()
    headings = {name: name.replace("_", " ").capitalize() for name in table}
    st.dataframe(table.rename(columns=headings), hide_index=True, height=480, placeholder="–")
