"""TOML from users. The parser's time, memory and stack grow with depth, so that is limited."""

import re
import tomllib
from itertools import accumulate
from typing import Any

from tandem.engine.common.errors import InputError

MAX_DEPTH = 20
# A string that is never closed runs to the end, so that no text is scanned twice.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+(?:"{3,5})?'
    r"|'''(?:[^']|'(?!''))*+(?:'{3,5})?"
    r'|"(?:[^"\\\n]|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)


def parse_toml(source: str, name: str) -> dict[str, Any]:
    structure = _STRING_OR_COMMENT.sub("", source)
    nesting = accumulate(1 if mark in "[{" else -1 for mark in re.findall(r"[\[\]{}]", structure))
    key_parts = (part.count(".") + 1 for part in re.split(r"[\n=,]", structure))
    if any(depth > MAX_DEPTH for depths in (nesting, key_parts) for depth in depths):
        raise InputError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels.")
    try:
        return tomllib.loads(source)
    except ValueError as error:
        raise InputError(f"{name} is not valid TOML: {error}") from None
