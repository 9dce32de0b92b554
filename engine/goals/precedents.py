"""What other children did next: those who were alike, and those who had had the same target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.goals.caseload import NEXT, Caseload, Moments, standardised
from tandem.engine.measures.distance import TIE, nearest

MOST_NEIGHBOURS, FEWEST_NEIGHBOURS, BINS = 20, 5, 5
# How many imagined children with the target's overall rate join each share.
CAUTION = 1.0
# The last so many signs describe the child. More of any other speaks for the target.
CONTEXT_SIGNS = 7


@dataclass(frozen=True)
class Example:
    """For one child and target: a group of other children, and those of them who did it next."""

    group: int
    followers: np.ndarray  # their rows in the caseload
    after: int | None = None  # the target that the group had had; None for the most similar


class Precedents:
    def __init__(self, caseload: Caseload) -> None:
        self._caseload = caseload
        self.moments, self.next = moments, coming = caseload.decisions()
        self._firsts = np.flatnonzero(np.diff(moments.child, prepend=-1))
        self._size = int(np.clip(len(self._firsts) // 3, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
        self._open, self._next = (~moments.had).astype(np.float32), coming.astype(np.float32)
        self._rates = self._next.sum(axis=0) / (self._open.sum(axis=0) + 1)
        self._scores = standardised(moments.scores, moments.scores)
        self._telling = self._telling_scores()
        # Where on the scores' main axis children stand when each target comes next.
        axis = np.linalg.svd(self._scores, full_matrices=False)[2][0]
        self._axis = axis * (np.sign(axis[0]) or 1)  # toward the older children
        self._stages = (
            self._scores @ self._axis @ self._next / np.maximum(self._next.sum(axis=0), 1)
        )
        # By target had (or mastered) and target still open: how often that came next.
        self._after = [
            self._share(marks.T @ self._next, marks.T @ self._open, 3 * CAUTION)
            for marks in (moments.had.astype(np.float32), moments.mastered.astype(np.float32))
        ]

    def signs(self, asked: Moments) -> np.ndarray:
        """By question, target and sign. None names a target, so all targets teach one ranker."""
        caseload, everything = self._caseload, np.ones(len(self._rates), bool)
        scores = standardised(asked.scores, self.moments.scores)
        within = np.zeros((2, *asked.had.shape))
        for members in caseload.in_domain.T:
            for place, state_weight in enumerate((0, 1)):
                neighbours = self._neighbours(asked, scores, members, state_weight)
                within[place][:, members] = self._votes(neighbours)[:, members]
        overall = self._votes(self._neighbours(asked, scores, everything, 1))
        after = np.zeros((4, *asked.had.shape))
        leading = np.zeros(asked.had.shape, int)  # the child's target that most often leads to it
        for row in range(len(asked)):
            had, mastered = self._after[0][asked.had[row]], self._after[1][asked.mastered[row]]
            newest = self._after[0][asked.latest[row]]
            after[:3, row] = [marks.max(axis=0, initial=0) for marks in (had, mastered, newest)]
            after[3, row] = had.min(axis=0, initial=1)
            if len(had):
                likeliest = np.flatnonzero(asked.had[row])[had.argmax(axis=0)]
                leading[row] = np.where(had.any(axis=0), likeliest, 0)
        running, had = (
            marks @ (1.0 * caseload.in_domain) for marks in (asked.had & ~asked.mastered, asked.had)
        )
        by_domain = [marks[:, caseload.domains] for marks in (running, had)]
        rates, total = np.broadcast_arrays(self._rates, had.sum(axis=1, keepdims=True))
        ahead = self._stages - (scores @ self._axis)[:, None]
        led_for, led_to_end = (
            np.take_along_axis(values, leading, axis=1)
            for values in (asked.days_had, asked.mastered)
        )
        waits = [np.minimum(days, 1000) for days in (asked.idle_days, led_for)]
        context = [*by_domain, total, ahead, *waits, led_to_end]
        return np.stack([*within, overall, *after, rates, *context], axis=-1, dtype=np.float32)

    def examples(self, asked: Moments, targets: list[int]) -> list[Example]:
        """For one child. Per target, whichever of the two kinds of group did it more often."""
        child, domains, found = self.moments.child, self._caseload.domains, []
        scores = standardised(asked.scores, self.moments.scores)
        alike = {
            domain: self._neighbours(asked, scores, domains == domain, 1)[0]
            for domain in set(domains[targets])
        }
        for target in targets:
            group = alike[domains[target]]
            best = Example(int(group.sum()), child[group & self.next[:, target]])
            if asked.had.any():
                after = np.where(asked.latest[0], self._after[0][:, target], -1).argmax()
                faced = (
                    self.moments.had[:, after]
                    & ~self.moments.had[:, target]
                    & (child != asked.child[0])
                )
                other = Example(
                    len(set(child[faced])),
                    np.unique(child[faced & self.next[:, target]]),
                    int(after),
                )
                if 2 * len(best.followers) < best.group and _surely(other) > _surely(best):
                    best = other
            found.append(best)
        return found

    def _neighbours(
        self, asked: Moments, scores: np.ndarray, targets: np.ndarray, state_weight: float
    ) -> np.ndarray:
        """Marks the most similar children, each at the one moment when they were most so."""
        weights = self._telling[:, targets].sum(axis=1) + 1e-9
        scale = np.sqrt(weights / weights.sum())
        one, other = scores * scale, self._scores * scale
        distances = np.sum(one**2, axis=1)[:, None] + np.sum(other**2, axis=1) - 2 * one @ other.T
        if state_weight:
            distances += (
                2 * state_weight * (1 - _state(asked, targets) @ _state(self.moments, targets).T)
            )
        # Of one child's equally similar moments, the earliest counts.
        distances = distances.round(6) + np.linspace(0, TIE / 2, len(self.moments))
        distances[asked.child[:, None] == self.moments.child] = np.inf
        by_child = np.minimum.reduceat(distances, self._firsts, axis=1)
        sizes = np.diff(self._firsts, append=len(self.moments))
        return distances == np.where(nearest(by_child, self._size), by_child, np.nan).repeat(
            sizes, axis=1
        )

    def _votes(self, neighbours: np.ndarray) -> np.ndarray:
        chosen = neighbours.astype(np.float32)
        return self._share(chosen @ self._next, chosen @ self._open, CAUTION)

    def _share(self, followed: np.ndarray, faced: np.ndarray, caution: float) -> np.ndarray:
        return (followed + caution * self._rates) / (faced + caution)

    def _telling_scores(self) -> np.ndarray:
        """By score and target: how much of whether it came next the score's fifths explain."""
        telling = []
        for values in self._scores.T:
            fifth = np.ceil(BINS * pd.Series(values).rank(pct=True)).to_numpy()
            members = (fifth == np.unique(fifth)[:, None]).astype(np.float32)
            means = self._next.mean(axis=0)
            explained = (
                members.sum(axis=1)
                @ (members @ self._next / members.sum(axis=1)[:, None] - means) ** 2
            )
            # One child's moments are alike, so chance explains more than it would of strangers.
            telling.append(
                np.maximum(explained - NEXT * (len(members) - 1) * means * (1 - means), 0) ** 2
            )
        return np.array(telling)


def _state(moments: Moments, targets: np.ndarray) -> np.ndarray:
    """Of unit length, with the newest and the running targets counting most."""
    had, latest = moments.had[:, targets], moments.latest[:, targets]
    parts = [
        0.3 * had + latest,
        0.7 * (had & ~moments.mastered[:, targets]),
        ~had.any(axis=1, keepdims=True),
    ]
    state = np.hstack(parts, dtype=np.float32)
    return state / np.linalg.norm(state, axis=1, keepdims=True)


def _surely(example: Example) -> float:
    """The share of followers, marked down for a small group."""
    return len(example.followers) / (example.group + FEWEST_NEIGHBOURS)
