"""What the trials let a clinic expect of each option, before its own records are counted."""

from dataclasses import dataclass

import numpy as np

from tandem.engine.therapy.evidence.network import Network

# Standard deviations of doubt, in those of the outcome, of which a log odds has 2.
OPTION_DOUBT = 0.075  # an option works a little otherwise in a clinic, beside what τ shows
LEVEL_DOUBT = 0.15  # a clinic's patients differ from a trial's, beside the trials' own spread
UNKNOWN_LEVEL, OTHER_PIECE, WITHOUT_TRIALS = 3, 1, 0.25
LEAST_SPREAD = 0.75  # of the arms' true effects, toward whose mean a very unsure one is pulled
# All differences together may be larger or smaller by this share.
IN_PROPORTION = 0.1


@dataclass(frozen=True)
class TrialPrior:
    """By option, on the scale that the trials are pooled on.

    A clinic's values are `means`, plus an error with `covariance`, plus `departures` times some
    independent terms: one for each covered option, and last one for the level.
    """

    covered: np.ndarray  # whether trials tell how the option compares
    means: np.ndarray
    covariance: np.ndarray
    departures: np.ndarray
    doubts: np.ndarray  # the usual variance of each of those terms
    unit: float
    has_level: bool
    level_spread: float  # the variance between the trials' levels
    cuts: np.ndarray  # an ordinal's, about their mean, if it has a level
    has_spread: bool  # whether `unit` is a number's standard deviation in the trials


def trial_prior(network: Network, pieces: list[int]) -> TrialPrior:
    """From these pieces of the network. The first gives the level."""
    options, unit = list(network.condition.options), network.unit
    effects, errors = _tempered(network)
    picks = (np.array(options)[:, None] == network.names.to_numpy(str)).astype(float)
    members = np.array([picks @ (network.fit.pieces == piece) for piece in pieces])
    covered, shares = members.sum(axis=0) > 0, members / members.sum(axis=1, keepdims=True)
    level, anchor, start = network.level(pieces[0]), shares[0] @ picks, 0.0
    if level:
        anchor = level.anchor.reindex(network.names, fill_value=0).to_numpy()
        start = level.values.mean() + anchor @ network.fit.effects
    # Another piece's options start around the first one's, until the records place them.
    loadings = picks - anchor + members.T @ (shares[0] - shares) @ picks
    borrowed, has_kin = _borrowed(network, covered)
    loadings = borrowed @ loadings[covered]
    means, others = loadings @ effects, members[1:]
    centred = means - means[covered].mean()
    covariance = loadings @ errors @ loadings.T + IN_PROPORTION**2 * np.outer(centred, centred)
    covariance += (OTHER_PIECE * unit) ** 2 * others.T @ others
    covariance += (WITHOUT_TRIALS * unit) ** 2 * np.outer(~has_kin, ~has_kin)
    doubts = np.full(covered.sum() + 1, (OPTION_DOUBT * unit) ** 2 + network.fit.tau2 / 2)
    doubts[-1] = (
        level.variance + (LEVEL_DOUBT * unit) ** 2 if level else (UNKNOWN_LEVEL * unit) ** 2
    )
    return TrialPrior(
        covered,
        start + means,
        covariance,
        np.c_[borrowed, np.ones(len(options))],
        doubts,
        unit,
        level is not None,
        level.spread if level else 0,
        level.values.mean() - level.values if level else np.zeros(0),
        bool(network.rows["sd"].notna().any()),
    )


def _tempered(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """The effects and their covariance under a wide prior, which moves only the very unsure."""
    fit = network.fit
    variance = max((LEAST_SPREAD * network.unit) ** 2, 2 * fit.effects.var())
    kept = variance * np.linalg.inv(fit.covariance + variance * np.eye(len(fit.effects)))
    return kept @ fit.effects, kept @ fit.covariance


def _borrowed(network: Network, covered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By option and covered option. One without trials starts from its class, or else from all."""
    classes = [option.drug_class for option in network.condition.options.values()]
    kin = np.array([[one is not None and one == other for other in classes] for one in classes])
    kin = np.where(covered[:, None], np.eye(len(covered), dtype=bool), kin)[:, covered]
    has_kin = kin.sum(axis=1) > 0
    kin[~has_kin] = True
    return kin / kin.sum(axis=1, keepdims=True), has_kin
