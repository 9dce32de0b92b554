"""Consultations in the store: between the wide frame of visits and one row per value."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import Ids, folded
from tandem.engine.conditions.schema import DATE, PATIENT, SITE, Condition
from tandem.engine.conditions.visits import DAY, as_visits, day_of
from tandem.engine.store import views
from tandem.engine.store.origins import PROTECTED, Origin, kept_out
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, changed_rows, now, run

VALUES_PER_BATCH = 3_000_000
# Columns beside a condition's own, whose keys cannot start with @.
ID, IMPORTED_AT, HAS_APP_ENTRIES = "@id", "@imported_at", "@has_app_entries"
# The field for the option that a board advised, which need not be the one that was given.
ADVICE = "@advice"


@dataclass
class Saved:
    new_consultations: int = 0
    written_values: int = 0
    replaced: Counter[str] = field(default_factory=Counter)  # by field
    cleared: int = 0
    kept_out: list[str] = field(default_factory=list)

    def __add__(self, other: "Saved") -> "Saved":
        return Saved(**{name: value + vars(other)[name] for name, value in vars(self).items()})


def load_visits(
    connection: Connection, condition: Condition, patient: str | None = None
) -> pd.DataFrame:
    return as_visits(views.consultations(connection, condition, patient), condition)


def save_visits(
    connection: Connection,
    condition: Condition,
    visits: pd.DataFrame,
    origin: Origin,
    clear: frozenset[str] = frozenset(),
    moment: datetime | None = None,
) -> Saved:
    """Adds or updates consultations. An empty cell wipes a value only in the fields `clear`."""
    visits = _with_stored_ids(visits, consultation_days(connection, condition))
    connection.register("incoming", visits[[PATIENT, DATE]])
    saved = Saved(changed_rows(connection, "insert_consultations", condition=condition.name))
    ids = consultation_ids(connection, condition, visits)
    moment = moment or now()
    by_hand = (
        run(connection, "select_entries_by_origin", condition=condition.name, origin=PROTECTED).df()
        if origin == "import"
        else pd.DataFrame()
    )
    for fields in _batches(condition, len(visits)):
        entries = _as_entries(visits, ids, fields, clear)
        connection.register(
            "incoming", _importable(entries, by_hand, saved) if len(by_hand) else entries
        )
        run(connection, "stage_entries")
        for key, changed, cleared in run(connection, "select_replaced_fields").fetchall():
            saved.replaced += Counter({key: changed})
            saved.cleared += cleared
        run(connection, "insert_corrections", now=moment)
        run(connection, "delete_replaced_entries")
        saved.written_values += changed_rows(
            connection, "insert_entries", origin=origin, now=moment
        )
    renew(connection, condition.name)
    return saved


def on_visits_before(
    rows: pd.DataFrame, stored: pd.DataFrame, condition: Condition
) -> pd.DataFrame:
    """Moves each row to its patient's last stored visit before it. A row with none is dropped."""
    stored = stored[[PATIENT, DATE]].dropna().rename(columns={DATE: "@before"})
    stored[PATIENT] = stored[PATIENT].map(folded).astype("str")
    pairs = rows.merge(
        stored.rename(columns={PATIENT: "@id"}),
        left_on=rows[PATIENT].map(folded).astype("str"),
        right_on="@id",
    )
    latest = (
        pairs[pairs["@before"] < pairs[DATE]]
        .sort_values("@before")
        .drop_duplicates(PATIENT, keep="last")
    )
    return as_visits(latest.assign(**{DATE: latest["@before"]}), condition)


def patient_ids(connection: Connection, condition: Condition) -> Ids:
    rows = run(connection, "select_patients", condition=condition.name).fetchall()
    return Ids(patient for (patient,) in rows)


def consultation_ids(
    connection: Connection, condition: Condition, rows: pd.DataFrame
) -> np.ndarray:
    """For rows whose patient and date are stored."""
    stored = consultation_days(connection, condition).reset_index()
    keys = rows[[DATE]].assign(**{PATIENT: Ids(stored[PATIENT].unique()).respelled(rows[PATIENT])})
    return keys.merge(stored, how="left")["id"].to_numpy()


def consultation_days(
    connection: Connection, condition: Condition, patient: str | None = None
) -> pd.DataFrame:
    rows = run(connection, "select_consultations", condition=condition.name, patient=patient).df()
    return rows.astype({PATIENT: "str", DATE: DAY}).set_index("id")


def stored_sites(connection: Connection, condition: Condition) -> list[str]:
    contents = run(connection, "select_field_contents", condition=condition.name).fetchall()
    return next((texts for key, *_, texts in contents if key == SITE), [])


def provenance(connection: Connection, condition: Condition) -> pd.DataFrame:
    """By patient and date: the consultation's id, and where its values came from."""
    rows = run(connection, "select_provenance", condition=condition.name).df()
    return rows.astype({PATIENT: "str", DATE: DAY})


def _batches(condition: Condition, rows: int) -> Iterator[list[str]]:
    """The fields, a few at a time, so that memory stays bounded for a large table."""
    fields = [key for key in condition.column_keys if key not in (PATIENT, DATE)]
    size = max(1, VALUES_PER_BATCH // max(rows, 1))
    return (fields[start : start + size] for start in range(0, len(fields), size))


def _with_stored_ids(visits: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Spells known patients as the store does, and refuses rows that it could not place."""
    visits = visits.assign(**{PATIENT: Ids(stored[PATIENT].unique()).respelled(visits[PATIENT])})
    only_dated = set(stored[PATIENT]) - set(stored.loc[stored[DATE].isna(), PATIENT])
    only_dated -= set(visits.loc[visits[DATE].notna(), PATIENT]) if visits[DATE].hasnans else set()
    unplaced = sorted(only_dated.intersection(visits.loc[visits[DATE].isna(), PATIENT]))
    if unplaced:
        heading = "These patients have dated consultations in the store, so their rows need a date:"
        raise InputError(listing(heading, unplaced))
    return visits


def _as_entries(
    visits: pd.DataFrame, ids: np.ndarray, fields: list[str], clear: frozenset[str]
) -> pd.DataFrame:
    parts = []
    for key in fields:
        values = visits[key].dt.strftime("%Y-%m-%d") if visits[key].dtype == DAY else visits[key]
        kind = "number" if values.dtype == float else "text"
        part = pd.DataFrame({"consultation": ids, "field": key, kind: values.array})
        parts.append(part if key in clear else part.dropna())
    entries = pd.concat(parts, ignore_index=True).reindex(
        columns=["consultation", "field", "number", "text"]
    )
    return entries.astype({"field": "category", "number": float, "text": "str"})


def _importable(entries: pd.DataFrame, stored: pd.DataFrame, saved: Saved) -> pd.DataFrame:
    both = stored.merge(entries.reset_index(), on=["consultation", "field"], suffixes=("", "_new"))
    old, new = (
        both[f"text{end}"].astype(object).fillna(both[f"number{end}"]) for end in ("", "_new")
    )
    clashes = both.assign(old=old.map(str), new=new.map(str, na_action="ignore"))[
        kept_out(both["origin"], old != new)
    ]
    saved.kept_out += [
        f"{row.patient}, {day_of(row.date) or 'undated'}, {row.field}: "
        f"kept {row.old!r}, the file has {repr(row.new) if pd.notna(row.new) else 'nothing'}"
        for row in clashes.itertuples()
    ]
    return entries.drop(clashes["index"])
