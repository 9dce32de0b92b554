"""How often the first choice is the real decision, in four folds by patient."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from tandem.engine.cases.association import Selection
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.cases.scoring import FOLDS, cross_validated, paper_score
from tandem.engine.measures.folds import patient_folds
from tests.support.boards import HABITS, share_coverage
from tests.support.datasets import radcure

REPEATS = 5


def measure() -> dict[str, pd.DataFrame]:
    cases = radcure()
    runs = pd.concat(
        pd.concat([cross_validated(cases, Selection(), seed)[0], _forest(cases, seed)])
        for seed in range(REPEATS)
    )
    by_method = runs.groupby("method", sort=False)
    table = by_method.mean().assign(
        lowest=by_method["right"].min(), highest=by_method["right"].max()
    )
    score = pd.DataFrame([paper_score(cases, Selection())], dtype=float)
    intervals = pd.DataFrame(
        {"board": habit, **share_coverage(habit, seed)} for habit in HABITS for seed in range(3)
    )
    return {
        "radcure": table.round(3).reset_index(),
        "The paper's score": score.round(3),
        "The vote's intervals, simulated": intervals.groupby("board", sort=False, as_index=False)
        .mean()
        .round(3),
    }


def _forest(cases: CaseBase, seed: int) -> pd.DataFrame:
    forest = RandomForestClassifier(300, min_samples_leaf=5, random_state=0)
    folds = PredefinedSplit(patient_folds(cases.person, FOLDS, seed))
    shares = cross_val_predict(
        forest, cases.values, cases.decided, cv=folds, method="predict_proba"
    )
    brier = np.sum((shares - np.eye(shares.shape[1])[cases.decided]) ** 2, axis=1).mean()
    right = np.mean(shares.argmax(axis=1) == cases.decided)
    return pd.DataFrame(
        [{"method": "random forest", "right": right, "coverage": 1, "brier": brier}]
    )
