"""Examinations, labels and imported predictions, into the store and out of it."""

import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.conditions.visits import DAY, as_visits
from tandem.engine.hearing.measurements import EXAMINATION, as_written
from tandem.engine.hearing.reading import HearingFile
from tandem.engine.hearing.scheme import CAFPAS, EXPERT, IN_STUDY, MODEL, OUTDATED, SETS, TICKS
from tandem.engine.io.importing import Report
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import consultation_ids, load_visits, save_visits
from tandem.engine.store.database import Store
from tandem.engine.store.origins import Origin, kept_out, kept_out_notes
from tandem.engine.store.removal import importable
from tandem.engine.store.revisions import HEARING, renew
from tandem.engine.store.sql import Connection, now, run

LABELLED = [*CAFPAS, *TICKS, IN_STUDY]
KEYS = {PATIENT: "str", DATE: DAY}


def load_labels(connection: Connection, patient: str | None = None) -> pd.DataFrame:
    kinds = dict.fromkeys([*TICKS, IN_STUDY], "boolean") | dict.fromkeys([*CAFPAS, *SETS], float)
    labels = run(connection, "select_hearing_labels", patient=patient).df()
    return labels.astype(KEYS | kinds | {EXPERT: "str"})


def load_predictions(connection: Connection) -> pd.DataFrame:
    return run(connection, "select_hearing_predictions").df().astype(KEYS | {MODEL: "str"})


def add_labels(connection: Connection, labels: pd.DataFrame, origin: Origin) -> None:
    connection.register("incoming", labels)
    run(connection, "insert_hearing_labels", origin=origin, now=now())
    renew(connection, HEARING)


def import_hearing(store: Store, file: HearingFile) -> Report:
    rows, examinations = file.rows[~file.is_empty], file.examinations[~file.is_empty.to_numpy()]
    is_off_scale = ((rows[list(CAFPAS)] - 0.5).abs() > 0.5).any(axis=1) & rows[MODEL].isna()
    if is_off_scale.any():
        heading = "An expert's CAFPAs run from 0 to 1. For predicted ones, add a column `model`:"
        raise InputError(listing(heading, [f"row {number}" for number in rows.index[is_off_scale]]))
    with store.writing(Event(f"imported {len(rows):,} rows", HEARING)) as connection:
        allowed, left_out = importable(connection, HEARING, rows)
        rows, examinations = rows[allowed], examinations[allowed]
        merged = examinations.groupby([PATIENT, DATE], dropna=False, as_index=False).first()
        outdated_before = load_labels(connection)[OUTDATED].sum()
        saved = save_visits(connection, EXAMINATION, as_visits(merged, EXAMINATION), "import")
        rows = _with_stored_names(connection, rows)
        has_values = rows[[*CAFPAS, *TICKS]].notna().any(axis=1)
        predicted = rows[has_values & rows[MODEL].notna()].drop_duplicates()
        _replace_predictions(connection, predicted)
        labels = rows[has_values & rows[MODEL].isna()]
        changed, kept = _merge_labels(connection, labels, file.unmarked)
        outdated = load_labels(connection)[OUTDATED].sum() - outdated_before
    notes = [*file.notes, *left_out, *kept_out_notes(saved.kept_out + kept)]
    if outdated > 0:
        notes.append(f"Labels that go back to the queue, as their tests have changed: {outdated:,}")
    return Report(
        f"{len(file.rows):,} rows read, with {len(merged):,} examinations. "
        f"Labels: {len(labels):,}, of which new or changed: {changed:,}. "
        f"Predictions: {len(predicted):,}.",
        notes,
    )


def exported_hearing(store: Store) -> pd.DataFrame:
    """As `import_hearing` takes it: a row per label and prediction, and per other examination."""
    with store.reading() as connection:
        examinations = load_visits(connection, EXAMINATION)
        labels, predictions = load_labels(connection), load_predictions(connection)
    store.note(Event("exported all records", HEARING))
    # Beside the changed tests, an outdated label would pass for a judgement of them.
    labels = labels.loc[~labels[OUTDATED], [*KEYS, EXPERT, *LABELLED]]
    labels = labels.astype(dict.fromkeys([*TICKS, IN_STUDY], "Int64"))
    labels = labels.drop(columns=[key for key in TICKS if labels[key].isna().all()])
    judged = pd.concat([labels, predictions[[*KEYS, MODEL, *CAFPAS]]])
    table = examinations[list(KEYS)].join(as_written(examinations).dropna(axis=1, how="all"))
    table = table.merge(judged, how="left", on=list(KEYS))
    return table.assign(**{DATE: table[DATE].dt.strftime("%Y-%m-%d")})


def _with_stored_names(connection: Connection, rows: pd.DataFrame) -> pd.DataFrame:
    stored = {EXPERT: load_labels(connection)[EXPERT], MODEL: load_predictions(connection)[MODEL]}
    names = {
        key: Ids(known.unique()).respelled(rows[key].dropna()) for key, known in stored.items()
    }
    return rows.assign(**names, consultation=consultation_ids(connection, EXAMINATION, rows))


def _replace_predictions(connection: Connection, offered: pd.DataFrame) -> None:
    keys = ["consultation", MODEL]
    stored = load_predictions(connection).set_index(keys)[list(CAFPAS)]
    new = offered.set_index(keys)[list(CAFPAS)]
    connection.register("incoming", new.fillna(stored.reindex(new.index)).reset_index())
    run(connection, "delete_hearing_predictions")
    run(connection, "insert_hearing_predictions")


def _merge_labels(
    connection: Connection, offered: pd.DataFrame, unmarked: pd.DataFrame
) -> tuple[int, list[str]]:
    """How many were stored, and those that an entry made in the app keeps out."""
    offered, keys = offered.drop_duplicates(), ["consultation", EXPERT]
    unmarked = unmarked.loc[offered.index]
    turn = offered.groupby(keys, dropna=False).cumcount() + 1
    offered = offered.fillna({EXPERT: "unnamed " + turn.astype("str")}).set_index(keys)
    stored = load_labels(connection).set_index(keys).reindex(offered.index)
    merged = offered[LABELLED].fillna(stored[LABELLED]).fillna(unmarked.set_axis(offered.index))
    before, after = (frame[LABELLED].astype(float).fillna(-9) for frame in (stored, merged))
    differs = (before != after).any(axis=1)
    clashes = kept_out(stored["origin"], differs)
    add_labels(connection, merged[differs & ~clashes].reset_index(), "import")
    kept = offered[clashes].reset_index()
    return int((differs & ~clashes).sum()), list(kept[PATIENT] + ", by " + kept[EXPERT])
