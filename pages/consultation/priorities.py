"""What matters most to the patient: one tap, then sliders."""

from functools import partial

import streamlit as st

from tandem.engine.conditions.schema import Condition
from tandem.engine.therapy.comparison import Criterion
from tandem.engine.therapy.figures import priority_label
from tandem.engine.therapy.ranking import weight_steps, weights_favouring
from tandem.pages.binding import bound
from tandem.pages.markup import plain
from tandem.pages.sitting import Sitting


def render(condition: Condition, sitting: Sitting, criteria: list[Criterion]) -> None:
    def favour(key: str | None) -> None:
        sitting.weights.update(weights_favouring(condition, key))

    labels = {key: plain(priority_label(item)) for key, item in condition.criteria.items()}
    favoured = next(
        (key for key in labels if weights_favouring(condition, key) == sitting.weights), None
    )
    st.subheader("What matters most to you?", anchor=False)
    st.pills(
        "What matters most to you?",
        list(labels),
        format_func=labels.__getitem__,
        label_visibility="collapsed",
        wrap=True,
        **bound(sitting.key("priority"), favoured, favour, "default"),
    )
    top = weight_steps(condition)[-1]
    for criterion in criteria:
        if not criterion.is_fact:
            _slider(sitting, criterion, top)
    if facts := [criterion for criterion in criteria if criterion.is_fact]:
        with st.expander(
            plain(", ".join(fact.label for fact in facts)), expanded=favoured in condition.facts
        ):
            for fact in facts:
                _slider(sitting, fact, top)


def _slider(sitting: Sitting, criterion: Criterion, top: float) -> None:
    key = criterion.key
    st.slider(
        plain(f"{criterion.label}: {criterion.scale}"),
        min_value=0.0,
        max_value=float(top),
        step=top / 10,
        format="%g",
        **bound(
            sitting.key(f"weight:{key}"),
            float(criterion.weight),
            partial(sitting.weights.__setitem__, key),
        ),
    )
