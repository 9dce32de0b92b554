"""The recommender behind `recommend`. An unchanged large clinic answers without its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

import numpy as np

from tandem.engine.common.model_cache import Arrays
from tandem.engine.records.cache import RecordCache
from tandem.engine.records.reloading import FEWEST_CONSULTATIONS
from tandem.engine.records.snapshot import Records
from tandem.engine.store.conditions import stored_condition
from tandem.engine.store.trials import load_trials
from tandem.engine.text.wording import RULES_NOTE
from tandem.engine.therapy.evaluation.self_check import cautions
from tandem.engine.therapy.evidence.trials import TrialEvidence
from tandem.engine.therapy.explanation.sources import conflicts
from tandem.engine.therapy.methods.registry import DEFAULT
from tandem.engine.therapy.ranking.recommender import Recommender, recommender_of

SLOT, NAMES, NOTES = "summaries", "summaries", "notes"


@contextmanager
def answering(
    cache: RecordCache[Records], method: str, at: str | None
) -> Iterator[tuple[Recommender, list[str]]]:
    """With the notes on the clinic's records. What it works out meanwhile is kept at the end."""
    if method == DEFAULT and not cache.has_loaded and (found := _from_summaries(cache, at)):
        yield found
        return
    records = cache.records()
    recommender, condition = recommender_of(records, at), records.condition
    notes = [*records.condition_warnings, recommender.training.notes]
    notes += [f"{condition.provenance} {RULES_NOTE}".strip()] * bool(condition.rules)
    if method == DEFAULT:
        notes += [cautions(records)[0], *conflicts(recommender)]
    yield recommender, (texts := list(map(str, notes)))
    if method == DEFAULT and len(records.visits) >= FEWEST_CONSULTATIONS:
        records.derived(_keep_summaries, at, tuple(texts))


def _keep_summaries(records: Records, at: str | None, notes: tuple[str, ...]) -> None:
    summaries = recommender_of(records, at).training.summaries
    arrays = {
        f"{place}/{key}": array
        for place, parts in enumerate(summaries.values())
        for key, array in parts.items()
    }
    arrays |= {NAMES: np.array(list(summaries)), NOTES: np.array(notes)}
    records.model_cache.keep(SLOT, (records.revision, records.today, at), arrays)


def _from_summaries(
    cache: RecordCache[Records], at: str | None
) -> tuple[Recommender, list[str]] | None:
    with cache.store.reading() as connection:
        stored, today = stored_condition(connection, cache.name), date.today()
        models, rows = cache.store.model_cache(stored), load_trials(connection, cache.name)
    if not (kept := models.find(SLOT, (stored.revision, today, at))):
        return None
    names, notes = kept.pop(NAMES).tolist(), kept.pop(NOTES).tolist()
    summaries: dict[str, Arrays] = {name: {} for name in names}
    for path, array in kept.items():
        place, key = path.split("/", 1)
        summaries[names[int(place)]][key] = array
    trials = TrialEvidence(stored.condition, rows) if len(rows) else None
    recommender = Recommender(
        stored.condition, lambda: cache.records().visits, today, models, at=at, trials=trials
    )
    recommender.training.summaries = summaries
    return recommender, notes
