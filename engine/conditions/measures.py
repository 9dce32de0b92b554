"""The measures in which an effect on an aspect is published."""

from tandem.engine.conditions.aspects import Aspect, EventAspect

ODDS_RATIO, RISK_RATIO, HAZARD_RATIO = RATIOS = "odds ratio", "risk ratio", "hazard ratio"
MEAN_DIFFERENCE = "mean difference"
# Each with its other spellings.
MEASURES = {
    ODDS_RATIO: ("or",),
    RISK_RATIO: ("rr", "relative risk"),
    HAZARD_RATIO: ("hr",),
    f"log {ODDS_RATIO}": ("log or", "logor"),
    f"log {HAZARD_RATIO}": ("log hr", "loghr"),
    MEAN_DIFFERENCE: ("md",),
}


def measures_of(aspect: Aspect) -> list[str]:
    """The first is the one that trials are pooled in, a ratio by its logarithm."""
    if aspect.likelihood == "gaussian":
        return [MEAN_DIFFERENCE]
    if isinstance(aspect, EventAspect):
        return [HAZARD_RATIO, f"log {HAZARD_RATIO}"]
    return [ODDS_RATIO, RISK_RATIO, f"log {ODDS_RATIO}"]
