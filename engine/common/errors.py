"""Errors whose message is written for the user. Both fronts show them as they are."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

SCREENFUL = 20


class TandemError(Exception):
    pass


class InputError(TandemError):
    """A file, a form or an argument is wrong."""


class StoreError(TandemError):
    """The store cannot be opened or written."""


class DamagedStoreError(StoreError):
    """The file's bytes are not what was written."""


def listing(heading: str, problems: Sequence[str], total: int | None = None) -> str:
    """A heading and a screenful of problems; `total` counts those the caller left out too."""
    lines = [heading, *(f"  {problem}" for problem in problems[:SCREENFUL])]
    hidden = (len(problems) if total is None else total) - (len(lines) - 1)
    if hidden > 0:
        lines.append(f"  and {hidden:,} more")
    return "\n".join(lines)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(name, list(known), n=1, cutoff=0)
    hint = f"the nearest known one is {nearest[0]!r}" if nearest else "there are none"
    return f"unknown {kind} {name!r}; {hint}"
