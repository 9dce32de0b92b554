"""The clinician's view: the single cases and the reasons behind an estimate."""

import streamlit as st

from tandem.engine.therapy.neighbourhood import Neighbourhood
from tandem.engine.therapy.outlook import Outlook
from tandem.engine.therapy.recommender import METHOD
from tandem.pages import charts, markup
from tandem.pages.markup import plain
from tandem.pages.sitting import Sitting
from tandem.pages.workspace import Workspace


def render(workspace: Workspace, sitting: Sitting, outlook: Outlook) -> None:
    condition = outlook.condition
    comparison = outlook.compare(sitting.weights)
    labels = {choice.key: choice.label for choice in comparison.choices}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = st.selectbox(
            "Option",
            list(labels),
            format_func=labels.__getitem__,
            width=270,
            **sitting.input("studied", next(iter(labels)), list(labels)),
        )
        aspect = st.selectbox(
            "Outcome",
            list(condition.aspects),
            format_func=lambda own: condition.aspects[own].label,
            width=270,
        )
        st.caption(
            f"Method: {METHOD}. This view can show other patients; it is not for the shared screen."
        )
    choice = comparison.choice(key)
    neighbours = Neighbourhood(outlook.recommender, outlook.question, key)
    markup.draw("marks", choice=choice)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("What drives this estimate", anchor=False)
        if aspect in choice.figures:
            unit = (
                condition.aspects[aspect].unit
                if condition.aspects[aspect].type == "number"
                else "points in 100"
            )
            chart = charts.bars(
                neighbours.drivers(aspect),
                "shift",
                f"Shift from an average patient ({unit})".replace(" ()", ""),
            )
            st.altair_chart(chart, alt="How far each attribute moves the estimate")
            st.caption(
                "These are associations in the records, not effects of changing the attribute."
            )
        else:
            st.text("There is no estimate to explain.")
    with right:
        markup.draw(
            "differences",
            enough=bool(choice.figures),
            unusual=neighbours.unusual(),
            differences=neighbours.differences(),
        )
    if len(neighbours) and st.toggle(
        plain(f"Show the {len(neighbours)} most similar patients on {choice.label}")
    ):
        workspace.note_view(
            "the rows of similar patients", None if sitting.visit.is_new else sitting.visit.patient
        )
        st.dataframe(neighbours.members(), hide_index=True)
