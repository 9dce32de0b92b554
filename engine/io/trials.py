"""Published trials into the store and out of it."""

from collections.abc import Collection

import pandas as pd

from tandem.engine.common.errors import InputError, unknown_name
from tandem.engine.common.names import Ids, folded
from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.io.importing import Report
from tandem.engine.io.tables.trials import TrialRows
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_condition
from tandem.engine.store.database import Store
from tandem.engine.store.trials import ASPECT, STUDY, TRIAL_COLUMNS, load_trials, save_trials
from tandem.engine.text.wording import listed


def import_trials(
    store: Store, condition: Condition, read: TrialRows, whole_studies: bool = True
) -> Report:
    """Replaces the studies of the same names: whole, or only their results for the same aspects."""
    rows, name, count = read.rows, condition.name, read.rows[STUDY].nunique()
    with store.writing(Event("stored published trials", name)) as connection:
        stored_condition(connection, name)
        stored = load_trials(connection, name)
        rows = rows.assign(study=Ids(stored[STUDY].unique()).respelled(rows[STUDY]))
        keys = [STUDY] if whole_studies else [STUDY, ASPECT]
        outgoing = stored.merge(rows[keys].drop_duplicates())
        kept = outgoing[:0] if whole_studies else _other_effects(outgoing, rows)
        save_trials(connection, name, pd.concat([rows, kept]), outgoing)
    replaced = list(outgoing[STUDY].drop(kept.index).unique())
    return Report(
        f"{len(rows):,} results of {count:,} {'study' if count == 1 else 'studies'}, "
        f"on {rows[OPTION].nunique():,} arms. Studies replaced: {len(replaced):,}.",
        read.notes + [f"Replaced: {listed(replaced, 10)}"] * bool(replaced),
    )


def _other_effects(stored: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """A review's effects are typed one at a time, and those against the same arm add up."""
    is_alike = stored["versus"].isin(rows["versus"].dropna())
    return stored[is_alike & ~stored[OPTION].isin(rows[OPTION])]


def remove_trials(store: Store, name: str, studies: Collection[str]) -> int:
    """All of these studies, or none. Returns how many there were."""
    wanted = set(map(folded, studies))
    with store.writing(Event("removed published trials", name)) as connection:
        stored_condition(connection, name)
        stored = load_trials(connection, name)
        known = Ids(stored[STUDY].unique())
        for study in studies:
            if not known.matching(study):
                problem = unknown_name("study", study, known.containing(""))
                raise InputError(f"Cannot remove an {problem}.")
        save_trials(connection, name, stored[:0], stored[stored[STUDY].map(folded).isin(wanted)])
    return len(wanted)


def exported_trials(store: Store, name: str) -> pd.DataFrame:
    """As `import_trials` takes them back."""
    with store.reading() as connection:
        stored_condition(connection, name)
        rows = load_trials(connection, name)[list(TRIAL_COLUMNS)]
    store.note(Event("exported the published trials", name))
    return rows.astype(dict.fromkeys(["n", "events", "trials"], "Int64"))
