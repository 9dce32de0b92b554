"""The model card: a logistic model with all that is needed to use it, and no patient's row."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, model_validator
from scipy.special import expit

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.files import decoded, read_bytes
from tandem.engine.common.names import folded
from tandem.engine.conditions.base import Section, Text
from tandem.engine.conditions.durations import duration_problem, length_in_days
from tandem.engine.conditions.loading import describe_problem
from tandem.engine.conditions.schema import DATE, PATIENT, Key
from tandem.engine.conditions.variables import Variable
from tandem.engine.text import wording

FORMAT = 2
MAX_BYTES, MOST_TERMS, MAX_NAME_LENGTH = 5_000_000, 300, 80
INTERCEPT = "intercept"
FAR_OFF = 3  # widths of the range
# A printed matrix is rounded, so it may miss being symmetric or semidefinite by this much.
ROUNDING = 1e-6


class Outcome(Section):
    key: Key
    label: Text
    period: Text
    better: Literal["yes", "no"] = "no"

    @property
    def identity(self) -> tuple[str, str, object]:
        """Equal for two cards that predict the same thing."""
        # Only a bare length is read as days: "a week after surgery" says from when, too.
        is_length = len(self.period.split()) <= 2 and not duration_problem(self.period)
        period = (is_length and length_in_days(self.period)) or folded(self.period)
        return folded(self.key), folded(self.label), period

    def reads_as(self, other: "Outcome") -> bool:
        """A person sees no key, so to them these two are the same."""
        return self.identity[1:] == other.identity[1:]

    @property
    def title(self) -> str:
        return f"{self.label}, {'within ' * self.period[0].isdigit()}{self.period}"


class CardSource(Section):
    """Whose records a card was fitted to. Neither token is made from anything about a patient."""

    store: Text
    site: str = ""  # empty for all of the store's sites

    def overlaps(self, other: "CardSource") -> bool:
        return self.store == other.store and (
            self.site == other.site or not (self.site and other.site)
        )


class Recalibration(Section):
    """Turns a pool's log odds η into intercept + slope · η, for one hospital's patients."""

    pool: Text  # a digest of the cards, as it holds for no others
    fitted_to: Text
    patients: int = Field(ge=1)
    intercept: float
    slope: float = Field(gt=0)
    covariance: tuple[tuple[float, float], tuple[float, float]]

    @model_validator(mode="after")
    def _check_errors(self) -> Self:
        if np.linalg.eigvalsh(self.covariance).min() < -ROUNDING:
            raise ValueError("the covariance is not positive semidefinite")
        return self


class CardAttribute(Variable):
    """`range` is that of the patients behind the card, and `unseen` the levels that none had."""

    type: Literal["number", "ordinal", "category", "flag"]
    unseen: tuple[Text, ...] = ()
    mean: float | None = None
    limits: tuple[float, float] | None = None  # what a number can be at all
    # How the origin's files spell values that another file could mean otherwise; "" is not known.
    codes: dict[str, str] = {}

    @model_validator(mode="after")
    def _check_described(self) -> Self:
        if self.type == "number" and not self.range:
            raise ValueError("a number needs the range of the patients behind the card")
        if self.mean is not None and not (
            self.range and self.range[0] <= self.mean <= self.range[1]
        ):
            raise ValueError("mean is for a number, and lies within its range")
        if not set(self.unseen) <= set(self.states) or (self.states and not self.seen):
            raise ValueError("unseen must be some of its levels, not all")
        return self

    @property
    def seen(self) -> list[str]:
        """The first is the reference, which has no coefficient."""
        return [state for state in self.states if state not in self.unseen]

    def terms(self, key: str) -> list[str]:
        return [key] if self.type == "number" else [f"{key}={state}" for state in self.seen[1:]]

    def columns(self, values: pd.Series) -> np.ndarray:
        """NaN where the value is unknown, or one that the card cannot speak for."""
        if self.type == "number":
            return np.where(self.is_far_off(values), np.nan, self.as_numbers(values))[:, None]
        places = self.places(values)[:, None]
        return np.where(places < 0, np.nan, places == np.arange(1, len(self.seen)))

    def is_far_off(self, values: pd.Series) -> np.ndarray:
        """So far outside the range that it is a slip or another unit, not an unusual patient."""
        (low, high), numbers = self.range or (0, 0), self.as_numbers(values)
        # Without limits, what was never negative is taken for an amount, such as an age.
        least, most = self.limits or (0 if low >= 0 else -np.inf, np.inf)
        reach = FAR_OFF * (high - low)
        return (numbers < max(least, low - reach)) | (numbers > min(most, high + reach))

    def places(self, values: pd.Series) -> np.ndarray:
        codes, found = pd.factorize(values)
        seen = self.seen
        places = [seen.index(level) if (level := level_among(v, seen)) else -1 for v in found]
        return np.array([*places, -1])[codes]


class Card(Section):
    format: Literal[1, 2]
    name: Text = Field(max_length=MAX_NAME_LENGTH)
    origin: Text
    outcome: Outcome
    patients: int = Field(ge=1)
    events: int | None = Field(default=None, ge=1)
    fitted_by: str = ""
    simulated: bool = False
    source: CardSource | None = None
    recalibration: Recalibration | None = None
    attributes: dict[Key, CardAttribute]
    coefficients: dict[str, float] = Field(max_length=MOST_TERMS)
    # One of the two. The covariance's rows are in the order of the coefficients.
    covariance: list[list[float]] | None = None
    standard_errors: dict[str, float] | None = None

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        terms = terms_of(self.attributes)
        if reserved := {PATIENT, DATE, INTERCEPT} & set(map(folded, self.attributes)):
            raise ValueError(f"{min(reserved)!r} cannot be an attribute's key")
        if self.events and self.events >= self.patients:
            raise ValueError("events must be fewer than patients")
        if (self.covariance is None) == (self.standard_errors is None):
            raise ValueError("give either covariance or standard_errors")
        for name in ("coefficients", "standard_errors"):
            if (given := getattr(self, name)) is not None and set(given) != set(terms):
                raise ValueError(
                    f"{name} has {', '.join(given)}; the attributes need {', '.join(terms)}"
                )
        if self.standard_errors and min(self.standard_errors.values()) <= 0:
            raise ValueError("every standard error must be above 0")
        if self.covariance is not None:
            _check_covariance(self.covariance, len(terms))
        return self

    def log_odds(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance per row. NaN where the card cannot be used."""
        order = pd.Index(terms_of(self.attributes)).get_indexer(list(self.coefficients))
        columns = design(self.attributes, rows)[:, order]
        for key, attribute in self.attributes.items():
            if len(attribute.seen) == 1:  # it has no column to be unknown in
                columns[attribute.places(rows[key]) < 0] = np.nan
        if self.covariance:
            variance = np.einsum("ij,ij->i", columns @ np.array(self.covariance), columns)
        else:
            variance = self._approximate_variance(
                pd.DataFrame(columns, columns=list(self.coefficients))
            )
        return columns @ list(self.coefficients.values()), np.maximum(variance, 1e-12)

    def shares_patients_with(self, other: "Card") -> bool:
        if self.source and other.source and self.source.store == other.source.store:
            return self.source.overlaps(other.source)
        # The same table may have been imported twice, or the card may be too old for a source.
        return bool(self.events) and (self.patients, self.events) == (other.patients, other.events)

    def spread_of(self, key: str) -> float:
        """About how much variance in the log odds the attribute explains."""
        attribute = self.attributes[key]
        terms = attribute.terms(key)
        # Only what is clear of the noise counts, or a small card would seem to explain the most.
        found, noise = pd.Series(self.coefficients)[terms], 4 * self._variances[terms]
        effects = list(np.sign(found) * np.sqrt(np.maximum(found**2 - noise, 0)))
        # A range spans about six standard deviations.
        return float(
            (effects[0] * np.ptp(attribute.range) / 6) ** 2
            if attribute.range
            else np.var([0, *effects])
        )

    @property
    def _variances(self) -> pd.Series:
        if self.covariance:
            return pd.Series(np.diag(self.covariance), list(self.coefficients))
        return pd.Series(self.standard_errors) ** 2

    def _approximate_variance(self, columns: pd.DataFrame) -> np.ndarray:
        """From standard errors. Without every number's mean, it is far too large."""
        means = pd.Series(
            {key: attribute.mean for key, attribute in self.attributes.items() if attribute.range},
            dtype=float,
        )
        if means.empty or means.isna().any():
            return (columns**2 @ self._variances).to_numpy()
        # At the means, the intercept's error is that of the study's overall rate.
        at_means = self.coefficients[INTERCEPT] + means @ pd.Series(self.coefficients)[means.index]
        rate = self.events / self.patients if self.events else np.clip(expit(at_means), 0.01, 0.99)
        squares = columns.clip(lower=0.5).assign(
            **(columns[means.index] - means) ** 2, **{INTERCEPT: 0}
        )
        return (squares @ self._variances).to_numpy() + 1 / (self.patients * rate * (1 - rate))

    @property
    def summary(self) -> str:
        labels = (
            ", ".join(attribute.label for attribute in self.attributes.values()) or "no attribute"
        )
        return f"{self.origin}. {wording.head_count(self.patients)}. Uses: {labels}."

    def with_recalibration(self, recalibration: Recalibration | None) -> "Card":
        form = FORMAT if recalibration else self.format
        return self.model_copy(update={"recalibration": recalibration, "format": form})

    def as_json(self) -> str:
        return (
            json.dumps(self.model_dump(exclude_defaults=True), indent=1, ensure_ascii=False) + "\n"
        )


def level_among(text: str, levels: Sequence[str]) -> str | None:
    """The screen shows non_anginal as "non anginal", so either spelling means that level."""
    for form in (folded, lambda level: folded(wording.state(level))):
        if found := [level for level in levels if form(level) == form(text)]:
            return found[0]
    return None


def terms_of(attributes: Mapping[str, CardAttribute]) -> list[str]:
    return [
        INTERCEPT,
        *(term for key, attribute in attributes.items() for term in attribute.terms(key)),
    ]


def design(attributes: Mapping[str, CardAttribute], rows: pd.DataFrame) -> np.ndarray:
    """A column per term."""
    return np.hstack(
        [
            np.ones((len(rows), 1)),
            *(attribute.columns(rows[key]) for key, attribute in attributes.items()),
        ]
    )


def read_card(path: Path) -> Card:
    return parse_card(read_bytes(path, MAX_BYTES), path.name)


def parse_card(content: bytes, name: str) -> Card:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        data = json.loads(decoded(content), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise InputError(
            f"{name} has format {data['format']}, from a newer Tandem. Upgrade to use it."
        )
    return checked_card(data, name)


def checked_card(data: object, name: str) -> Card:
    try:
        return Card.model_validate(data)
    except ValidationError as error:
        problems = list(map(describe_problem, error.errors()))
        raise InputError(listing(f"{name} is not a valid model card:", problems)) from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(keys := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return keys


def _check_covariance(rows: list[list[float]], size: int) -> None:
    if len(rows) != size or any(len(row) != size for row in rows):
        raise ValueError(
            f"the covariance must be {size} by {size}, a row and a column per coefficient"
        )
    matrix = np.array(rows)
    if (np.diag(matrix) <= 0).any():
        raise ValueError("the covariance is not positive semidefinite: a variance is 0 or less")
    # As correlations, so that the check does not depend on the attributes' units.
    matrix = matrix / np.outer(*2 * [np.sqrt(np.diag(matrix))])
    if not np.allclose(matrix, matrix.T, rtol=0, atol=ROUNDING):
        raise ValueError("the covariance is not symmetric")
    if np.linalg.eigvalsh(matrix).min() < -ROUNDING:
        raise ValueError("the covariance is not positive semidefinite")
