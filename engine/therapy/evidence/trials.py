"""All of a condition's trials."""

from datetime import date
from functools import cached_property
from itertools import combinations

import joblib
import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.records.snapshot import Records
from tandem.engine.store.trials import STUDY, TRIAL_COLUMNS
from tandem.engine.text.messages import Message
from tandem.engine.therapy.evidence.network import Network
from tandem.engine.therapy.evidence.selection import selected, with_current_arms

# Two benefits, or two harms, are taken to err together by this much, with the weight of this many
# arms beside the correlation that the trials show.
USUAL_CORRELATION, USUAL_ARMS = 0.5, 20


class TrialEvidence:
    def __init__(self, condition: Condition, stored: pd.DataFrame) -> None:
        self.condition, self.rows = condition, with_current_arms(stored, condition)
        chosen = {key: selected(self.rows, condition, key) for key in condition.aspects}
        self._left_out = {key: left_out for key, (_, left_out) in chosen.items()}
        self.networks = {
            key: Network(condition, key, rows) for key, (rows, _) in chosen.items() if len(rows)
        }

    @cached_property
    def digest(self) -> str:
        """Of the results that count."""
        columns = [key for key in TRIAL_COLUMNS if key != "citation"]
        hashes = [hash_pandas_object(n.rows[columns], index=False) for n in self.networks.values()]
        return joblib.hash([np.sort(part.to_numpy()) for part in hashes])[:12]

    def label(self, arm: str) -> str:
        return self.condition.options[arm].label if arm in self.condition.options else arm

    def summary(self, key: str) -> Message:
        if (network := self.networks.get(key)) is None:
            return Message("trials.none")
        return Message(
            "trials.summary",
            studies=len(network.studies),
            patients=int(network.patients.sum()),
            tau=float(np.sqrt(network.fit.tau2)) if network.fit.freedom else None,
        )

    @cached_property
    def remarks(self) -> list[Message]:
        """What is left out of the analysis, and what in it deserves a second look."""
        return [line for key in self.condition.aspects for line in self._remarks(key)]

    def _remarks(self, key: str) -> list[Message]:
        aspect, network = self.condition.aspects[key], self.networks.get(key)
        about = {"label": aspect.label, "period": aspect.period}
        lines = [
            Message(f"trials.left_out_{reason}", studies=studies, **about)
            for reason, studies in self._left_out[key].items()
        ]
        if network is None:
            return lines
        lines += [
            Message("trials.outlier", study=study, is_swapped=is_swapped, **about)
            for study, is_swapped in network.outliers.items()
        ]
        pairs = network.comparisons[network.comparisons["inconsistent"]]
        lines += [
            Message("trials.inconsistent", one=self.label(one), other=self.label(other), **about)
            for one, other in zip(pairs[OPTION], pairs["versus"], strict=True)
        ]
        for piece in network.pieces_by_size[1:]:
            arms = list(map(self.label, network.names[network.fit.pieces == piece]))
            lines.append(Message("trials.apart", arms=arms, **about))
        if network.level(network.pieces_by_size[0]) is None:
            lines.append(Message("trials.no_level", likelihood=aspect.likelihood, **about))
        return lines

    @cached_property
    def updated(self) -> date:
        return self.rows["added_at"].max().tz_localize("UTC").to_pydatetime().astimezone().date()

    def citations(self, option: str, aspects: list[str]) -> list[str]:
        """Of the studies that count for the option in these aspects, the largest first."""
        studies = set().union(*(self.networks[key].studies_of[option] for key in aspects))
        return list(dict.fromkeys(text for name, text in self._cited.items() if name in studies))

    @cached_property
    def _cited(self) -> dict[str, str]:
        studies = self.rows.groupby(STUDY).agg({"citation": "first", "n": "max"})
        # A study without a head count is usually a review, which outweighs any one trial.
        studies = studies.sort_values("n", ascending=False, na_position="first", kind="stable")
        return studies["citation"].fillna(studies.index.to_series()).to_dict()

    @cached_property
    def correlation(self) -> pd.DataFrame:
        """Between the errors of the aspects' effects, as the same patients are behind them."""
        table = pd.DataFrame(np.eye(len(self.networks)), list(self.networks), list(self.networks))
        for (one, first), (other, second) in combinations(self.networks.items(), 2):
            directions = [np.sign(n.aspect.ends[1] - n.aspect.ends[0]) for n in (first, second)]
            is_alike = first.aspect.is_harm == second.aspect.is_harm
            usual = USUAL_CORRELATION * is_alike * np.prod(directions)
            x, y = first.residuals.align(second.residuals, join="inner")
            found = x @ y / np.sqrt((x @ x) * (y @ y)) if len(x) else 0
            mixed = (len(x) * found + USUAL_ARMS * usual) / (len(x) + USUAL_ARMS)
            table.loc[one, other] = table.loc[other, one] = mixed
        return table


def evidence_of(records: Records) -> TrialEvidence | None:
    return records.derived(_new_evidence)


def _new_evidence(records: Records) -> TrialEvidence | None:
    return TrialEvidence(records.condition, records.trials) if len(records.trials) else None
