"""A card from a publication's table, as somebody types it in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.variables import NO, YES
from tandem.engine.io.tables.numbers import typed_number
from tandem.engine.risk.card import FORMAT, INTERCEPT, Card, checked_card, level_among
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
    pools: Iterable[Pool],
) -> Card:
    """A label that the outcome's other cards have too means the same attribute."""
    card: dict[str, Any] = {
        "format": FORMAT,
        "name": name,
        "origin": origin,
        "patients": _number(patients, "the patients in the study"),
        "outcome": {"key": _key(outcome[0]), "label": outcome[0], "period": outcome[1]},
    }
    bare = {"attributes": {}, "coefficients": {INTERCEPT: 0}, "standard_errors": {INTERCEPT: 1}}
    meant = checked_card(card | bare, "This").outcome
    pool = next((pool for pool in pools if pool.outcome.reads_as(meant)), None)
    known = pool.variables if pool else {}
    keys = {folded(variable.label): key for key, variable in known.items()}
    attributes: dict[str, dict[str, Any]] = {}
    rows = {INTERCEPT: intercept}
    for term in (typed for typed in terms if any(vars(typed).values())):
        level = re.fullmatch(LEVEL, term.attribute.strip())
        label = level["label"] if level else term.attribute.strip()
        key = keys.get(folded(label)) or _key(label)
        if level and (folded(level["level"]), folded(level["reference"])) == (YES, NO):
            attributes[key] = {"label": label, "type": "flag"}
            key = f"{key}={YES}"
        elif level:
            reference, state = (
                level_among(level[part], known[key].levels if key in known else ()) or level[part]
                for part in ("reference", "level")
            )
            attribute = attributes.setdefault(
                key, {"label": label, "type": "category", "levels": [reference]}
            )
            if not level_among(reference, attribute.get("levels", [])[:1]):
                raise InputError(f"All levels of {label} must be set against the same one.")
            attribute["levels"].append(state)
            key = f"{key}={state}"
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
    card |= {
        "outcome": pool.outcome if pool else meant,
        "attributes": attributes,
        "coefficients": {key: _number(row.coefficient, row.attribute) for key, row in rows.items()},
        "standard_errors": {
            key: _number(row.error, f"the error of {row.attribute}") for key, row in rows.items()
        },
    }
    return checked_card(card, "This")


def _key(label: str) -> str:
    return re.sub(r"\W+", "_", folded(label)).strip("_")


def _number(text: str, what: str) -> float:
    if not isinstance(value := typed_number(text, ""), float):
        raise InputError(f"Enter a number for {what}, with no thousands mark.")
    return value
