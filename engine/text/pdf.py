"""The one way to a PDF. All text reaches a template as data, so none of it runs as markup."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import typst

from tandem.engine.text.language import ENGLISH, Language, language_of

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class PrintSection:
    heading: str
    lines: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    icons: str = ""


def pdf(template: str, content: dict[str, object], simulated: bool, language: Language) -> bytes:
    """`content` has the heading, and what it is about."""
    _ = language.gettext
    warning = _("Simulated demo. These figures do not describe real patients.")
    content = content | {"simulated": warning * simulated, "language": language.code.split("_")[0]}
    source = b"".join((FOLDER / f"{name}.typ").read_bytes() for name in ("common", template))
    return typst.compile(source, sys_inputs={"content": json.dumps(content)})


def sheet(
    heading: str,
    about: list[str],
    simulated: bool,
    answer: str,
    sections: list[PrintSection],
    note: str,
    language: Language | None = None,
) -> bytes:
    content = {"heading": heading, "about": list(map(one_line, about))}
    language = language or language_of(ENGLISH)
    note = f"{note} {language.credit}".strip()
    rest: dict[str, object] = {
        "answer": answer,
        "sections": list(map(asdict, sections)),
        "note": note,
    }
    return pdf("sheet", rest | content, simulated, language)


def one_line(text: str) -> str:
    return " ".join(text.split())
