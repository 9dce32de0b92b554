"""Reading condition files, the built-in ones included."""

import tomllib
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tandem.engine.common.errors import SCREENFUL, InputError, listing, unknown_name
from tandem.engine.common.files import decoded, read_bytes
from tandem.engine.conditions import checks
from tandem.engine.conditions.schema import EVERY_OPTION, OPTION, Condition, brand_form
from tandem.engine.conditions.toml import parse_toml

BUILT_IN_FOLDER = Path(__file__).parents[2] / "data"
MAX_BYTES = 2_000_000


def built_in_names() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN_FOLDER.glob("*/condition.toml"))


def built_in_source(name: str) -> str:
    """A source that follows the built-in file, so that a store gets its later corrections."""
    if name not in built_in_names():
        raise InputError(unknown_name("built-in condition", name, built_in_names()))
    return f'extends = "{name}"\n'


def read_source(path: Path) -> str:
    return decoded(read_bytes(path, MAX_BYTES))


@lru_cache(maxsize=32)
def parse_condition(source: str) -> Condition:
    try:
        content = parse_toml(source, "The condition file")
        base = _base_of(content)
        condition = Condition.model_validate(merged(base, content))
        problems = list(islice(checks.problems(condition), SCREENFUL))
    except ValidationError as error:
        problems = [describe_problem(problem) for problem in error.errors()]
    if problems:
        raise InputError(listing("The condition file has problems:", problems))
    return _with_review_marks(condition, base.get("options"))


def built_in_content(source: str) -> dict[str, Any]:
    """Of the built-in condition that a file extends, if any."""
    return _base_of(parse_toml(source, "The condition file"))


@lru_cache(maxsize=64)
def whole_content(source: str) -> dict[str, Any]:
    """The file's tables over the built-in's. Callers must not change the result."""
    return merged(built_in_content(source), parse_toml(source, "The condition file"))


def _base_of(content: dict[str, Any]) -> dict[str, Any]:
    if "extends" not in content:
        return {}
    name = str(content["extends"])
    if name not in built_in_names():
        raise InputError(f"extends: {unknown_name('built-in condition', name, built_in_names())}")
    return tomllib.loads((BUILT_IN_FOLDER / name / "condition.toml").read_text(encoding="utf-8"))


def _with_review_marks(condition: Condition, built_in: Collection[str] | None) -> Condition:
    """An option that came after the rules counts as reviewed only if a rule names it."""
    names = {
        name
        for rule in condition.rules.values()
        for *_, targets in rule.targets()
        for name in (*targets, *rule.spares)
    }
    named = condition.options_named(names - {EVERY_OPTION})

    def is_reviewed(key: str) -> bool:
        option = condition.options[key]
        if option.reviewed is not None:
            return option.reviewed
        # The Data page adds an option together with a code from its label to its key.
        is_added = condition.codes.get(OPTION, {}).get(option.label) == key
        is_added |= built_in is not None and key not in built_in
        parts = [part.strip() for part in key.split("+")]
        if len(parts) > 1 and set(parts) <= condition.options.keys():
            return all(map(is_reviewed, parts))
        is_brand = condition.brand_owners.get(brand_form(option.label), key) != key
        return not is_added or key in named or is_brand

    options = {
        key: option.model_copy(update={"reviewed": not condition.rules or is_reviewed(key)})
        for key, option in condition.options.items()
    }
    return condition.model_copy(update={"options": options})


def merged(base: dict[str, Any], additions: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key; any other value replaces the base's."""
    result = dict(base)
    for key, value in additions.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def describe_problem(problem: Mapping[str, Any]) -> str:
    place = ".".join(str(step) for step in problem["loc"] if step != "[key]")
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this key is required"
    elif problem["type"] == "string_pattern_mismatch":
        message = f"{problem['input']!r} should be made of letters, digits, _ and -"
    elif not isinstance(problem["input"], dict):
        message += f" (it is {problem['input']!r})"
    return f"{place}: {message}" if place else message
