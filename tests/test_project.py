import ast
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from typer.main import get_command

from tandem.cli.main import app
from tandem.engine.conditions.base import Section
from tandem.engine.therapy.methods.registry import METHODS

ROOT = Path(__file__).parents[1]


TOOLS = ("therapy", "cases", "risk", "hearing", "goals")
# From the bottom up. A layer imports only from those below it, and no tool imports another.
LAYERS = ("common", "text", "measures", "conditions", "store", "records", "io")


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                is_parent = node.module == "tandem.engine"
                yield from (node.module + f".{alias.name}" * is_parent for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "barred"),
    [
        (
            "engine",
            ("streamlit", "typer", "tandem.api", "tandem.pages", "tandem.cli", "tandem.data"),
        ),
        ("data", ("streamlit", "typer", "tandem.api", "tandem.pages", "tandem.cli")),
        ("api", ("streamlit", "typer", "duckdb", "tandem.pages", "tandem.cli")),
        ("cli", ("duckdb", "tandem.pages")),
        ("pages", ("duckdb", "numpy", "scipy", "sklearn", "statsmodels", "phik", "tandem.cli")),
        ("tests", ("benchmarks",)),
    ],
)
def test_imports_run_one_way(folder, barred):
    assert [name for name in imports(folder) if name.startswith(barred)] == []


@pytest.mark.parametrize("layer", [*LAYERS, *TOOLS])
def test_a_layer_imports_only_from_those_below_it(layer):
    below = LAYERS[: LAYERS.index(layer)] if layer in LAYERS else LAYERS
    used = {
        name.split(".")[2]
        for name in imports(f"engine/{layer}")
        if name.startswith("tandem.engine.")
    }
    assert used <= {layer, *below}


def test_every_file_of_the_engine_is_in_a_layer_that_the_docs_describe():
    found = {path.relative_to(ROOT / "engine").parts[0] for path in (ROOT / "engine").rglob("*.py")}
    assert found == {"__init__.py", *LAYERS, *TOOLS}
    text = (ROOT / "docs/architecture.md").read_text()
    assert [name for name in (*LAYERS, *TOOLS) if f"`engine/{name}/`" not in text] == []


def test_the_fronts_use_only_what_each_package_offers():
    names = (name for front in ("api", "cli", "pages") for name in imports(front))
    assert [
        name for name in names if name.startswith("tandem.engine.") and name.count(".") > 2
    ] == []


def test_no_two_classes_share_a_name():
    sources = (
        path
        for name in ("api", "cli", "data", "engine", "pages")
        for path in (ROOT / name).rglob("*.py")
    )
    counts = Counter(
        name for path in sources for name in re.findall(r"^class (\w+)", path.read_text(), re.M)
    )
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_catalogue_has_every_message_that_the_code_names():
    sources = [
        *(ROOT / "engine").rglob("*.py"),
        *(ROOT / "pages").rglob("*.py"),
        *(ROOT / "pages").rglob("*.html"),
    ]
    named = {
        key
        for path in sources
        for key in re.findall(r"""(?:Message|say)\(\s*["'](\w+\.\w+)["']""", path.read_text())
    }
    catalogue = tomllib.loads((ROOT / "engine/text/en.toml").read_text(encoding="utf-8"))
    assert len(named) > 40
    assert named <= {f"{table}.{key}" for table, keys in catalogue.items() for key in keys}


def test_the_fronts_run_no_sql():
    sources = [path for name in ("api", "pages", "cli") for path in (ROOT / name).rglob("*.py")]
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
            anchors = [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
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
        return [base, *(kind for child in base.__subclasses__() for kind in sections(child))]

    text = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("conditions", "files"))
    keys = {
        field.alias or name
        for kind in sections(Section)
        for name, field in kind.model_fields.items()
    }
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_the_commands_in_the_readme_and_the_docs_run(terminal):
    shutil.copytree(ROOT / "docs/examples", terminal.folder / "docs/examples")
    text = "".join((ROOT / name).read_text() for name in ("README.md", "docs/commands.md"))
    results = [terminal(*shlex.split(line)) for line in re.findall(r"^tandem (.+)$", text, re.M)]
    assert [ran.err for ran in results if ran.code or not ran.out] == []
    assert "Can lower the mood" in results[1].out


@pytest.mark.parametrize("page", ["python.md", "tutorial.md", "extending.md"])
def test_the_docs_python_examples_run(terminal, page):
    shutil.copytree(ROOT / "docs/examples", terminal.folder / "docs/examples")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert examples
    ran = subprocess.run(
        [sys.executable, "-c", "\n".join(examples)], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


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
    folders = (".streamlit", "api", "cli", "data", "engine", "pages", "sql")
    needed = [path for name in folders for path in (source / name).rglob("*") if path.is_file()]
    assert {f"tandem/{path.relative_to(source).as_posix()}" for path in needed} <= shipped


def test_the_main_page_starts_without_the_slow_libraries():
    slow = ["altair", "bs4", "openpyxl", "scipy.optimize", "scipy.stats", "sklearn"]
    script = f"import sys, tandem.pages.consultation.page; print(sys.modules.keys() & {slow})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
