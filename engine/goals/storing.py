"""Assessments, programmes and a curriculum, into the store and out of it."""

from typing import Literal

import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.conditions.visits import as_visits
from tandem.engine.goals.reading import MOST_TARGETS, PREREQUISITES
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.tables import (
    GOAL,
    MASTERED,
    NEEDS,
    PROGRAMME,
    STARTED,
    TARGET,
    assessment_condition,
    scores_of,
    spelled_as,
)
from tandem.engine.io.importing import Report
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import save_visits
from tandem.engine.store.database import Store
from tandem.engine.store.origins import kept_out, kept_out_notes
from tandem.engine.store.removal import importable
from tandem.engine.store.revisions import GOALS, renew
from tandem.engine.store.sql import Connection, run
from tandem.engine.text import wording

Part = Literal["assessments", "programme", "curriculum", "wishes"]
KEYS, DAYS = [PATIENT, *GOAL], [STARTED, MASTERED]


def import_goals(
    store: Store,
    assessments: pd.DataFrame,
    programme: pd.DataFrame,
    curriculum: pd.DataFrame | None,
) -> Report:
    """A curriculum replaces the stored one."""
    event = Event(
        f"imported {len(assessments):,} assessments and {len(programme):,} targets", GOALS
    )
    with store.writing(event) as connection:
        allowed, left_out = importable(connection, GOALS, assessments)
        began = programme[STARTED].fillna(programme[MASTERED])
        allowed_targets, erased = importable(
            connection, GOALS, programme.assign(**{DATE: began}), are_visits=False
        )
        assessments, programme = assessments[allowed], programme[allowed_targets]
        stored = GoalRecords.load(connection)
        ids = Ids([*assessments[PATIENT], *stored.ids.containing("")])
        assessments, programme = (
            frame.assign(**{PATIENT: ids.respelled(frame[PATIENT])})
            for frame in (assessments, programme)
        )
        known = stored.goals
        if curriculum is not None:
            curriculum = spelled_as(spelled_as(curriculum, known), known, NEEDS)
            known = pd.concat([known, curriculum[GOAL]])
            connection.register("incoming", curriculum)
            run(connection, "delete_curriculum")
            run(connection, "insert_curriculum")
        programme = spelled_as(programme, known)
        if len(pd.concat([known, programme[GOAL]]).drop_duplicates()) > MOST_TARGETS:
            raise InputError(
                f"The store would have more than the limit of {MOST_TARGETS:,} targets."
            )
        condition = assessment_condition(scores_of(assessments))
        saved = save_visits(connection, condition, as_visits(assessments, condition), "import")
        changed, kept = _merge_programme(connection, programme, stored.programme)
    unassessed = len(set(programme[PATIENT]) - set(ids.containing("")))
    notes = [
        f"Scores: {', '.join(scores_of(assessments)) or 'none'}",
        *kept_out_notes(saved.kept_out + kept),
    ]
    notes += dict.fromkeys([*left_out, *erased])
    notes += [f"Children with a programme and no assessment: {unassessed:,}"] * bool(unassessed)
    return Report(
        f"{len(assessments):,} assessments of {assessments[PATIENT].nunique():,} children, "
        f"and {len(programme):,} targets. New assessments: {saved.new_consultations:,}. "
        f"Targets new or changed: {changed:,}.",
        notes,
    )


def write_programme(connection: Connection, rows: pd.DataFrame) -> None:
    """A row with neither date removes the target."""
    connection.register("incoming", rows[[*PROGRAMME, "origin"]].astype(PROGRAMME))
    run(connection, "delete_programmes")
    run(connection, "insert_programmes")
    renew(connection, GOALS)


def exported_goals(store: Store, part: Part) -> pd.DataFrame:
    with store.reading() as connection:
        records = GoalRecords.load(connection)
    store.note(Event(f"exported all {part}", GOALS))
    table = getattr(records, part).drop(columns="origin", errors="ignore")
    if part == "curriculum":
        needs = (table[NEEDS[0]] + ": " + table[NEEDS[1]]).groupby(
            [table[column] for column in GOAL], sort=False
        )
        return needs.agg(lambda names: "; ".join(names.dropna())).reset_index(name=PREREQUISITES)
    return table.assign(
        **{key: table[key].dt.strftime("%Y-%m-%d") for key in (DATE, *DAYS) if key in table}
    )


def _merge_programme(
    connection: Connection, offered: pd.DataFrame, stored: pd.DataFrame
) -> tuple[int, list[str]]:
    """How many were written, and those that an entry made in the app keeps out."""
    new = offered.set_index(KEYS)
    old = stored.set_index(KEYS).reindex(new.index)
    merged = new.fillna(old[DAYS])
    differs = (merged != old[DAYS]) & merged.notna()
    is_backward = merged[MASTERED] < merged[STARTED]
    clashes = kept_out(old["origin"], (differs & old[DAYS].notna()).any(axis=1) | is_backward)
    if (is_backward & ~clashes).any():
        rows = [", ".join(key) for key in merged.index[is_backward & ~clashes]]
        raise InputError(
            listing("With the stored dates, these would be mastered before they start:", rows)
        )
    written = merged.assign(origin=old["origin"].fillna("import"))[differs.any(axis=1) & ~clashes]
    write_programme(connection, written.reset_index())
    return len(written), [
        f"{row[PATIENT]}, {row[TARGET]}: kept "
        + " and ".join(f"{key} {wording.day(row[key])}" for key in DAYS if pd.notna(row[key]))
        for _, row in old[clashes].reset_index().iterrows()
    ]
