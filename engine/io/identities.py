"""Keeps two people from becoming one patient, and one from becoming two."""

import pandas as pd

from tandem.engine.common.errors import listing
from tandem.engine.common.names import folded, is_among, respelled, without_zeros
from tandem.engine.conditions.durations import UNITS, YEAR
from tandem.engine.conditions.schema import AGE_KEYS, DATE, PATIENT, SITE, Condition
from tandem.engine.conditions.visits import day_numbers
from tandem.engine.io.doubts import SAME_ID_ADVICE, DoubtError

SEX_KEYS = ("sex", "gender", "geschlecht", "sexe")
AGE_SLACK = 3  # years


def stored_spellings(ids: pd.Series, stored: pd.Series, condition: Condition) -> pd.Series:
    """The ids as the store spells them, in letter case and, if they do not count, leading zeros."""
    ids, rule = respelled(ids, stored), condition.reading.leading_zeros
    distinct = pd.concat([stored, ids]).astype("str").drop_duplicates()
    if rule == "keep" or not distinct.str.fullmatch(r"0\d+|\d+\.0+").any():
        return ids
    known = dict.fromkeys(distinct[: stored.nunique()].tolist())
    new = sorted(distinct[len(known) :].tolist(), key=len, reverse=True)
    both = pd.Series([*known, *new], dtype="str")
    first = both.groupby(both.map(without_zeros)).transform("first")
    is_alike = (both != first) & (both.index >= len(known))
    alike = dict(zip(both[is_alike], first[is_alike], strict=True))
    if alike and rule is None:
        pairs = [
            f"{new} looks like {'the stored ' * (old in known)}{old}"
            for new, old in list(alike.items())[:100]
        ]
        raise DoubtError(
            "leading_zeros",
            listing("A spreadsheet may have changed these ids:", pairs, len(alike))
            + "\nSay whether they are the same people "
            "(--leading-zeros ignore, --leading-zeros keep).",
        )
    return ids.map(alike).astype("str").fillna(ids)


def refuse_shared_ids(visits: pd.DataFrame, stored: pd.DataFrame, condition: Condition) -> None:
    """`stored` are the rows that stay. A doubt that they hold already has been answered."""
    keys = [PATIENT, DATE, SITE, *_age_and_sex(condition).values()]
    if len(keys) == 3:  # a site alone is only one sign
        return
    stored = stored.loc[is_among(stored[PATIENT], visits[PATIENT]), keys]
    # A row of the file corrects the stored one of that day, unless it comes from another site.
    sites = stored.merge(
        visits[[PATIENT, DATE, SITE]], on=[PATIENT, DATE], how="left", indicator=True
    )
    elsewhere = sites["site_x"].str.lower().ne(sites["site_y"].str.lower()) & sites[
        ["site_x", "site_y"]
    ].notna().all(axis=1)
    staying = stored[(elsewhere | (sites["_merge"] == "left_only")).to_numpy()]
    both = pd.concat([staying, visits[keys]], ignore_index=True)
    doubtful = _two_people(both, condition).difference(_two_people(stored, condition))
    if len(doubtful):
        shown = both[both[PATIENT].isin(doubtful[:100])].drop(columns=DATE).drop_duplicates()
        lines = [
            f"{patient}: " + "; ".join(_in_words(row) for row in rows.to_numpy()[:4, 1:])
            for patient, rows in shown.groupby(PATIENT)
        ]
        heading = "These ids seem to stand for more than one person:"
        raise DoubtError("ids", f"{listing(heading, lines, len(doubtful))}\n{SAME_ID_ADVICE}")


def _in_words(values: list) -> str:
    return ", ".join(f"{v:g}" if isinstance(v, float) else v for v in values if pd.notna(v))


def _age_and_sex(condition: Condition) -> dict[str, str]:
    found = {}
    for key, attribute in condition.attributes.items():
        names = {folded(key), folded(attribute.label)}
        if attribute.type == "number" and names.intersection(AGE_KEYS):
            found["age"] = key
        elif names.intersection(SEX_KEYS):
            found["sex"] = key
    return found


def _two_people(rows: pd.DataFrame, condition: Condition) -> pd.Index:
    """Ids with at least two of these: two sites, two sexes, and ages that time cannot explain."""
    keys, (numbers, ids) = _age_and_sex(condition), pd.factorize(rows[PATIENT])
    rows = rows.assign(**{PATIENT: numbers})  # which group faster than texts
    rows = rows[rows.duplicated(PATIENT, keep=False)]
    signs = (rows[SITE].str.lower().groupby(rows[PATIENT]).nunique() > 1).astype(int)
    if "sex" in keys:
        signs += rows.groupby(PATIENT)[keys["sex"]].nunique() > 1
    if "age" in keys:
        unit = UNITS.get(folded(condition.attributes[keys["age"]].unit), YEAR)
        age = rows[keys["age"]] * unit / YEAR
        # An age that nobody updated, or one at diagnosis, stays the same while the years pass.
        years = pd.DataFrame({"age": age, "born": day_numbers(rows[DATE]) / YEAR - age})
        by_patient = years.groupby(rows[PATIENT])
        spread = (by_patient.max() - by_patient.min()).where(by_patient.count() > 1)
        signs += spread.min(axis=1) > AGE_SLACK
    return ids[signs.index[signs > 1]].sort_values()
