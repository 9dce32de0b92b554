"""The most similar past patients, by a weighted Gower similarity over what is known of this one."""

import numpy as np
import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import PATIENT, Condition
from tandem.engine.measures.gower import gower_distances
from tandem.engine.records.decision_points import HISTORY, LINE, DecisionPoints

NEIGHBOURS = 30


class NeighbourSearch:
    def __init__(self, condition: Condition, training: DecisionPoints) -> None:
        self._attributes = condition.predictors
        self._values = self._describe(training)
        self._patients = training.rows[PATIENT].to_numpy()
        ends = self._values.quantile([0.01, 0.99])
        self._ranges = (ends.iloc[1] - ends.iloc[0]).where(lambda width: width > 0, 1.0)
        for key, attribute in self._attributes.items():
            if attribute.type != "number":
                # With a range of 1, any two different states are wholly unlike.
                self._ranges[key] = len(attribute.states) - 1 if attribute.type == "ordinal" else 1

    @property
    def sources(self) -> list[str]:
        return list(self._values.columns)

    def similarity(
        self, question: DecisionPoints, among: np.ndarray, weights: pd.Series
    ) -> np.ndarray:
        patient = self._describe(question).iloc[0].dropna()
        keys = patient.index
        stored, ranges = self._values[keys].to_numpy()[among], self._ranges[keys].to_numpy()
        return (
            1
            - gower_distances(patient.to_numpy()[None], stored, ranges, weights[keys].to_numpy())[0]
        )

    def nearest(self, question: DecisionPoints, among: np.ndarray, weights: pd.Series) -> pd.Series:
        """Similarity by position, highest first: each person once, and never the patient.

        All who tie with the last place are kept, so that no order of rows decides who is in.
        """
        found = pd.DataFrame(
            {
                "similarity": self.similarity(question, among, weights).round(9),
                PATIENT: self._patients[among],
                "position": among,
            }
        )
        # Of one person's equally similar courses, the latest counts.
        found = found.sort_values(
            ["similarity", PATIENT, "position"], ascending=[False, True, False]
        )
        found = found.drop_duplicates(PATIENT)
        found = found[found[PATIENT].map(folded) != folded(question.rows[PATIENT].iloc[0])]
        return found.set_index("position")["similarity"].nlargest(NEIGHBOURS, keep="all")

    def _describe(self, points: DecisionPoints) -> pd.DataFrame:
        rows = points.rows
        earlier_results = points.results.mean(axis=1).groupby(points.earlier["point"]).mean()
        return pd.DataFrame(
            {
                **{key: item.as_numbers(rows[key]) for key, item in self._attributes.items()},
                LINE: points.earlier_counts.astype(float),
                HISTORY: earlier_results.reindex(rows.index).astype(float),
            }
        )
