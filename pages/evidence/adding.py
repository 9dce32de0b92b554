"""Adding trials: a table, one trial's counts, or one review's effect."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.conditions import Condition, measures_of
from tandem.engine.io import (
    Conventions,
    Report,
    import_trials,
    parse_trials,
    sheet_titles,
    trials_table,
)
from tandem.engine.records import Records
from tandem.engine.store import TRIAL_COLUMNS, Store
from tandem.pages import markup
from tandem.pages.data.storing import MARKS
from tandem.pages.data.upload_state import FILE_TYPES, choose

WAYS = TABLE, TRIAL, REVIEW = "Upload a table", "Type in a trial", "Type in a review’s effect"
MOST_ARMS = 6
ABOUT_TABLE = (
    "A row per study, arm and outcome: study, option, aspect, n, and events or mean and sd"
)
Row = dict[str, Any]


def render(store: Store, records: Records) -> None:
    way = st.radio("How", WAYS, horizontal=True, label_visibility="collapsed")
    # A new number empties the fields, once what they held is stored.
    key = f"trials:{records.condition.name}:{st.session_state.get('trials:stored', 0)}"
    if way == TABLE:
        _upload(store, records, key)
    else:
        _typed(store, records, key, way == REVIEW)


def announce(report: Report) -> None:
    """Goes on to the results, which show what needs a second look."""
    state = st.session_state
    state["trials:stored"] = state.get("trials:stored", 0) + 1
    state["evidence:report"], state["evidence:next"] = report, "Trials"
    st.rerun()


def _upload(store: Store, records: Records, key: str) -> None:
    condition = records.condition
    file = st.file_uploader(ABOUT_TABLE, type=FILE_TYPES, key=f"{key}:file")
    if file is None:
        markup.download("Empty template", ",".join(TRIAL_COLUMNS) + "\r\n", "trials-template.csv")
        aspects = (f"{name} ({aspect.label})" for name, aspect in condition.aspects.items())
        st.caption(markup.plain(f"This condition’s aspects: {', '.join(aspects)}."))
        return
    with st.container(horizontal=True):
        mark: Any = choose(
            "Decimal mark", {None: "As the file shows", **MARKS}, None, key, width=220
        )
        titles = sheet_titles(file.getvalue(), file.name)
        sheet = st.selectbox("Sheet", titles, None, width=220) if len(titles) > 1 else None
    read = parse_trials(trials_table(file, sheet), condition, Conventions(mark))
    if notes := [*read.notes, *read.replacing(records.trials)]:
        markup.draw("remarks", lines=notes)
    if st.button(f"Store these {read.rows['study'].nunique():,} studies", type="primary"):
        announce(import_trials(store, condition, read))


def _typed(store: Store, records: Records, key: str, is_review: bool) -> None:
    condition = records.condition
    with st.container(horizontal=True):
        shared: Row = {
            "study": st.text_input("Name of the study", key=f"{key}:study", width=240),
            "citation": st.text_input("Citation", key=f"{key}:citation", width=420),
            "aspect": st.selectbox(
                "Outcome",
                list(condition.aspects),
                format_func=lambda name: condition.aspects[name].label,
                width=260,
            ),
            "weeks": st.text_input("Follow-up in weeks", key=f"{key}:weeks", width=150),
        }
    rows = (_effect if is_review else _arms)(condition, shared["aspect"], key)
    same = "study, outcome and treatment" if is_review else "study and outcome"
    st.caption(f"This replaces what is stored for the same {same}.")
    if not st.button("Store it", type="primary"):
        return
    if is_review and not shared["citation"].strip():
        raise InputError("Give the review’s citation, as the print-out names its sources.")
    if not is_review and len({row["option"] for row in rows}) < 2:
        raise InputError("A trial needs at least two different arms.")
    table = trials_table(pd.DataFrame([shared | row for row in rows], dtype="str"))
    arms = pd.factorize(pd.Series([row["option"] or "" for row in rows]))[0] + 1
    table = replace(table, name="The form", row_names=pd.Series(arms))
    read = parse_trials(table, condition, Conventions(), skips_empty=False)
    announce(import_trials(store, condition, read, whole_studies=False))


def _arms(condition: Condition, name: str, key: str) -> list[Row]:
    aspect, rows = condition.aspects[name], []
    count = st.number_input("Arms", 2, MOST_ARMS, key=f"{key}:arms", width=150)
    for number in range(1, count + 1):
        with st.container(horizontal=True):
            arm: Row = {"option": _arm(condition, f"Arm {number}", f"{key}:{number}")}

            def ask(label: str, number: int = number) -> str:
                label = markup.plain(f"{label}, arm {number}")
                return st.text_input(label, key=f"{key}:{name}:{label}", width=210)

            arm["n"] = ask("Patients")
            if aspect.type == "number":
                rows.append(arm | {"mean": ask("Mean"), "sd": ask("Standard deviation")})
            elif aspect.levels:
                counts = {level: ask(f"At least {level}") for level in aspect.levels[1:]}
                filled = {level: n for level, n in counts.items() if n.strip()} or counts
                rows += [arm | {"level": level, "events": n} for level, n in filled.items()]
            else:
                rows.append(arm | {"events": ask("Had this outcome")})
    return rows


def _effect(condition: Condition, name: str, key: str) -> list[Row]:
    aspect = condition.aspects[name]

    def ask(label: str, width: int = 180) -> str:
        return st.text_input(label, key=f"{key}:{name}:{label}", width=width)

    with st.container(horizontal=True):
        row: Row = {
            "option": _arm(condition, "Treatment", f"{key}:arm"),
            "versus": _arm(condition, "Against", f"{key}:versus"),
        }
        measures = [measure for measure in measures_of(aspect) if not measure.startswith("log")]
        row["measure"] = st.selectbox("Measure", measures, None if measures[1:] else 0, width=180)
    with st.container(horizontal=True):
        row |= {
            "effect": ask("Effect"),
            "low": ask("95% interval from"),
            "high": ask("95% interval to"),
        }
        row |= {"trials": ask("Trials in it"), "n": ask("Patients on the arm")}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if aspect.levels:
            row["level"] = st.selectbox("Level reached", aspect.levels[:0:-1], width=180)
        if aspect.type == "number":
            row["versus_mean"] = ask("Mean in the other arm", 260)
        else:
            row["versus_percent"] = ask("In 100 who had it in the other arm", 260)
        st.caption(
            "Without this, the effect counts only once other studies or records give a level."
        )
    return [row]


def _arm(condition: Condition, label: str, key: str) -> str | None:
    names = [option.label for option in condition.options.values()]
    names += ["placebo"] * ("placebo" not in map(str.casefold, names))
    return st.selectbox(
        label,
        names,
        None,
        key=key,
        accept_new_options=True,
        placeholder="Choose or type",
        width=260,
    )
