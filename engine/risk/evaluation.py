"""The paper's evaluation: each site's card from 80% of its patients, tested on the other 20%."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import stats

from tandem.engine.common.errors import InputError
from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.schema import PATIENT, SITE
from tandem.engine.measures.calibration import calibration, hosmer_lemeshow
from tandem.engine.measures.folds import patient_folds
from tandem.engine.measures.ranking import auc
from tandem.engine.risk.fitting import EVENT, Cohort, fit_card
from tandem.engine.risk.pool import Pool

REPEATS, PARTS, MOST_SITES = 50, 5, 200
DEFAULT, ALL = "pooled", "all sites"
STRATEGIES = ["BEST", "CROSS", "RANDOM", "ADAPT", DEFAULT]


@dataclass(frozen=True)
class RiskEvaluation:
    # A row per repeat and test patient: the site, the event, and each strategy's risk.
    risks: pd.DataFrame
    # By repeat, test site and card: how often ADAPT chose it, and its mean weight in the default.
    choices: pd.DataFrame

    @property
    def basis(self) -> str:
        tested = len(self.risks) / self.risks["repeat"].nunique()
        return (
            f"Each repeat tests about {tested:,.0f} patients, of {self.risks[SITE].nunique()} "
            "sites: those for whom both their own site's card and another's can be used."
        )

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By site, repeat and strategy."""
        rows = []
        for (site, repeat), tested in pd.concat([self.risks.assign(site=ALL), self.risks]).groupby(
            [SITE, "repeat"], sort=False
        ):
            events = tested[EVENT].to_numpy()
            for name in STRATEGIES:
                risk = tested[name].to_numpy()
                rows.append(
                    (
                        site,
                        repeat,
                        name,
                        auc(risk, events),
                        np.mean((risk - events) ** 2),
                        hosmer_lemeshow(risk, events),
                    )
                )
        return pd.DataFrame(
            rows, columns=[SITE, "repeat", "strategy", "auc", "brier", "hosmer_lemeshow_p"]
        )

    @property
    def summary(self) -> pd.DataFrame:
        """Means over the repeats, and how often Hosmer and Lemeshow's test found no fault."""
        p = self.scores["hosmer_lemeshow_p"]
        groups = self.scores.assign(passed=(p > 0.05).where(p.notna()).astype(float)).groupby(
            [SITE, "strategy"], sort=False
        )
        return groups.agg(
            auc=("auc", "mean"),
            auc_sd=("auc", "std"),
            brier=("brier", "mean"),
            hosmer_lemeshow_p=("hosmer_lemeshow_p", "median"),
            calibrated=("passed", "mean"),
        ).reset_index()

    @property
    def tests(self) -> pd.DataFrame:
        """One-tailed paired t tests of ADAPT, and of the default, against each other strategy."""
        rows = []
        for site, scores in self.scores.groupby(SITE, sort=False):
            wide = scores.pivot(index="repeat", columns="strategy")
            for one in ("ADAPT", DEFAULT):
                for other in (name for name in STRATEGIES if name != one):
                    gains = (
                        wide["auc", one] - wide["auc", other],
                        wide["brier", other] - wide["brier", one],
                    )
                    rows.append((site, one, other, *map(_p_of_a_gain, gains)))
        return pd.DataFrame(rows, columns=[SITE, "strategy", "better_than", "auc_p", "brier_p"])

    @property
    def chosen(self) -> pd.DataFrame:
        shares = self.choices.groupby([SITE, "card"], sort=False)[["ADAPT", DEFAULT]].sum()
        return (shares / shares.groupby(SITE).transform("sum")).reset_index()

    def calibration(self, site: str, strategy: str) -> pd.DataFrame:
        """Each patient counts once, from the first repeat that tested them."""
        rows = self.risks if site == ALL else self.risks[self.risks[SITE] == site]
        once = rows.drop_duplicates(PATIENT)
        return calibration(once[strategy].to_numpy(), once[EVENT].to_numpy())


def evaluate_strategies(
    draw: Callable[[int], Cohort],
    attributes: Sequence[str],
    workers: Workers,
    repeats: int = REPEATS,
) -> RiskEvaluation:
    """`draw` gives each repeat's patients."""
    if (first := draw(0)).aspect in first.condition.events:
        raise InputError(
            "This comparison of strategies does not allow for censoring. Use a yes-or-no aspect."
        )
    results = workers.run(
        [partial(_repeat, draw(repeat), attributes, repeat) for repeat in range(repeats)]
    )
    if all(table.empty for table, _ in results):
        raise InputError("No site's patients have the values that another site's card needs.")
    risks, choices = (pd.concat(part, ignore_index=True) for part in zip(*results, strict=True))
    # A page keeps the result, where an id would outlast its patient's erasure.
    return RiskEvaluation(risks.assign(**{PATIENT: pd.factorize(risks[PATIENT])[0]}), choices)


def _repeat(
    cohort: Cohort, attributes: Sequence[str], repeat: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    sites, cards, tested, random = cohort.sites, [], {}, np.random.default_rng(repeat)
    if len(sites) > MOST_SITES:
        raise InputError(
            f"An evaluation takes up to {MOST_SITES} sites; these records have {len(sites):,}."
        )
    for site, local in sites.items():
        # Split within each outcome, so that both parts have about the same rate.
        fold = local.rows.groupby(EVENT)[PATIENT].transform(patient_folds, PARTS, repeat)
        is_tested = (fold == repeat % PARTS).to_numpy()
        with suppress(InputError):  # a site too small for a card takes no part
            cards.append(
                fit_card(replace(local, rows=local.rows[~is_tested]), site, site, attributes)[0]
            )
            tested[cards[-1].name] = local.rows[is_tested].assign(**{SITE: cards[-1].name})
    if len(cards) < 2:
        raise InputError(
            "An evaluation needs two sites with 25 fully known patients each, and both outcomes."
        )
    pool, rows = Pool(cards), pd.concat(tested.values(), ignore_index=True)
    each = pool.each(rows)
    risks, is_home_site = (
        each.risks[0],
        rows[[SITE]].to_numpy(object) == np.array(pool.names, object),
    )

    def any_of(allowed: np.ndarray | bool) -> np.ndarray:
        luck = np.where(allowed & ~np.isnan(risks), random.random(risks.shape), -1)
        return np.where(
            luck.max(axis=1) < 0, np.nan, risks[np.arange(len(rows)), luck.argmax(axis=1)]
        )

    (chosen, picks), (mixed, weights) = (
        pool.combined(each, strategy) for strategy in ("adapt", "pooled")
    )
    found = [
        any_of(is_home_site),
        any_of(~is_home_site),
        any_of(True),
        chosen.risks[0],
        mixed.risks[0],
    ]
    table = (
        rows[[PATIENT, SITE, EVENT]]
        .assign(repeat=repeat, **dict(zip(STRATEGIES, found, strict=True)))
        .dropna()
    )
    shares = {
        name: pd.DataFrame(shares, columns=pd.Index(pool.names, name="card"))
        .groupby(table[SITE])
        .sum()
        .stack()
        for name, shares in (("ADAPT", picks), (DEFAULT, weights))
    }
    return table, pd.DataFrame(shares).reset_index()


def _p_of_a_gain(gains: pd.Series) -> float:
    gains = gains.dropna().round(12)
    return (
        float(stats.ttest_1samp(gains, 0, alternative="greater").pvalue)
        if gains.nunique() > 1
        else np.nan
    )
