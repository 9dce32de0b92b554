"""A simulated tumour board with the frequencies of the paper's Tables 1 to 4.

Who has what, and why the board decides as it does, is model-written.
"""

from datetime import date

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import DATE, OPTION, PATIENT

PAPERS_PATIENTS = 102
# How many of the paper's patients had it, and how closely it follows the tumour's extent.
SPREAD = {"nasopharynx": (9, 0.6), "hypopharynx": (24, 0.5), "tongue": (60, 0.5), "hpv": (38, -0.2)}
# The same, for the neck's involvement, and for frailty.
NECK = {"jugular_vein": (19, 0.75), "accessory_nerve": (6, 0.75), "sternocleidomastoid": (14, 0.75)}
FRAILTY = {
    "alcohol": (81, 0.3),
    "tobacco": (87, 0.3),
    "heart": (13, 0.6),
    "kidney": (11, 0.5),
    "immunodeficiency": (1, 0.2),
}


def simulate(copies: int, seed: int, today: date) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Primary and adjuvant cases of `copies` times the paper's patients."""
    random, count = np.random.default_rng(seed), copies * PAPERS_PATIENTS

    def near(characteristic: np.ndarray, closeness: float) -> np.ndarray:
        return closeness * characteristic + np.sqrt(1 - closeness**2) * random.normal(size=count)

    def graded(score: np.ndarray | pd.Series, counts: dict) -> np.ndarray:
        """The levels, lowest score first, in the paper's numbers."""
        levels = np.repeat(np.array(list(counts), object), copies * np.array(list(counts.values())))
        return levels[np.argsort(np.argsort(np.asarray(score)))]

    def noise(spread: float) -> np.ndarray:
        return random.normal(0, spread, count)

    extent, frailty = random.normal(size=(2, count))
    neck = near(extent, 0.5)
    cases = pd.DataFrame(
        {
            PATIENT: [f"Demo {number:03}" for number in range(1, count + 1)],
            DATE: pd.Timestamp(today) - pd.to_timedelta(random.integers(60, 2500, count), unit="D"),
            "age": (60.4 + 9 * near(frailty, 0.4)).round(),
            "sex": graded(noise(1), {"female": 26, "male": 76}),
            "ecog": graded(near(frailty, 0.9), {"0": 51, "1": 42, "2": 9}),
            "t": graded(near(extent, 0.9), {"T1": 9, "T2": 32, "T3": 27, "T4a": 29, "T4b": 5}),
            "n": graded(near(neck, 0.9), {"N0": 19, "N1": 19, "N2": 40, "N3": 24}),
            "m": graded(near(neck, 0.5), {None: 2, "M0": 91, "M1": 9}),
            "grade": graded(near(extent, 0.2), {"G1": 1, "G2": 60, "G3": 41}),
        }
    )
    for characteristic, flags in ((extent, SPREAD), (neck, NECK), (frailty, FRAILTY)):
        for key, (having, closeness) in flags.items():
            cases[key] = graded(
                near(characteristic, closeness), {"no": PAPERS_PATIENTS - having, "yes": having}
            )

    def has(key: str, *levels: str) -> pd.Series:
        return 1.0 * cases[key].isin(levels or ["yes"])

    incurable = 3 * has("m", "M1") + 2 * has("ecog", "2") + noise(0.5)
    is_palliative = graded(incurable, {0: 96, 1: 6})
    inoperable = (
        1.5 * has("t", "T4a") + 4 * has("t", "T4b") + 2.5 * has("nasopharynx") + has("n", "N3")
    )
    inoperable += 3 * has("m", "M1") + 2 * has("ecog", "2") + noise(0.6) + 100 * is_palliative
    is_spared = graded(inoperable, {0: 68, 1: 34}).astype(float)
    radical = (
        sum(map(has, NECK)) - 2 * has("n", "N0") * has("t", "T1") - has("n", "N0") + noise(0.3)
    )
    cases[OPTION] = graded(
        radical + 100 * is_spared + 100 * is_palliative,
        {"surgery": 2, "surgery_selective": 57, "surgery_modified": 7, "surgery_radical": 2}
        | {"radiochemotherapy": 28, "supportive_care": 6},
    )
    unseen = -100 * is_spared
    pathology = {
        "margin": graded(
            near(extent, 0.5) + unseen, {"no surgery": 34, "R0": 60, "R1": 7, "R2": 1}
        ),
        "extracapsular": graded(
            near(neck, 0.7) + unseen, {"not measurable": 32, "negative": 32, "positive": 38}
        ),
        "vascular": graded(near(extent, 0.4) + unseen, {"Vx": 34, "V0": 57, "V1": 11}),
        "perineural": graded(
            near(extent, 0.4) + is_spared * noise(3), {"Pnx": 12, "Pn0": 12, "Pn1": 78}
        ),
        "lymphatic": graded(near(neck, 0.4) + is_spared * noise(3), {"Lx": 12, "L0": 12, "L1": 78}),
    }
    primary, cases = cases, cases.assign(**pathology, primary=cases[OPTION])
    risk = (
        3 * has("extracapsular", "positive") + 3 * has("margin", "R1", "R2") + has("vascular", "V1")
    )
    risk += (
        has("perineural", "Pn1") + has("lymphatic", "L1") - 2 * has("kidney") + noise(0.6) + unseen
    )
    decided = graded(risk, {"none": 40, "radiotherapy": 26, "radiochemotherapy": 36})
    # Survival is invented, and owes nothing to the paper.
    hazard = np.exp(
        0.5 * extent
        + 0.4 * frailty
        - 0.8 * has("hpv")
        + has("m", "M1")
        + is_palliative.astype(float)
    )
    lived = 35 + np.ceil(random.exponential(2600, count) / hazard)
    followed = (pd.Timestamp(today) - cases[DATE]).dt.days
    days, death = np.minimum(lived, followed), np.where(lived <= followed, "yes", "no")
    later = {OPTION: decided, DATE: cases[DATE] + pd.Timedelta(days=35), "death_time": days - 35}
    return primary.assign(death=death, death_time=days), cases.assign(death=death, **later)
