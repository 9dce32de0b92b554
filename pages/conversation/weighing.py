"""What matters to you: a tap, a few questions or sliders, in sight of the ranking that follows."""

import streamlit as st

from tandem.engine.records import RecordCache, Records
from tandem.engine.therapy import (
    MOST_QUESTIONS,
    Comparison,
    Criterion,
    PatientOptions,
    TradeOff,
    entry,
    ruled_out,
    scale_in_words,
    starting_weights,
    trade_off_lines,
    verdict_lines,
    weight_steps,
)
from tandem.pages import markup, receipts, refresh
from tandem.pages.consultation import checklist, priorities
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.markup import plain

SHORTLIST = "shortlist"


@st.fragment
@receipts.at_end
def render(
    cache: RecordCache[Records], session: ConsultationSession, patient_options: PatientOptions
) -> None:
    """Weighing reruns only this, which neither reads the store nor fits anything."""
    comparison = patient_options.compare(session.weights)
    with st.container(horizontal=True, gap="medium", key="weighing"):
        if len(comparison.criteria) > 1:
            with st.container(key="asking"):
                _ways(session, patient_options, comparison)
        with st.container(key="following", gap="xsmall"):
            _ranking(cache, session, patient_options)


def _ways(
    session: ConsultationSession, patient_options: PatientOptions, comparison: Comparison
) -> None:
    words = session.words
    _ = words.gettext
    ways = {"tap": _("Pick one"), "questions": _("Ask me"), "sliders": _("Use sliders")}
    way = st.segmented_control(
        _("How to say what matters"),
        list(ways),
        format_func=ways.__getitem__,
        required=True,
        label_visibility="collapsed",
        **session.input("way", "tap", "default"),
    )

    def label(item: Criterion) -> str:
        return f"**{plain(words.priority(item.key))}** {plain(scale_in_words(item.key, words))}"

    if way == "questions":
        _questions(session, patient_options, comparison)
    elif way == "sliders":
        st.subheader(_("How much does each thing matter?"), anchor=False)
        priorities.sliders(session, comparison.criteria, words, label, SHORTLIST)
    else:
        priorities.tap(session, words)


def _questions(
    session: ConsultationSession, patient_options: PatientOptions, comparison: Comparison
) -> None:
    words, elicitation = session.words, patient_options.elicitation
    _, number = words.gettext, len(session.preferences)

    def answer(question: TradeOff, prefers_first: bool | None) -> None:
        if len(session.preferences) == number:  # a double tap counts once
            weigh([*session.preferences, (question, prefers_first)])

    def weigh(answers: list[tuple[TradeOff, bool | None]]) -> None:
        session.preferences = answers
        is_told = any(preferred is not None for question, preferred in answers)
        top = weight_steps(words.condition)[-1]
        session.weights = (
            elicitation.weights(answers, top) if is_told else starting_weights(words.condition)
        )

    question = elicitation.next_question(session.preferences)
    if question is None:
        done = _("Thank you. The order now follows your answers.")
        st.subheader(
            done if number else _("There is nothing to trade here, so we have no questions."),
            anchor=False,
        )
    else:
        markup.draw(
            "trade_off",
            words=words,
            count=_("Question {number} of up to {most}", number=number + 1, most=MOST_QUESTIONS),
            lines=trade_off_lines(patient_options, comparison, question, words),
        )
    with st.container(horizontal=True):
        if question:
            choices = {
                _("I would pick A"): True,
                _("I would pick B"): False,
                _("I cannot say"): None,
            }
            for text, preferred in choices.items():
                st.button(
                    text,
                    session.key(f"prefer:{preferred}"),
                    on_click=answer,
                    args=[question, preferred],
                )
        if number:
            st.button(
                _("Change my last answer"),
                type="tertiary",
                on_click=weigh,
                args=[session.preferences[:-1]],
            )


@st.fragment(key=SHORTLIST)
def _ranking(
    cache: RecordCache[Records], session: ConsultationSession, patient_options: PatientOptions
) -> None:
    refresh.if_stale()
    words, comparison = session.words, patient_options.compare(session.weights)
    keys = session.shortlist(comparison)
    markup.draw(
        "shortlist",
        words=words,
        verdict=verdict_lines(patient_options, comparison, words),
        entries=[entry(comparison, comparison.choice(key), words) for key in keys],
        ruled_out=ruled_out(comparison, words),
    )
    if first := patient_options.open_inputs(keys):
        checklist.offer(cache, session, first, patient_options.open_inputs(), words)
