"""The form for a safety rule, with a preview of whom it would touch."""

import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.conditions import (
    CATEGORY_LABELS,
    EVERY_OPTION,
    SOURCE_LABELS,
    Condition,
    parse_condition,
)
from tandem.engine.io import changed_source
from tandem.engine.records import rule_preview
from tandem.engine.text import wording
from tandem.pages.condition_workspace import ConditionWorkspace
from tandem.pages.editor.form import EditForm, or_none, pick
from tandem.pages.editor.treatments import option_labels
from tandem.pages.markup import plain
from tandem.pages.records_choice import workspace_on

BOUNDS = {"above": "above", "at_least": "at least", "below": "below", "at_most": "at most"}
EFFECTS = {"absolute": "Rules out", "relative": "Adds a caution to"}


def rules(source: str) -> None:
    labels = {key: rule.reason for key, rule in parse_condition(source).rules.items()}
    if not (form := pick(source, "rules", "a rule", labels)):
        return
    names = _names(form.condition)
    with st.grid(2):
        reason = form.text("reason", "Reason, as it is shown")
        category = form.choice("category", "Kind of rule", CATEGORY_LABELS, "comorbidity")
        form.set("category", category)
    _tests(form)
    with st.grid(3, min_column_width=260):
        for effect, verb in EFFECTS.items():
            for origin, name in SOURCE_LABELS.items():
                form.at(effect).several(origin, f"{verb}, by {name.lower()}", names)
    with st.expander("Earlier treatment, lists and exceptions", bool(form.stored("history"))):
        _history(form, names)
    key = form.new_key(reason, form.condition.rules)
    _preview(form, key)
    form.buttons(key, dict)


def _names(condition: Condition) -> dict[str, str]:
    classes = {option.drug_class for option in condition.options.values() if option.drug_class}
    return (
        {name: f"Class: {name}" for name in sorted(classes)}
        | {name: f"Group: {name}" for name in condition.groups}
        | option_labels(condition)
        | {EVERY_OPTION: "Every option"}
    )


def _tests(form: EditForm) -> None:
    attributes, tests = form.condition.attributes, form.at("when")
    stored = list(tests.stored() or {})
    chosen = st.multiselect(
        "It applies when all of these hold",
        list(attributes),
        stored,
        lambda key: attributes[key].label,
        form.key_of("tested"),
        select_all=False,
    )
    for key in {*stored} - {*chosen}:
        tests.set(key, None)
    for key in chosen:
        label = plain(attributes[key].label)
        with st.container(horizontal=True):
            if attributes[key].type == "number":
                limits = [
                    tests.at(key).number(name, f"{label} is {text}")
                    for name, text in BOUNDS.items()
                ]
                is_set = any(limit is not None for limit in limits)
            else:
                states = {state: state for state in attributes[key].states}
                is_set = bool(tests.several(key, f"{label} is", states))
        if not is_set:  # or the rule would be saved without this test, and touch more patients
            form.changes[(*tests.place, key)] = []


def _history(form: EditForm, names: dict[str, str]) -> None:
    condition, history = form.condition, form.at("history")
    aspects = {key: aspect.label for key, aspect in condition.aspects.items()}
    lists = {key: item.label for key, item in condition.attributes.items() if item.type == "list"}
    with st.grid(3, min_column_width=260):
        history.several("tried", "The patient has had one of", names)
        history.text("longer_than", "For longer than", placeholder="such as 1 year")
        history.several("never", "The patient has had none of", names)
        history.choice(
            "failed", "The option itself had the worst result in", or_none("No such test", aspects)
        )
        reasons = {reason: reason for reason in condition.stop_reasons}
        history.several("stopped_for", "The option itself was stopped for", reasons)
        form.choice("named_in", "Only options that this list names", or_none("No such test", lists))
        form.several("spares", "It spares", names)


def _preview(form: EditForm, key: str) -> None:
    try:
        condition = parse_condition(changed_source(form.source, form.keyed(key)))
    except InputError:
        st.caption("A preview appears once the rule has a reason, complete tests and options.")
        return
    workspace = workspace_on(ConditionWorkspace, condition.name)
    records = workspace.load()
    if records.visits.empty or records.condition.meaning != condition.meaning:
        return
    found = rule_preview(records, condition, key)
    workspace.note_view("whom a rule would touch")
    with st.container(border=True):
        st.text(
            f"It would touch {len(found.touched):,} of {found.patients:,} patients, for "
            f"{wording.listed(found.options, most=8)}. For {found.unknown:,} more, a value that it "
            "tests is not known, so it would be asked for."
        )
        if found.touched:
            st.caption(plain(f"Touched: {wording.listed(found.touched, most=12)}."))
        if found.taking_one:
            st.warning(
                plain(f"On such a treatment now: {wording.listed(found.taking_one, most=30)}.")
            )
