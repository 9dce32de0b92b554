"""Imports through the Python interface, with the notes that they give."""

from pathlib import Path

import pandas as pd

import tandem
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.exporting import as_import_file, exported
from tandem.engine.store.database import FileStore
from tests.support.helpers import ROOT, stored_visits


class Clinic:
    def __init__(self, folder, inputs):
        self.folder, self.inputs, self.notes = folder, inputs, []
        self.store = tandem.open(folder / "store.duckdb", on_note=self.notes.append)

    def load(self, table, condition="demo", **answers):
        """`table` is a file's name in tests/inputs, a path, a file's content or a DataFrame."""
        if isinstance(table, bytes) or (isinstance(table, str) and "\n" in table):
            content, table = table, self.folder / "table"
            table.write_bytes(content if isinstance(content, bytes) else content.encode())
        elif isinstance(table, str):
            table = self.inputs / table
        if not isinstance(condition, Path):
            folder = ROOT / "docs/examples" if condition == "asthma" else self.inputs
            condition = folder / f"{condition}.toml"
        self.notes.clear()
        self.summary = self.store.import_table(condition, table, **answers)
        return self.visits(parse_condition(condition.read_text()).name)

    def visits(self, name="demo"):
        return stored_visits(self.store.path, name)

    def exported_file(self, name="demo"):
        return as_import_file(*exported(FileStore(self.store.path), name))

    @property
    def said(self):
        return "\n".join(self.notes)


def column(rows, key):
    values = rows[key].dt.strftime("%Y-%m-%d") if key == "date" else rows[key]
    return [None if pd.isna(value) else value for value in values]
