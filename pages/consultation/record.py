"""The Record step: the patient today, the running treatment, and the past."""

from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from tandem.engine import wording
from tandem.engine.clinic import Clinic, Records
from tandem.engine.conditions.schema import SITE
from tandem.engine.conditions.variables import Score
from tandem.engine.draft import last_known
from tandem.engine.editing import ConflictError, value_problems
from tandem.engine.errors import TandemError
from tandem.pages import markup, patient_form
from tandem.pages.binding import bound
from tandem.pages.consultation import past
from tandem.pages.markup import plain
from tandem.pages.patient_form import score_calculator, value_input
from tandem.pages.sitting import Sitting, Step


def render(clinic: Clinic, records: Records, sitting: Sitting) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _toolbar(clinic, records, sitting)
        if overruled := sitting.visit.overruled:
            st.warning(
                plain(f"You both changed these, and their entry stands. {' '.join(overruled)}")
            )
        groups: dict[str, list[str]] = {}
        for key, attribute in records.condition.attributes.items():
            if sitting.visit.applies(key):
                groups.setdefault(attribute.group, []).append(key)
        earlier = sitting.visit.earlier(sitting.visit.stored_in(records))
        for group, keys in groups.items():
            _card(records, sitting, group, keys, earlier)
    with right:
        past.render(clinic, records, sitting)


def report(error: TandemError, records: Records, sitting: Sitting) -> None:
    """Shows why a visit was not saved, and the way on after a clash."""
    markup.error(error)
    if isinstance(error, ConflictError):
        st.button(
            "Load their version and review",
            on_click=sitting.review_clash,
            args=[records],
        )


def id_input(sitting: Sitting) -> None:
    write = partial(setattr, sitting.visit, "patient")
    patient_form.id_input(sitting.key("id"), sitting.visit.patient, write)


def _toolbar(clinic: Clinic, records: Records, sitting: Sitting) -> None:
    visit = sitting.visit

    def write_site(site: str) -> None:
        visit.values[SITE] = site or None

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if visit.is_new:
            id_input(sitting)
        st.date_input(
            "Visit",
            min_value=date(1900, 1, 1),
            max_value=records.today,
            width=130,
            **bound(sitting.key("day"), visit.day, partial(sitting.move_to, records)),
        )
        if records.sites:
            sites = ["", *records.sites]
            binding = bound(sitting.key(SITE), visit.values[SITE] or "", write_site, sites)
            st.selectbox(
                "Site", sites, format_func=lambda own: own or "not known", width=150, **binding
            )
        st.space("stretch")
        is_saving = not visit.is_new or bool(visit.patient)
        label = "Confirm and see options" if is_saving else "See options"
        clicked = st.button(label, type="primary", key=sitting.key("confirm"))
    if clicked:
        try:
            if is_saving:
                visit.save(clinic.store)
        except TandemError as error:
            report(error, records, sitting)
        else:
            sitting.step = Step.OPTIONS
            st.rerun()


def _card(
    records: Records, sitting: Sitting, group: str, keys: list[str], earlier: pd.DataFrame
) -> None:
    visit, attributes = sitting.visit, records.condition.attributes
    problems = value_problems(records.condition, {key: visit.values[key] for key in keys})
    is_scored = any(attributes[key].chart for key in keys)
    is_open = is_scored or (any(attributes[key].predictor for key in keys) and visit.is_new)
    is_open |= len(keys) == len(attributes)
    label = f"**{plain(group)}**&ensp;{plain(visit.summary(keys))}"
    card = st.expander(label, expanded=is_open, key=sitting.key(f"card:{group}"))
    with card, st.grid(3, min_column_width=225):
        for key in keys:
            attribute, write = attributes[key], partial(visit.values.__setitem__, key)
            last = last_known(earlier, key) if attribute.type == "number" else None
            hint = f"Last time {wording.value_text(last[0], attribute)}" if last else ""
            with st.container(gap=None):
                value_input(
                    attribute, sitting.key(f"value:{key}"), visit.values[key], write, hint=hint
                )
                if key in problems:
                    markup.error(problems[key])
                calculator = plain(f"{attribute.label} calculator")
                if attribute.score and st.button(
                    calculator, icon=":material/calculate:", type="tertiary"
                ):
                    st.dialog(calculator, width="medium")(_calculator)(
                        sitting, key, attribute.score
                    )


def _calculator(sitting: Sitting, key: str, score: Score) -> None:
    label = sitting.visit.condition.attributes[key].label
    score_calculator(label, score, sitting.input, partial(sitting.visit.values.__setitem__, key))
