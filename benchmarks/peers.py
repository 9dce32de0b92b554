"""RMSE ÷ the average's on the trials' test patients: the default beside tuned libraries."""

import numpy as np
import pandas as pd
import surprise
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.model_selection import GridSearchCV, KFold

from tandem.engine.conditions.schema import OPTION, PATIENT, SITE, Condition
from tests.support.trials import TRIALS, errors_relative_to_average, pooled_estimates, read_trial

FOLDS = KFold(5, shuffle=True, random_state=0)
BOOSTING = {"max_depth": [1, 2, 4], "max_iter": [50, 150, 450], "min_samples_leaf": [20, 80]}
FOREST = {"min_samples_leaf": [5, 20, 60, 180], "max_features": [0.2, 0.5]}


def measure() -> pd.DataFrame:
    rows = []
    for trial in TRIALS:
        (condition, train), (_, test) = (read_trial(trial, f) for f in ("train.csv", "test.csv"))
        ours = pooled_estimates(condition, train, test)
        for key, aspect in condition.aspects.items():
            known = train[train[key].notna()]
            outcomes = aspect.as_outcomes(known[key])
            found = {
                "pooled": ours[key],
                **_trees(condition, known, outcomes, test),
                "Surprise KNN": _surprise(condition, known, outcomes, test),
            }
            errors = {
                name: errors_relative_to_average(condition, key, train, test, estimates)
                for name, estimates in found.items()
            }
            best = min(error for name, error in errors.items() if name != "pooled")
            rows.append(
                {"Trial": trial, "Aspect": key, **errors, "÷ best": errors["pooled"] / best}
            )
    return pd.DataFrame(rows).round(4)


def _columns(condition: Condition, rows: pd.DataFrame) -> pd.DataFrame:
    """All that the default sees, the site included."""
    graded = {
        key: attribute
        for key, attribute in condition.predictors.items()
        if attribute.type != "category"
    }
    names = [OPTION, SITE, *(key for key in condition.predictors if key not in graded)]
    numbers = {key: values.as_numbers(rows[key]) for key, values in graded.items()}
    return pd.get_dummies(rows[names], dtype=float).assign(**numbers)


def _trees(
    condition: Condition, train: pd.DataFrame, outcomes: np.ndarray, test: pd.DataFrame
) -> dict[str, np.ndarray]:
    seen = _columns(condition, train)
    unseen = _columns(condition, test).reindex(columns=seen.columns, fill_value=0)
    is_flag = np.isin(outcomes, [0, 1]).all()
    kind = HistGradientBoostingClassifier if is_flag else HistGradientBoostingRegressor
    boosting = GridSearchCV(
        kind(learning_rate=0.05, early_stopping=False, random_state=0),
        BOOSTING,
        scoring="neg_brier_score" if is_flag else "neg_mean_squared_error",
        cv=FOLDS,
        n_jobs=-1,
    ).fit(seen, outcomes)
    forest = GridSearchCV(
        RandomForestRegressor(200, random_state=0),
        FOREST,
        scoring="neg_mean_squared_error",
        cv=FOLDS,
        n_jobs=-1,
    ).fit(seen, outcomes)
    boosted = boosting.predict_proba(unseen)[:, 1] if is_flag else boosting.predict(unseen)
    return {"Boosted trees": boosted, "Random forest": forest.predict(unseen)}


def _surprise(
    condition: Condition, train: pd.DataFrame, outcomes: np.ndarray, test: pd.DataFrame
) -> np.ndarray:
    """A trial patient has rated nothing, so their attributes stand in as rated items."""
    low, width = outcomes.min(), np.ptp(outcomes)
    everyone = pd.concat([train, test], ignore_index=True)
    items = _columns(condition, everyone).filter(regex=f"^(?!{OPTION}_|{SITE}_)").rank(pct=True)
    # Surprise ignores negative similarities, so each attribute enters both ways round.
    items = items.join(1 - items, rsuffix=" reversed").set_axis(everyone[PATIENT])
    described = items.stack().dropna().reset_index().set_axis(["user", "item", "rating"], axis=1)
    rated = pd.DataFrame(
        {"user": train[PATIENT], "item": train[OPTION], "rating": (outcomes - low) / width}
    )

    def predict(known: pd.DataFrame, asked: np.ndarray, k: int) -> np.ndarray:
        reader = surprise.Reader(rating_scale=(0, 1))
        data = surprise.Dataset.load_from_df(pd.concat([described, known]), reader)
        options = {"name": "pearson", "user_based": False}
        model = surprise.KNNWithMeans(k, sim_options=options, verbose=False)
        model.fit(data.build_full_trainset())
        return np.array([model.predict(*pair).est for pair in asked])

    inner, held_out = (rated.iloc[part] for part in next(FOLDS.split(rated)))
    pairs = held_out[["user", "item"]].to_numpy()
    k = min(
        (3, 10, 40), key=lambda k: np.mean((predict(inner, pairs, k) - held_out["rating"]) ** 2)
    )
    return low + width * predict(rated, test[[PATIENT, OPTION]].to_numpy(), k)
