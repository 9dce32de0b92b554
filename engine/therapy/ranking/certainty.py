"""How sure a ranking is."""

from enum import StrEnum
from functools import cached_property

import numpy as np

from tandem.engine.therapy.training.data import TrainingData

CLEAR, PROBABLE = 0.95, 0.8
# A difference is negligible within this share of the scale. For an outcome that varies little or
# is rare the margin is narrower: 1 against 3 in 100 is no small matter.
NEGLIGIBLE, OF_THE_SPREAD, OF_THE_RARER_END = 0.03, 0.2, 0.25
TIE = 1e-9


class Verdict(StrEnum):
    CLEAR = "clear"
    PROBABLE = "probable"
    SIMILAR = "similar"
    UNSURE = "unsure"


class Certainty:
    """By patient and option, from plausible fits by draw, patient and option."""

    def __init__(
        self, drawn_fits: np.ndarray, rank: np.ndarray, excluded: np.ndarray, margin: float
    ) -> None:
        self._is_ranked, self._is_leader = ~np.isnan(rank), rank == 1
        self._fits, self._margin = np.where(self._is_ranked, drawn_fits, -1), margin
        # An option is not first merely because nothing is known of its rivals.
        ranked, free = self._is_ranked.sum(axis=1), (~excluded).sum(axis=1)
        self._is_compared = (ranked > 1) | ((ranked == 1) & (free == 1))

    @cached_property
    def chance_first(self) -> np.ndarray:
        leads = self._fits >= self._fits.max(axis=2, keepdims=True) - TIE
        chance = np.einsum("dpo,dp->po", leads, 1 / leads.sum(axis=2)) / len(leads)
        return np.where(self._is_ranked & self._is_compared[:, None], chance.round(9), np.nan)

    @property
    def fit_interval(self) -> tuple[np.ndarray, np.ndarray]:
        return central_interval(self._fits)

    @cached_property
    def is_leading(self) -> np.ndarray:
        """The group that very likely holds the closest fit. The leader clearly beats the rest."""
        chance = np.nan_to_num(self.chance_first)
        order = np.argsort(-(chance + self._is_leader), axis=1, kind="stable")
        in_order = np.take_along_axis(chance, order, axis=1)
        is_needed = (in_order.cumsum(axis=1) - in_order).round(9) < CLEAR
        is_beaten = (self._leads > TIE).mean(axis=0) >= CLEAR
        return self._is_ranked & (
            np.take_along_axis(is_needed, order.argsort(axis=1), axis=1) | ~is_beaten
        )

    def is_group_ahead(self, patient: int) -> bool:
        """Whether every leading option, and not the leader alone, clearly beats all the rest."""
        fits, is_leading = self._fits[:, patient], self.is_leading[patient]
        leads = fits[:, is_leading, None] - fits[:, None, self._is_ranked[patient] & ~is_leading]
        return bool(((leads > TIE).mean(axis=0) >= CLEAR).all())

    @cached_property
    def is_negligible(self) -> np.ndarray:
        """By patient: whether the leading options are known to differ too little to matter."""
        is_near = (np.abs(self._leads) <= self._margin + TIE).mean(axis=0) >= CLEAR
        return (self.is_leading.sum(axis=1) > 1) & (is_near | ~self.is_leading).all(axis=1)

    @cached_property
    def verdicts(self) -> np.ndarray:
        chance = np.where(self._is_leader, self.chance_first, 0).sum(axis=1)
        return np.select(
            [chance >= CLEAR, chance >= PROBABLE, self.is_negligible],
            [Verdict.CLEAR, Verdict.PROBABLE, Verdict.SIMILAR],
            Verdict.UNSURE,
        )

    @cached_property
    def _leads(self) -> np.ndarray:
        """The leader's fit less each option's."""
        leader = self._is_leader.argmax(axis=1)
        return self._fits[:, np.arange(len(leader)), leader][..., None] - self._fits


def central_interval(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The central 95% along the first axis. Sorting is several times faster than `quantile`."""
    ordered, beyond = np.moveaxis(draws, 0, -1).copy(), len(draws) // 40
    ordered.sort()
    return ordered[..., max(beyond - 1, 0)].astype(float), ordered[..., -beyond].astype(float)


def negligible_margins(training: TrainingData) -> np.ndarray:
    """By criterion, as a share of its scale. Any difference in a known fact matters."""
    margins = dict.fromkeys(training.condition.criteria, 0.0)
    for key, aspect in training.condition.aspects.items():
        if len(scaled := aspect.scaled(training.evidence[key].dropna().to_numpy())):
            rarer = min(scaled.mean(), 1 - scaled.mean())
            margins[key] = min(NEGLIGIBLE, OF_THE_SPREAD * scaled.std(), OF_THE_RARER_END * rarer)
    return np.array(list(margins.values()))
