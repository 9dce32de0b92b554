"""The one way to a PDF. All text reaches a template as data, so none of it runs as markup."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import typst

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class PrintSection:
    heading: str
    lines: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    icons: str = ""


def pdf(template: str, content: dict[str, object]) -> bytes:
    """`content` has the heading, what it is about, and whether it is simulated."""
    source = b"".join((FOLDER / f"{name}.typ").read_bytes() for name in ("common", template))
    return typst.compile(source, sys_inputs={"content": json.dumps(content)})


def sheet(
    heading: str,
    about: list[str],
    simulated: bool,
    answer: str,
    sections: list[PrintSection],
    note: str,
) -> bytes:
    content = {"heading": heading, "about": list(map(one_line, about)), "simulated": simulated}
    return pdf(
        "sheet", content | {"answer": answer, "sections": list(map(asdict, sections)), "note": note}
    )


def one_line(text: str) -> str:
    return " ".join(text.split())
