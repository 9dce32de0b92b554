"""Lengths of time as people write them. A text is read whole, or not at all."""

import re

from tandem.engine.common.names import folded

YEAR = 365.25
LONGEST = 150 * YEAR
# English, German and French, like the words for yes and no in a table.
_UNIT_WORDS = {
    1 / 1440: "minute minutes minuten min",
    1 / 24: "hour hours hr hrs h stunde stunden std heure heures",
    1: "day days d tag tage tagen jour jours",
    7: "week weeks wk wks w woche wochen semaine semaines",
    14: "fortnight fortnights",
    YEAR / 12: "month months mo mos mth mths monat monate monaten mois",
    YEAR: "year years yr yrs y jahr jahre jahren an ans année années",
}
_NUMBER_WORDS = (
    "one a an ein eine einem einer einen un une",
    "two zwei deux",
    "three drei trois",
    "four vier quatre",
    "five fünf cinq",
    "six sechs",
    "seven sieben sept",
    "eight acht huit",
    "nine neun neuf",
    "ten zehn dix",
    "eleven elf onze",
    "twelve zwölf douze",
)
UNITS = {word: days for days, words in _UNIT_WORDS.items() for word in words.split()}
NUMBERS = {word: n for n, words in enumerate(_NUMBER_WORDS, 1) for word in words.split()}

_UNIT = "|".join(UNITS)
# In "1,000 days" the comma could be for decimals or for thousands.
_DIGITS = r"\d{1,6}(?:\.\d{1,6}|,\d{1,2})?"
_LENGTH = rf"(?<![\w.,/])(?:({_DIGITS})[ -]?|({'|'.join(NUMBERS)})[ -])({_UNIT})\b"
_NUMBERED_DAY = rf"\b({_UNIT}) ({_DIGITS})(?![\d.,])"
# "Visit 2" and "4 cycles" count something other than time.
_COUNTED = r"(?:visit|cycle|dose|session|course)s?"
_COUNT = rf"\b{_COUNTED} \d+\b|\b\d+ {_COUNTED}\b"
_PART_OF_A_LENGTH = re.compile(
    r"[\d¼-¾⅐-⅞]|\b(?:half|quarter|halb\w*|demi\w*|\w+teen|(?:twen|thir|for|fif|six|nine)ty|hundred|"
    rf"{'|'.join(word for word in [*UNITS, *NUMBERS] if len(word) > 2)})\b"
)
_BETWEEN_PARTS = {"", ",", "+", "and", "und", "et"}


def length_in_days(text: str) -> float | None:
    """None where the text names no length, as in "at discharge". Else the length, or ValueError."""
    lengths, others = _split(text)
    units = [unit for _, unit in lengths]
    total = sum(number * unit for number, unit in lengths)
    if (
        any(_PART_OF_A_LENGTH.search(other) for other in others)
        or not {other.strip() for other in others[1:-1]} <= _BETWEEN_PARTS
        or units != sorted(set(units), reverse=True)
        or total > LONGEST
    ):
        raise ValueError(f'cannot read {text!r} as one length of time; write it like "18 months"')
    return total if lengths else None


def count_and_unit(text: str) -> tuple[int, str] | None:
    """For a text that is only a whole number of days, weeks, months or years."""
    try:
        ((count, length),), others = _split(text)
    except ValueError:
        return None
    unit = next(
        (name for name in ("days", "weeks", "months", "years") if UNITS[name] == length), ""
    )
    return (
        (int(count), unit) if unit and count == int(count) and not "".join(others).strip() else None
    )


def whole_days(text: str) -> int:
    """For a stored text, which must open even if unreadable: it counts as its longest length."""
    try:
        return round(length_in_days(text) or 0)
    except ValueError:
        return round(min(max((n * unit for n, unit in _split(text)[0]), default=0), LONGEST))


def duration_problem(text: str) -> str:
    try:
        length_in_days(text)
    except ValueError as error:
        return str(error)
    return ""


def _split(text: str) -> tuple[list[tuple[float, float]], list[str]]:
    """Each number with its unit in days, and the texts around them."""
    text = re.sub(_COUNT, "visit", folded(text))
    if not re.search(_LENGTH, text):
        text = re.sub(_NUMBERED_DAY, r"\2 \1", text)
    parts = re.split(_LENGTH, text)
    lengths = [
        (float(digits.replace(",", ".")) if digits else NUMBERS[word], UNITS[unit])
        for digits, word, unit in zip(parts[1::4], parts[2::4], parts[3::4], strict=True)
    ]
    return lengths, parts[::4]
