"""One aspect's trials, pooled and checked."""

import re
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

from tandem.engine.conditions.aspects import EventAspect
from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.measures import meta_analysis
from tandem.engine.measures.meta_analysis import ArmValues, NetworkFit
from tandem.engine.store.trials import STUDY
from tandem.engine.therapy.evidence.arms import arm_values
from tandem.engine.therapy.evidence.level import TrialLevel, trial_level

CONTROL = re.compile(r"placebo|control|sham|(no|usual|standard)[ _-]\w+", re.IGNORECASE)
# In the outcome's standard deviations: the least τ that the checks allow for, as a few trials
# cannot show it, and the τ from which trials count as disagreeing.
LEAST_TAU, LARGE_TAU = 0.1, 0.25
# An option's evidence is in doubt if outlying studies have this share of its weight.
OUTLYING_SHARE = 0.2


class Network:
    """Arms are named by their option's key, or by their own name if they are no option."""

    def __init__(self, condition: Condition, key: str, rows: pd.DataFrame) -> None:
        self.condition, self.aspect, self.rows = condition, condition.aspects[key], rows
        self.arms, self._levels = arm_values(rows, self.aspect)
        studies, self.studies = pd.factorize(self.arms[STUDY], sort=True)
        treatments, self.names = pd.factorize(self.arms[OPTION], sort=True)
        values = ArmValues(studies, treatments, *self.arms[["value", "variance"]].to_numpy().T)
        self.fit = NetworkFit(values, meta_analysis.heterogeneity(values))
        self.effects = pd.Series(self.fit.effects, self.names)
        self.pieces = pd.Series(self.fit.pieces, self.names)
        by_arm = self.arms.groupby(OPTION)
        self.trials = by_arm["trials"].sum().astype(int)
        self.studies_of = by_arm[STUDY].agg(set).to_dict()
        self.patients = by_arm["n"].sum(min_count=1)
        self._known_levels: dict[int, TrialLevel | None] = {}

    @cached_property
    def common(self) -> NetworkFit:
        """The common-effect model."""
        return NetworkFit(self.fit.arms, 0)

    @cached_property
    def unit(self) -> float:
        """The outcome's standard deviation on the scale of the effects."""
        if self.aspect.likelihood != "gaussian":
            return np.pi / np.sqrt(6) if isinstance(self.aspect, EventAspect) else 2.0
        stated = self.rows.dropna(subset="sd")
        if stated.empty:
            return self.aspect.width / 4
        return float(np.sqrt(np.average(stated["sd"] ** 2, weights=stated["n"])))

    def options_in(self, piece: int) -> list[str]:
        return [key for key in self.condition.options if self.pieces.get(key) == piece]

    @cached_property
    def pieces_by_size(self) -> list[int]:
        def size(piece: int) -> tuple[int, int]:
            return len(self.options_in(piece)), self.trials[self.pieces == piece].sum()

        return sorted(range(self.pieces.max() + 1), key=size, reverse=True)

    def comparison_arm(self, piece: int) -> str:
        """The condition's reference, or else a control arm, or else the most studied arm."""
        return max(
            self.names[self.fit.pieces == piece],
            key=lambda arm: (
                arm == self.condition.reference,
                bool(CONTROL.fullmatch(arm)),
                self.trials[arm],
            ),
        )

    def level(self, piece: int) -> TrialLevel | None:
        if piece not in self._known_levels:
            rows = self._levels[self._levels[OPTION].map(self.pieces) == piece]
            self._known_levels[piece] = trial_level(
                rows, self.effects, self.comparison_arm(piece), self.aspect, self.unit
            )
        return self._known_levels[piece]

    def contrast(self, one: str, other: str) -> tuple[float, float]:
        """With its standard error."""
        effect, variance = self.fit.contrast(self.names.get_loc(one), self.names.get_loc(other))
        return effect, np.sqrt(variance)

    @cached_property
    def outliers(self) -> dict[str, bool]:
        """The studies that disagree sharply with the rest, and whether swapping arms mends that."""
        alpha = float(np.clip(0.25 / len(self.studies), 0.001, 0.01))
        found = meta_analysis.outlying_studies(self.fit, (LEAST_TAU * self.unit) ** 2, alpha)
        return {self.studies[study]: is_swapped for study, is_swapped in found}

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """A row per pair of arms that met in a study: its direct and its indirect evidence."""
        within = meta_analysis.heterogeneity_within_designs(self.fit.arms)
        fit = NetworkFit(self.fit.arms, max(within, (LEAST_TAU * self.unit) ** 2))
        columns = [OPTION, "versus", "studies", "direct", "direct_se", "indirect", "indirect_se"]
        table = pd.DataFrame(meta_analysis.direct_and_indirect(fit), columns=columns)
        ends = table[[OPTION, "versus"]].to_numpy()
        controls = self.names.get_indexer(list(map(self.comparison_arm, self.pieces_by_size)))
        is_turned = np.isin(ends[:, 0], controls)
        table[[OPTION, "versus"]] = np.where(is_turned[:, None], ends[:, ::-1], ends)
        table.loc[is_turned, ["direct", "indirect"]] *= -1
        error = np.sqrt(table["direct_se"] + table["indirect_se"])
        p = 2 * ndtr(-(table["direct"] - table["indirect"]).abs() / error)
        return table.assign(
            **{key: self.names[table[key]] for key in (OPTION, "versus")},
            **{key: np.sqrt(table[key]) for key in ("direct_se", "indirect_se")},
            p=p,
            # Bonferroni's correction, or a large network would always seem inconsistent.
            inconsistent=p * p.count() < 0.05,
        )

    @cached_property
    def disputed(self) -> set[str]:
        """The arms whose trials disagree with each other."""
        if self.fit.tau2 > (LARGE_TAU * self.unit) ** 2:
            return set(self.names)
        arms, weights = self.arms, 1 / (self.arms["variance"] + self.fit.tau2 / 2)
        outlying = weights.where(arms[STUDY].isin(self.outliers), 0).groupby(arms[OPTION]).sum()
        shares = outlying / weights.groupby(arms[OPTION]).sum()
        pairs = self.comparisons[self.comparisons["inconsistent"]]
        return {*shares.index[shares >= OUTLYING_SHARE], *pairs[OPTION], *pairs["versus"]}

    @cached_property
    def residuals(self) -> pd.Series:
        """By study and arm, in standard errors, where the other studies can tell."""
        scaled = self.fit.residuals / np.sqrt(self.arms["variance"] + self.fit.tau2 / 2)
        scaled = scaled.set_axis(pd.MultiIndex.from_frame(self.arms[[STUDY, OPTION]]))
        return scaled[scaled.abs() > 1e-6]
