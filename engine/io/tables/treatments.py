"""Which option a cell names: by key, label or brand, alone or in a combination."""

from collections.abc import Callable

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import (
    OPTION,
    OTHER,
    Condition,
    brand_form,
)
from tandem.engine.io.tables.cells import LIST_MARKS


def part_marks(condition: Condition, key: str) -> str:
    """The pattern between the items of a cell that can hold several."""
    is_list = key in condition.attributes and condition.attributes[key].type == "list"
    return r"\+" if key == OPTION else LIST_MARKS if is_list else ""


def option_meaning(condition: Condition) -> Callable[[str], str | None]:
    options = condition.options
    known = condition.brand_owners | {OTHER: OTHER}
    known |= {
        folded(name): key for key, label in condition.history_only.items() for name in (key, label)
    }
    known |= {folded(option.label): key for key, option in options.items()}
    known |= {folded(key): key for key in options}
    declared = {frozenset(folded(part) for part in key.split("+")): key for key in options}

    def meaning(text: str) -> str | None:
        if folded(text) in known:
            return known[folded(text)]
        names = frozenset(map(brand_form, text.split("+")))
        if names in declared or not names <= known.keys():
            return declared.get(names)
        parts = sorted({known[name] for name in names})
        return declared.get(frozenset(map(folded, parts)), "+".join(parts))

    return meaning
