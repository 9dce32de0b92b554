"""The simulated truth: how each option works for a given person.

A person's response is a logistic variable z. PASI 90 means z ≥ 0 and PASI 75 means z ≥ −1.1,
which is about the gap between the two in the drugs' trials.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

# Per 100 patients at weeks 12 to 16, from the drugs' trials and approximate.
TRIALS = pd.DataFrame.from_dict(
    {
        "mtx": (45, 19, 70, 7),
        "csa": (60, 30, 70, 7),
        "aci": (25, 8, 75, 9),
        "dmf": (38, 18, 84, 23),
        "apr": (35, 20, 60, 5),
        "deu": (58, 36, 56, 2),
        "eta": (44, 21, 49, 2),
        "ada": (71, 50, 55, 2),
        "ifx": (80, 57, 70, 7),
        "czp": (75, 45, 46, 1.5),
        "gol": (40, 21, 60, 3),
        "ust": (70, 46, 53, 1),
        "sec": (80, 57, 56, 1.5),
        "ixe": (89, 71, 58, 2),
        "bro": (86, 70, 58, 1),
        "bim": (92, 85, 59, 2),
        "gus": (89, 73, 49, 1.5),
        "ris": (89, 75, 48, 0.5),
        "til": (64, 36, 46, 1),
        "uvb": (62, 35, 50, 2),
        "puva": (73, 50, 60, 5),
        "top": (4.4, 2, 48, 2),
    },
    orient="index",
    columns=["pasi_75", "pasi_90", "adverse_event", "stop_for_adverse_event"],
).div(100)
OPTIONS = TRIALS.index
TNF = ["eta", "ada", "ifx", "czp", "gol"]
IL17, IL23 = ["sec", "ixe", "bro", "bim"], ["gus", "ris", "til"]
BIOLOGICS = [*TNF, "ust", *IL17, *IL23]

GAP_75_TO_90 = 1.1
# The spread of a person's unrecorded tendency to respond, and to have side effects.
TRAIT_SPREAD = 0.7
NOISE = 0.92  # with the trait, about a standard logistic's spread
ASSESSOR_NOISE = 0.3
GOOD_FROM, MODERATE_FROM = -GAP_75_TO_90, -2.15


def response(people: pd.DataFrame) -> np.ndarray:
    """The centre of z, by person and option, before the person's hidden trait."""
    person = _columns(people)
    in_trials = (logit(TRIALS["pasi_90"]) + logit(TRIALS["pasi_75"]) - GAP_75_TO_90).to_numpy() / 2
    # Odds ratios from registry studies of biologics, centred on a typical patient.
    general = (
        np.log(0.96) * (person["bmi"] - 30)
        + np.log(0.8) * ((person["smoking"] != "never") - 0.55)
        + np.log(0.78) * ((person["sex"] == "female") - 0.42)
        + np.log(0.75) * ((person["palms_soles"] == "yes") - 0.2)
        + np.log(1.04) * (person["pasi"] - 15)
    )
    after_biologic = np.log(0.44) * person["had_biologic"] * OPTIONS.isin(BIOLOGICS)
    carrier = 1.4 * ((person["hla_c06"] == "yes") - 0.45) * (OPTIONS == "ust")
    # Invented, so that the demo has more than one effect modifier to find.
    heavy = -0.09 * (person["bmi"] - 30) * OPTIONS.isin(IL23)
    palms = -1.2 * ((person["palms_soles"] == "yes") - 0.2) * OPTIONS.isin(["uvb", "puva"])
    return in_trials + general + after_biologic + carrier + heavy + palms


def harm(people: pd.DataFrame) -> np.ndarray:
    """The log odds of a side effect, by person and option. The modifiers are invented."""
    person = _columns(people)
    general = 0.012 * (person["age"] - 46) + 0.25 * ((person["sex"] == "female") - 0.42)
    liver = 0.9 * (person["liver_disease"] != "none") * OPTIONS.isin(["mtx", "aci"])
    thrush = 1.3 * ((person["diabetes"] == "yes") - 0.11) * OPTIONS.isin(IL17)
    return 1.1 * logit(TRIALS["adverse_event"].to_numpy()) + general + liver + thrush


def stop_chance_if_harmed() -> np.ndarray:
    return (TRIALS["stop_for_adverse_event"] / TRIALS["adverse_event"]).to_numpy()


def share_of_score_left(z: np.ndarray) -> np.ndarray:
    return 1.15 * expit(-0.97 * z - 2.35)


def true_outcomes(people: pd.DataFrame, personal: bool = False) -> dict[str, np.ndarray]:
    """What starting each option gives on average for people like these, by person and option.

    With `personal`, for people who share their hidden traits too.
    """
    quantiles = (np.arange(400) + 0.5) / 400
    shuffle = np.random.default_rng(0).permutation
    characteristics = (0 if personal else TRAIT_SPREAD) * ndtri(quantiles)
    offsets = np.sort(np.add.outer(characteristics, NOISE * logit(quantiles)), axis=None)[200::400]
    assessor = ASSESSOR_NOISE * ndtri(shuffle(quantiles))
    centre, odds = response(people), harm(people)
    if personal:
        centre, odds = (
            centre + people[["responds"]].to_numpy(),
            odds + people[["is_harmed"]].to_numpy(),
        )
    harmed, position, fall = np.zeros((3, *centre.shape))
    for characteristic, offset, judgement in zip(characteristics, offsets, assessor, strict=True):
        harmed += expit(odds + characteristic)
        position += np.digitize(centre + offset + judgement, [MODERATE_FROM, GOOD_FROM]) / 2
        fall += 100 * (1 - share_of_score_left(centre + offset))
    harmed /= len(quantiles)
    # Those who stop early for a side effect count as failures, as the condition file says.
    stays = (1 - harmed * stop_chance_if_harmed()) / len(quantiles)
    return {"effectiveness": stays * position, "pasi_change": stays * fall, "adverse_event": harmed}


def _columns(people: pd.DataFrame) -> dict[str, np.ndarray]:
    return {key: values.to_numpy()[:, None] for key, values in people.items()}
