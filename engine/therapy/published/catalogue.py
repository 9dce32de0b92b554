"""From a published method's name to the method."""

from functools import partial

from tandem.engine.shelf import Shelf
from tandem.engine.therapy.estimates import Method
from tandem.engine.therapy.past import Past
from tandem.engine.therapy.published import similarities
from tandem.engine.therapy.published.baselines import Average, Popularity
from tandem.engine.therapy.published.collaborative import Collaborative
from tandem.engine.wording import SMALLEST_GROUP

SIMILARITIES: dict[str, type[similarities.Similarity]] = {
    "cf-cosine": similarities.HistoryCosine,
    "cf-euclidean": similarities.HistoryEuclidean,
    "dr-gower": similarities.Gower,
    "dr-euclidean": similarities.Euclidean,
    "dr-rba": similarities.Relief,
    "dr-lmnn": similarities.LargeMargin,
    "dr-itml": similarities.InformationTheoretic,
}


def published_method(name: str, past: Past, shelf: Shelf, as_published: bool) -> Method:
    if name in SIMILARITIES:
        return Collaborative(past, SIMILARITIES[name], partial(shelf.recall, name), as_published)
    fewest = 1 if as_published else SMALLEST_GROUP
    return Average(past, fewest) if name == "base-eff" else Popularity(past, fewest)
