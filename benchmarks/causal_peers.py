"""stochtree's BART and EconML's causal forest, with their default priors and sizes."""

import numpy as np
import pandas as pd
from econml.dml import CausalForestDML
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import scale
from stochtree import BARTModel, OutcomeModel

from benchmarks.problems import Problem
from benchmarks.scoring import Found
from tandem.engine.conditions.schema import OPTION

FOREST_DRAWS = 1000
# The library's default, 100 draws after a greedy start, more than doubles BART's error on ACIC.
CHAIN = {"num_gfr": 0, "num_burnin": 500, "num_mcmc": 500}


def bart(problem: Problem) -> Found:
    """One model of the outcome, with the option and the propensities among its inputs."""
    key, known, asked, given, outcomes = _arrays(problem)
    options, both = np.eye(len(problem.condition.options)), scale(np.vstack([known, asked]))
    chooser = LogisticRegressionCV(Cs=5, cv=3, scoring="neg_log_loss", max_iter=500)
    propensity = chooser.fit(both[: len(known)], given).predict_proba(both)
    if len(options) == 2:
        options, propensity = options[:, 1:], propensity[:, 1:]
    known, asked = np.split(np.hstack([np.vstack([known, asked]), propensity]), [len(known)])
    is_flag = problem.condition.aspects[key].type == "flag"
    link = {"outcome_model": OutcomeModel("binary", "probit"), "sample_sigma2_global": False}
    model = BARTModel()
    model.sample(
        np.hstack([known, options[given]]),
        outcomes,
        **CHAIN,
        general_params={"random_seed": 0} | (link if is_flag else {}),
    )
    each = np.vstack([np.hstack([asked, np.tile(row, (len(asked), 1))]) for row in options])
    draws = model.predict(each, terms="y_hat", scale="probability" if is_flag else "linear")
    draws = draws.reshape(len(options), len(asked), -1).T
    return Found.of_draws(problem.condition, {key: draws})


def causal_forest(problem: Problem) -> Found:
    """It estimates differences from the first option only, and how each alone may err."""
    key, known, asked, given, outcomes = _arrays(problem)
    forest = CausalForestDML(
        model_y=RandomForestRegressor(min_samples_leaf=5, max_features=0.33, random_state=0),
        discrete_treatment=True,
        n_jobs=1,
        random_state=0,
    )
    found = forest.fit(outcomes, given, X=known).const_marginal_effect_inference(asked)
    effects, errors = (
        np.pad(part.reshape(len(asked), -1), ((0, 0), (1, 0)))
        for part in (found.point_estimate, found.stderr)
    )
    normals = np.random.default_rng(0).normal(size=(FOREST_DRAWS // 2, 1, effects.shape[1]))
    # Mid-scale, so that no difference is cut off at the scale's ends.
    middle = np.mean(problem.condition.aspects[key].ends)
    draws = middle + effects + errors * np.vstack([normals, -normals])
    return Found.of_draws(problem.condition, {key: draws}, has_values=False)


def _arrays(problem: Problem) -> tuple[str, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The one aspect, the attributes of the trained and the asked, the options and outcomes."""
    condition, train = problem.condition, problem.train
    ((key, aspect),) = condition.aspects.items()
    rows = pd.concat([train, problem.asked], ignore_index=True)
    columns = [
        pd.get_dummies(rows[name], dtype=float)
        if attribute.type == "category"
        else pd.Series(attribute.as_numbers(rows[name]))
        for name, attribute in condition.predictors.items()
    ]
    table = pd.concat(columns, axis=1, ignore_index=True)
    known, asked = np.split(table.fillna(table.mean()).to_numpy(), [len(train)])
    given = pd.Index(condition.options).get_indexer(train[OPTION])
    return key, known, asked, given, aspect.as_outcomes(train[key])
