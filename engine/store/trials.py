"""Published trials in the store."""

import pandas as pd

from tandem.engine.conditions.schema import Condition
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, now, run

STUDY, ASPECT, KIND = "study", "aspect", "kind"
TRIAL_COLUMNS = {
    **dict.fromkeys([STUDY, "option", ASPECT], "str"),
    "weeks": "float",
    "level": "str",
    **dict.fromkeys(["n", "events", "mean", "sd"], "float"),
    **dict.fromkeys(["versus", "measure"], "str"),
    **dict.fromkeys(["effect", "low", "high", "versus_percent", "versus_mean", "trials"], "float"),
    "citation": "str",
}
# The arms that share these were compared with each other.
COMPARED = [STUDY, ASPECT, "weeks"]


def kinds_of(rows: pd.DataFrame, condition: Condition) -> pd.Series:
    """What each row is taken to mean. One that states no follow-up is of its aspect's period."""
    aspects = condition.aspects.items()
    kinds = rows[ASPECT].map({key: f"{a.type} {a.unit}".strip() for key, a in aspects})
    periods = rows[ASPECT].map({key: f", {a.period_days} days" for key, a in aspects})
    return kinds.astype("str") + periods.astype("str").where(rows["weeks"].isna(), "")


def load_trials(connection: Connection, name: str) -> pd.DataFrame:
    return run(connection, "select_trials", condition=name).df().astype(TRIAL_COLUMNS)


def save_trials(
    connection: Connection, name: str, incoming: pd.DataFrame, outgoing: pd.DataFrame
) -> None:
    """`outgoing` are the stored rows whose study and aspect give way."""
    if len(outgoing):
        connection.register("outgoing", outgoing[[STUDY, ASPECT]])
        run(connection, "delete_trials", condition=name)
    if len(incoming):
        connection.register("incoming", incoming[[*TRIAL_COLUMNS, KIND]].astype(TRIAL_COLUMNS))
        run(connection, "insert_trials", condition=name, now=now())
    renew(connection, name)
