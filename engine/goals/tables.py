"""The frames that files, forms and the store all turn into."""

from collections.abc import Iterable

import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, PATIENT, Condition
from tandem.engine.conditions.variables import Attribute
from tandem.engine.conditions.visits import DAY
from tandem.engine.store.revisions import GOALS

DOMAIN, TARGET, STARTED, MASTERED = "domain", "target", "started", "mastered"
AGE, SEX = "age_months", "sex"
GOAL, NEEDS = [DOMAIN, TARGET], ["needs_domain", "needs_target"]
PROGRAMME = {PATIENT: "str", DOMAIN: "str", TARGET: "str", STARTED: DAY, MASTERED: DAY}
PERSON = {
    AGE: Attribute(label="Age", type="number", unit="months", range=(0, 1200), carry="ages"),
    SEX: Attribute(label="Sex", type="category", levels=("female", "male")),
}
Goal = tuple[str, str]


def assessment_condition(scores: Iterable[str]) -> Condition:
    """Assessments are stored as consultations of this. A score's key is its header, as written."""
    attributes = PERSON | {
        name: Attribute(label=name, type="number", carry="never")
        for name in scores
        if name not in PERSON
    }
    return Condition(name=GOALS, title="Goals").model_copy(update={"attributes": attributes})


def scores_of(assessments: pd.DataFrame) -> list[str]:
    return [name for name in assessments if name not in (PATIENT, DATE, *PERSON)]


def empty_programme() -> pd.DataFrame:
    return pd.DataFrame(columns=list(PROGRAMME)).astype(PROGRAMME)


def spelled_as(rows: pd.DataFrame, known: pd.DataFrame, columns: list[str] = GOAL) -> pd.DataFrame:
    """With the domains and targets in `columns` spelled as the known ones are."""
    domains = {folded(name): name for name in known[DOMAIN].unique()}
    pairs = known[GOAL].drop_duplicates().itertuples(index=False)
    goals = {(domain, folded(target)): target for domain, target in pairs}
    given = rows[columns].dropna().drop_duplicates()
    spelled = [
        (
            known_domain := domains.get(folded(domain), domain),
            goals.get((known_domain, folded(target)), target),
        )
        for domain, target in given.itertuples(index=False)
    ]
    table = pd.DataFrame(spelled, pd.MultiIndex.from_frame(given), columns, dtype="str")
    found = table.reindex(pd.MultiIndex.from_frame(rows[columns])).set_axis(rows.index)
    return rows.assign(**found)


def placed_among(rows: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """As `spelled_as`. Under an unknown domain, a target that only one domain has is that one's."""
    named = known.set_index(known[TARGET].map(folded))[DOMAIN]
    homes = rows[TARGET].map(folded).map(named[~named.index.duplicated(keep=False)])
    is_known = rows[DOMAIN].map(folded).isin(known[DOMAIN].map(folded))
    return spelled_as(
        rows.assign(**{DOMAIN: rows[DOMAIN].where(is_known | homes.isna(), homes)}), known
    )
