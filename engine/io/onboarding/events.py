"""Which columns of a table seem to hold a time to an event."""

from dataclasses import dataclass

from tandem.engine.common.names import folded
from tandem.engine.conditions.variables import YES
from tandem.engine.io.onboarding.columns import HARMS, TIME_WORDS, Column
from tandem.engine.io.tables.cells import FLAG_SPELLINGS, code_forms
from tandem.engine.io.tables.reader import header_form

STATUS_WORDS = rf"{HARMS}|recur|event|\w?stat|\w*status|cens\w*|vital|os|pfs|dfs|rfs"
DEATH_WORDS = r"dead|death|died|deceased|mortality|os|vital"
CONTACT_WORDS = r"last|contact|seen|follow ?up|fu|cens\w*"
MOST_STATES = 4


@dataclass(frozen=True)
class EventColumns:
    """Beside a status, its time or date. Beside an event's date, that of the last contact."""

    beside: str
    is_dated: bool


def proposed_events(columns: dict[str, Column], taken: list[str]) -> dict[str, EventColumns]:
    """By the header of the status or, where there is none, of the event's date."""
    free = [column for column in columns.values() if column.header not in taken]
    times = [column for column in free if _is_time(column)]
    days = [column for column in free if column.type == "date"]
    contacts = [column for column in days if column.named(CONTACT_WORDS)]
    found = {}
    for status in free:
        if (
            1 <= len(status.values) <= MOST_STATES
            and status.type != "date"
            and status.named(STATUS_WORDS)
        ):
            fitting = [
                time
                for time in (*times, *contacts)
                if _belongs(time, status, list(columns), len(times))
            ]
            if fitting:
                best = min(fitting, key=lambda time: _distance(time, status, list(columns)))
                found[status.header] = EventColumns(best.header, best.type == "date")
                times = [time for time in times if time is not best]
    for day in days:
        if len(contacts) == 1 and day is not contacts[0] and day.named(f"{HARMS}|dod|event"):
            found = {
                key: pair
                for key, pair in found.items()
                if pair.beside != contacts[0].header or columns[key].type == "date"
            }
            found[day.header] = EventColumns(contacts[0].header, True)
    return found


def proposed_time_unit(time: Column) -> str | None:
    """From the header, or days where the times are too long for anything else."""
    for unit in ("days", "weeks", "months", "years"):
        if time.named(f"{unit}?"):
            return unit
    return "days" if time.as_numbers.max() > 1200 else None


def proposed_event_values(status: Column) -> list[str]:
    """None where a wrong guess would turn the curve upside down."""
    is_ambiguous = status.type == "flag" and status.named(r"cens\w*|alive|surviv\w*|vital")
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
    is_length = (
        column.type == "number"
        and len(column.values) > MOST_STATES
        and column.as_numbers.min() >= 0
    )
    return is_length and column.named(TIME_WORDS) and not column.named(r"age|birth|\w*protime")


def _belongs(time: Column, status: Column, headers: list[str], times: int) -> bool:
    is_complete = (time.texts.notna() | status.texts.isna()).mean() > 0.9
    return bool(
        is_complete
        and (_distance(time, status, headers) <= 1 or (times == 1 and status.named(HARMS)))
    )


def _distance(time: Column, status: Column, headers: list[str]) -> float:
    """A shared word is nearest, and then the column just before."""
    words = [set(header_form(column.header).split()) for column in (time, status)]
    offset = headers.index(time.header) - headers.index(status.header)
    return 0 if words[0] & words[1] else 0.5 if offset == -1 else abs(offset)
