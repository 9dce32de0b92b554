"""What matters most to the patient: one tap, then sliders."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.errors import StreamlitAPIException

from tandem.engine.therapy import Criterion, Words, weight_steps, weights_favouring
from tandem.pages.binding import bound
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.markup import plain


def tap(session: ConsultationSession, words: Words) -> None:
    def favour(key: str | None) -> None:
        session.weights.update(weights_favouring(words.condition, key))
        session.preferences = []

    question = words.gettext("What matters most to you?")
    st.subheader(question, anchor=False)
    st.pills(
        question,
        list(words.condition.criteria),
        format_func=lambda key: plain(words.priority(key)),
        label_visibility="collapsed",
        wrap=True,
        **bound(
            session.key(f"priority:{words.language.code}"), _favoured(session), favour, "default"
        ),
    )


def sliders(
    session: ConsultationSession,
    criteria: list[Criterion],
    words: Words,
    label: Callable[[Criterion], str],
    repaint: str,
) -> None:
    """`repaint` is the key of the fragment that shows the ranking."""
    top = float(weight_steps(words.condition)[-1])

    def weigh(key: str, weight: float) -> None:
        before = _favoured(session)
        session.weights[key] = weight
        # While the whole page is being drawn anew, the ranking is not there to be named.
        with suppress(StreamlitAPIException):
            if _favoured(session) == before:
                st.rerun(repaint)  # nothing else on the screen has changed

    def slider(criterion: Criterion) -> None:
        key = criterion.key
        binding = bound(session.key(f"weight:{key}"), float(criterion.weight), partial(weigh, key))
        st.slider(label(criterion), 0.0, top, step=top / 10, format="%g", **binding)

    for criterion in criteria:
        if not (criterion.is_fact or criterion.is_optional):
            slider(criterion)
    if facts := [criterion for criterion in criteria if criterion.is_fact or criterion.is_optional]:
        names = ", ".join(words.of(fact.label) for fact in facts)
        title = plain(words.gettext("Also weigh: {things}", things=names))
        # A slider out of sight would still slow every repaint, so these come only when wanted.
        is_weighed = any(fact.weight for fact in facts)
        if is_weighed or st.toggle(title, **session.input("facts", False)):
            session.inputs["facts"] = True
            for fact in facts:
                slider(fact)


def _favoured(session: ConsultationSession) -> str | None:
    condition = session.visit.condition
    keys = (None, *condition.criteria)
    return next((key for key in keys if weights_favouring(condition, key) == session.weights), None)
