"""Reading condition files, the built-in ones included."""

import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tandem.engine.conditions import checks
from tandem.engine.conditions.schema import Condition
from tandem.engine.errors import InputError, listing, unknown_name
from tandem.engine.files import decoded, read_bytes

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
        condition = Condition.model_validate(_with_base(tomllib.loads(source)))
        problems = list(checks.problems(condition))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The condition file is not valid TOML: {error}") from None
    except ValidationError as error:
        problems = [describe_problem(problem) for problem in error.errors()]
    if problems:
        raise InputError(listing("The condition file has problems:", problems))
    return condition


def _with_base(own: dict[str, Any]) -> dict[str, Any]:
    if "extends" not in own:
        return own
    name = str(own["extends"])
    if name not in built_in_names():
        raise InputError(f"extends: {unknown_name('built-in condition', name, built_in_names())}")
    base = (BUILT_IN_FOLDER / name / "condition.toml").read_text(encoding="utf-8")
    return merged(tomllib.loads(base), own)


def merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key; any other value replaces the base's."""
    result = dict(base)
    for key, value in own.items():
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
