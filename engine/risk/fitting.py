"""From a clinic's records to a card."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from hashlib import sha256

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError, unknown_name
from tandem.engine.common.names import folded
from tandem.engine.conditions.aspects import FlagAspect
from tandem.engine.conditions.schema import DATE, OPTION, OTHER, PATIENT, SITE, Condition
from tandem.engine.io.tables.cells import state_meaning
from tandem.engine.io.tables.numbers import typed_number
from tandem.engine.records.courses import Courses, find_courses, result_window
from tandem.engine.records.snapshot import Records
from tandem.engine.risk.card import (
    FORMAT,
    MAX_NAME_LENGTH,
    Card,
    CardAttribute,
    CardSource,
    Outcome,
    checked_card,
    design,
    terms_of,
)
from tandem.engine.risk.disclosure import without_small_groups
from tandem.engine.risk.logistic import fit_logistic, recentred
from tandem.engine.store.database import Store
from tandem.engine.store.sql import run
from tandem.engine.text import wording

FEWEST_PATIENTS, OUTCOMES_PER_TERM = 20, 5
EVENT, WEIGHT = "@event", "@weight"


@dataclass(frozen=True)
class Cohort:
    """A row per patient: the first at which the outcome is known, with that as `EVENT`."""

    condition: Condition
    aspect: str
    rows: pd.DataFrame
    # When the store was made. A card has only digests of it, so its sites cannot be guessed.
    store_made: str = ""
    site: str = ""

    @classmethod
    def stored(cls, store: Store, records: Records, aspect: str) -> "Cohort":
        return records.derived(_stored_cohort, store, aspect)

    def kept_in(self, store: Store) -> "Cohort":
        with store.reading() as connection:
            made = run(connection, "select_first_migration").fetchall()[0][0]
        return replace(self, store_made=made.isoformat())

    @property
    def source(self) -> CardSource | None:
        store, site = (
            sha256(f"{self.store_made} {part}".encode()).hexdigest()[:16]
            for part in ("", folded(self.site))
        )
        return CardSource(store=store, site=self.site and site) if self.store_made else None

    @property
    def title(self) -> str:
        return f"{self.condition.title}, {self.site or 'all sites'}"

    @classmethod
    def of(cls, condition: Condition, aspect: str, visits: pd.DataFrame, today: date) -> "Cohort":
        if aspect not in (flags := flag_aspects(condition)):
            raise InputError(
                f"A card is for a yes-or-no aspect: {unknown_name('one', aspect, flags)}."
            )
        if not condition.options and aspect in condition.events:
            visits = visits.assign(**{OPTION: OTHER})
        flag, courses = condition.aspects[aspect], find_courses(visits, condition, today)
        if aspect in courses.times:
            return cls._of_event(condition, aspect, courses)
        # An event is known sooner than its absence, so an outcome counts only once it is due.
        is_due = ~(result_window(visits[DATE], flag)[0] > pd.Timestamp(today))
        events = pd.Series(flag.as_outcomes(visits[aspect]), visits.index).where(is_due)
        events[courses.start_visits] = courses.evidence(aspect, flag).to_numpy(float)
        rows = visits.assign(**{EVENT: events}).dropna(subset=EVENT).drop_duplicates(PATIENT)
        return cls(condition, aspect, rows)

    @classmethod
    def _of_event(cls, condition: Condition, aspect: str, courses: Courses) -> "Cohort":
        """Each site's patients with a known status stand in for its censored ones."""
        event, times = condition.aspects[aspect], courses.usable_times(aspect)
        rows = courses.starts[times.is_known].drop_duplicates(PATIENT)
        rows = rows.assign(**{EVENT: np.nan, WEIGHT: np.nan})
        for _, local in rows.groupby(rows[SITE].fillna("").map(folded)):
            local_times = times[local.index.to_numpy()]
            if local_times.reaches(event.period_days):
                rows.loc[local.index, EVENT] = local_times.status_at(event.period_days)
                rows.loc[local.index, WEIGHT] = local_times.weights_at(event.period_days)
        return cls(condition, aspect, rows.dropna(subset=EVENT))

    @cached_property
    def sites(self) -> dict[str, "Cohort"]:
        groups = self.rows.groupby(self.rows[SITE].map(folded, na_action="ignore"))
        return {
            (site := rows[SITE].min()): replace(self, rows=rows, site=site) for _, rows in groups
        }

    def at(self, site: str) -> "Cohort":
        sites = self.sites
        if found := [cohort for name, cohort in sites.items() if folded(name) == folded(site)]:
            return found[0]
        raise InputError(f"No outcome is stored for an {unknown_name('site', site, sites)}.")


def _stored_cohort(records: Records, store: Store, aspect: str) -> Cohort:
    return Cohort.of(records.condition, aspect, records.visits, records.today).kept_in(store)


def weights_of(rows: pd.DataFrame) -> np.ndarray:
    """For censoring, with a mean of 1."""
    weights = rows[WEIGHT].to_numpy() if WEIGHT in rows else np.ones(len(rows))
    return weights / weights.mean()


def flag_aspects(condition: Condition) -> list[str]:
    return [key for key, aspect in condition.aspects.items() if isinstance(aspect, FlagAspect)]


def outcome_of(condition: Condition, aspect: str) -> Outcome:
    flag = condition.aspects[aspect]
    return Outcome(
        key=aspect, label=flag.label, period=flag.period, better="no" if flag.is_harm else "yes"
    )


def fit_card(
    cohort: Cohort, name: str, origin: str, chosen: Sequence[str] = ()
) -> tuple[Card, list[str]]:
    """With notes. Without `chosen` attributes, it takes those that the records can support."""
    usable = {
        key: attribute
        for key, attribute in cohort.condition.attributes.items()
        if attribute.type != "list"
    }
    for key in chosen:
        if key not in usable:
            raise InputError(f"A card cannot use an {unknown_name('attribute', key, usable)}.")
    wanted = list(dict.fromkeys(chosen)) or _well_recorded(cohort)
    complete = cohort.rows.dropna(subset=wanted)
    _check_enough(cohort, complete, wanted)
    rows, keys = without_small_groups(cohort.condition, complete, wanted, FEWEST_PATIENTS)
    _check_enough(cohort, rows, keys)
    attributes: dict[str, CardAttribute] = {}
    for key in keys:
        extended = attributes | {key: _described(cohort.condition, key, rows[key])}
        if _is_independent(design(extended, rows)):
            attributes = extended
    data = design(attributes, rows), rows[EVENT].to_numpy(), weights_of(rows)
    if (fit := fit_logistic(*data)).is_penalised:
        fit = recentred(*data, fit)
    card = {
        "format": FORMAT,
        "name": name[:MAX_NAME_LENGTH],
        "origin": origin,
        "outcome": outcome_of(cohort.condition, cohort.aspect),
        "patients": len(rows),
        "events": int(rows[EVENT].sum()),
        "fitted_by": "Firth's penalised likelihood" if fit.is_penalised else "maximum likelihood",
        "source": cohort.source,
        "attributes": attributes,
        "coefficients": dict(zip(terms_of(attributes), fit.coefficients.tolist(), strict=True)),
        "covariance": fit.covariance.tolist(),
    }
    left_out = {
        "Left out, as too many patients lack them": []
        if chosen
        else set(cohort.condition.predictors) - set(wanted),
        "Left out, as they would single out under five patients": set(wanted) - set(keys),
        "Left out, as they add nothing to the others here": set(keys) - set(attributes),
    }
    notes = [f"{why}: {', '.join(sorted(labels))}." for why, labels in left_out.items() if labels]
    lost = {
        "an unknown value": len(cohort.rows) - len(complete),
        "a level that under five of them had": len(complete) - len(rows),
    }
    notes += [f"Patients left out for {why}: {count:,}." for why, count in lost.items() if count]
    if min(rows[EVENT].value_counts()) < wording.SMALLEST_GROUP:
        notes.append(
            "Under five patients had the rarer outcome, so the card hints at what they were like. "
            "Think twice before you share it."
        )
    if min(rows[EVENT].value_counts()) < OUTCOMES_PER_TERM * (len(fit.coefficients) - 1):
        notes.append(
            "These are few outcomes for so many attributes. A card with fewer may do better."
        )
    notes += ["Patients are weighted for censoring."] * (WEIGHT in rows)
    notes += [
        "Some attribute separates the outcomes, so Firth's penalty was used."
    ] * fit.is_penalised
    return checked_card(card, "The fitted model"), notes


def _well_recorded(cohort: Cohort) -> list[str]:
    """As many attributes as leave four in five patients with no gap."""
    known = cohort.rows[list(cohort.condition.predictors)].notna()
    keys = list(known.mean().sort_values(ascending=False, kind="stable").index)
    while keys and known[keys].all(axis=1).sum() < max(
        0.8 * len(known), min(FEWEST_PATIENTS, len(known))
    ):
        keys.pop()
    return [key for key in known if key in keys]


def _check_enough(cohort: Cohort, rows: pd.DataFrame, keys: list[str]) -> None:
    if len(rows) < FEWEST_PATIENTS:
        scarce = [
            key for key in keys if cohort.rows[key].count() < FEWEST_PATIENTS <= len(cohort.rows)
        ]
        raise InputError(
            f"A card needs {FEWEST_PATIENTS} patients with the outcome and every attribute known; "
            f"there are {len(rows)}."
            + (f" Seldom known: {wording.listed(scarce)}." if scarce else "")
        )
    if rows[EVENT].nunique() < 2:
        raise InputError(f"The outcome never varies among these {len(rows):,} patients.")


def _described(condition: Condition, key: str, values: pd.Series) -> CardAttribute:
    attribute = condition.attributes[key]
    described = attribute.model_dump(include={"label", "type", "unit", "levels"})
    codes = dict.fromkeys(condition.missing, "") | condition.codes.get(key, {})
    plain = (
        partial(typed_number, unit="") if attribute.type == "number" else state_meaning(attribute)
    )
    described["codes"] = {
        code: meant
        for code, meant in codes.items()
        if plain(code) not in (None, plain(meant))
        and (attribute.states or isinstance(plain(code), float))
    }
    if attribute.type != "number":
        present = set(values.unique())
        return CardAttribute(
            **described, unseen=tuple(state for state in attribute.states if state not in present)
        )
    # Rounded outward, because the ends would be two patients' own values.
    step = 10 ** np.floor(np.log10(np.ptp(values) or 1) - 0.7)
    low, high = np.ceil(values.min() / step - 1) * step, np.floor(values.max() / step + 1) * step
    low = max(low, 0) if values.min() >= 0 else low
    ends = float(f"{low:.12g}"), float(f"{high:.12g}")
    return CardAttribute(**described, range=ends, limits=attribute.range)


def _is_independent(columns: np.ndarray) -> bool:
    centred = columns[:, 1:] - columns[:1, 1:]
    lengths = np.linalg.norm(centred, axis=0)
    return bool(lengths.all()) and (
        not lengths.size or np.linalg.matrix_rank(centred / lengths, 1e-7) == len(lengths)
    )
