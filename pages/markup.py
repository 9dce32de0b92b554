"""Drawing text and templates. Whatever a user wrote stays plain text."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import pandas as pd
import streamlit as st
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tandem.engine.common import Progress
from tandem.engine.text import Message, curves_drawing, icon_array, say, wording

Key = TypeVar("Key")
ASSETS = Path(__file__).with_name("assets")
# No more than Markdown reacts to, because screen readers get a label with its escapes.
MARKDOWN = r"(?m)[\\`*\[\]<>#|~$&]|^[-+=]|(?<=\d)[.)](?=\s)|(?<![^\W_])_|_(?![^\W_])"

_templates = Environment(
    loader=FileSystemLoader(ASSETS),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"wording": wording, "say": say, "log2": math.log2, "_": str}
_templates.filters["icon_array"] = lambda *args: "data:image/svg+xml," + quote(icon_array(*args))
_templates.filters["curves"] = lambda *args: "data:image/svg+xml," + quote(curves_drawing(*args))


def set_up_page() -> None:
    st.set_page_config("Tandem", page_icon=ASSETS / "icon.svg", layout="wide")
    st.logo(ASSETS / "logo.svg", size="large")
    st.html(ASSETS / "style.css")
    if notice := st.session_state.pop("notice", None):
        st.toast(notice)
    # Always drawn, so that what follows keeps its place, and its state, when a message comes.
    with st.container(key="messages"):
        st.html(
            f"<script>{(ASSETS / 'refocus.js').read_text()}</script>", unsafe_allow_javascript=True
        )
        if problem := st.session_state.pop("problem", None):
            error(problem)


def plain(text: object) -> str:
    """For labels and messages, which Streamlit reads as Markdown."""
    escaped = re.sub(MARKDOWN, r"\\\g<0>", str(text))
    # Links, emoji and icons are found after escapes are undone; a word joiner breaks them up.
    return re.sub(r"[:@](?=\S)|www(?=\.)", "\\g<0>\u2060", escaped)


def plain_lines(text: object) -> str:
    return plain(text).replace("\n", "  \n")


def html(template: str, **content: object) -> str:
    return _templates.get_template(f"{template}.html").render(content)


def draw(template: str, **content: object) -> None:
    st.html(html(template, **content))


def table(rows: pd.DataFrame) -> None:
    draw("table", table=rows.astype(object).map(_cell))


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    bar = st.empty()
    bar.progress(0.0, f"{label}…")
    try:
        yield lambda done, total: bar.progress(done / max(total, 1), f"{label}: {done} of {total}")
    finally:
        bar.empty()


def method_choice(tool: str, labels: dict[Key, str]) -> Key:
    with st.popover("Method"):
        return method_radio(tool, labels)


def method_radio(tool: str, labels: dict[Key, str]) -> Key:
    return st.radio(
        "Method",
        list(labels),
        format_func=labels.__getitem__,
        key=f"{tool}:method",
        persist_state="session",
    )


def go_to(address: str) -> None:
    st.switch_page(st.session_state["pages"][address])


def print_button(
    make: Callable[[], bytes],
    file: str,
    label: str = "Print",
    key: str = "print",
    primary: bool = False,
) -> None:
    st.download_button(
        f"{label} (PDF)",
        make,
        file,
        "application/pdf",
        key,
        icon=":material/download:",
        type="primary" if primary else "secondary",
        on_click="ignore",
    )


def download(label: str, text: str, name: str, key: str | None = None) -> None:
    # The byte-order mark makes Excel read a CSV file as UTF-8.
    content = text.encode("utf-8-sig" if name.endswith(".csv") else "utf-8")
    st.download_button(label, content, name, key=key, icon=":material/download:", on_click="ignore")


def simulated_badge(simulated: bool) -> None:
    if simulated:
        st.html(html("simulated"), width="content")


def error(problem: Exception | Message | str) -> None:
    st.error(plain_lines(problem))


def _cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return "< 0.001" if 0 < value < 0.0005 else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
