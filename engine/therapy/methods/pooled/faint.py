"""Steps of which the records say next to nothing, such as a rare level's own effect on an option.

They stay out of the tree, and are each solved to first order against its posterior. So they still
learn their prior, move the estimates a little and widen the intervals, at almost no cost.
"""

import numpy as np

from tandem.engine.therapy.methods.pooled.transfer import JoinedPosterior
from tandem.engine.therapy.methods.pooled.tree import Posterior


def step_evidence(
    posterior: Posterior | JoinedPosterior,
    precisions: np.ndarray,
    shifts: np.ndarray,
    shared_variances: np.ndarray,
    is_faint: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior's `step_precisions` and `step_shifts`, with the faint steps filled in."""
    if not is_faint.any():
        return posterior.step_precisions, posterior.step_shifts
    under = posterior.tree.options_under
    slopes = shifts - [part @ posterior.mean(option) for option, part in enumerate(precisions)]
    told = under @ np.einsum("oii->oi", precisions)
    # The coefficient that all options share takes up some of it.
    told *= 1 - told * shared_variances / (1 + told[0] * shared_variances)
    return (
        np.where(is_faint, told, posterior.step_precisions),
        np.where(is_faint, under @ slopes, posterior.step_shifts),
    )
