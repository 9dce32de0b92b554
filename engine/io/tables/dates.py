"""Dates as people write them."""

import re
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

import pandas as pd

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
EARLIEST_YEAR, LATEST_YEAR = 1900, 2200
LANGUAGES = ["en", "de", "fr"]
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

TIME = re.compile(r"(?<=\d)[T\s,:]+\d{1,2}:\d{2}.*")
YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))")
YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
AFTER_A_WORD = re.compile(r"([^\W\d]+)[.,]* *(\d[\d ./-]+)")
WITH_MONTH_NAME = re.compile(r"(?=.*[^\W\d]{3})\D{0,30}\d+\D{1,20}\d+\D{0,3}")


def readings(texts: pd.Series, epoch: date | None = None) -> pd.DataFrame:
    """Each text's date under either order (the columns); NaT where it is no date.

    With an `epoch`, a number of five digits counts days from it, as in a workbook.
    """
    both = [_read(text, epoch) for text in texts]
    frame = pd.DataFrame(both, index=texts.index, columns=[DAY_FIRST, MONTH_FIRST])
    return frame.astype("datetime64[s]")


def swapped_by_a_spreadsheet(texts: pd.Series, both: pd.DataFrame) -> pd.Series:
    """Set to the other order, Excel converts dates up to the 12th and leaves the rest as text."""
    is_converted = texts.str.fullmatch(r"\d{4}-\d\d-\d\d")
    days = both[DAY_FIRST].dt
    is_text = texts.notna() & ~is_converted & both.notna().any(axis=1)
    is_half = (
        is_text.any()
        and (both[is_text].count(axis=1) == 1).all()
        and not texts[is_text].str.contains(".", regex=False).any()
        and (days.day[is_converted] <= 12).all()
    )
    return is_converted & (days.day != days.month) & bool(is_half)


def _read(text: str, epoch: date | None) -> tuple[date | None, date | None]:
    text = TIME.sub("", text)
    if (found := AFTER_A_WORD.fullmatch(text)) and found[1].casefold() in _weekday_names():
        text = found[2]
    if found := YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[3])
        year = int(found[4]) if len(found[4]) == 4 else _century_added(int(found[4]))
        day_first = _date(year, second, first)
        # No country writes the month first with dots.
        return day_first, day_first if found[2] == "." else _date(year, first, second)
    certain = None
    if found := YEAR_FIRST.fullmatch(text):
        certain = _date(*(int(part) for part in found.groups() if part))
    elif epoch and re.fullmatch(r"[1-7]\d{4}(\.\d+)?", text):
        certain = epoch + timedelta(int(text[:5]))
    elif WITH_MONTH_NAME.fullmatch(text):
        certain = _with_month_name(text)
    return certain, certain


def _century_added(year: int) -> int:
    """The one within fifty years of today."""
    earliest = date.today().year - 50
    return earliest + (year - earliest) % 100


@lru_cache(maxsize=20_000)
def _with_month_name(text: str) -> date | None:
    found: datetime | None = _parser().get_date_data(text).date_obj
    return _date(found.year, found.month, found.day) if found else None


@cache
def _parser() -> Any:
    from dateparser.date import DateDataParser  # most files never need it

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": "DMY"}
    return DateDataParser(languages=LANGUAGES, settings=settings)


@cache
def _weekday_names() -> set[str]:
    from dateparser.languages.loader import default_loader

    words = (default_loader.get_locale(language).info for language in LANGUAGES)
    return {name.casefold() for known in words for day in WEEKDAYS for name in known[day]}


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if EARLIEST_YEAR <= year <= LATEST_YEAR else None
    except ValueError:
        return None
