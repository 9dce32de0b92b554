"""A file's patients as questions, together with what the store knows about them."""

from datetime import date

import pandas as pd

from tandem.engine.common.errors import listing
from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import DATE, PATIENT

KEYS = [PATIENT, DATE]


def with_stored_rows(
    asked: pd.DataFrame, stored: pd.DataFrame, today: date
) -> tuple[pd.DataFrame, list[str]]:
    """The file's rows joined with the same patients' stored ones up to the question, and notes.

    A stored patient's undated question is about today. On a day that both have, the file's values
    stand and the store fills the gaps. The ids keep the file's spelling.
    """
    ids = Ids(asked[PATIENT].unique())
    stored = stored.assign(**{PATIENT: ids.respelled(stored[PATIENT])})
    stored = stored[stored[PATIENT].isin(asked[PATIENT])]
    found = f"Found in the store: {stored[PATIENT].nunique():,} of {asked[PATIENT].nunique():,}"
    if stored.empty:
        return asked, [f"{found} patients."]
    notes = [f"{found} patients. Their stored rows count, unless you ask from the file only."]
    is_question = ~asked.duplicated(PATIENT, keep="last") & asked[PATIENT].isin(stored[PATIENT])
    asked = asked.copy()
    asked.loc[is_question & asked[DATE].isna(), DATE] = pd.Timestamp(today)
    is_later = stored[DATE] > stored[PATIENT].map(asked[is_question].set_index(PATIENT)[DATE])
    if later := list(stored.loc[is_later, PATIENT].unique()):
        notes.append(listing("Asked about an earlier day, so later rows do not count:", later))
    both = pd.concat([asked, stored[~is_later]], ignore_index=True)
    by_day = both.groupby(KEYS, dropna=False)
    differs = by_day.nunique().gt(1).stack()
    if clashes := [f"{patient}: {key}" for patient, _, key in differs.index[differs]]:
        notes.append(listing("The file's value is used in place of the stored one:", clashes))
    joined = by_day.first().reset_index()[both.columns].astype(both.dtypes)
    return joined.sort_values(KEYS, na_position="first", ignore_index=True), notes
