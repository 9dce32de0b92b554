"""The condition file of a condition that has no records yet."""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd
import tomli_w

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import FIXED_COLUMNS, LAST_SEEN, OPTION, OTHER
from tandem.engine.io.onboarding.drafting import fresh_key
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.numbers import typed_number
from tandem.engine.io.tables.table import Table
from tandem.engine.io.tables.trials import trials_sheet
from tandem.engine.store.revisions import TOOLS
from tandem.engine.store.trials import ASPECT
from tandem.engine.text.wording import listed


def outline_of_trials(table: Table) -> tuple[list[str], dict[str, dict[str, str]]]:
    """The table's arms, and by aspect the type and the period that it suggests."""
    sheet = trials_sheet(table, Conventions())
    arms, named = pd.concat([sheet.names(OPTION), sheet.names("versus")]), sheet.names(ASPECT)
    aspects = {}
    for name in named.dropna().unique():
        filled = {
            key: sheet.text(key)[named == name].dropna()
            for key in ("mean", "versus_mean", "level", "weeks")
        }
        is_number = len(filled["mean"]) or len(filled["versus_mean"])
        weeks = typed_number(filled["weeks"].mode().iloc[0], "") if len(filled["weeks"]) else None
        aspects[name] = {
            "type": "number" if is_number else "ordinal" if len(filled["level"]) else "flag",
            "period": f"{weeks:g} weeks" if isinstance(weeks, float) else "",
        }
    return list(arms.dropna().unique()), aspects


def described_source(
    title: str,
    taken_names: Collection[str],
    options: Sequence[str],
    aspects: Sequence[tuple[str, dict[str, Any]]],
) -> str:
    """Each aspect comes with the name that its key is made from, and its keys of the file."""
    if not title.strip():
        raise InputError("Give the condition a name.")
    if len(options) < 2 or not aspects:
        raise InputError("A choice needs at least two options and one outcome.")
    keyed: dict[str, dict[str, Any]] = {"options": {}, "aspects": {}}
    for label in options:
        keyed["options"][fresh_key(label, [*keyed["options"], OTHER])] = {"label": label}
    for name, aspect in aspects:
        if lacking := [key for key, value in aspect.items() if value in ("", None, [])]:
            what = {"label": "a name", "better": "“Good” or “Bad”", "period": "a period"}
            needs = listed([what.get(key, f"its {key}") for key in lacking], len(lacking))
            raise InputError(f"The outcome {aspect['label'] or 'without a name'} needs {needs}.")
        keyed["aspects"][fresh_key(name, [*keyed["aspects"], *FIXED_COLUMNS, LAST_SEEN])] = aspect
    name = fresh_key(title, [*taken_names, *TOOLS])
    return tomli_w.dumps({"name": name, "title": title.strip()} | keyed)
