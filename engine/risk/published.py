"""A card from a publication's table, as somebody types it in."""

import re
from dataclasses import dataclass
from typing import Any

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.variables import NO, YES
from tandem.engine.io.tables.numbers import typed_number
from tandem.engine.risk.card import FORMAT, INTERCEPT, Card, checked_card
from tandem.engine.risk.pool import Pool

LEVEL = r"(?P<label>.+?):\s*(?P<level>.+),\s*not\s+(?P<reference>.+)"


@dataclass(frozen=True)
class TypedTerm:
    attribute: str
    coefficient: str
    error: str
    unit: str = ""
    lowest: str = ""
    highest: str = ""
    mean: str = ""


def typed_card(
    name: str,
    origin: str,
    patients: str,
    outcome: tuple[str, str],
    intercept: TypedTerm,
    terms: list[TypedTerm],
    pool: Pool | None,
) -> Card:
    """A label that the pool's cards have too means the same attribute, or the same outcome."""
    keys = {
        folded(variable.label): key for key, variable in (pool.variables if pool else {}).items()
    }
    keys |= {folded(pool.outcome.label): pool.outcome.key} if pool else {}

    def key_of(label: str) -> str:
        return keys.get(folded(label)) or re.sub(r"\W+", "_", folded(label)).strip("_")

    attributes: dict[str, dict[str, Any]] = {}
    rows = {INTERCEPT: intercept}
    for term in (typed for typed in terms if any(vars(typed).values())):
        level = re.fullmatch(LEVEL, term.attribute.strip())
        label = level["label"] if level else term.attribute.strip()
        key = key_of(label)
        if level and (folded(level["level"]), folded(level["reference"])) == (YES, NO):
            attributes[key] = {"label": label, "type": "flag"}
            key = f"{key}={YES}"
        elif level:
            attribute = attributes.setdefault(
                key, {"label": label, "type": "category", "levels": [level["reference"]]}
            )
            if folded(attribute.get("levels", [""])[0]) != folded(level["reference"]):
                raise InputError(f"All levels of {label} must be set against the same one.")
            attribute["levels"].append(level["level"])
            key = f"{key}={level['level']}"
        else:
            attributes[key] = {
                "label": label,
                "type": "number",
                "unit": term.unit.strip(),
                "range": [
                    _number(end, f"the range of {label}") for end in (term.lowest, term.highest)
                ],
                "mean": _number(term.mean, f"the mean of {label}") if term.mean else None,
            }
        if key in rows:
            raise InputError(f"{term.attribute} is given twice.")
        rows[key] = term
    card = {
        "format": FORMAT,
        "name": name,
        "origin": origin,
        "patients": _number(patients, "the patients in the study"),
        "outcome": {"key": key_of(outcome[0]), "label": outcome[0], "period": outcome[1]},
        "attributes": attributes,
        "coefficients": {key: _number(row.coefficient, row.attribute) for key, row in rows.items()},
        "standard_errors": {
            key: _number(row.error, f"the error of {row.attribute}") for key, row in rows.items()
        },
    }
    return checked_card(card, "This")


def _number(text: str, what: str) -> float:
    if not isinstance(value := typed_number(text, ""), float):
        raise InputError(f"Enter a number for {what}, with no thousands mark.")
    return value
