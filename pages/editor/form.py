"""Widgets over the content of a condition file. They collect only what the user has changed."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.conditions import (
    Changes,
    Condition,
    Place,
    parse_condition,
    value_at,
    whole_content,
)
from tandem.engine.io import change_condition, fresh_key, option_meaning, typed_number
from tandem.pages.access import user_store
from tandem.pages.markup import plain

# In place of the key of an item that is being added. Its label gives it one when it is saved.
NEW = "@new"


@dataclass(frozen=True)
class EditForm:
    source: str  # as it was when the form was opened
    key: str
    place: Place = ()
    changes: Changes = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # that bar saving

    @classmethod
    def opened(cls, source: str, *place: str) -> "EditForm":
        """It keeps what it first showed for as long as it stays on the screen."""
        state = st.session_state
        key = f"edit:{parse_condition(source).name}:{state.get('edits', 0)}:{place}"
        if not any(str(name).startswith(f"{key}:") for name in state):
            state[f"opened {key}"] = source
        return cls(state.get(f"opened {key}", source), key, place)

    @property
    def condition(self) -> Condition:
        return parse_condition(self.source)

    @property
    def is_new(self) -> bool:
        return NEW in self.place

    def at(self, *names: str) -> "EditForm":
        return replace(self, place=(*self.place, *names))

    def top(self, *names: str) -> "EditForm":
        return replace(self, place=names)

    def stored(self, *names: str) -> Any:
        return value_at(whole_content(self.source), (*self.place, *names))

    def set(self, name: str, value: Any) -> None:
        value = None if value in ("", [], {}) else value
        if value != self.stored(name):
            self.changes[(*self.place, name)] = value

    def text(self, name: str, label: str, **options: Any) -> str:
        shown = str(self.stored(name) or "")
        widget: Any = st.text_area if "height" in options else st.text_input
        return self._take(
            name, shown, widget(label, shown, key=self.key_of(name), **options).strip()
        )

    def number(self, name: str, label: str, default: float | None = None) -> Any:
        shown = default if (stored := self.stored(name)) is None else float(stored)
        return self._take(name, shown, self.typed_number(label, shown, name))

    def typed_number(self, label: str, shown: float | None, name: str) -> float | None:
        """In a text box, as a number box that starts with a value can never be emptied."""
        text = "" if shown is None else f"{shown:.10g}"
        value = typed_number(st.text_input(label, text, key=self.key_of(name), width=220), "")
        if isinstance(value, str):
            self.problems.append(f"“{value}” is not a number.")
            return shown
        return value

    def tick(self, name: str, label: str, default: bool = False) -> bool:
        shown = default if (stored := self.stored(name)) is None else stored
        return self._take(name, shown, st.checkbox(label, shown, key=self.key_of(name)))

    def lines(self, name: str, label: str, default: Iterable[str] = ()) -> list[str]:
        shown = list(map(str, self.stored(name) or default))
        return self._take(
            name, shown, lines(f"{label}, one on each line", shown, self.key_of(name))
        )

    def choice(
        self, name: str, label: str, choices: Mapping[Any, str], default: Any = None, **options: Any
    ) -> Any:
        shown = self.stored(name) or default
        place = list(choices).index(shown) if shown in choices else None
        options["placeholder"] = choices.get(None)
        value = st.selectbox(
            label, list(choices), place, choices.__getitem__, self.key_of(name), **options
        )
        if shown not in choices and shown is not None and value is None:
            self.problems.append(f"Choose anew for “{label}”, as “{shown}” is gone.")
        return self._take(name, shown, value)

    def several(self, name: str, label: str, choices: Mapping[str, str]) -> list[str]:
        stored = self.stored(name) or []
        shown = [stored] if isinstance(stored, str) else list(stored)
        names = {item: item for item in shown} | dict(choices)
        value = st.multiselect(
            label, list(names), shown, names.__getitem__, self.key_of(name), select_all=False
        )
        return self._take(name, shown, value)

    def spellings(self, column: str, meant: str, label: str) -> None:
        """The file's other words for one option or level."""
        codes = self.top("codes", column)
        shown = [code for code, meaning in (codes.stored() or {}).items() if meaning == meant]
        typed = lines(f"{label}, one on each line", shown, self.key_of(f"spellings of {meant}"))
        for code in {*typed} - {*shown}:
            others = {text.casefold(): key for text, key in (codes.stored() or {}).items()}
            owner = others.get(code.casefold()) or option_meaning(self.condition)(code)
            if owner not in (None, meant):
                self.problems.append(
                    f"“{code}” already means {self.condition.option_label(owner or '')}."
                )
        for code in {*shown} ^ {*typed}:
            codes.set(code, meant if code in typed else None)

    def key_of(self, name: str) -> str:
        return f"{self.key}:{self.place}:{name}"

    def keyed(self, key: str) -> Changes:
        """The changes, with the new item under its key."""
        return {
            tuple(key if name == NEW else name for name in place): key if value == NEW else value
            for place, value in self.changes.items()
        }

    def new_key(self, label: str, taken: Collection[str]) -> str:
        return fresh_key(label[:40], taken) if self.is_new else self.place[-1]

    def buttons(self, key: str = "", removed: Callable[[], Changes] | None = None) -> None:
        """`removed` gives what else must go with the item."""
        with st.container(horizontal=True):
            if st.button("Save", f"save {self.key}", type="primary"):
                self.save(self.keyed(key))
            if removed and not self.is_new:
                with st.popover("Remove", key=f"remove {self.key}"):
                    if st.button("Remove it", f"removed {self.key}"):
                        self.save(removed() | {self.place: None})

    def save(self, changes: Changes) -> None:
        if self.problems:
            raise InputError(" ".join(["Nothing was saved.", *self.problems]))
        if not changes:
            raise InputError("Nothing has been changed.")
        change_condition(user_store(), self.condition.name, changes, whole_content(self.source))
        saved("Saved.")

    def _take(self, name: str, shown: Any, value: Any) -> Any:
        if value != shown:
            self.set(name, value)
        return value


def or_none(words: str, choices: Mapping[str, str]) -> dict[str | None, str]:
    return dict([(None, words), *choices.items()])


def saved(notice: str) -> None:
    """Every form starts afresh."""
    st.session_state["edits"] = st.session_state.get("edits", 0) + 1
    st.session_state["notice"] = plain(notice)
    st.rerun()


def lines(label: str, shown: list[str], key: str) -> list[str]:
    typed = st.text_area(label, "\n".join(shown), height="content", key=key)
    return [line.strip() for line in typed.splitlines() if line.strip()]


def pick(source: str, section: str, what: str, labels: Mapping[str, str]) -> EditForm | None:
    """The form of the item that the user chooses, or of a new one."""
    names = {NEW: f"Add {what}"} | {
        key: label + f" ({key})" * (list(labels.values()).count(label) > 1)
        for key, label in labels.items()
    }
    state, name = st.session_state, parse_condition(source).name
    widget = f"pick:{name}:{section}:{state.get('edits', 0)}"
    # An open form stays, with what was typed, if someone else removes or relabels its item.
    picked, label = state.get(f"shown {widget}", (None, ""))
    if picked is not None and picked == state.get(widget):
        names[picked] = label
    key = st.selectbox(
        what.split(" ", 1)[1].capitalize(),
        list(names),
        None,
        names.__getitem__,
        widget,
        placeholder=f"Choose one of {len(labels)}, or add {what}",
        width=620,
    )
    state[f"shown {widget}"] = key, names.get(key or "", "")
    if key not in (None, NEW, *labels):
        st.warning("Someone else has removed this. To keep what you typed, add it anew.")
    if key is None:
        st.text(", ".join(labels.values()) if section != "rules" else "\n".join(labels.values()))
    return None if key is None else EditForm.opened(source, section, key)
