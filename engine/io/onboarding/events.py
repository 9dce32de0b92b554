"""Which columns of a table seem to hold a time to an event."""

import re
from dataclasses import dataclass

from tandem.engine.common.names import folded
from tandem.engine.conditions.variables import YES
from tandem.engine.io.onboarding.columns import HARMS, Column
from tandem.engine.io.tables.cells import FLAG_SPELLINGS, code_forms

ENDPOINTS = r"os|pfs|dfs|rfs|efs|dss|surv\w*|overall|vital"
# A status of which "yes" means that the event did not happen.
REVERSED = r"cens\w*|cnsr|alive|free|surv\w*|vital"
STATUS_WORDS = rf"{HARMS}|{ENDPOINTS}|{REVERSED}|recur\w*|rel|event|healed|\w{{0,2}}stat|^status$"
DEATH_WORDS = r"dead|death|died|deceased|mortality|os|vital|alive"
TIME_WORDS = rf"\w{{0,3}}time|days?|weeks?|months?|years|{ENDPOINTS}|follow ?up|fu|tte|aval"
CONTACT_WORDS = r"contact|seen|follow ?up|fu|cens\w*|alive|visit"
# Any other word makes it the time of something else, such as "pack years".
FILLERS = (
    r"interval|disease|specific|to|in|of|the|at|or|since|until|last|date|known|follow|up|event|free"
)
FILLERS += r"|length|duration"
MOST_STATES = 4


@dataclass(frozen=True)
class EventColumns:
    """Beside a status, its time or date. Beside an event's date, that of the last contact."""

    beside: str
    is_dated: bool


def proposed_events(columns: dict[str, Column], taken: list[str]) -> dict[str, EventColumns]:
    """By the header of the status or, where there is none, of the event's date."""
    free = [column for column in columns.values() if column.header not in taken]
    days = [column for column in free if column.type == "date"]
    contacts = [day for day in days if day.named(CONTACT_WORDS) and _says_only(day, CONTACT_WORDS)]
    found = {}
    if len(contacts) == 1:
        dated = (
            day.header for day in days if day not in contacts and day.named(f"{HARMS}|dod|event")
        )
        found = dict.fromkeys(dated, EventColumns(contacts[0].header, True))
    times = [*filter(_is_time, free), *([] if found else contacts)]
    statuses = [
        column
        for column in free
        if 1 <= len(column.values) <= MOST_STATES
        and column.type != "date"
        and column.named(STATUS_WORDS)
    ]
    pairs = [
        (_distance(time, status, list(columns)), status, time)
        for status in statuses
        for time in times
        if _belongs(time, status)
    ]
    for distance, status, time in sorted(pairs, key=lambda pair: pair[0]):
        is_used = status.header in found or time.header in (pair.beside for pair in found.values())
        if not is_used and (distance <= 1 or len(statuses) == 1 or is_death(status)):
            found[status.header] = EventColumns(time.header, time.type == "date")
    return {header: found[header] for header in columns if header in found}


def event_label(column: Column) -> str:
    """Without the words that make it a date."""
    words = [word for word in column.words if word not in ("date", "of")]
    return " ".join(words).capitalize() if column.type == "date" and words else column.label


def proposed_time_unit(time: Column) -> str | None:
    """From the header, or days where the times are too long for anything else."""
    for unit in ("days", "weeks", "months", "years"):
        if time.named(f"{unit}?"):
            return unit
    return "days" if time.as_numbers.max() > 1200 else None


def proposed_event_values(status: Column) -> list[str]:
    """None where a wrong guess would turn the curve upside down."""
    is_ambiguous = status.type == "flag" and status.named(REVERSED)
    if len(status.values) > 2 or is_ambiguous:
        return []
    return [
        value
        for value in status.values
        if folded(value) in ("dead", "died", "deceased", "relapsed", "event")
        or (status.type == "flag" and YES in map(FLAG_SPELLINGS.get, code_forms(value)))
    ]


def is_death(column: Column) -> bool:
    return column.named(DEATH_WORDS)


def _is_time(column: Column) -> bool:
    is_length = column.type == "number" and len(column.values) > MOST_STATES
    return is_length and column.named(TIME_WORDS) and not column.named("protime")


def _says_only(column: Column, words: str) -> bool:
    return all(re.fullmatch(f"{words}|{FILLERS}", word) for word in column.words)


def _belongs(time: Column, status: Column) -> bool:
    stems = "|".join(rf"{re.escape(word[:4])}\w*" for word in status.words)
    is_complete = (time.texts.notna() | status.texts.isna()).mean() > 0.9
    return bool(is_complete) and _says_only(time, f"{TIME_WORDS}|{CONTACT_WORDS}|{stems}")


def _distance(time: Column, status: Column, headers: list[str]) -> float:
    """A shared word is nearest, and then the column just before."""
    offset = headers.index(time.header) - headers.index(status.header)
    if is_death(status) and time.named(r"^(overall )?surv\w*( in)?( \w+)?$"):
        return -1
    return 0 if {*time.words} & {*status.words} else 0.5 if offset == -1 else abs(offset)
