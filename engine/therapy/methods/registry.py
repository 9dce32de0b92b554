"""The methods that can rank treatments. All but the first are those of Gräßer et al. 2022."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from tandem.engine.common.errors import InputError, unknown_name
from tandem.engine.text.wording import SMALLEST_GROUP

if TYPE_CHECKING:
    from tandem.engine.common.model_cache import ModelCache
    from tandem.engine.therapy.methods.estimates import Method
    from tandem.engine.therapy.training.data import TrainingData

DEFAULT = "pooled"


@dataclass(frozen=True)
class Registration:
    description: str
    # The flag lets the paper's methods answer from one patient, as they do there.
    make: Callable[[TrainingData, ModelCache, bool], Method]


def _imported(path: str) -> Any:
    """When first used: the methods' libraries are slow to load, and a list of names needs none."""
    return resolve_name(f"{__package__}.{path}")


def _published(path: str) -> Any:
    return _imported(f"published.{path}")


def _neighbours(by: str, name: str) -> Registration:
    def make(training: TrainingData, cache: ModelCache, as_published: bool) -> Method:
        similarity, recall = _published(f"similarities:{name}"), partial(cache.recall, name)
        return _published("collaborative:Collaborative")(training, similarity, recall, as_published)

    return Registration(f"Neighbours by {by}", make)


def _baseline(description: str, name: str) -> Registration:
    def make(training: TrainingData, cache: ModelCache, as_published: bool) -> Method:
        return _published(f"baselines:{name}")(training, 1 if as_published else SMALLEST_GROUP)

    return Registration(description, make)


METHODS = {
    DEFAULT: Registration(
        "A regression over all records, adjusted for who got what",
        lambda training, cache, _: _imported("pooled.method:Pooled")(training, cache),
    ),
    "cf-cosine": _neighbours(
        "earlier treatment results, with the cosine similarity", "HistoryCosine"
    ),
    "cf-euclidean": _neighbours("their results on the same earlier treatments", "HistoryEuclidean"),
    "dr-gower": _neighbours("attributes and earlier results, with Gower’s similarity", "Gower"),
    "dr-euclidean": _neighbours(
        "attributes and earlier results, with the Euclidean distance", "Euclidean"
    ),
    "dr-rba": _neighbours("Gower’s similarity, with attribute weights learned by Relief", "Relief"),
    "dr-lmnn": _neighbours("a distance learned with large margins (LMNN)", "LargeMargin"),
    "dr-itml": _neighbours(
        "a distance learned from similar and dissimilar pairs (ITML)", "InformationTheoretic"
    ),
    "base-eff": _baseline("Each option’s average, the same for every patient", "Average"),
    "base-pop": _baseline("How often each option was given; it estimates nothing", "Popularity"),
}


def checked_method(name: str) -> str:
    if name not in METHODS:
        raise InputError(f"Cannot use an {unknown_name('method', name, METHODS)}.")
    return name
