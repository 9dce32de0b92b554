"""What every table of a condition file shares."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

from tandem.engine.errors import unknown_name

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

DAYS_PER_UNIT = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            if unknown := [unknown_name("key", key, known) for key in data if key not in known]:
                raise ValueError(". ".join(unknown))
        return data


def folded(text: str) -> str:
    """The form in which names are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def days_in(duration: str) -> int | None:
    length = length_in_days(duration)
    return None if length is None else round(length)


def length_in_days(duration: str) -> float | None:
    """Of a text such as "4 months", or None where it names no length."""
    found = re.search(rf"(\d+(?:\.\d+)?)[\s-]*({'|'.join(DAYS_PER_UNIT)})", duration.lower())
    return float(found[1]) * DAYS_PER_UNIT[found[2]] if found else None
