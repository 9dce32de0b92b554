"""What matters most to the patient: one tap, then sliders."""

from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.errors import StreamlitAPIException

from tandem.engine.conditions import Condition
from tandem.engine.therapy import Criterion, priority_label, weight_steps, weights_favouring
from tandem.pages.binding import bound
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.markup import plain


def render(
    condition: Condition, session: ConsultationSession, criteria: list[Criterion], repaint: str
) -> None:
    """`repaint` is the key of the fragment that shows the ranking."""
    presets = {key: weights_favouring(condition, key) for key in (None, *condition.criteria)}
    top = float(weight_steps(condition)[-1])

    def favoured() -> str | None:
        return next((key for key, weights in presets.items() if weights == session.weights), None)

    def weigh(key: str, weight: float) -> None:
        before = favoured()
        session.weights[key] = weight
        # While the whole page is being drawn anew, the ranking is not there to be named.
        with suppress(StreamlitAPIException):
            if favoured() == before:
                st.rerun(repaint)  # nothing else on the screen has changed

    def slider(criterion: Criterion) -> None:
        key = criterion.key
        binding = bound(session.key(f"weight:{key}"), float(criterion.weight), partial(weigh, key))
        label = plain(f"{criterion.label}: {criterion.scale}")
        st.slider(label, 0.0, top, step=top / 10, format="%g", **binding)

    st.subheader("What matters most to you?", anchor=False)
    st.pills(
        "What matters most to you?",
        list(condition.criteria),
        format_func=lambda key: plain(priority_label(condition.criteria[key])),
        label_visibility="collapsed",
        wrap=True,
        **bound(
            session.key("priority"),
            favoured(),
            lambda key: session.weights.update(presets[key]),
            "default",
        ),
    )
    for criterion in criteria:
        if not (criterion.is_fact or criterion.is_optional):
            slider(criterion)
    if facts := [criterion for criterion in criteria if criterion.is_fact or criterion.is_optional]:
        title = plain(f"Also weigh: {', '.join(fact.label for fact in facts)}")
        # A slider out of sight would still slow every repaint, so these come only when wanted.
        is_weighed = any(fact.weight for fact in facts)
        if is_weighed or st.toggle(title, **session.input("facts", False)):
            session.inputs["facts"] = True
            for fact in facts:
                slider(fact)
