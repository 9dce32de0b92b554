"""`python -m benchmarks [NAME…]` measures, and rewrites those tables of docs/figures.md."""

import os
import re
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd

PAGE = Path(__file__).parents[1] / "docs" / "figures.md"


def markdown(title: str, table: pd.DataFrame) -> str:
    cells = table.astype(object).fillna("–").itertuples(index=False)
    rows = (table.columns, ["---"] * table.shape[1], *cells)
    return f"**{title}**\n\n" * bool(title) + "".join(
        f"| {' | '.join(map(str, row))} |\n" for row in rows
    )


# As for a user, the commands that are timed compile their source once and not at each start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for name in sys.argv[1:] or re.findall(r"<!-- (\w+) -->", PAGE.read_text(encoding="utf-8")):
    found = import_module(f"benchmarks.{name}").measure()
    tables = found.items() if isinstance(found, dict) else [("", found)]
    text = "\n".join(markdown(*table) for table in tables)
    print(text, flush=True)
    before, start, rest = PAGE.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition(f"<!-- /{name} -->")
    PAGE.write_text(f"{before}{start}\n{text}\n{end}{after}", encoding="utf-8")
