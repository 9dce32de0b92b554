import ast
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from typer.main import get_command

from tandem.cli.main import app
from tandem.engine.conditions.base import Section
from tandem.engine.therapy.methods.registry import METHODS

ROOT = Path(__file__).parents[1]


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


@pytest.mark.parametrize(
    ("folder", "barred"),
    [
        ("engine", ("streamlit", "typer", "tandem.pages", "tandem.cli", "tandem.data")),
        ("data", ("streamlit", "typer", "tandem.pages", "tandem.cli")),
        ("cli", ("duckdb", "tandem.pages")),
        ("pages", ("duckdb", "numpy", "scipy", "sklearn", "statsmodels", "phik", "tandem.cli")),
    ],
)
def test_imports_run_one_way(folder, barred):
    assert [name for name in imports(folder) if name.startswith(barred)] == []


def test_the_fronts_run_no_sql():
    sources = [path for name in ("pages", "cli") for path in (ROOT / name).rglob("*.py")]
    pattern = r"\.(execute|sql|register)\(|store\.sql import .*\b(run|changed_rows)\b"
    assert [path.name for path in sources if re.search(pattern, path.read_text())] == []


def test_every_method_is_described():
    text = (ROOT / "docs/methods/therapy.md").read_text()
    assert [name for name in METHODS if f"`{name}`" not in text] == []


def test_the_docs_links_lead_somewhere():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_every_command_is_documented():
    text = (ROOT / "docs/commands.md").read_text()
    names = [
        f"{name} {inner}".strip()
        for name, command in get_command(app).commands.items()
        for inner in getattr(command, "commands", [""])
    ]
    assert [name for name in names if f"| `{name}" not in text] == []


def test_every_key_of_a_condition_a_mapping_and_a_card_is_documented():
    def sections(base):
        return [base, *(own for child in base.__subclasses__() for own in sections(child))]

    text = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("conditions", "files"))
    keys = {
        field.alias or name for own in sections(Section) for name, field in own.model_fields.items()
    }
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_the_commands_in_the_readme_and_the_docs_run(terminal):
    shutil.copytree(ROOT / "docs/examples", terminal.folder / "docs/examples")
    text = "".join((ROOT / name).read_text() for name in ("README.md", "docs/commands.md"))
    results = [terminal(*shlex.split(line)) for line in re.findall(r"^tandem (.+)$", text, re.M)]
    assert [ran.err for ran in results if ran.code or not ran.out] == []
    assert "Can lower the mood" in results[1].out


def test_the_wheel_holds_every_file_of_the_product(tmp_path):
    source = shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=shutil.ignore_patterns(
            ".venv", ".git", "*cache*", "build", "*.egg-info", "secrets.toml"
        ),
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    shipped = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    folders = (".streamlit", "cli", "data", "engine", "pages", "sql")
    needed = [path for name in folders for path in (source / name).rglob("*") if path.is_file()]
    assert {f"tandem/{path.relative_to(source).as_posix()}" for path in needed} <= shipped
