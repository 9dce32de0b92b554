"""The numbers behind the Evidence page's drawings, under their labels."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.measures import MEAN_DIFFERENCE, measures_of
from tandem.engine.conditions.schema import OPTION
from tandem.engine.store.trials import STUDY
from tandem.engine.therapy.evidence.arms import Z_95
from tandem.engine.therapy.evidence.tables import effects_of
from tandem.engine.therapy.evidence.trials import TrialEvidence


class NetworkPlots:
    """Effects are given as they are published: as ratios, or as mean differences."""

    def __init__(self, evidence: TrialEvidence, key: str) -> None:
        self._network, self._label = evidence.networks[key], evidence.label
        self.measure = measures_of(self._network.aspect)[0]
        self.is_ratio = self.measure != MEAN_DIFFERENCE
        self.higher_is_better = self._network.aspect.ends[1] > self._network.aspect.ends[0]

    @property
    def arms(self) -> dict[str, str]:
        """Their labels, with the comparison arm first."""
        network = self._network
        first = network.comparison_arm(network.pieces_by_size[0])
        return {arm: self._label(arm) for arm in [first, *network.names]}

    def graph(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The arms around a circle, each piece's together, and the pairs that met in a study."""
        network = self._network
        arms = network.pieces[list(self.arms)].sort_values(kind="stable").index
        angles = 2 * np.pi * np.arange(len(arms)) / len(arms)
        nodes = pd.DataFrame({"x": np.sin(angles), "y": np.cos(angles)}, arms).assign(
            arm=arms.map(self._label),
            trials=network.trials,
            kind=np.where(arms.isin(network.condition.options), "Option", "Only links the trials"),
        )
        pairs = network.comparisons[[OPTION, "versus", "studies"]]
        edges = pairs.join(nodes[["x", "y", "arm"]], on=OPTION)
        return nodes, edges.join(nodes[["x", "y", "arm"]].add_suffix("2"), on="versus")

    def forest(self, versus: str) -> pd.DataFrame:
        """Each arm that is linked to `versus`, the best first."""
        table = effects_of(self._network, versus)
        table = table[table["versus"] == versus]
        table = table.sort_values("effect", ascending=not self.higher_is_better)
        return self._shown(table.assign(label=table[OPTION].map(self._label)))

    def studies(self, option: str, versus: str) -> pd.DataFrame:
        """Each study that has both arms, and last the whole network's estimate."""
        network, arms = self._network, self._network.arms.set_index(STUDY)
        one, other = (arms[arms[OPTION] == arm] for arm in (option, versus))
        table = pd.DataFrame(
            {
                "effect": one["value"] - other["value"],
                "se": np.sqrt(one["variance"] + other["variance"]),
            }
        ).dropna()
        table["label"] = [name + " (check)" * (name in network.outliers) for name in table.index]
        effect, error = network.contrast(option, versus)
        whole = pd.DataFrame({"effect": [effect], "se": error, "label": "Whole network"})
        return self._shown(pd.concat([table.sort_values("se"), whole], ignore_index=True))

    def comparisons(self) -> pd.DataFrame:
        """The pairs that have both direct and indirect evidence, the least consistent first."""
        pairs = self._network.comparisons.dropna().sort_values("p")
        words = {
            kind.capitalize(): self._shown(pairs.assign(effect=pairs[kind], se=pairs[f"{kind}_se"]))
            for kind in ("direct", "indirect")
        }
        labels = {
            "Arm": pairs[OPTION].map(self._label),
            "Against": pairs["versus"].map(self._label),
        }
        return pd.DataFrame(
            labels
            | {"Studies": pairs["studies"]}
            | {kind: shown["text"] for kind, shown in words.items()}
            | {"p": pairs["p"], "Inconsistent": np.where(pairs["inconsistent"], "yes", "no")}
        )

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        ends = table["effect"].to_numpy() + np.outer([0, -Z_95, Z_95], table["se"])
        value, low, high = np.exp(np.clip(ends, -20, 20)) if self.is_ratio else ends
        texts = [
            "{} ({}\u00a0to\u00a0{})".format(*map(_three_digits, numbers))
            for numbers in zip(value, low, high, strict=True)
        ]
        return table.assign(value=value, low=low, high=high, text=texts)


def _three_digits(number: float) -> str:
    decimals = 0 if abs(number) >= 100 else 1 if abs(number) >= 10 else 2
    return f"{number:,.{decimals}f}".replace("-", "−")
