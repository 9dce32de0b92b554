"""From a published method's name to the method."""

from functools import partial

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.methods.estimates import Method
from tandem.engine.therapy.methods.published import similarities
from tandem.engine.therapy.methods.published.baselines import Average, Popularity
from tandem.engine.therapy.methods.published.collaborative import Collaborative
from tandem.engine.therapy.training.data import TrainingData

SIMILARITIES: dict[str, type[similarities.Similarity]] = {
    "cf-cosine": similarities.HistoryCosine,
    "cf-euclidean": similarities.HistoryEuclidean,
    "dr-gower": similarities.Gower,
    "dr-euclidean": similarities.Euclidean,
    "dr-rba": similarities.Relief,
    "dr-lmnn": similarities.LargeMargin,
    "dr-itml": similarities.InformationTheoretic,
}


def published_method(
    name: str, training: TrainingData, model_cache: ModelCache, as_published: bool
) -> Method:
    if name in SIMILARITIES:
        return Collaborative(
            training, SIMILARITIES[name], partial(model_cache.recall, name), as_published
        )
    fewest = 1 if as_published else SMALLEST_GROUP
    return Average(training, fewest) if name == "base-eff" else Popularity(training, fewest)
