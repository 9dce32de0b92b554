"""Names and patients' ids, which match whatever their letter case."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tandem.engine.common.errors import InputError

MAX_ID_LENGTH = 80
# Without any of these, `folded` does no more than put a text in lower case.
IRREGULAR = r"[^ -~]|^ | $|  "


def folded(text: str) -> str:
    """The form in which names are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def all_folded(texts: pd.Series) -> pd.Series:
    """`folded` for a long column."""
    is_irregular = texts.str.contains(IRREGULAR)
    return texts.str.lower().mask(is_irregular, texts[is_irregular].map(folded).astype("str"))


def is_among(texts: pd.Series, others: pd.Series) -> np.ndarray:
    """As `isin`, which makes a Python object of each of the others."""
    return places_in(texts, others) >= 0


def places_in(texts: pd.Series, others: pd.Series) -> np.ndarray:
    """Where each text first stands among the others, or -1."""
    own, among = (pa.array(column.astype("str")) for column in (texts, others))
    return pc.index_in(own, among).fill_null(-1).to_numpy()


def respelled(names: pd.Series, known: pd.Series) -> pd.Series:
    """With the known ones spelled as they are there. Of several spellings, the last counts."""
    codes, distinct = pd.factorize(names.astype("str").array)
    given, known = pd.Series(distinct), known.astype("str").drop_duplicates()[::-1]
    places = places_in(all_folded(given), all_folded(known))
    found = pd.Series(known.array.take(places, allow_fill=True))
    spelled = found.fillna(given).array.take(codes, allow_fill=True)
    return pd.Series(spelled, names.index, name=names.name)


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
        known = (self.matching(name) for name in names.unique())
        return respelled(names, pd.Series(filter(None, known), dtype="str"))

    def check(self, patient: str, is_new: bool) -> None:
        """Before a form is saved."""
        if not is_new and self.matching(patient) is None:
            raise InputError("This patient has been erased.")
        if is_new and not 0 < len(patient) <= MAX_ID_LENGTH:
            raise InputError(f"Give the patient an id of up to {MAX_ID_LENGTH} characters first.")
        if is_new and self.matching(patient):
            raise InputError("A patient with this id exists. Find them, or choose another id.")
