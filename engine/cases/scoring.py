"""How often each method names the real decision. All is learned inside each split."""

from functools import partial

import numpy as np
import pandas as pd

from tandem.engine.cases.association import Selection
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.cases.matching import Matching
from tandem.engine.cases.voting import Vote, processes_for
from tandem.engine.common.model_cache import Arrays, ModelCache
from tandem.engine.common.parallel import Progress, Workers
from tandem.engine.measures.calibration import calibration
from tandem.engine.measures.folds import at_most, patient_folds
from tandem.engine.measures.ranking import ranks

# The paper tests on 21 of its 102 cases, about a fifth.
SPLITS, PARTS, FOLDS, MOST_TESTED = 10, 5, 4, 1000


def paper_score(cases: CaseBase, selection: Selection) -> Arrays:
    """The score is the share of a test case's matches that got its treatment, where it has any."""
    runs = []
    for seed in range(SPLITS):
        known, tested = _split(cases, patient_folds(cases.person, PARTS, seed) == 0)
        shares = _shares(Matching(known, selection), tested)
        score = pd.Series(shares[np.arange(len(tested)), tested.decided])
        baseline = pd.Series(1.0 * (tested.decided == known.base_rates.argmax()))[score.notna()]
        runs.append(
            {"score": score.mean(), "coverage": score.notna().mean(), "baseline": baseline.mean()}
        )
    return {key: np.array(mean) for key, mean in pd.DataFrame(runs).mean().items()}


def cross_validated(
    cases: CaseBase,
    selection: Selection,
    seed: int = 0,
    model_cache: ModelCache | None = None,
    progress: Progress = lambda done, total: None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    fold, options = patient_folds(cases.person, FOLDS, seed), cases.choices
    splits = [_split(cases, fold == number) for number in range(FOLDS)]

    def voted() -> Arrays:
        tasks = [partial(_voted, *split) for split in splits]
        return {"shares": np.vstack(Workers(progress=progress).run(tasks, processes_for(cases)))}

    # The vote takes nearly all the time, and no selection changes it.
    by_vote = (model_cache or ModelCache()).recall("held-out votes", (cases.content, seed), voted)
    by_rule = [_shares(Matching(known, selection), tested) for known, tested in splits]
    by_rates = [np.tile(known.base_rates, (len(tested), 1)) for known, tested in splits]
    shares = np.stack([by_vote["shares"], np.vstack(by_rule), np.vstack(by_rates)])
    decided = np.concatenate([tested.decided for _, tested in splits])
    got = decided[:, None] == np.arange(len(options))
    is_right = np.any((ranks(shares, np.zeros(shares.shape, bool), options) == 1) & got, axis=2)
    brier = pd.DataFrame(np.sum((shares - got) ** 2, axis=2))
    table = {
        "method": ["vote", "paper", "commonest decision"],
        "right": is_right.mean(axis=1),
        "coverage": brier.notna().mean(axis=1),
        "brier": brier.mean(axis=1),
    }
    return pd.DataFrame(table), calibration(shares[0].ravel(), 1.0 * got.ravel())


def _split(cases: CaseBase, is_tested: np.ndarray) -> tuple[CaseBase, CaseBase]:
    asked = np.isin(np.arange(len(cases)), at_most(np.flatnonzero(is_tested), MOST_TESTED))
    return cases.take(~is_tested), cases.take(asked)


def _voted(known: CaseBase, tested: CaseBase) -> np.ndarray:
    return _shares(Vote(known, ModelCache()), tested)


def _shares(method: Vote | Matching, tested: CaseBase) -> np.ndarray:
    return method.ballot(tested.values, np.zeros((len(tested), len(method.cases)), bool)).shares
