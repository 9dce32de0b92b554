"""Numbers as people write them: with a decimal point or comma, thousands marks or a unit."""

import re

import numpy as np
import pandas as pd

OTHER_MARK = {".": ",", ",": "."}
# Before a result that lies beyond what the laboratory can measure.
LIMIT_SIGN = r"^[<>≤≥]=? *"


def _pattern(decimal: str) -> str:
    mark, thousands = re.escape(decimal), f"[{OTHER_MARK[decimal]}' ]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?"


def readings(texts: pd.Series, unit: str) -> pd.DataFrame:
    """Each text's value under either decimal mark (the columns); NaN where it is no number."""
    plain = texts.str.replace("[\u00a0\u202f\u2009]", " ", regex=True)
    plain = plain.str.replace("−", "-").str.replace("’", "'")
    if unit:
        plain = plain.str.replace(rf"(?i)\s*{re.escape(unit)}$", "", regex=True)
    result = {}
    for decimal, thousands in OTHER_MARK.items():
        valid = plain.where(plain.str.fullmatch(_pattern(decimal)))
        digits = valid.str.replace(f"[{thousands}' ]", "", regex=True).str.replace(decimal, ".")
        result[decimal] = digits.astype(float).replace([np.inf, -np.inf], np.nan)
    return pd.DataFrame(result)


def typed_number(text: str, unit: str) -> float | str | None:
    """What was typed into a form: a number, nothing, or the text itself where it is not clear."""
    if not text.strip():
        return None
    point, comma = readings(pd.Series([text.strip()], dtype="str"), unit).iloc[0]
    if "," in text and not np.isnan(point + comma):
        return text
    return (
        text if np.isnan(point) and np.isnan(comma) else float(comma if np.isnan(point) else point)
    )


def unmistakable(number: str) -> str:
    """A fourth decimal keeps a true number from looking like thousands beside typed commas."""
    return f"{number}0" if number[-4:-3] == "." and number[-3:].isdigit() else number
