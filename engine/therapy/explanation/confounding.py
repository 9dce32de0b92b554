"""How strong an unrecorded confounder would have to be to reverse a lead.

This is the E-value of VanderWeele and Ding (2017), with the bias acting on every weighted aspect.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.text.messages import Message
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.ranking.certainty import central_interval
from tandem.engine.therapy.ranking.weights import Weights, fits, scaled_criteria

# Their approximation for a number: log risk ratio = 0.91 × the difference in standard deviations.
LOG_RATIO_PER_DEVIATION = 0.91
STRONGEST_BIAS = 100.0


def confounding(
    patient_options: PatientOptions, weights: Weights, versus: str | None
) -> list[Message]:
    """For the leader's lead over the runner-up, and over the option compared with."""
    if patient_options.condition.randomised:
        return [Message("confounding.randomised")]
    comparison = patient_options.compare(weights, versus)
    ranked, lines = comparison.ranked, []
    for other in ranked[1:]:
        if other is ranked[1] or other.key == comparison.versus:
            labels = {"leader": ranked[0].label, "other": other.label}
            figures = [*ranked[0].figures.values(), *other.figures.values()]
            if not any(figure.patients for figure in figures):
                lines.append(Message("confounding.trials", **labels))
                continue
            value, limit = e_values(patient_options, weights, ranked[0].key, other.key)
            lines.append(Message("confounding.lead", value=value, limit=limit, **labels))
    return lines or [Message("confounding.none")]


def e_values(
    patient_options: PatientOptions, weights: Weights, leader: str, other: str
) -> tuple[float | None, float | None]:
    """Of the lead, and of its interval's lower end. None where no plausible bias is enough."""
    found, condition = patient_options.recommendation, patient_options.condition
    pair = [list(condition.options).index(key) for key in (leader, other)]
    deviations = patient_options.recommender.training.evidence.std().fillna(0)

    def leads(outcomes: dict[str, np.ndarray], bias: float) -> np.ndarray:
        corrected = {
            key: _corrected(aspect, outcomes[key], pair, bias, deviations[key])
            for key, aspect in condition.aspects.items()
        }
        fit = fits(scaled_criteria(condition, corrected), weights)
        return (fit[..., pair[0]] - fit[..., pair[1]]).ravel()

    return (
        _e_value(lambda bias: leads(found.values, bias)[0]),
        _e_value(lambda bias: float(central_interval(leads(found.values | found.draws, bias))[0])),
    )


def _corrected(
    aspect: Aspect, outcomes: np.ndarray, pair: list[int], bias: float, deviation: float
) -> np.ndarray:
    """With the bias taken out, in the other option's favour."""
    (leader, other), result = pair, outcomes.astype(float)
    if aspect.likelihood == "binomial":
        result[..., other if aspect.is_harm else leader] /= bias
    else:
        shift = deviation * math.log(bias) / LOG_RATIO_PER_DEVIATION
        result[..., leader] -= math.copysign(shift, aspect.ends[1] - aspect.ends[0])
    return result


def _e_value(lead_after: Callable[[float], float]) -> float | None:
    if lead_after(1) <= 0:
        return 1
    if lead_after(STRONGEST_BIAS) > 0:
        return None
    bias = brentq(lead_after, 1, STRONGEST_BIAS, xtol=1e-4)
    return bias + math.sqrt(bias * (bias - 1))
