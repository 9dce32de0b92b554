"""Names and patients' ids, which match whatever their letter case."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from tandem.engine.common.errors import InputError

MAX_ID_LENGTH = 80


def folded(text: str) -> str:
    """The form in which names are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def without_zeros(patient: str) -> str:
    """An id of digits as a spreadsheet leaves it, which takes 00417 and 417.0 for 417."""
    return found[1] if (found := re.fullmatch(r"0*(\d+)(?:\.0+)?", patient)) else patient


class Ids:
    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = {folded(name): name for name in ids}

    def matching(self, text: str) -> str | None:
        return self._ids.get(folded(text))

    def containing(self, text: str) -> list[str]:
        return [name for form, name in self._ids.items() if folded(text) in form]

    def respelled(self, names: pd.Series) -> pd.Series:
        """With the known ones spelled as they are here."""
        return names.map({name: self.matching(name) or name for name in names.unique()}).astype(
            "str"
        )

    def check(self, patient: str, is_new: bool) -> None:
        """Before a form is saved."""
        if not is_new and self.matching(patient) is None:
            raise InputError("This patient has been erased.")
        if is_new and not 0 < len(patient) <= MAX_ID_LENGTH:
            raise InputError(f"Give the patient an id of up to {MAX_ID_LENGTH} characters first.")
        if is_new and self.matching(patient):
            raise InputError("A patient with this id exists. Find them, or choose another id.")
