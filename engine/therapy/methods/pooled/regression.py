"""Fits one aspect: a regression whose coefficients vary by option."""

import numpy as np
from scipy.special import logit

from tandem.engine.common.model_cache import Arrays
from tandem.engine.therapy.methods.pooled.faint import step_evidence
from tandem.engine.therapy.methods.pooled.likelihood import (
    Likelihood,
    LogisticLikelihood,
    Response,
    quadratic,
)
from tandem.engine.therapy.methods.pooled.links import stored_link
from tandem.engine.therapy.methods.pooled.shrinkage import SCALES, Family, Shrinkage
from tandem.engine.therapy.methods.pooled.terms import FIXED_SCALES, Reach as Reach, Role, Term
from tandem.engine.therapy.methods.pooled.transfer import (
    GAP_DOUBT,
    Departures,
    JoinedPosterior,
    Transfer,
)
from tandem.engine.therapy.methods.pooled.tree import Posterior, Tree

FEWEST_PASSES, MOST_PASSES = 8, 200
# Prior scales that still trade places after this many passes stay where they are.
LEARNING_PASSES = 40
# The fit ends when a pass moves no option's scores by more than about this.
SETTLED = 0.01
UPDATES_PER_PASS = 3
# An option's noise is pulled toward the common noise with the weight of this many patients.
NOISE_PRIOR_PATIENTS = 20
# A normal prior can leave a step at most its unshrunk variance. It is asked for this share.
WIDEST = 0.8
MOST_DIRECTIONS = 40
# Each found product adds this share to the variance. It was picked for its fit, and where the
# search finds many, more lie just under what it can see.
PER_FOUND = 0.04
# Beside trials, the prior variance of all but the intercepts reaches its full size only with this
# many courses per column. Else the first few would bury the trials under doubt about attributes.
COURSES_PER_EFFECT = 10


class Regression:
    """A fitted regression, from the arrays of `fit_regression`.

    The posterior is a normal with the mixture's mean and variance. An option's parameters are a
    row's score and the link's shapes.
    """

    def __init__(self, tree: Tree, learned: Arrays) -> None:
        self.link, self.means = stored_link(learned), learned["means"]
        self.converged, self.freedom = bool(learned["converged"]), float(learned["freedom"])
        precisions = learned["precisions"]
        self._posterior = Posterior(tree, precisions, 0 * self.means, learned["variances"])
        self._directions, self._inflation = learned["directions"], float(learned["inflation"])
        self._width = self.means.shape[1] - self.link.shapes
        # By option, option and column.
        under, faint = tree.options_under, learned["faint_variances"][:, : self._width]
        self._is_faint = faint.any(axis=0)
        self._faint = np.einsum("na,nb,nc->abc", under, under, faint[:, self._is_faint])
        self._from_trials = learned.get("trial_directions", self._directions[:, :0])
        self._directions = np.hstack([self._directions, self._from_trials])
        self._apart = learned["apart_directions"]

    def parameters(self, rows: np.ndarray) -> np.ndarray:
        """The means by parameter, question and option, from rows by option and question."""
        scores = np.einsum("oqc,oc->qo", rows, self.means[:, : self._width])
        shapes = self.means[:, self._width :].T[:, None]
        return np.vstack([scores[None], shapes.repeat(len(scores), axis=1)])

    def covariances(self, rows: np.ndarray) -> np.ndarray:
        """By question and option, between that option's parameters."""
        width, size = self._width, 1 + self.link.shapes
        result = np.empty((rows.shape[1], len(rows), size, size))
        for option, directions in enumerate(self._directions):
            covariance = self._posterior.covariance(option) + directions.T @ directions
            result[:, option, 0, 0] = quadratic(rows[option], covariance[:width, :width])
            faint = rows[option][:, self._is_faint] ** 2
            result[:, option, 0, 0] += faint @ self._faint[option, option]
            across = rows[option] @ covariance[:width, width:]
            result[:, option, 0, 1:] = result[:, option, 1:, 0] = across
            result[:, option, 1:, 1:] = covariance[width:, width:]
        return self._inflation * result

    def covariances_if_apart(self, rows: np.ndarray) -> np.ndarray:
        """What is added to `covariances` as a precaution."""
        scores = (rows @ self._apart[..., : self._width].mT).transpose(1, 0, 2)[:, :, None]
        shapes = self._apart[..., self._width :].mT
        moves = np.concatenate([scores, np.broadcast_to(shapes, (len(scores), *shapes.shape))], 2)
        return self._inflation * moves @ moves.mT

    def joint_covariance(self, rows: np.ndarray) -> np.ndarray:
        """Per question, with the precautions: between the options' scores, and then each shape."""
        options, questions, width = rows.shape
        faint = np.einsum("aqc,bqc,abc->qab", *[rows[..., self._is_faint]] * 2, self._faint)
        rows = np.pad(rows, ((0, 0), (0, 0), (0, self.link.shapes)))
        picks = np.einsum("ab,sc->asbc", np.eye(options), np.eye(rows.shape[2])[width:])
        picks = picks.reshape(options, -1, rows.shape[2])
        with_shapes = self._posterior.covariance_with(picks)
        across = (rows @ with_shapes.mT).transpose(1, 0, 2)
        shapes = np.einsum("oac,obc->ab", picks, with_shapes)
        covariance = np.block(
            [
                [self._posterior.joint_covariance(rows) + faint, across],
                [across.mT, np.broadcast_to(shapes, (questions, *shapes.shape))],
            ]
        )
        directions = np.hstack([self._directions, self._apart])
        moves = np.einsum("oac,odc->ad", picks, directions)
        moves = np.hstack(
            [
                (rows @ directions.mT).transpose(1, 0, 2),
                np.broadcast_to(moves, (questions, *moves.shape)),
            ]
        )
        return self._inflation * (covariance + moves @ moves.mT)

    def shared_covariance(self, shares: np.ndarray) -> np.ndarray:
        """Of the columns' coefficients, averaged over the options with these weights."""
        loadings = shares[:, None, None] * np.eye(self.means.shape[1])
        covariance = np.tensordot(shares, self._posterior.covariance_with(loadings), axes=1)
        moves = np.tensordot(shares, self._from_trials, axes=1)
        return (covariance + moves.T @ moves)[: self._width, : self._width]


def fit_regression(
    tree: Tree,
    terms: list[Term],
    designs: list[np.ndarray],
    given: np.ndarray,
    response: Response,
    prior_means: np.ndarray | None = None,
    transfer: Transfer | None = None,
) -> Arrays:
    """`terms` describe the designs' columns and then the link's shapes.

    `prior_means` are by option and term, on the score's scale. They are 0 by default.
    `transfer` gives the intercepts the trials' prior.
    """
    link, prior_misfit = response.link, response.prior_misfit
    covered = transfer.prior.covered if transfer else np.zeros(len(designs), bool)
    learned, shrinkage = _steps(tree, terms, link.unit, tree.options_under @ covered)
    # A suspected product stays at the least scale, where the records' word on it can still be read.
    is_suspected = learned & [term.role is Role.SUSPECTED for term in terms]
    variances = learned * (np.where(is_suspected, SCALES[0], 0.15) * link.unit) ** 2
    for column, term in enumerate(terms):
        if term.role in FIXED_SCALES:
            variances[0, column] = (FIXED_SCALES[term.role] * link.unit) ** 2
        elif term.role is Role.FOUND:
            variances[term.home, column] = link.unit**2
    if transfer:
        departures = Departures(transfer.prior)
        is_normal = not issubclass(response.likelihood, LogisticLikelihood)
        prior_means = np.zeros((len(designs), len(terms))) if prior_means is None else prior_means
        prior_means[:, 0], variances[0, 0] = transfer.prior.means, 0
        gaps = len(terms) - len(transfer.shapes)
        prior_means[:, gaps:], variances[0, gaps:] = transfer.shapes, GAP_DOUBT**2
    looseness = np.broadcast_to([term.looseness for term in terms], learned.shape)[learned]
    is_faint = learned & [term.is_faint for term in terms]
    is_faint[0] = False
    proportions = np.zeros(learned.shape)
    proportions[1:] = [term.proportion for term in terms]
    counts = np.array([len(design) for design in designs])
    fading = np.ones(learned.shape)
    if transfer:
        needed = COURSES_PER_EFFECT * sum(term.role is Role.EFFECT for term in terms)
        fading[:, 1:] = np.sqrt(min(counts.sum() / max(needed, 1), 1))
    fading = fading[learned]
    noise, freedom = np.ones(len(designs)), np.inf
    data = [
        response.likelihood(design, response.values[given == option], link)
        for option, design in enumerate(designs)
    ]
    precisions = np.empty((len(data), len(terms), len(terms)))
    for number in range(MOST_PASSES):
        for option, part in enumerate(data):
            np.divide(part.precision, noise[option], out=precisions[option])
        shifts = np.array([part.shift for part in data]) / noise[:, None]
        course_precision = precisions[:, 0, 0].sum() / counts.sum() if prior_misfit is None else 0
        for _ in range(UPDATES_PER_PASS if number < FEWEST_PASSES else 1):
            used = np.where(is_faint, 0, variances)
            posterior: Posterior | JoinedPosterior
            posterior = of_tree = Posterior(tree, precisions, shifts, used, prior_means)
            if transfer:
                joined = JoinedPosterior(of_tree, precisions, shifts).under(departures.covariance)
                if number < LEARNING_PASSES:
                    departures.learn(joined, counts, is_normal)
                posterior = joined.under(departures.covariance)
            told, pulls = step_evidence(posterior, precisions, shifts, used[0], is_faint)
            target = fading**2 * shrinkage.update(
                told[learned] * fading**2, pulls[learned] * fading, course_precision
            )
            least = (proportions * posterior.means[0])[learned] ** 2
            target = np.maximum(target * looseness, least)
            target[is_suspected[learned]] = variances[is_suspected]
            # Half a step, because correlated columns would otherwise trade places for ever.
            if number < LEARNING_PASSES:
                variances[learned] = np.sqrt(variances[learned] * target)
        moved, fitted = [], []
        for option, part in enumerate(data):
            covariance = posterior.covariance(option)
            moved.append(part.move_to(posterior.mean(option), covariance))
            fitted.append(np.vdot(precisions[option], covariance))
        if prior_misfit is not None:
            spare_rows = np.maximum(counts - np.array(fitted), 0)
            noise, freedom = _noise(data, spare_rows, prior_misfit, response.prior_rows)
        if converged := number + 1 >= FEWEST_PASSES and max(moved) < SETTLED:
            break
    (wanted, apart), exact = np.zeros((2, *learned.shape)), learned & ~is_faint
    wanted[learned], apart[learned] = np.array(shrinkage.variances()) * fading**2
    widened = _widened(posterior, precisions, used, exact, wanted[exact], apart)
    faint = is_faint * variances / (1 + variances * told)
    means = [posterior.mean(option) for option in range(len(designs))]
    if transfer:
        wide = Posterior(tree, precisions, shifts, widened["variances"])
        joined = JoinedPosterior(wide, precisions, shifts).under(departures.covariance)
        widened["trial_directions"] = joined.directions(departures, transfer.prior.departures)
        widened["conflicts"] = np.zeros(len(designs))
        widened["conflicts"][covered] = departures.conflicts[:-1]
    return {
        **link.arrays(),
        "inflation": np.array(1 + PER_FOUND * sum(term.role is Role.FOUND for term in terms)),
        **widened,
        "means": means + tree.options_under.T @ (faint * pulls),
        "faint_variances": np.maximum(faint, is_faint * wanted),
        "precisions": precisions,
        "noise": noise,
        "freedom": np.array(np.inf if link.shapes else freedom),
        "converged": np.array(converged),
    }


def _widened(
    posterior: Posterior | JoinedPosterior,
    precisions: np.ndarray,
    variances: np.ndarray,
    learned: np.ndarray,
    wanted: np.ndarray,
    apart: np.ndarray,
) -> Arrays:
    """The prior variances that leave each learned step the posterior variance that is `wanted`.

    A step that may be either large or absent can want more than any prior leaves it. The rest
    is given as directions in which all options' coefficients may move with that step. So is the
    variance that is added in case a step stands `apart`.
    """
    tree, told = posterior.tree, posterior.step_precisions[learned]
    reached = wanted / np.maximum(wanted * told / WIDEST, 1)
    variances = variances.copy()
    variances[learned] = np.maximum(variances[learned], reached / (1 - reached * told))
    wide = Posterior(tree, precisions, np.zeros(precisions.shape[:2]), variances)

    rest = np.maximum(wanted - 1 / (1 / variances[learned] + told), 0)
    most = np.argsort(-rest * told, kind="stable")[:MOST_DIRECTIONS]
    most = most[(rest * told)[most] > 0.01]

    def directions(steps: np.ndarray, added: np.ndarray) -> np.ndarray:
        nodes, columns = steps.T
        nudges = tree.options_under[nodes].T[:, :, None] * np.eye(learned.shape[1])[columns]
        moves = nudges - wide.covariance_with(nudges @ precisions)
        return moves * (np.sqrt(added) / wide.prior_shares[nodes, columns])[:, None]

    return {
        "variances": variances,
        "directions": directions(np.argwhere(learned)[most], rest[most]),
        "apart_directions": directions(np.argwhere(apart), apart[apart > 0]),
    }


def _noise(
    data: list[Likelihood], spare_rows: np.ndarray, prior_misfit: float, prior_rows: float
) -> tuple[np.ndarray, float]:
    """Each option's residual variance, and the degrees of freedom behind them all."""
    misfits, freedom = np.array([part.misfit for part in data]), spare_rows.sum() + prior_rows
    common = (misfits.sum() + prior_rows * prior_misfit) / freedom
    noise = (misfits + NOISE_PRIOR_PATIENTS * common) / (spare_rows + NOISE_PRIOR_PATIENTS)
    return noise, freedom


def _steps(
    tree: Tree, terms: list[Term], unit: float, has_trials: np.ndarray
) -> tuple[np.ndarray, Shrinkage]:
    """Which node-by-column steps have a learned variance, and their shrinkage.

    A node that `has_trials` takes no step in the intercept, as they place its options.
    """
    groups: dict[tuple[Term, int, Family], int] = {}
    group_of = np.full((len(tree.parents), len(terms)), -1)
    for node in range(len(tree.parents)):
        depth = tree.depth(node)
        for column, term in enumerate(terms):
            if (column or not has_trials[node]) and (family := term.family(node, depth)):
                group_of[node, column] = groups.setdefault((term, depth, family), len(groups))
    families = [family for _, _, family in groups]
    odds = np.array(
        [term.odds_against if family is Family.FOUND else -np.inf for term, _, family in groups]
    )
    # Of the large categories one is expected to matter, or their doubt would add up without end.
    if large := {term for term, _, family in groups if family is Family.BY_LEVEL}:
        odds[[family is Family.BY_LEVEL for family in families]] = logit(1 - 1 / len(large))
    # Like options do not vouch for another, and a suspected product may be real.
    must_hold = np.array(
        [term.role in (Role.INTERCEPT, Role.SUSPECTED) for term, _, _ in groups], bool
    )
    return group_of >= 0, Shrinkage(group_of[group_of >= 0], families, unit, odds, must_hold)
