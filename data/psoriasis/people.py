"""Simulated people, with means and prevalences near those of the psoriasis registries."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import Condition

# Per 100 people. Everyone else has the attribute's "absent" value.
PREVALENCE: dict[str, dict[str, float]] = {
    "arthritis": {"inactive": 12, "active": 13},
    "palms_soles": {"yes": 20},
    "hla_c06": {"yes": 45},
    "child_wish": {"yes": 3},
    "alcohol_misuse": {"yes": 5},
    "diabetes": {"yes": 11},
    "depression": {"yes": 18},
    "hypertension": {"controlled": 22, "uncontrolled": 4},
    "high_lipids": {"raised": 8, "persistently high": 2},
    "liver_disease": {"mild or moderate": 5.5, "severe": 0.5},
    "kidney_disease": {"mild or moderate": 1.7, "severe": 0.3},
    "heart_failure": {"NYHA I-II": 1.2, "NYHA III-IV": 0.3},
    "latent_tb": {"yes": 4},
    "hepatitis_b": {"carrier": 0.5},
    "hepatitis_c": {"past": 0.5},
    "demyelination": {"in the patient": 0.3},
    "bowel_disease": {"colitis or quiet Crohn's": 1.2, "active Crohn's": 0.3},
    "cancer": {"yes": 3},
    "medication": {"NSAID": 10, "simvastatin": 5, "other statin": 4, "something else": 25},
    "earlier_conventional": {"yes": 45},
    "earlier_biologic": {"yes": 10},
}


def nothing_wrong(condition: Condition) -> dict[str, str]:
    return {key: item.absent for key, item in condition.attributes.items() if item.absent}


def draw_people(condition: Condition, count: int, random: np.random.Generator) -> pd.DataFrame:
    people = pd.DataFrame(nothing_wrong(condition), index=range(count))
    for key, shares in PREVALENCE.items():
        chances = np.array([100 - sum(shares.values()), *shares.values()]) / 100
        people[key] = random.choice([people.at[0, key], *shares], count, p=chances)
    age = np.clip(random.normal(45, 13.5, count), 18, 88)
    people = people.assign(
        age=age,
        sex=random.choice(["female", "male"], count, p=[0.42, 0.58]),
        bmi=np.clip(_skewed(random, 30.3, 7, count), 17, 60).round(1),
        smoking=random.choice(["never", "former", "current"], count, p=[0.45, 0.3, 0.25]),
        years_ill=(age - 5) * random.beta(2.2, 2.2, count),
        usual_pasi=np.clip(_skewed(random, 15.5, 7.5, count), 3, 60),
    )
    fertile = (people["sex"] == "female") & (age < 48)
    people.loc[fertile, "could_conceive"] = "with strict contraception"
    people.loc[age > 48, "child_wish"] = "no"
    people.loc[people["earlier_biologic"] == "yes", "earlier_conventional"] = "yes"
    return people


def _skewed(random: np.random.Generator, mean: float, spread: float, count: int) -> np.ndarray:
    return random.gamma((mean / spread) ** 2, spread**2 / mean, count)
