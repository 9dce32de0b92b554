"""A whole condition."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny, StringConstraints

from tandem.engine.common.names import folded
from tandem.engine.conditions.aspects import Aspect, EventAspect, of_its_kind
from tandem.engine.conditions.base import Section, Text
from tandem.engine.conditions.reading import ReadingSettings
from tandem.engine.conditions.rules import Rule
from tandem.engine.conditions.variables import Attribute, Variable

PATIENT, DATE, SITE, OPTION = "patient", "date", "site", "option"
STOP_DATE, STOP_REASON = "stop_date", "stop_reason"
FIXED_COLUMNS = (PATIENT, DATE, SITE, OPTION, STOP_DATE, STOP_REASON)
LAST_SEEN = "last_seen"
OTHER, EVERY_OPTION = "other", "*"
# In the date column: the patient's first row, from before dates were kept.
UNDATED = "undated"
AGE_KEYS = ("age", "age_years", "age_in_years", "age_months", "alter")
# Keys that say how something is shown or entered, not what it is.
PRESENTATION = {"label", "unit", "group", "priority", "chart", "score", "carry", "only_if"}
PRESENTATION |= {"phrase", "opposite"}

Key = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
OptionKey = Annotated[str, StringConstraints(pattern=r"^\w[\w .+-]*$")]


def time_key(event: str) -> str:
    return f"{event}_time"


def date_key(event: str) -> str:
    return f"{event}_date"


def brand_form(name: str) -> str:
    return folded(name.strip("®™ "))


class Fact(Section):
    """Something known for certain about each option, which a patient may weigh."""

    label: Text
    levels: tuple[Text, ...] = Field(min_length=2)  # worst first
    weight: float = Field(default=0, ge=0)
    priority: Text | None = None


class Option(Section):
    label: Text
    drug_class: Text | None = Field(default=None, alias="class")
    brands: tuple[Text, ...] = ()
    indication: str = ""
    mechanism: str = ""
    route: str = ""
    dosing: str = ""
    monitoring: str = ""
    side_effects: str = ""
    daily_life: str = ""
    facts: dict[str, str] = {}
    reviewed: bool | None = None


class Predecessor(Section):
    """An earlier decision about the same patients. A new case starts from its values."""

    condition: Key
    option_as: Key | None = None  # the attribute that takes the option decided there


class Condition(Section):
    name: Key
    title: Text
    extends: str | None = None
    follows: Predecessor | None = None
    # Where the rules and the drug information come from, shown wherever they are.
    provenance: str = ""
    # For the patient: what the condition is, what is to be decided, and what they might ask.
    about: str = ""
    decision: str = ""
    questions: tuple[Text, ...] = ()
    responsible: str = ""  # who answers for this decision aid
    # By language: each of the condition's own texts in that language.
    translations: dict[Key, dict[str, str]] = {}
    reference: str | None = None  # the option that others are compared with
    randomised: bool = False
    missing: tuple[str, ...] = ()
    columns: dict[str, Text] = {}
    codes: dict[str, dict[str, str]] = {}
    reading: ReadingSettings = ReadingSettings()
    stop_reasons: tuple[Text, ...] = ("did not work", "side effects", "no longer needed", OTHER)
    options: dict[OptionKey, Option] = {}
    history_only: dict[OptionKey, Text] = {}  # treatments that have a name and no rank
    attributes: dict[Key, Attribute] = {}
    aspects: dict[Key, Annotated[SerializeAsAny[Aspect], BeforeValidator(of_its_kind)]] = {}
    facts: dict[Key, Fact] = {}
    groups: dict[Key, tuple[str, ...]] = {}
    rules: dict[Key, Rule] = {}

    @property
    def variables(self) -> dict[str, Variable]:
        """Every column with a declared type."""
        reason = Variable(label="Reason for stopping", type="category", levels=self.stop_reasons)
        aspects = {key: item for key, item in self.aspects.items() if key in self.result_keys}
        times = {
            time_key(key): Variable(
                label=f"{event.label}: time", type="number", unit=event.time_unit
            )
            for key, event in self.recorded_events.items()
        }
        return {STOP_REASON: reason, **self.attributes, **aspects, **times}

    @cached_property
    def events(self) -> dict[str, EventAspect]:
        return {key: item for key, item in self.aspects.items() if isinstance(item, EventAspect)}

    @property
    def recorded_events(self) -> dict[str, EventAspect]:
        """The others follow from stops, and have no columns."""
        return {key: event for key, event in self.events.items() if not event.stop}

    @property
    def untimed_aspects(self) -> dict[str, Aspect]:
        return {key: aspect for key, aspect in self.aspects.items() if key not in self.events}

    @cached_property
    def result_keys(self) -> list[str]:
        """The columns that say what happened after the choice, apart from a stop."""
        events = self.recorded_events
        of_events = [column for key in events for column in (key, time_key(key), date_key(key))]
        return [*self.untimed_aspects, *of_events, *[LAST_SEEN] * self._has_last_seen]

    @cached_property
    def later_date_keys(self) -> list[str]:
        """The columns of dates that follow the row's own."""
        return [STOP_DATE, *map(date_key, self.recorded_events), *[LAST_SEEN] * self._has_last_seen]

    @property
    def _has_last_seen(self) -> bool:
        """Drug survival can do without it, so there the file's own use of that key stands."""
        is_taken = LAST_SEEN in (*self.attributes, *self.criteria)
        return bool(self.recorded_events or (self.events and not is_taken))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    @cached_property
    def meaning(self) -> str:
        """A digest of all that estimates depend on. Labels and a file's spellings are not in it."""
        content = {
            "options": [
                (key, o.drug_class, o.facts, self.parts_of(key)) for key, o in self.options.items()
            ],
            "stop_reasons": self.stop_reasons,
            **{
                name: [(key, item.model_dump(exclude=PRESENTATION)) for key, item in items.items()]
                for name, items in (("predictors", self.predictors), ("criteria", self.criteria))
            },
        }
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]

    @property
    def column_keys(self) -> list[str]:
        return [*FIXED_COLUMNS, *self.attributes, *self.result_keys]

    @property
    def predictors(self) -> dict[str, Attribute]:
        """The attributes that estimates and neighbourhoods use."""
        return {
            key: attribute
            for key, attribute in self.attributes.items()
            if attribute.predictor and attribute.type != "list"
        }

    @property
    def criteria(self) -> dict[str, Aspect | Fact]:
        """What a patient can give weight to."""
        return {**self.aspects, **self.facts}

    def advances(self, key: str) -> bool:
        """Whether a carried value grows with the time passed."""
        attribute = self.attributes[key]
        if "carry" in attribute.model_fields_set:
            return attribute.carry == "ages"
        return attribute.type == "number" and folded(key) in AGE_KEYS

    @cached_property
    def brand_owners(self) -> dict[str, str]:
        """The option that each brand names. A word that several options list names none."""
        pairs = {(brand_form(b), key) for key, o in self.options.items() for b in o.brands}
        listed = Counter(brand for brand, _ in pairs)
        return {brand: key for brand, key in pairs if listed[brand] == 1}

    def options_named(self, names: Iterable[str]) -> set[str]:
        """The keys of the options meant by option keys, classes and groups."""
        meant = {member for name in names for member in self.groups.get(name, [name])}
        return {
            key
            for key, option in self.options.items()
            if {key, option.drug_class, EVERY_OPTION} & meant
        }

    def options_touched(self, names: Iterable[str], spared: Iterable[str] = ()) -> set[str]:
        """The named options less the spared ones, and every combination with one of them in it."""
        named = self.options_named(names) - self.options_named(spared)
        return {key for key in self.options if named.intersection(self.parts_of(key))}

    def parts_of(self, option: str) -> list[str]:
        """The declared options involved: itself, a combination's parts, and a brand's drug."""
        keys = [key for key in (option, *map(str.strip, option.split("+"))) if key in self.options]
        drugs = (self.brand_owners.get(brand_form(self.options[key].label)) for key in keys)
        return list(dict.fromkeys([*keys, *filter(None, drugs)]))

    def option_label(self, option: str) -> str:
        if option in self.options:
            return self.options[option].label
        return " + ".join(
            self.options[part].label
            if part in self.options
            else self.history_only.get(part, "Other treatment")
            for part in option.split("+")
        )
