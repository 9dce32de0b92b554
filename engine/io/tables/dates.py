"""Dates as people write them."""

import re
from datetime import date, datetime

import pandas as pd
from dateutil import parser

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
EARLIEST_YEAR, LATEST_YEAR = 1900, 2200

TIME = r"(?:[T\s,]+\d{1,2}:\d{2}.*)?"
YEAR_FIRST = re.compile(rf"(\d{{4}})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d)){TIME}")
YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){TIME}")


def readings(texts: pd.Series) -> pd.DataFrame:
    """Each text's date under either order (the columns); NaT where it is no date."""
    both = [_read(text) for text in texts]
    frame = pd.DataFrame(both, index=texts.index, columns=[DAY_FIRST, MONTH_FIRST])
    return frame.astype("datetime64[s]")


def _read(text: str) -> tuple[date | None, date | None]:
    if found := YEAR_FIRST.fullmatch(text):
        certain = _date(*(int(part) for part in found.groups() if part))
        return certain, certain
    if found := YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[3])
        year = parser.parserinfo().convertyear(int(found[4]), len(found[4]) == 4)
        day_first = _date(year, second, first)
        # No country writes the month first with dots.
        return day_first, day_first if found[2] == "." else _date(year, first, second)
    certain = _with_month_name(text) if re.search(r"[^\W\d]{3}", text) else None
    return certain, certain


def _with_month_name(text: str) -> date | None:
    try:
        # Two defaults show up a text that leaves out its day, month or year.
        one, other = (
            parser.parse(text, default=default, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        return None
    return _date(one.year, one.month, one.day) if one == other else None


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if EARLIEST_YEAR <= year <= LATEST_YEAR else None
    except ValueError:
        return None
