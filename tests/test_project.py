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
        ("pages", ("duckdb", "numpy", "scipy", "tandem.cli", "tandem.engine.store.sql")),
    ],
)
def test_imports_run_one_way(folder, barred):
    assert [name for name in imports(folder) if name.startswith(barred)] == []


def test_every_command_is_documented():
    text = (ROOT / "docs/commands.md").read_text()
    assert [name for name in get_command(app).commands if f"| `{name}" not in text] == []


def test_every_key_of_a_condition_file_is_documented():
    def sections(base):
        return [base, *(own for child in base.__subclasses__() for own in sections(child))]

    text = (ROOT / "docs/conditions.md").read_text()
    keys = {
        field.alias or name for own in sections(Section) for name, field in own.model_fields.items()
    }
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_the_readmes_commands_run(terminal, monkeypatch):
    monkeypatch.chdir(ROOT)
    lines = re.findall(r"^tandem (.+)$", (ROOT / "README.md").read_text(), re.M)
    results = [terminal(*shlex.split(line)) for line in lines]
    assert {ran.code for ran in results} == {0}
    assert "Can lower the mood" in results[-1].out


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
