"""The start page: what each tool answers, and a way to an example of it."""

from dataclasses import dataclass

import streamlit as st

from tandem.engine.text import INTENDED_USE
from tandem.pages import markup
from tandem.pages.records_choice import DEMO


@dataclass(frozen=True)
class ToolCard:
    question: str
    users: str
    name: str  # under which its choice of records is kept
    demo: str


# By the page's address.
TOOLS = {
    "consultation": ToolCard(
        "Which treatment fits this patient’s priorities?",
        "a clinician and a patient",
        "therapy",
        f"{DEMO}:psoriasis",
    ),
    "cases": ToolCard(
        "What did the board decide for cases like this?",
        "a tumour board",
        "cases",
        f"{DEMO}:oropharynx",
    ),
    "risk": ToolCard(
        "What is this patient’s risk, and whose model can be trusted?",
        "a clinician and a patient",
        "risk",
        DEMO,
    ),
    "hearing": ToolCard(
        "What does this hearing profile point to?", "an audiologist", "hearing", DEMO
    ),
    "goals": ToolCard(
        "Which skills should this child work on next?", "a therapist and a family", "goals", DEMO
    ),
}


def render() -> None:
    pages = st.session_state["pages"]
    markup.draw("welcome")
    for address, tool in TOOLS.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            markup.draw("tool", title=pages[address].title, tool=tool)
            if st.button("See an example", key=f"example:{address}", type="primary"):
                st.session_state[f"records:{tool.name}"] = tool.demo
                markup.go_to(address)
    if "data" in pages:
        with st.container(horizontal=True):
            if st.button("Bring your own records", icon=":material/upload:"):
                markup.go_to("data")
            if st.button(
                "No records yet? Start from published trials", icon=":material/menu_book:"
            ):
                st.session_state["evidence:next"] = "New condition"
                markup.go_to("evidence")
    st.caption(f"The examples are simulated. {INTENDED_USE}")
