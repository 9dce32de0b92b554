"""The clinician's view: the single cases and the reasons behind an estimate."""

import streamlit as st

from tandem.engine.text import say, wording
from tandem.engine.therapy import (
    DEFAULT,
    METHODS,
    Choice,
    Neighbourhood,
    PatientOptions,
    conflicts,
    confounding,
    ranking_by,
)
from tandem.pages import charts, markup
from tandem.pages.condition_workspace import ConditionWorkspace
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.markup import plain

UNADJUSTED = (
    "This method does not adjust for who got what. In brackets: the 95% interval of its average, "
    "and the patients behind it."
)


def render(
    workspace: ConditionWorkspace, session: ConsultationSession, patient_options: PatientOptions
) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.selectbox(
            "Method", list(METHODS), width=170, **session.input("method", DEFAULT, list(METHODS))
        )
        if method == DEFAULT:
            chosen = _choose(session, patient_options)
        else:
            about = METHODS[method].description
            st.caption(f"{about}. The shared screen and the print-out keep {DEFAULT}.")
    if method == DEFAULT:
        _explain(workspace, session, patient_options, *chosen)
        return
    with st.spinner("Learning from the records…"):
        table, left_out = ranking_by(patient_options, method, session.weights)
    for line in left_out if table.empty else []:
        st.info(plain(line))
    if not table.empty:
        markup.table(table)
        markup.draw("footnote", notes=[UNADJUSTED, *left_out])


def _choose(session: ConsultationSession, patient_options: PatientOptions) -> tuple[Choice, str]:
    condition = patient_options.condition
    comparison = patient_options.compare(session.weights)
    labels = {choice.key: choice.label for choice in comparison.choices}
    key = st.selectbox(
        "Option",
        list(labels),
        format_func=labels.__getitem__,
        width=270,
        **session.input("studied", next(iter(labels)), list(labels)),
    )
    aspect = st.selectbox(
        "Outcome",
        list(condition.aspects),
        format_func=lambda name: condition.aspects[name].label,
        width=270,
    )
    st.caption("This view can show other patients; it is not for the shared screen.")
    return comparison.choice(key), aspect


def _explain(
    workspace: ConditionWorkspace,
    session: ConsultationSession,
    patient_options: PatientOptions,
    choice: Choice,
    aspect: str,
) -> None:
    condition = patient_options.condition
    neighbours = Neighbourhood(patient_options.recommender, patient_options.question, choice.key)
    markup.draw("marks", choice=choice)
    if lines := conflicts(patient_options.recommender):
        markup.draw("remarks", lines=lines)
    figure = choice.figures.get(aspect)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("What drives this estimate", anchor=False)
        if figure and figure.trials:
            st.text(f"It rests on {figure.basis}. Studies of this option: {choice.sources}.")
        if figure and not figure.patients:
            st.text(say("trials.some_alone"))
        elif figure:
            scale = condition.aspects[aspect]
            unit = "points in 100" if scale.quoted_band else scale.unit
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
            "confounding", lines=confounding(patient_options, session.weights, session.versus)
        )
        markup.draw(
            "differences",
            enough=any(
                shown.patients >= wording.SMALLEST_GROUP for shown in choice.figures.values()
            ),
            has_trials=bool(choice.sources),
            unusual=neighbours.unusual(),
            differences=neighbours.differences(),
        )
    if len(neighbours) and st.toggle(
        plain(f"Show the {len(neighbours)} most similar patients on {choice.label}")
    ):
        workspace.note_view(
            "the rows of similar patients", None if session.visit.is_new else session.visit.patient
        )
        st.dataframe(neighbours.members(), hide_index=True)
