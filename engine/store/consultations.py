"""Consultations in the store: loading and saving the wide frame of visits."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import IRREGULAR, Ids, all_folded, folded, is_among, respelled
from tandem.engine.conditions.schema import DATE, PATIENT, SITE, Condition
from tandem.engine.conditions.visits import DAY, as_visits, column_types, day_of, places_among
from tandem.engine.store.entries import entry_batches, load_columns
from tandem.engine.store.origins import PROTECTED, Origin, kept_out
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, changed_rows, now, run, statement_text

KEYS = [PATIENT, DATE]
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
    return _visits(connection, condition, consultation_days(connection, condition, patient))


def visits_of_patients(
    connection: Connection, condition: Condition, patients: pd.Series
) -> pd.DataFrame:
    _register(connection, patients.astype("str").to_frame(PATIENT))
    days = _days(connection, "select_consultations_of", condition=condition.name)
    return _visits(
        connection, condition, days.sort_values(KEYS, na_position="first").set_index("id")
    )


def stored_patients(connection: Connection, condition: Condition) -> pd.Series:
    asked = {"condition": condition.name, "form": None, "irregular": IRREGULAR}
    rows = connection.sql(statement_text("select_patients"), params=asked).to_arrow_table()
    return rows.to_pandas()[PATIENT].astype("str").sort_values(ignore_index=True)


def _visits(connection: Connection, condition: Condition, days: pd.DataFrame) -> pd.DataFrame:
    types = column_types(condition)
    fields = {key: kind for key, kind in types.items() if key not in KEYS}
    columns = load_columns(connection, days.index.to_numpy(), fields)
    columns |= dict(days.reset_index(drop=True))
    return pd.DataFrame({key: columns[key] for key in types}, copy=False)


def save_visits(
    connection: Connection,
    condition: Condition,
    visits: pd.DataFrame,
    origin: Origin,
    clear: frozenset[str] = frozenset(),
    moment: datetime | None = None,
) -> Saved:
    """Adds or updates consultations. An empty cell wipes a value only in the fields `clear`."""
    keys, stored = _as_stored(connection, condition, visits)
    _refuse_unplaced(keys, stored)
    ids = _ids_among(keys, stored)
    is_new = ids < 0
    if is_new.any():
        _register(connection, keys[is_new])
        added = _days(connection, "insert_consultations", condition=condition.name)
        ids[is_new] = _ids_among(keys[is_new], added)
    saved, stamp = Saved(int(is_new.sum())), {"origin": origin, "now": moment or now()}
    columns = visits[[key for key in condition.column_keys if key not in KEYS]]
    for entries in entry_batches(columns[is_new], ids[is_new]):
        connection.register("incoming", entries)
        saved.written_values += changed_rows(
            connection, "insert_entries", source="incoming", **stamp
        )
    by_hand = (
        run(connection, "select_entries_by_origin", condition=condition.name, origin=PROTECTED).df()
        if origin == "import" and not is_new.all()
        else pd.DataFrame()
    )
    for entries in entry_batches(columns[~is_new], ids[~is_new], clear):
        _stage(connection, _importable(entries, by_hand, saved) if len(by_hand) else entries)
        if replaced := run(connection, "select_replaced_fields").fetchall():
            run(connection, "insert_corrections", now=stamp["now"])
            run(connection, "delete_replaced_entries")
        for key, changed, cleared in replaced:
            saved.replaced += Counter({key: changed})
            saved.cleared += cleared
        saved.written_values += changed_rows(connection, "insert_entries", source="staged", **stamp)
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


def patient_ids(connection: Connection, condition: Condition, like: str | None = None) -> Ids:
    """With `like`, only those that may match that id."""
    asked = {"form": like and folded(like), "irregular": IRREGULAR}
    rows = run(connection, "select_patients", condition=condition.name, **asked).fetchall()
    return Ids(patient for (patient,) in rows)


def consultation_ids(
    connection: Connection, condition: Condition, rows: pd.DataFrame
) -> np.ndarray:
    """For rows whose patient and date are stored."""
    return _ids_among(*_as_stored(connection, condition, rows))


def consultation_days(
    connection: Connection, condition: Condition, patient: str | None = None
) -> pd.DataFrame:
    """By id, in the order of visits."""
    days = _days(connection, "select_consultations", condition=condition.name, patient=patient)
    return days.set_index("id")


def stored_sites(connection: Connection, condition: Condition) -> list[str]:
    contents = run(connection, "select_field_contents", condition=condition.name).fetchall()
    return next((texts for key, *_, texts in contents if key == SITE), [])


def provenance(connection: Connection, condition: Condition) -> pd.DataFrame:
    """In the order of visits: the consultation's id, and where its values came from."""
    return _days(connection, "select_provenance", condition=condition.name).drop(columns=KEYS)


def _days(connection: Connection, statement: str, /, **parameters: object) -> pd.DataFrame:
    """Rows with a patient and a date. Arrow makes no Python object of each id."""
    rows = connection.sql(statement_text(statement), params=parameters).to_arrow_table()
    return rows.to_pandas(date_as_object=False).astype({PATIENT: "str", DATE: DAY})


def _register(connection: Connection, rows: pd.DataFrame) -> None:
    connection.register("incoming", pa.Table.from_pandas(rows, preserve_index=False))


def _as_stored(
    connection: Connection, condition: Condition, rows: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows' keys, with known patients spelled as in the store, and those patients' days."""

    def days_of(patients: pd.Series) -> pd.DataFrame:
        _register(connection, patients.to_frame())
        return _days(connection, "select_consultations_of", condition=condition.name)

    keys = rows[KEYS].astype({PATIENT: "str"})
    patients = keys[PATIENT].drop_duplicates()
    stored = days_of(patients)
    if (unknown := patients[~is_among(patients, stored[PATIENT])]).empty:
        return keys, stored
    _register(connection, all_folded(unknown).to_frame())
    alike = run(connection, "select_spellings", condition=condition.name, irregular=IRREGULAR).df()
    if alike.empty:
        return keys, stored
    keys[PATIENT] = respelled(keys[PATIENT], pd.concat([alike[PATIENT], stored[PATIENT]]))
    return keys, days_of(keys[PATIENT])


def _ids_among(keys: pd.DataFrame, days: pd.DataFrame) -> np.ndarray:
    """With -1 for a row that is not among them."""
    return np.append(days["id"], -1)[places_among(keys, days)]


def _refuse_unplaced(keys: pd.DataFrame, stored: pd.DataFrame) -> None:
    undated = keys.loc[keys[DATE].isna(), PATIENT]
    placed = [keys.loc[keys[DATE].notna(), PATIENT], stored.loc[stored[DATE].isna(), PATIENT]]
    if len(undated) and len(
        unplaced := undated[
            is_among(undated, stored[PATIENT]) & ~is_among(undated, pd.concat(placed))
        ]
    ):
        heading = "These patients have dated consultations in the store, so their rows need a date:"
        raise InputError(listing(heading, sorted(unplaced)))


def _stage(connection: Connection, entries: pa.Table) -> None:
    connection.register("incoming", entries)
    first, last = pc.min_max(entries["consultation"]).as_py().values()
    run(connection, "stage_entries", first=first, last=last)


def _importable(entries: pa.Table, stored: pd.DataFrame, saved: Saved) -> pa.Table:
    places = np.flatnonzero(np.isin(entries["consultation"], stored["consultation"]))
    near = entries.take(places).to_pandas().astype({"field": "str", "text": "str"})
    both = stored.merge(
        near.assign(place=places), on=["consultation", "field"], suffixes=("", "_new")
    )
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
    return entries.filter(~np.isin(np.arange(len(entries)), clashes["place"]))
