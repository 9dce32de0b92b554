"""The questions that turn a table into a new condition."""

import streamlit as st

from tandem.engine.conditions import DATE, OPTION, OTHER, PATIENT, SITE
from tandem.engine.io import (
    Column,
    Context,
    Table,
    columns_of,
    is_measured_at_visits,
    near_spellings,
    new_source,
    only_columns,
    proposed_events,
    proposed_outcomes,
    proposed_roles,
    proposed_treatments,
    proposed_visit,
    row_per_patient,
    row_per_visit,
    treatments_in,
)
from tandem.engine.text import wording
from tandem.pages.data import attribute_questions, outcome_questions
from tandem.pages.data.upload_state import Draft, Upload, any_limits, choose, kept
from tandem.pages.markup import plain

ROLES = {PATIENT: "Patient id", DATE: "Date of the visit", OPTION: "Treatment", SITE: "Site"}
ROW_NUMBERS, NO_TREATMENT, EVENTS = "@rows", "@none", "event"
Roles = dict[str, str | None]


def ask(
    upload: Upload, key: str, table: Table, missing: list[str], taken: list[str]
) -> Draft | None:
    """None until every question has its answer."""
    st.subheader("Which column is which?", anchor=False)
    title = st.text_input("Name of the condition", width=460, **kept(f"{key}:title")).strip()
    table, key = _by_visit(upload, key, table, missing)
    columns = upload.once("columns", (table, missing), lambda: columns_of(table, missing))
    roles, visit, is_answered = _roles(upload, key, table, columns)
    if not is_answered:
        st.info("Choose the patient’s column and the treatment’s.")
        return None
    if visit:
        table = _by_patient(upload, table, roles, visit)
        columns = upload.once("per patient", (table, missing), lambda: columns_of(table, missing))
        st.caption("Each visit’s values now have a column of their own. Choose the outcome there.")
    patient, option = (columns.get(roles[role] or "") for role in (PATIENT, OPTION))
    if patient and patient.looks_like_names:
        st.warning(
            plain(f"“{patient.header}” seems to hold names. They would be stored as the ids.")
        )
    rest = {header: column for header, column in columns.items() if header not in roles.values()}
    key = f"{key}:{visit}"
    events = upload.once("events", rest, lambda: proposed_events(rest, []))
    besides = [event.beside for event in events.values()]
    default = [
        name for name in dict.fromkeys([*events, *proposed_outcomes(rest)]) if name not in besides
    ]
    chosen = st.multiselect(
        "Outcomes: what happened after the treatment",
        [header for header, column in rest.items() if not column.definition.is_baseline],
        default,
        select_all=False,
        **kept(f"{key}:outcomes"),
    )
    if not chosen:
        st.info("Choose at least one outcome.")
        return None
    outcomes = [rest.pop(header) for header in chosen]
    has_visits = bool(roles[DATE] and patient and patient.has_repeats)
    repeated = upload.once(
        "repeated",
        (outcomes, patient, option, has_visits),
        lambda: [
            column.header
            for column in outcomes
            if patient and has_visits and is_measured_at_visits(column, patient, option)
        ],
    )
    aspects = outcome_questions.ask(key, outcomes, rest, events, repeated)
    times = outcome_questions.besides(aspects)
    treatments, reference, randomised = _treatments(key, option) if option else ({}, None, False)
    context = Context(
        [column for column in outcomes if column.header not in repeated],
        len(patient.values) if patient else len(table.cells),
        option,
        [columns[header] for header in dict.fromkeys([*times, *besides])],
        [*events, *besides],
        randomised,
        [] if visit else list(columns),
    )
    candidates = [column for header, column in rest.items() if header not in times]
    attributes = attribute_questions.ask(upload, key, candidates, context)
    ranked = [name for name, same in treatments.items() if name == same]
    needed = [] if title else ["a name for the condition"]
    needed += [] if ranked or not option else ["a treatment to rank"]
    needed += [
        f"“{same}” to be ranked itself" for same in {*treatments.values()} - {*ranked, OTHER}
    ]
    needed += outcome_questions.still_needed(aspects, bool(roles[DATE]))
    if attributes is None or needed:
        needed += ["your word on what was known before the choice"] * (attributes is None)
        st.info(plain(f"Still needed: {wording.listed(needed, most=6)}."))
        return None
    complete = {header: aspect for header, aspect in aspects.items() if aspect}
    used = [*attributes, *chosen, *times, *filter(None, roles.values())]
    on_rows = any(aspect.keys().isdisjoint({"derived", "beside"}) for aspect in complete.values())
    return Draft(
        new_source(
            title, taken, missing, roles, treatments, attributes, complete, reference, randomised
        ),
        only_columns(table, used),
        [header for header in columns if header not in used],
        any_limits(columns, used),
        has_visits and on_rows and not table.has_events,
        visit,
        None if patient else "rows",
    )


def _by_visit(upload: Upload, key: str, table: Table, missing: list[str]) -> tuple[Table, str]:
    def reshaped() -> Table | None:
        patient = proposed_roles(columns_of(table, missing))[PATIENT]
        return row_per_visit(table, table.headers.index(patient)) if patient else None

    long = upload.once("per visit", table, reshaped)
    question = "Each visit has columns of its own, so make a row of each"
    if long and st.checkbox(question, True, **kept(f"{key}:per visit")):
        return long, f"{key}:long"
    return table, key


def _by_patient(upload: Upload, table: Table, roles: Roles, visit: str) -> Table:
    place = {header: number for number, header in enumerate(table.headers)}
    arguments = (
        place[roles[PATIENT] or ""],
        place[option] if (option := roles[OPTION]) else None,
        place[visit] if table.parts is None else None,
    )
    return upload.once("wide", (table, arguments), lambda: row_per_patient(table, *arguments))


def _roles(
    upload: Upload, key: str, table: Table, columns: dict[str, Column]
) -> tuple[Roles, str | None, bool]:
    """The header for each role, that of the visit numbers, and whether the needed ones are set."""
    proposed = upload.once("roles", columns, lambda: proposed_roles(columns))
    extras = {
        PATIENT: {ROW_NUMBERS: "None: number the rows"},
        OPTION: {NO_TREATMENT: "None: use it for Risk only"},
    }
    headers = {header: header for header in columns}
    with st.grid(5, min_column_width=170):
        chosen = {
            role: choose(
                label,
                extras.get(role, {"": "None"}) | headers,
                proposed[role] or "",
                f"{key}:{role}",
            )
            for role, label in ROLES.items()
        }
        roles = {role: header if header in columns else None for role, header in chosen.items()}
        visit = None
        if roles[PATIENT] and not roles[DATE]:
            visit = EVENTS
            if table.parts is None:
                free = {header: header for header in columns if header not in roles.values()}
                guess = upload.once(
                    "visit", (columns, roles), lambda: proposed_visit(columns, roles) or ""
                )
                visit = choose("Visit number", {"": "None"} | free, guess, f"{key}:visit")
    taken = list(filter(None, roles.values()))
    is_answered = bool(chosen[PATIENT] and chosen[OPTION]) and len({*taken}) == len(taken)
    return roles, visit or None, is_answered


def _treatments(key: str, column: Column) -> tuple[dict[str, str], str | None, bool]:
    """The name that each is ranked under, the one to compare with, and whether chance chose."""
    st.subheader("Treatments", anchor=False)
    names, chosen = treatments_in(column), {}
    for one, other in near_spellings(names):
        st.caption(plain(f"“{one}” and “{other}” look like two spellings of one name."))
    with st.grid(5, min_column_width=190):
        for name, proposed in proposed_treatments(names).items():
            choices = {name: "Rank it", OTHER: "Count as history only"}
            choices |= {other: f"Same as {other}" for other in names if other not in choices}
            chosen[name] = choose(plain(name), choices, proposed, f"{key}:{column.header}:{name}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reference = choose(
            "Usual care or placebo, to compare with",
            {name: name for name, same in chosen.items() if name == same},
            None,
            f"{key}:reference",
            placeholder="None of them",
            width=330,
        )
        randomised = st.checkbox("Treatment was randomised", **kept(f"{key}:randomised"))
    return chosen, reference, randomised
