"""The forms for attributes and outcomes, and for how the clinic's files are read."""

import pandas as pd
import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.conditions import FIXED_COLUMNS, Changes, parse_condition
from tandem.engine.records import field_label
from tandem.pages.data.attribute_questions import TYPES
from tandem.pages.data.event_questions import UNITS
from tandem.pages.data.outcome_questions import KINDS
from tandem.pages.data.storing import LIMITS, MARKS, ORDERS, RESULTS, ZEROS
from tandem.pages.editor.form import EditForm, or_none, pick
from tandem.pages.markup import plain

CARRY = {
    "keep": "Keep the last value",
    "ages": "Add the time that has passed",
    "ask": "Keep a yes, and ask again otherwise",
    "never": "Always ask again",
}
MEASURES = {
    "value": "Its value",
    "fall": "Its fall",
    "rise": "Its rise",
    "percent_fall": "Its fall in percent",
    "percent_rise": "Its rise in percent",
}


def attributes(source: str) -> None:
    labels = {key: item.label for key, item in parse_condition(source).attributes.items()}
    if not (form := pick(source, "attributes", "a column", labels)):
        return
    own = form.place[-1]
    with st.grid(3, min_column_width=260):
        label, kind = _name_and_type(form, TYPES | {"list": "A list of several"})
        form.text("group", "Its card on the patient’s form", placeholder="Patient")
        is_age = not form.is_new and form.condition.advances(own)
        carry = {key: text for key, text in CARRY.items() if kind == "number" or key != "ages"}
        form.choice("carry", "At the next visit", carry, "ages" if is_age else "keep")
        if kind == "number":
            _unit_and_range(form)
        elif kind not in (None, "flag"):
            form.lines("levels", "Levels")
    form.tick("predictor", "It is known before the choice, and may shape the estimates", True)
    _save(form, label)


def outcomes(source: str) -> None:
    labels = {key: item.label for key, item in parse_condition(source).aspects.items()}
    if not (form := pick(source, "aspects", "an outcome", labels)):
        return
    with st.grid(3, min_column_width=260):
        label, kind = _name_and_type(form, KINDS)
        form.text("period", "Period", placeholder="such as 6 months")
        window = (
            "The longest time between two contacts"
            if kind == "event"
            else "Window: how far from the period’s end a result may lie"
        )
        form.text("window", window, placeholder="such as 4 weeks")
        form.number("weight", "Starting weight", 1.0)
        form.text("priority", "As an answer to “What matters most to you?”")
        if kind == "number":
            form.number("worst", "Worst value on its scale")
            form.number("best", "Best value on its scale")
            _unit_and_range(form)
        elif kind == "ordinal":
            form.lines("levels", "Levels from worst to best")
        elif kind:
            form.choice("better", "Which is better?", {"yes": "Yes", "no": "No"})
        if kind not in (None, "number"):
            form.text("phrase", "For the patient: so many in 100 …", placeholder="have a relapse")
        if kind in ("flag", "event"):
            form.text("opposite", "Or count the others, who …", placeholder="are alive")
        if kind == "event":
            form.choice(
                "time_unit", "Unit of its time column", {unit: unit for unit in UNITS}, "days"
            )
        elif kind:
            _derivation(form, kind)
    _save(form, label)


def _name_and_type(form: EditForm, types: dict[str, str]) -> tuple[str, str | None]:
    label = form.text("label", "Name")
    kind = form.choice("type", "Type", types)
    form.top("columns").text(form.place[-1], "Its header in the clinic’s files", placeholder=label)
    return label, kind


def _unit_and_range(form: EditForm) -> None:
    form.text("unit", "Unit")
    stored = [end if end is None else float(end) for end in form.stored("range") or (None, None)]
    ends = [
        form.typed_number(label, end, label)
        for label, end in zip(("Lowest allowed", "Highest allowed"), stored, strict=True)
    ]
    if ends.count(None) == 1:
        form.problems.append("Give both the lowest and the highest allowed value, or neither.")
    if ends != stored:
        form.set("range", [end for end in ends if end is not None])


def _derivation(form: EditForm, kind: str) -> None:
    known = form.condition.attributes
    fitting = {
        key: item.label
        for key, item in known.items()
        if item.type == kind or (kind, item.type) == ("flag", "number")
    }
    rule = form.at("derived")
    choices = or_none("No: it has a column of its own", fitting)
    attribute = rule.choice("attribute", "Work it out from later visits", choices)
    if attribute is None:
        form.changes.pop((*rule.place, "attribute"), None)
        form.set("derived", None)
    elif known[attribute].type != "number":
        rule.set("measure", "value")
    else:
        rule.set("measure", rule.choice("measure", "By taking", MEASURES, "value"))
        if kind == "flag":
            rule.number("at_least", "Yes if that is at least")
            rule.number("at_most", "Yes if that is at most")


def _save(form: EditForm, label: str) -> None:
    condition, own = form.condition, form.place[-1]
    others = (item.label for key, item in getattr(condition, form.place[0]).items() if key != own)
    if label != form.stored("label") and label.casefold() in map(str.casefold, others):
        form.problems.append(f"Another one is called “{label}” already.")
    form.buttons(
        form.new_key(label, [*condition.column_keys, *condition.criteria]),
        lambda: _removal(form, own),
    )


def _removal(form: EditForm, key: str) -> Changes:
    for rule in form.condition.rules.values():
        if key in (*rule.when, rule.named_in, rule.history.failed):
            raise InputError(f"The rule “{rule.reason}” tests it. Change that rule first.")
    return {("columns", key): None, ("codes", key): None}


def files(source: str) -> None:
    st.caption("An import keeps its answers here, and applies them to the next file.")
    form = EditForm.opened(source, "reading")
    condition = form.condition
    with st.grid(3, min_column_width=260):
        form.choice("decimal", "Decimal mark", or_none("Not set", MARKS))
        form.choice("date_order", "Date order", or_none("Not set", ORDERS))
        form.choice("results", "Where results stand", or_none("Not set", RESULTS))
        form.choice("limits", "Values beyond a limit", or_none("Not set", LIMITS))
        form.choice("leading_zeros", "Leading zeros", or_none("Not set", ZEROS))
        form.top().lines("missing", "Words that mean not known")
        for key in FIXED_COLUMNS:
            form.top("columns").text(
                key, plain(f"Header for “{field_label(condition, key)}”"), placeholder=key
            )
    form.changes.update(_code_changes(form))
    form.buttons()


def _code_changes(form: EditForm) -> Changes:
    st.markdown("**What the files’ own words mean.** An empty meaning stands for not known.")
    condition = form.condition
    stored = {
        (key, code): meant
        for key in condition.codes
        for code, meant in condition.codes[key].items()
    }
    table = st.data_editor(
        pd.DataFrame(
            [(*place, meant) for place, meant in stored.items()],
            columns=["Column", "In the file", "Means"],
            dtype="str",
        ),
        column_config={
            "Column": st.column_config.SelectboxColumn(
                options=condition.column_keys,
                format_func=lambda key: field_label(condition, str(key)),
                required=True,
            )
        },
        num_rows="dynamic",
        hide_index=True,
        key=form.key_of("codes"),
    )
    typed = {
        (key, code.strip()): meant.strip()
        for key, code, meant in table.fillna("").to_numpy()
        if key and code.strip()
    }
    return {
        ("codes", *place): typed.get(place)
        for place in stored | typed
        if typed.get(place) != stored.get(place)
    }
