"""The columns of an event: a status with a time or a date, or a date with a last contact."""

from datetime import date

import pandas as pd

from tandem.engine.conditions.durations import UNITS
from tandem.engine.conditions.schema import DATE, LAST_SEEN, Condition, date_key, time_key
from tandem.engine.conditions.variables import NO, YES
from tandem.engine.conditions.visits import day_numbers
from tandem.engine.io.tables.sheet import Sheet


def implied_statuses(
    sheet: Sheet, rows: pd.DataFrame, condition: Condition
) -> dict[str, pd.Series]:
    """Each event's status, and its time, whether or not the file has a column for them."""
    columns = {}
    for key in condition.recorded_events:
        columns[time_key(key)] = rows.get(time_key(key), pd.Series(index=rows.index, dtype=float))
        status = rows.get(key, pd.Series(index=rows.index, dtype="str"))
        if key not in sheet.columns and {date_key(key), LAST_SEEN} <= sheet.columns.keys():
            status = status.mask(rows[LAST_SEEN].notna(), NO).mask(rows[date_key(key)].notna(), YES)
        columns[key] = status
    return columns


def check_events(sheet: Sheet, rows: pd.DataFrame, condition: Condition, today: date) -> None:
    for key in condition.later_date_keys[1:]:
        is_dated = rows[key].notna()
        sheet.fault(key, is_dated & rows[DATE].isna(), "expected the row's own date to count from")
        sheet.fault(key, rows[key] < rows[DATE], "expected a date on or after the row's own date")
    start = pd.Series(day_numbers(rows[DATE]), rows.index)
    for key, event in condition.recorded_events.items():
        time, day, unit = time_key(key), date_key(key), UNITS[event.time_unit]
        sheet.fault(time, rows[time] < 0, "expected a time of 0 or more")
        end, advice = start + rows[time] * unit, f"; check that it is in {event.time_unit}"
        is_ahead = end > (today - date(1970, 1, 1)).days + unit
        sheet.fault(time, is_ahead, f"from the row's date, this ends after today{advice}")
        differs = (end - day_numbers(rows[day])).abs() > 1.5 * unit
        sheet.fault(time, differs, f"this does not end on the row's {day}{advice}")
        has_end = (
            rows[time].notna() | rows[day].notna() | ((rows[key] == NO) & rows[LAST_SEEN].notna())
        )
        is_faulty = rows.index.isin(
            [
                row
                for name in (time, day)
                for row in sheet.cells.faulty_rows(sheet.columns.get(name, -1))
            ]
        )
        sheet.fault(
            key, rows[key].notna() & ~has_end & ~is_faulty, f"expected {time} or {day} beside it"
        )
        lacks_status = rows[key].isna() & ~rows.index.isin(
            sheet.cells.faulty_rows(sheet.columns.get(key, -1))
        )
        sheet.fault(time, lacks_status & rows[time].notna(), f"expected {key} beside it")
        sheet.fault(
            day, lacks_status & rows[day].notna(), f"expected {key}, or a {LAST_SEEN} column"
        )


def end_dates(rows: pd.DataFrame, condition: Condition) -> dict[str, pd.Series]:
    """Of the dated rows, in any layout, so that a later import in another one replaces them."""
    dates = {}
    for key, event in condition.recorded_events.items():
        days = (rows[time_key(key)] * UNITS[event.time_unit]).where(rows[DATE].notna()).round()
        by_time = rows[DATE] + pd.to_timedelta(days, unit="D")
        last_seen = rows[LAST_SEEN].where(rows[key] == NO)
        dates[date_key(key)] = rows[date_key(key)].fillna(by_time).fillna(last_seen)
    return dates


def without_repeats(visits: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    """For an export, in which one column says when each event's follow-up ended."""
    visits = visits.copy()
    for key, event in condition.recorded_events.items():
        time, day = time_key(key), date_key(key)
        gap = visits[time] * UNITS[event.time_unit] - (visits[day] - visits[DATE]).dt.days
        visits[time] = visits[time].mask(gap.abs() >= 1)
        is_last_contact = (visits[key] == NO) & (visits[day] == visits[LAST_SEEN])
        visits[day] = visits[day].mask(visits[time].notna() | is_last_contact)
    return visits
