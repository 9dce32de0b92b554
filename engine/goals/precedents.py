"""What other children did next: those who were alike, and those who had had the same target."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from tandem.engine.goals.caseload import NEXT, Caseload, Moments, standardiser
from tandem.engine.measures.distance import TIE, nearest

MOST_NEIGHBOURS, FEWEST_NEIGHBOURS, BINS = 20, 5, 5
# How many imagined children with the target's overall rate join each share.
CAUTION = 1.0
# The last so many signs describe the child. More of any other speaks for the target.
CONTEXT_SIGNS = 7
# A newcomer is past a target if this share of the children with like scores had had it already.
OUTGROWN = 0.7
# That holds only if the telling scores mostly lie beyond these quantiles of other newcomers'.
USUAL_INTAKE, MOSTLY = (0.025, 0.975), 0.7


@dataclass(frozen=True)
class _Space:
    """The stored moments, as they are compared for some of the targets."""

    scale: np.ndarray  # per score
    scores: np.ndarray
    squares: np.ndarray
    states: np.ndarray


class Precedents:
    def __init__(self, caseload: Caseload) -> None:
        self._caseload = caseload
        self.moments, self.next = moments, coming = caseload.decisions()
        self._firsts = np.flatnonzero(np.diff(moments.child, prepend=-1))
        self._size = int(np.clip(len(self._firsts) // 3, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS))
        self._open, self._next = (~moments.had).astype(np.float32), coming.astype(np.float32)
        self._rates = self._next.sum(axis=0) / (self._open.sum(axis=0) + 1)
        self._standardised = standardiser(moments.scores)
        self._scores = self._standardised(moments.scores)
        self._usual_intake = np.quantile(self._scores[self._firsts], USUAL_INTAKE, axis=0)
        self._spaces: dict[bytes, _Space] = {}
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
        scores = self._standardised(asked.scores)
        within = np.zeros((2, *asked.had.shape))
        for members in caseload.in_domain.T:
            for place, by_state in enumerate((False, True)):
                neighbours = self._neighbours(asked, scores, members, by_state)
                within[place][:, members] = self._votes(neighbours)[:, members]
        overall = self._votes(self._neighbours(asked, scores, everything, True))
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

    def caught_up(self, asked: Moments) -> Moments:
        """As if each child had had the targets that they were past when their programme began.

        Where all the children began young, an empty programme would otherwise pass for a baby's.
        """
        everything = np.ones(len(self._rates), bool)
        scores, telling = self._standardised(asked.intake), self._telling.sum(axis=1)
        low, high = self._usual_intake
        is_unusual = ~np.isnan(asked.intake) & ((scores < low) | (scores > high))
        is_placed = is_unusual @ telling > MOSTLY * telling.sum()
        if not is_placed.any():
            return asked
        alike = self._neighbours(asked, scores, everything, False).toarray()
        shares = alike / np.maximum(alike.sum(axis=1, keepdims=True), 1)
        past = (shares @ self.moments.had >= OUTGROWN) & ~asked.had & is_placed[:, None]
        for row, own in zip(*np.nonzero(asked.latest & past.any(axis=1)[:, None]), strict=True):
            past[row] &= ~self._usually_after(own)  # their own place in a domain stands
        is_idle = past & np.isinf(asked.idle_days)  # nothing of their own in its domain
        waits = shares @ np.minimum(self.moments.days_had, 1000)
        idle_days = shares @ np.minimum(self.moments.idle_days, 1000)
        is_filled = (is_idle @ self._caseload.in_domain)[:, self._caseload.domains]
        return replace(
            asked,
            had=asked.had | past,
            mastered=asked.mastered | past,
            latest=asked.latest | (is_idle & (shares @ self.moments.latest >= 0.5)),
            days_had=np.where(past, waits, asked.days_had),
            idle_days=np.where(is_filled, idle_days, asked.idle_days),
        )

    def most_similar(self, asked: Moments, domain: int) -> Moments:
        """For one child: the children most like them in a domain, on the day they were most so."""
        scores = self._standardised(asked.scores)
        members = self._caseload.domains == domain
        return self.moments.take(self._neighbours(asked, scores, members, True).indices)

    def _usually_after(self, target: int) -> np.ndarray:
        """Marks the targets of its domain that more children began after it than not."""
        began, domains = self._caseload.began, self._caseload.domains
        later, sooner = began > began[:, [target]], began <= began[:, [target]]
        return (later.sum(axis=0) >= sooner.sum(axis=0)) & (domains == domains[target])

    def _neighbours(
        self, asked: Moments, scores: np.ndarray, targets: np.ndarray, by_state: bool
    ) -> sparse.csr_array:
        """Marks the most similar children, each at the one moment when they were most so."""
        space, sizes = self._space(targets), np.diff(self._firsts, append=len(self.moments))
        one = scores * space.scale
        # In place, as this table is most of the work of learning.
        distances = np.sum(one**2, axis=1)[:, None] + space.squares
        distances -= 2 * one @ space.scores.T
        if by_state:
            alike = _state(asked, targets) @ space.states.T
            distances += np.multiply(np.subtract(1, alike, out=alike), 2, out=alike)
        distances.round(6, out=distances)
        # Of one child's equally similar moments, the earliest counts.
        distances += np.linspace(0, TIE / 2, len(self.moments))
        by_child = np.minimum.reduceat(distances, self._firsts, axis=1)
        by_child[asked.child[:, None] == self.moments.child[self._firsts]] = np.inf
        rows, near = np.nonzero(nearest(by_child, self._size))
        # Each near child's moments, with the last repeated to fill the row.
        steps = np.minimum(np.arange(sizes.max()), sizes[near, None] - 1)
        best = distances[rows[:, None], self._firsts[near, None] + steps].argmin(axis=1)
        marks = np.ones(len(rows), np.float32), (rows, self._firsts[near] + best)
        return sparse.csr_array(marks, distances.shape)

    def _space(self, targets: np.ndarray) -> _Space:
        if (key := targets.tobytes()) not in self._spaces:
            weights = self._telling[:, targets].sum(axis=1) + 1e-9
            scale = np.sqrt(weights / weights.sum())
            scores, states = self._scores * scale, _state(self.moments, targets)
            self._spaces[key] = _Space(scale, scores, np.sum(scores**2, axis=1), states)
        return self._spaces[key]

    def _votes(self, neighbours: sparse.csr_array) -> np.ndarray:
        return self._share(neighbours @ self._next, neighbours @ self._open, CAUTION)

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
