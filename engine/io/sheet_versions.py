"""Compares a file with the stored rows, for when it is a new version of an earlier sheet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.common.errors import listing
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, Condition
from tandem.engine.conditions.visits import day_of, places_among
from tandem.engine.records.editing import field_label
from tandem.engine.store.consultations import HAS_APP_ENTRIES, ID, IMPORTED_AT

KEYS = [PATIENT, DATE]
FEWEST_VALUES = 3  # that two rows must share, before one is taken for the other under another id
SHARE_ALIKE, MOST_PAIRS = 0.75, 250_000


@dataclass(frozen=True)
class SheetChanges:
    absent: pd.DataFrame  # every stored row that the file lacks
    corrected: pd.DataFrame  # the `id` of such a row, with the patient and date that it has now
    lines: list[str]  # what the file no longer has, if it is a new version
    would_double: bool


def sheet_changes(visits: pd.DataFrame, stored: pd.DataFrame, condition: Condition) -> SheetChanges:
    """`stored` are visits with their provenance."""
    fields = [key for key in condition.column_keys if key not in KEYS]
    place = _places(stored, visits)
    absent, new = stored[place.isna()], visits[~visits.index.isin(place)]
    imported = stored[IMPORTED_AT].notna()
    gone = absent[imported[absent.index]]
    shared = [
        key
        for key in fields
        if key == OPTION or (gone[key].notna().any() and new[key].notna().any())
    ]
    pairs = _pairs(gone, new if len(gone) else new[:0], shared)
    # A row with entries from the app never goes to another person on a guess.
    is_sure = pairs["is_alike"] & ~(pairs[HAS_APP_ENTRIES] & (pairs[PATIENT] != pairs["former_id"]))
    share = place.notna().groupby(stored[IMPORTED_AT]).transform("mean")
    is_covered = (share >= 0.5) | (place[imported].notna().mean() >= 0.5)
    if not is_covered.any():
        return SheetChanges(absent, pairs[is_sure], [], would_double=False)
    now = {
        key: f"; now {patient}, {_day(day)}?" for key, patient, day in pairs[[ID, *KEYS]].to_numpy()
    }
    listed = gone[is_covered[gone.index] | gone[ID].isin(now)]
    lines = [
        f"{patient}, {_day(day)}{now.get(key, '')}"
        for key, patient, day in listed.sort_values(ID, key=lambda ids: ~ids.isin(now))[
            [ID, *KEYS]
        ].to_numpy()
    ]
    again = visits.notna().reindex(place, fill_value=False).set_axis(stored.index)
    is_kept = place.notna() & imported & ~stored[HAS_APP_ENTRIES]
    for key in fields:
        emptied = stored.loc[is_kept & stored[key].notna() & ~again[key], KEYS]
        if len(emptied) and visits[key].notna().any():
            first = f"{emptied[PATIENT].iloc[0]}, {_day(emptied[DATE].iloc[0])}"
            more = f" and {len(emptied) - 1:,} more" * (len(emptied) > 1)
            lines.append(f"{field_label(condition, key)} of {first}{more}")
    return SheetChanges(absent, pairs[is_sure], lines, would_double=bool(len(pairs)))


def no_longer_has(changes: SheetChanges) -> str:
    heading = "This looks like a new version of an earlier file, which no longer has:"
    return listing(heading, changes.lines)


def _day(stamp: pd.Timestamp) -> str:
    return str(day_of(stamp) or "undated")


def _places(rows: pd.DataFrame, among: pd.DataFrame) -> pd.Series:
    """The label of each row's counterpart."""
    labels = np.append(among.index, np.nan)
    return pd.Series(labels[places_among(rows, among)], rows.index)


def _pairs(gone: pd.DataFrame, new: pd.DataFrame, fields: list[str]) -> pd.DataFrame:
    """Rows that have gone, each with the new row that may be its correction."""
    old = gone[[ID, HAS_APP_ENTRIES, PATIENT]].rename(columns={PATIENT: "former_id"})
    sides = [
        rows[KEYS].assign(
            label=rows.index, values=pd.util.hash_pandas_object(rows[fields], index=False)
        )
        for rows in (gone, new)
    ]
    # Identical values point to one row only if they are many enough, and no other row has them.
    unique = [
        side[rows[fields].count(axis=1) >= FEWEST_VALUES].drop_duplicates("values", keep=False)
        for side, rows in zip(sides, (gone, new), strict=True)
    ]
    found = pd.concat([pd.merge(*sides, on=PATIENT), pd.merge(*unique, on="values")])
    if len(gone) * len(new) <= MOST_PAIRS:
        found = pd.concat([found, pd.merge(*(side.dropna(subset=DATE) for side in sides), on=DATE)])
    before, after = (
        rows.loc[found[label]].reset_index(drop=True)
        for rows, label in ((gone, "label_x"), (new, "label_y"))
    )
    known = (before[fields].notna() & after[fields].notna()).sum(axis=1)
    pairs = old.loc[found["label_x"]].reset_index(drop=True).join(after[KEYS])
    pairs["share"] = (before[fields] == after[fields]).sum(axis=1) / known.clip(lower=1)
    same_option = before[OPTION].fillna("") == after[OPTION].fillna("")
    is_same_id = pairs[PATIENT] == pairs["former_id"]
    pairs["is_alike"] = (
        (pairs["share"] >= is_same_id.map({True: SHARE_ALIKE, False: 1}))
        & same_option
        & (is_same_id | (known >= FEWEST_VALUES))
    )
    is_same_day = (before[DATE] == after[DATE]) | after[DATE].isna()
    is_close = (pairs["share"] >= SHARE_ALIKE) & (known >= FEWEST_VALUES)
    pairs = pairs[is_same_id | (is_close & (is_same_day | (known > 2 * FEWEST_VALUES)))]
    pairs = pairs.assign(off=(before[DATE] - after[DATE]).abs())
    best = pairs.sort_values(["share", "off"], ascending=[False, True], kind="stable")
    return best.drop_duplicates(ID).drop_duplicates(KEYS)
