"""Contraindication rules as data. engine/therapy/safety.py applies them."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import model_validator

from tandem.engine.conditions.base import Section, Text

Category = Literal["approval", "comorbidity", "interaction", "sequence"]
Source = Literal["label", "guideline", "local"]

CATEGORY_LABELS: dict[Category, str] = {
    "approval": "Approval",
    "comorbidity": "Illness or life situation",
    "interaction": "Interaction",
    "sequence": "Sequence",
}
SOURCE_LABELS: dict[Source, str] = {
    "label": "Product label",
    "guideline": "Guideline",
    "local": "Local policy",
}


class Bounds(Section):
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _check_bounded(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("give above, at_least, below or at_most")
        return self


# One state, any of several, or bounds for a number.
Test = str | tuple[str, ...] | Bounds


def tested_states(test: Test) -> tuple[str, ...]:
    if isinstance(test, Bounds):
        return ()
    return (test,) if isinstance(test, str) else test


class HistoryTest(Section):
    tried: tuple[str, ...] = ()
    longer_than: Text | None = None
    never: tuple[str, ...] = ()
    # The option itself was tried and this aspect came out at its worst.
    failed: str | None = None
    # The option itself was stopped for one of these reasons.
    stopped_for: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_duration(self) -> Self:
        if self.longer_than and not self.tried:
            raise ValueError("longer_than goes with tried")
        return self


class Rule(Section):
    """Applies when all of its tests hold. Options are named by key, class or group."""

    category: Category
    reason: Text
    when: dict[str, Test] = {}
    history: HistoryTest = HistoryTest()
    # A list attribute: the rule touches only the options that the patient's list names.
    named_in: str | None = None
    absolute: dict[Source, tuple[str, ...]] = {}
    relative: dict[Source, tuple[str, ...]] = {}
    spares: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if not any(names for *_, names in self.targets()):
            raise ValueError("name the options it touches, under absolute or relative")
        if not (self.when or self.named_in or any(vars(self.history).values())):
            raise ValueError("say when it applies, with when, history or named_in")
        return self

    def targets(self) -> Iterator[tuple[bool, Source, tuple[str, ...]]]:
        """Whether it is absolute, the kind of source, and the options."""
        for is_absolute, by_source in ((True, self.absolute), (False, self.relative)):
            for source, names in by_source.items():
                yield is_absolute, source, names
