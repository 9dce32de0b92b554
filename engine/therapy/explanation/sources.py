"""The trials beside the records, and where the two disagree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tandem.engine.text.messages import Message
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.evidence.prior import trial_prior
from tandem.engine.therapy.methods.pooled.trial_model import TrialModel
from tandem.engine.therapy.ranking.recommender import Recommender


def conflicts(recommender: Recommender, aspects: Sequence[str] = ()) -> list[Message]:
    labels: dict[tuple[str, bool], list[str]] = {}
    options = list(recommender.condition.options.values())
    for key in aspects or recommender.training.backing:
        aspect, model = recommender.condition.aspects[key], recommender.pooled.model(key)
        gains = model.conflicts * (aspect.ends[1] - aspect.ends[0]) if model else np.zeros(0)
        for place in np.flatnonzero(gains):
            labels.setdefault((options[place].label, gains[place] > 0), []).append(aspect.label)
    return [
        Message("trials.conflict", labels=names, option=option, is_better=is_better)
        for (option, is_better), names in labels.items()
    ]


def side_by_side(recommender: Recommender, key: str) -> pd.DataFrame:
    """Each option's quoted figure for a typical patient: from trials, from records, and joined."""
    training, aspect = recommender.training, recommender.condition.aspects[key]
    patients, backing = training.support[key].patients, training.backing.get(key)
    has_records = (patients >= SMALLEST_GROUP) & ~training.too_short.get(key, np.False_)
    models = []
    if network := training.trials and training.trials.networks.get(key):
        for piece in filter(network.level, filter(network.options_in, network.pieces_by_size)):
            prior = trial_prior(network, [piece])
            models.append(("trials", TrialModel(aspect, prior), prior.covered))
    is_joined = bool(backing and backing.prior and not backing.is_alone)
    alone = recommender.without_trials if is_joined else recommender.pooled
    sources = [("records", alone, has_records)] * bool(has_records.any())
    if backing and is_joined:
        sources.append(("both", recommender.pooled, has_records | backing.suffices))
    fitted = [(source, method.model(key), shown) for source, method, shown in sources]
    rows = [
        (option, source, *(float(part[0, place]) for part in vars(found).values()))
        for source, model, shown in [*models, *fitted]
        if model and (found := model.typical(aspect.quoted_band))
        for place, option in enumerate(recommender.condition.options)
        if shown[place]
    ]
    return pd.DataFrame(rows, columns=["option", "source", "value", "low", "high"])
