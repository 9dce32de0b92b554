"""The queue: the examinations that have something to judge and no label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import PATIENT
from tandem.engine.conditions.visits import places_among
from tandem.engine.hearing.alerts import alerts
from tandem.engine.hearing.assessing import Settings, all_alerts, classify, stored_profiles
from tandem.engine.hearing.measurements import is_measured
from tandem.engine.hearing.records import KEYS, HearingRecords, days


def queue(records: HearingRecords, settings: Settings) -> pd.DataFrame:
    """The least certain first."""
    waiting, table = _waiting(records)
    found = stored_profiles(records, waiting, settings.regression)
    verdicts = classify(records, found.cafpas, found.sources, settings)
    table = table.assign(
        certainty=verdicts.certainties.min(axis=1).to_numpy(),
        alerts=all_alerts(waiting, found, verdicts),
    )
    return table.sort_values(["certainty", PATIENT], na_position="first", ignore_index=True)


def unranked_queue(records: HearingRecords, order: Sequence[str]) -> pd.DataFrame:
    """It asks no model, so it has no certainties, and only the audiogram's own alerts.

    The patients keep the `order` that they had. Any others come first.
    """
    waiting, table = _waiting(records)
    places = pd.Index(order, dtype="str").unique().get_indexer(table[PATIENT])
    table = table.assign(alerts=alerts(waiting))
    return table.iloc[np.argsort(places, stable=True)].reset_index(drop=True)


def _waiting(records: HearingRecords) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The examinations, and a line for each."""
    open_ = records.examinations[~_is_among(records.examinations, records.labels)]
    waiting = open_[is_measured(open_) | _is_among(open_, records.predictions)]
    was_labelled = _is_among(waiting, records.outdated)
    return waiting, waiting[[PATIENT]].assign(day=days(waiting), was_labelled=was_labelled)


def _is_among(examinations: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    return places_among(examinations, rows[KEYS].drop_duplicates()) >= 0
