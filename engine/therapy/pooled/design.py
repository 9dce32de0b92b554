"""Columns that describe the patient: attributes, site, calendar time and line of treatment."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.conditions.base import folded
from tandem.engine.conditions.schema import DATE, SITE, Condition
from tandem.engine.therapy.pooled.gaps import GapFiller
from tandem.engine.therapy.pooled.regression import Role, Term
from tandem.engine.therapy.situations import LINE, Situations

MAX_SITES = 200
# What is shrunk out of a site's effect would be credited to the options that it favours.
SITE_LOOSENESS = 4
FEWEST_KNOWN = 5
# Below this many rows per number, bends cannot be learned and would only cost time.
ROWS_PER_BENT_NUMBER = 20


@dataclass(frozen=True)
class _Bend:
    """Hinges at the knots, less their own straight-line part."""

    column: int
    knots: np.ndarray
    straight: np.ndarray

    @classmethod
    def fit(cls, column: int, values: np.ndarray, count: int) -> "_Bend":
        distinct = np.unique(values)
        knots = np.unique(np.quantile(values, np.arange(1, count + 1) / (count + 1)))
        if len(distinct) <= count + 3:
            knots = distinct
        knots = knots[(knots > distinct[0]) & (knots < distinct[-1])]
        line = np.column_stack([np.ones(len(values)), values])
        return cls(column, knots, np.linalg.lstsq(line, np.abs(values[:, None] - knots))[0])

    def __call__(self, linear: np.ndarray) -> np.ndarray:
        values = linear[:, [self.column]]
        return np.nan_to_num(
            np.abs(values - self.knots) - self.straight[0] - values * self.straight[1]
        )


class PatientDesign:
    """Numbers are held to the range seen in training, so nothing is extrapolated."""

    def __init__(self, condition: Condition, training: Situations) -> None:
        self._attributes = condition.predictors
        sites = _site_names(training.rows).value_counts().sort_index()
        self._sites = pd.Index(sites.nlargest(MAX_SITES).index if len(sites) > 1 else [])
        sources, graded, raw = self._raw(training)
        known = ~np.isnan(raw)
        self._used = known.sum(axis=0) >= FEWEST_KNOWN
        sources, graded = sources[self._used], graded[self._used]
        raw, known = raw[:, self._used], known[:, self._used]
        self._low, self._high = _limits(raw, graded, sources)
        raw = np.clip(raw, self._low, self._high)
        self._centre = np.nanmean(raw, axis=0)
        # Two standard deviations make a number's effect comparable with a flag's.
        self._scale = np.where(graded & (self._high > self._low), 2 * np.nanstd(raw, axis=0), 1)
        linear = (raw - self._centre) / self._scale
        self._dates = sources == DATE
        self._filler = GapFiller(linear)

        bendable = np.flatnonzero(graded & (self._high > self._low))
        if len(raw) < ROWS_PER_BENT_NUMBER * len(bendable):
            bendable = bendable[self._dates[bendable]]
        self._bends = [
            _Bend.fit(
                int(column), linear[known[:, column], column], 7 if self._dates[column] else 3
            )
            for column in bendable
        ]
        first_columns = np.unique(sources, return_index=True)[1]
        self._gappy = first_columns[(~known[:, first_columns]).sum(axis=0) >= FEWEST_KNOWN]
        self._gap_rates = (~known[:, self._gappy]).mean(axis=0)

        shared = (SITE, DATE)
        self.terms = [
            Term("", Role.INTERCEPT, varies=True),
            *(
                Term(
                    source,
                    Role.EFFECT,
                    source not in shared,
                    looseness=SITE_LOOSENESS if source == SITE else 1,
                )
                for source in sources
            ),
            *(
                Term(sources[bend.column], Role.BEND, sources[bend.column] not in shared)
                for bend in self._bends
                for _ in bend.knots
            ),
            *(Term(source, Role.BEND, False, "unknown") for source in sources[self._gappy]),
        ]

    def for_training(self, situations: Situations) -> np.ndarray:
        linear = self._linear(situations)[0]
        return self._columns(linear, np.isnan(linear[:, self._gappy]) - self._gap_rates)

    def for_questions(
        self, situations: Situations, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The columns and, per question, two covariances between the options' scores.

        The first is how patients differ in the values that are unknown. The second is doubt.

        A gap in the records can mean something ("too ill to test"), while a gap in today's form
        may only mean that nobody asked. So it moves no estimate, and adds to the doubt. The
        same goes for the distance by which a number lies beyond the records.
        """
        linear, beyond = self._linear(situations)
        latest = ((self._high - self._centre) / self._scale)[self._dates]
        linear[:, self._dates] = np.fmin(linear[:, self._dates], latest)
        beyond[:, self._dates] = 0
        unknown = np.isnan(linear)
        gaps = unknown[:, self._gappy]
        slopes = coefficients[:, 1 : 1 + linear.shape[1]]
        gap_effects = coefficients[:, len(self.terms) - len(self._gappy) : len(self.terms)]
        unsure = np.hstack([beyond, gaps * (1 - self._gap_rates)])
        effects = np.hstack([slopes, gap_effects])
        doubt = (unsure[:, None, :] ** 2 * effects) @ effects.T
        columns = self._columns(linear, ~gaps * -self._gap_rates)
        return columns, self._filler.covariance(unknown, slopes), doubt

    def _columns(self, linear: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        bends = [bend(linear) for bend in self._bends]
        blocks = [np.ones((len(linear), 1)), self._filler.fill(linear), *bends, gaps]
        return np.hstack(blocks, dtype=np.float32)

    def _linear(self, situations: Situations) -> tuple[np.ndarray, np.ndarray]:
        """The straight-line columns, and how much was cut off each value to keep it in range."""
        raw = self._raw(situations)[2][:, self._used]
        held = np.clip(raw, self._low, self._high)
        return (held - self._centre) / self._scale, np.nan_to_num(raw - held) / self._scale

    def _raw(self, situations: Situations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each column's source, whether it is graded (not just 0 or 1), and the columns."""
        rows = situations.rows
        days = (rows[DATE] - pd.Timestamp(0)).dt.days.to_numpy(dtype=float, na_value=np.nan)
        site = self._sites.get_indexer(_site_names(rows)).astype(float)
        blocks = [
            (LINE, True, np.log1p(situations.earlier_counts)[:, None]),
            (DATE, True, days[:, None]),
            (SITE, False, _indicators(np.where(site < 0, np.nan, site), len(self._sites))),
        ]
        for key, attribute in self._attributes.items():
            values = attribute.as_numbers(rows[key])
            if attribute.type == "category" and len(attribute.states) > 2:
                blocks.append((key, False, _indicators(values, len(attribute.states))))
            else:
                blocks.append((key, len(attribute.states) != 2, values[:, None]))
        sources, graded, columns = zip(*blocks, strict=True)
        widths = [block.shape[1] for block in columns]
        return (
            np.repeat(np.array(sources, object), widths),
            np.repeat(graded, widths),
            np.hstack(columns),
        )


def _limits(
    raw: np.ndarray, graded: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The range to hold each column to. It leaves out the odd extreme, which could tilt a line."""
    low, high = np.zeros(raw.shape[1]), np.ones(raw.shape[1])
    for column in np.flatnonzero(graded):
        values = np.sort(raw[~np.isnan(raw[:, column]), column])
        trimmed = 0 if sources[column] == DATE else min(len(values) // 200, FEWEST_KNOWN)
        low[column], high[column] = values[trimmed], values[-1 - trimmed]
    return low, high


def _indicators(places: np.ndarray, count: int) -> np.ndarray:
    return np.where(np.isnan(places)[:, None], np.nan, places[:, None] == np.arange(count))


def _site_names(rows: pd.DataFrame) -> pd.Series:
    return rows[SITE].map({site: folded(site) for site in rows[SITE].dropna().unique()})
