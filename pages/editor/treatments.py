"""The forms for the condition as a whole, its options and the facts about them."""

import streamlit as st

from tandem.engine.conditions import OPTION, OTHER, Changes, Condition, parse_condition
from tandem.pages.editor.form import EditForm, or_none, pick
from tandem.pages.markup import plain

DETAILS = {
    "indication": "What it is for",
    "mechanism": "How it works",
    "route": "How it is taken",
    "dosing": "Dosing",
    "monitoring": "Monitoring",
    "side_effects": "Side effects",
    "daily_life": "What daily life with it is like",
}


def option_labels(condition: Condition) -> dict[str, str]:
    return {key: option.label for key, option in condition.options.items()}


def general(source: str) -> None:
    form = EditForm.opened(source)
    with st.grid(2):
        form.text("title", "Title")
        choices = or_none("None of them", option_labels(form.condition))
        form.choice("reference", "Usual care or placebo, to compare with", choices)
        form.lines("stop_reasons", "Reasons for stopping", form.condition.stop_reasons)
        form.text("provenance", "Where the rules and drug details come from", height="content")
        form.text("about", "For the patient: what the condition is", height="content")
        form.text("decision", "For the patient: what is to be decided", height="content")
        form.lines("questions", "Questions that the patient may want to ask")
        form.text("responsible", "Who is responsible for this decision aid")
    form.tick("randomised", "Chance decided every treatment in the records")
    form.buttons()


def options(source: str) -> None:
    if not (form := pick(source, "options", "an option", option_labels(parse_condition(source)))):
        _history_only(source)
        return
    condition, own = form.condition, form.place[-1]
    singles = {key: label for key, label in option_labels(condition).items() if "+" not in key}
    parts = []
    if form.is_new:
        question = "If it is a combination, its parts"
        parts = st.multiselect(
            question,
            list(singles),
            None,
            singles.__getitem__,
            form.key_of("parts"),
            select_all=False,
        )
    combination = "+".join(sorted(parts)) if parts[1:] else ""
    with st.grid(2):
        label = form.text(
            "label", "Name", placeholder=combination and condition.option_label(combination)
        )
        form.text("class", "Drug class")
        form.lines("brands", "Brands")
        form.spellings(OPTION, own, "Other spellings in the clinic’s files")
        for name, question in DETAILS.items():
            form.text(name, question, height="content")
        for name, fact in condition.facts.items():
            levels = or_none("Not stated", {level: level for level in fact.levels})
            form.at("facts").choice(name, plain(fact.label), levels)
    if condition.rules and not combination:
        is_reviewed = not form.is_new and bool(condition.options[own].reviewed)
        ticked = form.tick(
            "reviewed", "The rules have been checked against this option", is_reviewed
        )
        if form.is_new:
            form.set("reviewed", ticked)
    if combination and not label:
        form.set("label", condition.option_label(combination))
    taken = [*condition.options, *condition.history_only, *condition.groups, OTHER]
    if combination in condition.options:
        st.info("This combination is an option already.")
    else:
        form.buttons(combination or form.new_key(label, taken), lambda: _its_codes(condition, own))


def _its_codes(condition: Condition, key: str) -> Changes:
    codes = condition.codes.get(OPTION, {})
    return {("codes", OPTION, code): None for code, meant in codes.items() if meant == key}


def _history_only(source: str) -> None:
    form = EditForm(source, "")
    for key, label in form.condition.history_only.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{label} counts as history only.")
            if st.button(plain(f"Rank {label}"), f"rank:{key}"):
                review = {"reviewed": False} if form.condition.rules else {}
                form.save(
                    {("history_only", key): None, ("options", key): {"label": label} | review}
                )


def facts(source: str) -> None:
    st.caption("A fact is certain about each option, such as how it is taken, and can be weighed.")
    labels = {key: fact.label for key, fact in parse_condition(source).facts.items()}
    if not (form := pick(source, "facts", "a fact", labels)):
        return
    condition, own = form.condition, form.place[-1]
    with st.grid(2):
        label = form.text("label", "Name")
        form.text("priority", "As an answer to “What matters most to you?”")
        levels = form.lines("levels", "Levels from worst to best")
        form.number("weight", "Starting weight", 0.0)
    choices = or_none("Not stated", {level: level for level in levels})
    with st.grid(4, min_column_width=220):
        for key, name in option_labels(condition).items():
            form.top("options", key, "facts").choice(own, plain(name), choices)
    form.buttons(
        form.new_key(label, [*condition.column_keys, *condition.criteria]),
        lambda: {("options", key, "facts", own): None for key in condition.options},
    )
