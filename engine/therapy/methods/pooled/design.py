"""Columns that describe the patient: attributes, site, calendar time and line of treatment."""

from collections import Counter

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, SITE, Condition
from tandem.engine.conditions.visits import day_numbers
from tandem.engine.measures.gaps import GapFiller, gap_precision
from tandem.engine.records.decision_points import LINE, DecisionPoints
from tandem.engine.therapy.methods.pooled.likelihood import blocks_of
from tandem.engine.therapy.methods.pooled.products import ProductDesign, learn_products
from tandem.engine.therapy.methods.pooled.terms import Role, Term

MAX_SITES = 200
# What is shrunk out of a site's effect would be credited to the options that it favours.
LOOSENESS = {SITE: 4}
FEWEST_KNOWN = 5
FEWEST_OF_MANY_LEVELS = 10
# A value is odd if it lies this share of the other values' range beyond them.
SLACK = 0.5
# Below this many rows per number, bends cannot be learned and would only cost time.
ROWS_PER_BENT_NUMBER = 20


class PatientDesign:
    """Numbers are held to the range seen in training, so nothing is extrapolated."""

    def __init__(self, condition: Condition, learned: Arrays) -> None:
        """`learned` is from `learn_design`, and perhaps `learn_products`."""
        self._condition, self._learned = condition, learned
        self._centre, self._scale = learned["centre"], learned["scale"]
        self._gappy, self._gap_rates = learned["gappy"], learned["gap_rates"]
        self._filler = GapFiller(learned["filler"])
        self._products = ProductDesign(learned)
        sources = [str(source) for source in learned["sources"]]
        self._dates = learned["sources"] == DATE
        shared, widths = (SITE, DATE), Counter(sources)
        # The design's columns, in this order.
        self.blocks = {
            "intercept": [Term("", Role.INTERCEPT, varies=True)],
            "linear": [
                Term(
                    source,
                    Role.EFFECT,
                    source not in shared,
                    looseness=LOOSENESS.get(source, 1),
                    of_many_levels=widths[source] >= FEWEST_OF_MANY_LEVELS,
                    is_faint=bool(is_faint),
                )
                for source, is_faint in zip(sources, learned["faint"], strict=True)
            ],
            "bends": [
                Term(sources[at], Role.BEND, sources[at] not in shared) for at in learned["bent"]
            ],
            "gaps": [Term(sources[at], Role.BEND, False, "unknown") for at in self._gappy],
            "products": [
                Term(
                    "",
                    Role.FOUND if is_found else Role.SUSPECTED,
                    True,
                    str(place),
                    home=int(node),
                    odds_against=odds,
                )
                for place, (node, odds, is_found) in enumerate(learned["product_priors"])
            ],
        }
        self.product_sources = sorted({sources[column] for column in self._products.inputs})
        self._block_of = np.repeat(list(self.blocks), list(map(len, self.blocks.values())))

    def linear(self, points: DecisionPoints) -> np.ndarray:
        """The straight-line columns of training rows, with NaN where a value is unknown."""
        raw = _raw(points, self._condition, self._learned["sites"])[2]
        linear = np.empty((len(self._centre), len(raw)), np.float32)
        for place, column in enumerate(np.flatnonzero(self._learned["used"])):
            linear[place] = self._standard(raw[:, column], place)
        return np.ascontiguousarray(linear.T)

    def for_training(self, linear: np.ndarray) -> np.ndarray:
        columns = np.empty((len(linear), len(self._block_of)), np.float32)
        for rows in blocks_of(columns):
            block = linear[rows].astype(float)
            gaps = np.isnan(block[:, self._gappy]) - self._gap_rates
            columns[rows] = self._columns(block, gaps)
        return columns

    def for_questions(
        self, linear: np.ndarray, beyond: np.ndarray, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From `asked`: the columns and, per question, two covariances between the options' scores.

        The first is how patients differ in the values that are unknown, and in their side of a
        threshold. The second is doubt.

        A gap in the records can mean something ("too ill to test"), while a gap in today's form
        may only mean that nobody asked. So it moves no estimate, and adds to the doubt. The
        same goes for the distance by which a number lies beyond the records.
        """
        unknown = np.isnan(linear)
        gaps = unknown[:, self._gappy]
        slopes, gap_effects, product_effects = (
            coefficients[:, self.places(name)] for name in ("linear", "gaps", "products")
        )
        unsure = np.hstack([beyond, gaps * (1 - self._gap_rates)])
        doubt = _covariance(unsure**2, np.hstack([slopes, gap_effects]))
        spread = self._filler.covariance(unknown, slopes)
        spread += _covariance(self._products.variances(linear), product_effects)
        return self._columns(linear, ~gaps * -self._gap_rates), spread, doubt

    def asked(self, points: DecisionPoints) -> tuple[np.ndarray, np.ndarray]:
        """The straight-line columns of questions, and how far each value lies out of range."""
        raw = _raw(points, self._condition, self._learned["sites"])[2][:, self._learned["used"]]
        linear = self._standard(raw, slice(None))
        beyond = np.nan_to_num((raw - self._centre) / self._scale - linear)
        latest = ((self._learned["high"] - self._centre) / self._scale)[self._dates]
        linear[:, self._dates] = np.fmin(linear[:, self._dates], latest)
        beyond[:, self._dates] = 0
        return linear, beyond

    def places(self, block: str) -> np.ndarray:
        return np.flatnonzero(self._block_of == block)

    def owed_to(self, linear: np.ndarray, source: str) -> np.ndarray:
        """How far each product lies from where it would with this source unknown."""
        blind = np.where(self._learned["sources"] == source, np.nan, linear)
        return self._products.columns(linear) - self._products.columns(blind)

    def _columns(self, linear: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        values, (level, slope) = linear[:, self._learned["bent"]], self._learned["straight"]
        bends = np.nan_to_num(np.abs(values - self._learned["knots"]) - level - values * slope)
        columns = {"linear": self._filler.fill(linear), "bends": bends, "gaps": gaps}
        columns["products"] = self._products.columns(linear)
        columns["intercept"] = np.ones((len(linear), 1))
        return np.hstack([columns[name] for name in self.blocks], dtype=np.float32)

    def _standard(self, raw: np.ndarray, place: int | slice) -> np.ndarray:
        held = np.clip(raw, self._learned["low"][place], self._learned["high"][place])
        return (held - self._centre[place]) / self._scale[place]


def learn_design(condition: Condition, training: DecisionPoints) -> Arrays:
    counts = _site_names(training.rows).value_counts().sort_index()
    sites = np.array(list(counts.nlargest(MAX_SITES).index) if len(counts) > 1 else [], str)
    sources, graded, values = _raw(training, condition, sites)
    unknown = np.isnan(values)
    used = (~unknown).sum(axis=0) >= FEWEST_KNOWN
    if not used.all():
        sources, graded = sources[used], graded[used]
        values, unknown = values[:, used], unknown[:, used]
    low, high = _limits(values, graded, sources)
    np.clip(values, low, high, out=values)
    graded &= high > low
    centre = np.array([np.nanmean(column) for column in values.T])
    # Two standard deviations make a number's effect comparable with a flag's.
    scale = np.ones(len(graded))
    scale[graded] = [2 * np.nanstd(column) for column in values.T[graded]]
    values -= centre
    values /= scale
    first_columns = np.unique(sources, return_index=True)[1]
    gappy = first_columns[unknown[:, first_columns].sum(axis=0) >= FEWEST_KNOWN]
    bends = _learn_bends(values, graded, sources == DATE)
    return {
        **bends,
        **learn_products({}, {}, values[:1], np.ones(1)),
        "sites": sites,
        "used": used,
        "sources": sources,
        "low": low,
        "high": high,
        "centre": centre,
        "scale": scale,
        "filler": gap_precision(values),
        "faint": np.zeros(len(sources), bool),  # until screening says so
        "gappy": gappy,
        "gap_rates": unknown[:, gappy].mean(axis=0),
    }


def _learn_bends(linear: np.ndarray, graded: np.ndarray, is_date: np.ndarray) -> Arrays:
    """Hinges at some knots of each column, and the straight-line part to take off each hinge."""
    if len(linear) < ROWS_PER_BENT_NUMBER * graded.sum():
        graded = graded & is_date
    bent, all_knots, straight = [], [np.empty(0)], [np.empty((2, 0))]
    for column in np.flatnonzero(graded):
        values, count = linear[~np.isnan(linear[:, column]), column], 7 if is_date[column] else 3
        distinct = np.unique(values)
        knots = np.unique(np.quantile(values, np.arange(1, count + 1) / (count + 1)))
        if len(distinct) <= count + 3:
            knots = distinct
        knots = knots[(knots > distinct[0]) & (knots < distinct[-1])]
        line = np.column_stack([np.ones(len(values)), values])
        bent += [column] * len(knots)
        all_knots.append(knots)
        straight.append(np.linalg.lstsq(line, np.abs(values[:, None] - knots))[0])
    return {
        "bent": np.array(bent, int),
        "knots": np.hstack(all_knots),
        "straight": np.hstack(straight),
    }


def _raw(
    points: DecisionPoints, condition: Condition, sites: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's source, whether it is graded (not just 0 or 1), and the columns."""
    rows = points.rows
    days = day_numbers(rows[DATE])
    site = pd.Index(sites).get_indexer(_site_names(rows)).astype(float)
    blocks = [
        (LINE, True, np.log1p(points.earlier_counts)[None]),
        (DATE, True, days[None]),
        (SITE, False, _indicators(np.where(site < 0, np.nan, site), len(sites))),
    ]
    for key, attribute in condition.predictors.items():
        values = attribute.as_numbers(rows[key])
        if attribute.type == "category" and len(attribute.states) > 2:
            blocks.append((key, False, _indicators(values, len(attribute.states))))
        else:
            blocks.append((key, len(attribute.states) != 2, values[None]))
    sources, graded, columns = zip(*blocks, strict=True)
    widths = list(map(len, columns))
    return np.repeat(sources, widths), np.repeat(graded, widths), np.vstack(columns).T


def _limits(
    raw: np.ndarray, graded: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The range to hold each column to. It leaves out the odd extreme, which could tilt a line."""
    low, high = np.zeros(raw.shape[1]), np.ones(raw.shape[1])
    for column in np.flatnonzero(graded):
        values = np.sort(raw[~np.isnan(raw[:, column]), column])
        trimmed = 0 if sources[column] == DATE else min(len(values) // 200, FEWEST_KNOWN)
        low[column], high[column] = values[trimmed], values[-1 - trimmed]
        slack = SLACK * (high[column] - low[column])
        low[column], high[column] = np.clip(
            [low[column] - slack, high[column] + slack], values[0], values[-1]
        )
    return low, high


def _covariance(variances: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """Per question, between the options' scores, from independent columns."""
    pairs = effects[:, None] * effects
    return np.tensordot(variances, pairs, axes=(1, 2))


def _indicators(places: np.ndarray, count: int) -> np.ndarray:
    columns, known = np.zeros((count, len(places))), ~np.isnan(places)
    columns[:, ~known] = np.nan
    columns[places[known].astype(int), np.flatnonzero(known)] = 1
    return columns


def _site_names(rows: pd.DataFrame) -> pd.Series:
    return rows[SITE].map({site: folded(site) for site in rows[SITE].dropna().unique()})
