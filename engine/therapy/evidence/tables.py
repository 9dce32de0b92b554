"""The trials alone, as `tandem evidence show` prints them."""

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError, unknown_name
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import OPTION
from tandem.engine.store.trials import ASPECT, STUDY
from tandem.engine.therapy.evidence.network import Network
from tandem.engine.therapy.evidence.trials import TrialEvidence

EFFECTS = [ASPECT, OPTION, "versus", "effect", "se", "tau", "studies", "patients"]
HETEROGENEITY = [ASPECT, "studies", "arms", "pieces", "tau", "q", "df"]


def arm_named(evidence: TrialEvidence, name: str | None) -> str | None:
    if name is None:
        return None
    arms = {arm for network in evidence.networks.values() for arm in network.names}
    known = {folded(evidence.label(arm)): arm for arm in arms} | {folded(arm): arm for arm in arms}
    if folded(name) not in known:
        raise InputError(f"Cannot compare with an {unknown_name('arm', name, arms)}.")
    return known[folded(name)]


def effects_of(network: Network, versus: str | None) -> pd.DataFrame:
    """A piece that lacks `versus` is compared with its own comparison arm."""
    rows, order = [], dict.fromkeys([*network.condition.options, *network.names])
    for piece in network.pieces_by_size:
        has_it = versus is not None and network.pieces.get(versus) == piece
        other = str(versus) if has_it else network.comparison_arm(piece)
        rows += [
            (arm, other, *network.contrast(arm, other))
            for arm in order
            if network.pieces.get(arm) == piece and arm != other
        ]
    table = pd.DataFrame(rows, columns=EFFECTS[1:5])
    return table.assign(
        tau=np.sqrt(network.fit.tau2),
        studies=table[OPTION].map(network.trials),
        patients=table[OPTION].map(network.patients).astype("Int64"),
    )


def effects_table(evidence: TrialEvidence, versus: str | None = None) -> pd.DataFrame:
    arm = arm_named(evidence, versus)
    return _stacked({key: effects_of(n, arm) for key, n in evidence.networks.items()}, EFFECTS)


def comparisons_table(evidence: TrialEvidence) -> pd.DataFrame:
    tables = {
        key: n.comparisons.assign(inconsistent=np.where(n.comparisons["inconsistent"], "yes", "no"))
        for key, n in evidence.networks.items()
    }
    return _stacked(tables, [ASPECT])


def heterogeneity_table(evidence: TrialEvidence) -> pd.DataFrame:
    rows = [
        (
            key,
            len(network.studies),
            len(network.names),
            len(network.pieces_by_size),
            np.sqrt(network.fit.tau2),
            network.common.q,
            network.common.freedom,
        )
        for key, network in evidence.networks.items()
    ]
    return pd.DataFrame(rows, columns=HETEROGENEITY)


def studies_table(evidence: TrialEvidence) -> pd.DataFrame:
    """A row per stored study, with the aspects that it counts for."""
    rows, aspects = evidence.rows, evidence.condition.aspects
    arms = pd.concat([rows, rows.assign(option=rows["versus"], n=np.nan)]).dropna(subset=OPTION)
    sizes = arms.groupby([STUDY, OPTION])["n"].max().reset_index()
    used = {key: set(network.studies) for key, network in evidence.networks.items()}
    table = rows.groupby(STUDY).agg(citation=("citation", "first"), added=("added_at", "max"))
    return table.assign(
        added=table["added"].dt.strftime("%Y-%m-%d"),
        arms=sizes[OPTION].map(evidence.label).groupby(sizes[STUDY]).agg("; ".join),
        patients=sizes.groupby(STUDY)["n"].sum(min_count=1).astype("Int64"),
        counts_for=[
            "; ".join(aspects[key].label for key in used if study in used[key])
            for study in table.index
        ],
    ).reset_index()[[STUDY, "arms", "patients", "counts_for", "citation", "added"]]


def _stacked(tables: dict[str, pd.DataFrame], if_none: list[str]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame(columns=if_none)
    return pd.concat(tables, names=[ASPECT, None]).reset_index(ASPECT).reset_index(drop=True)
