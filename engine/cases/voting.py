"""The default: a vote of the nearest cases, with settings chosen on held-out patients."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from tandem.engine.cases.case_base import CaseBase
from tandem.engine.cases.similarities import SIMILARITIES, Weighted
from tandem.engine.common.model_cache import Arrays, ModelCache
from tandem.engine.common.parallel import Workers
from tandem.engine.measures.calibration import wilson
from tandem.engine.measures.distance import nearest
from tandem.engine.measures.folds import at_most, patient_folds

SIZES = (5, 10, 20, 40, 80, 160)
# How many cases' worth of the overall rates join the vote.
CAUTIONS = (0.5, 2, 8, 32)
FOLDS, MOST_QUESTIONS, MOST_COMPARED, COMPLETIONS = 4, 2000, 500, 40
# With fewer cases, starting processes for the folds takes longer than it saves.
FEWEST_FOR_PROCESSES = 2000


@dataclass(frozen=True)
class Ballot:
    """A row per question."""

    similarity: np.ndarray  # to each case
    votes: np.ndarray  # each case's weight; 0 for one that is not among the nearest
    shares: np.ndarray  # per choice; NaN where nobody votes
    counts: np.ndarray  # per choice, the voters who got it

    @classmethod
    def counted(
        cls, cases: CaseBase, similarity: np.ndarray, votes: np.ndarray, caution: float
    ) -> "Ballot":
        got = np.eye(len(cases.choices))[cases.decided]
        counts = ((votes > 0) @ got).astype(int)
        return cls(similarity, votes, _shares(cases, votes @ got, caution), counts)

    def intervals(self, design_effect: float) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each share's 95% interval, as if there were that many times fewer voters."""
        voters = np.maximum(self.votes.sum(axis=1, keepdims=True), 1e-9) / design_effect
        return wilson(self.shares, np.broadcast_to(voters, self.shares.shape))


class Vote:
    def __init__(
        self,
        cases: CaseBase,
        model_cache: ModelCache,
        tuned_on: CaseBase | None = None,
        processes: int = 1,
    ) -> None:
        """All the `cases` vote. The settings and the design effect may come from a part of them."""
        self._tuned_on = tuned_on = tuned_on or cases
        tune = partial(_held_out_losses, tuned_on, processes)
        losses = model_cache.recall("cases", tuned_on.content, tune)["losses"]
        kind, size, caution = np.unravel_index(losses.round(9).argmin(), losses.shape)
        self.cases, self.kind = cases, list(SIMILARITIES)[kind]
        self.size, self._caution = SIZES[size], CAUTIONS[caution]
        self._likeness = SIMILARITIES[self.kind](cases)
        self._recall = partial(model_cache.recall, "cases' design effect", tuned_on.content)

    @cached_property
    def design_effect(self) -> float:
        """A share's mean squared error, divided by that from a random sample of equal cases.

        A similarity that is learned from the decisions puts cases with like decisions together.
        The voters also differ from the case. The size of the vote was chosen to balance that
        error against the one from sampling, so it is taken to be as large.
        """
        return 2 * float(self._recall(self._split_half)["design_effect"])

    def ballot(self, values: np.ndarray, is_same_patient: np.ndarray) -> Ballot:
        """A case with gaps gets the mean of the votes for many ways to fill them."""
        similarity, votes = self._neighbours(values, is_same_patient)
        fillable = np.isnan(values) & ~np.isnan(self.cases.values).all(axis=0)
        for row in np.flatnonzero(fillable.any(axis=1)):
            filled, which = _distinct(self._completions(values[row], is_same_patient[row]))
            found = self._neighbours(filled, np.tile(is_same_patient[row], (len(filled), 1)))
            votes[row] = found[1][which].mean(axis=0)
            # One person's votes go to the one of their cases that has the most.
            best = np.isfinite(_each_person_once(self.cases, votes[[row]])[0])
            votes[row] = best * np.bincount(self.cases.person, votes[row])[self.cases.person]
        return Ballot.counted(self.cases, similarity, votes, self._caution)

    def importance(self, case: np.ndarray, others: np.ndarray) -> np.ndarray:
        """By other case and attribute: how much of the vote moves if this one takes that value."""
        changed = np.where(np.eye(len(case), dtype=bool), others[:, None], case).reshape(
            -1, len(case)
        )
        asked, which = _distinct(np.vstack([case, changed]))
        found = self._neighbours(asked, np.zeros((len(asked), len(self.cases)), bool))
        shares = Ballot.counted(self.cases, *found, self._caution).shares[which]
        return np.abs(shares[1:] - shares[0]).sum(axis=1).reshape(others.shape) / 2

    def _split_half(self) -> Arrays:
        """From how far two halves of the patients disagree, when each learns and votes alone."""
        cases, ballots = self._tuned_on, []
        fold, asked = patient_folds(cases.person, 2), at_most(np.arange(len(cases)), MOST_COMPARED)
        for half in (cases.take(fold == number) for number in range(2)):
            is_same = cases.person[asked, None] == half.person
            likeness = SIMILARITIES[self.kind](half)(cases.values[asked], is_same)
            similarity = _each_person_once(half, np.where(is_same, -np.inf, likeness))
            ballots.append(Ballot.counted(half, similarity, _votes(similarity, self.size), 1e-9))
        one, other = (ballot.shares for ballot in ballots)
        per_voter = sum(1 / np.maximum(b.votes.sum(axis=1, keepdims=True), 1) for b in ballots)
        expected = np.sum((one * (1 - other) + other * (1 - one)) / 2 * per_voter)
        return {"design_effect": np.array(max(np.sum((one - other) ** 2) / max(expected, 1e-9), 1))}

    def _neighbours(
        self, values: np.ndarray, is_same_patient: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        likeness = np.where(is_same_patient, -np.inf, self._likeness(values, is_same_patient))
        similarity = _each_person_once(self.cases, likeness)
        return similarity, _votes(similarity, self.size)

    def _completions(self, case: np.ndarray, is_same_patient: np.ndarray) -> np.ndarray:
        """With the gaps filled from the cases that are most like it in what is known."""
        likeness = self._plain(case[None], is_same_patient[None])[0].round(9)
        order = np.lexsort((np.random.default_rng(0).random(len(likeness)), -likeness))
        donors = order[~is_same_patient[order]][:COMPLETIONS]
        return np.where(np.isnan(case), self.cases.values[donors], case)

    @cached_property
    def _plain(self) -> Weighted:
        return Weighted(self.cases)


def processes_for(cases: CaseBase) -> int:
    return FOLDS if len(cases) >= FEWEST_FOR_PROCESSES else 1


def _shares(cases: CaseBase, totals: np.ndarray, caution: float) -> np.ndarray:
    """From the votes by question and choice."""
    totals = totals + caution * cases.base_rates
    overall = totals.sum(axis=1, keepdims=True)
    return totals / np.where(overall > 0, overall, np.nan)


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that differ, and which of them each row is. Unknown values count as equal."""
    rows, which = np.unique(np.nan_to_num(values, nan=np.inf), axis=0, return_inverse=True)
    return np.where(np.isinf(rows), np.nan, rows), which


def _each_person_once(cases: CaseBase, similarity: np.ndarray) -> np.ndarray:
    """Of one person's cases, the most similar counts, and of equals the latest."""
    is_first = np.diff(cases.person, prepend=-1) != 0
    if is_first.all():
        return similarity
    firsts, owner, places = np.flatnonzero(is_first), is_first.cumsum() - 1, np.arange(len(cases))
    is_best = similarity == np.maximum.reduceat(similarity, firsts, axis=1)[:, owner]
    latest = np.maximum.reduceat(np.where(is_best, places, -1), firsts, axis=1)[:, owner]
    return np.where(latest == places, similarity, -np.inf)


def _votes(similarity: np.ndarray, size: int) -> np.ndarray:
    """By similarity, and scaled to add up to the effective number of voters."""
    weights = np.where(nearest(-similarity, size), np.maximum(similarity, 0), 0)
    squares = np.sum(weights**2, axis=1, keepdims=True)
    return weights * weights.sum(axis=1, keepdims=True) / np.maximum(squares, 1e-12)


def _held_out_losses(cases: CaseBase, processes: int) -> Arrays:
    fold, places = patient_folds(cases.person, FOLDS), np.arange(len(cases))
    is_asked = np.isin(places, at_most(places, MOST_QUESTIONS))
    tasks = [
        partial(_losses, cases.take(fold != number), cases.take(is_asked & (fold == number)))
        for number in np.unique(fold[is_asked])
    ]
    return {"losses": np.sum(Workers().run(tasks, processes), axis=0)}


def _losses(known: CaseBase, held_out: CaseBase) -> np.ndarray:
    """The log loss by similarity, size and caution. It rewards calibrated shares."""
    losses = np.zeros((len(SIMILARITIES), len(SIZES), len(CAUTIONS)))
    truth = np.arange(len(held_out)), held_out.decided
    shape = len(held_out), len(known.choices)
    strangers = np.zeros((len(held_out), len(known)), bool)
    for kind, learn in enumerate(SIMILARITIES.values()):
        similarity = _each_person_once(known, learn(known)(held_out.values, strangers))
        # Only these can vote, whatever the size.
        most = np.sum(nearest(-similarity, max(SIZES)) & (similarity > 0), axis=1).max(initial=1)
        voters = np.argpartition(-similarity, most - 1)[:, :most]
        similarity = np.take_along_axis(similarity, voters, axis=1)
        cells = np.ravel_multi_index((truth[0][:, None], known.decided[voters]), shape).ravel()
        for place, size in enumerate(SIZES):
            votes = _votes(similarity, size).ravel()
            totals = np.bincount(cells, votes, np.prod(shape)).reshape(shape)
            shares = [_shares(known, totals, caution) for caution in CAUTIONS]
            losses[kind, place] = [-np.log(share[truth]).sum() for share in shares]
    return losses
