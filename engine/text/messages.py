"""The engine gives a reason as a `Message`: a key and its values. Here it becomes a sentence."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from tandem.engine.text import wording

_FORMATS = (
    "in_100",
    "count_in_100",
    "people",
    "head_count",
    "listed",
    "day",
    "duration",
    "value_text",
    "state",
)
# The result is plain text, which each front escapes for itself. Values are never run as templates.
_environment = Environment(undefined=StrictUndefined, autoescape=False)
_environment.filters |= {name: getattr(wording, name) for name in _FORMATS} | {"number": format}


class Message:
    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.key, *self.values.values()))

    def __repr__(self) -> str:
        return f"Message({self.key!r}, **{self.values!r})"

    def __str__(self) -> str:
        return say(self.key, **self.values)


def say(key: str, /, **values: object) -> str:
    return _template(key).render(values) if values else _fixed(key)


def joined(messages: Iterable[Message | str | None], between: str = "; ") -> str:
    return between.join(str(message) for message in messages if message)


@cache
def _fixed(key: str) -> str:
    return _template(key).render()


@cache
def _template(key: str) -> Template:
    table, name = key.split(".")
    return _environment.from_string(_catalogue()[table][name])


@cache
def _catalogue() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("en.toml").read_text(encoding="utf-8"))
