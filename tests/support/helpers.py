import io
import sys
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tandem.cli.main import main
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.hearing.reading import Mapping, parse_hearing
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.reader import parse_table
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import save_condition, stored_condition
from tandem.engine.store.consultations import load_visits, save_visits
from tandem.engine.store.database import FileStore, MemoryStore
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.table import recommendations
from tandem.engine.therapy.ranking.weights import checked_weights

ROOT = Path(__file__).parents[2]
TODAY = date.today()
PSORIASIS = parse_condition(built_in_source("psoriasis"))
HOSTILE = '**b** <img src=x onerror=alert(1)> ![i](http://127.0.0.1:9/i) #panic("x") :red[y]'

ASTHMA = """
name = "asthma"
title = "Asthma"
missing = ["Unknown"]

[codes.sex]
1 = "female"
2 = "male"

[options.a]
label = "Drug A"
[options.b]
label = "Drug B"
[options.c]
label = "Drug C"

[attributes.age]
label = "Age"
type = "number"
unit = "years"
range = [0, 120]
[attributes.count]
label = "Cell count"
type = "number"
[attributes.sex]
label = "Sex"
type = "category"
levels = ["female", "male"]
[attributes.smoker]
label = "Smokes"
type = "flag"

[aspects.gain]
label = "Gain"
period = "3 months"
type = "number"
worst = 0
best = 100
[aspects.attack]
label = "Attack"
period = "12 months"
type = "flag"
better = "no"
weight = 2
"""
CONDITION = parse_condition(ASTHMA)


def ago(days):
    return TODAY - timedelta(days=int(days))


def visits(rows, condition=CONDITION):
    return as_visits(pd.DataFrame(rows), condition)


def yes_no(truth):
    return np.where(truth, "yes", "no")


def cohort(size=600, seed=0):
    """A randomised cohort in which A gains 60, B 50 and C 40, and A brings more attacks."""
    random = np.random.default_rng(seed)
    option = random.choice(["a", "b", "c"], size)
    return pd.DataFrame(
        {
            "patient": [f"P{number:05}" for number in range(size)],
            "option": option,
            "age": random.integers(20, 80, size),
            "count": random.normal(300, 50, size).round(),
            "sex": random.choice(["female", "male"], size),
            "smoker": yes_no(random.random(size) < 0.3),
            "gain": (
                pd.Series(option).map({"a": 60, "b": 50, "c": 40}) + random.normal(0, 8, size)
            ).round(1),
            "attack": yes_no(random.random(size) < np.where(option == "a", 0.5, 0.1)),
        }
    )


def treated_twice(size=240):
    """All had C first and then A or B. Smokers gain 25 less on anything."""
    second = cohort(size).assign(date=ago(400))
    second["option"] = second["option"].replace("c", "b")
    second["gain"] = np.where(second["option"] == "a", 70, 55) + second["count"] % 10
    attacks = yes_no(np.random.default_rng(1).random(size) < 0.15)
    first = second.assign(date=ago(900), option="c", gain=45 + second["age"] % 10, attack=attacks)
    rows = pd.concat([first, second], ignore_index=True)
    return rows.assign(gain=rows["gain"] - 25 * (rows["smoker"] == "yes"))


def answer(rows, *question, condition=CONDITION, method="pooled", **weights):
    """The ranking, by option, for one patient given by their rows."""
    recommender = Recommender(condition, visits(rows, condition), TODAY)
    asked = visits([{"patient": "Q", **row} for row in question or [{}]], condition)
    table = recommendations(recommender, asked, checked_weights(condition, weights), method)
    return table.set_index("option")


def clinic_with(rows, source=ASTHMA, store=None):
    store, condition = store or MemoryStore(), parse_condition(source)
    with store.writing(Event("test")) as connection:
        save_condition(connection, source)
        save_visits(connection, condition, visits(rows, condition), "import")
    return condition_cache(store, condition.name)


def hearing_file(rows):
    table = parse_table(pd.DataFrame(rows).to_csv(index=False).encode(), "table.csv")
    return parse_hearing(table, Mapping(), Conventions(), TODAY)


def hearing_records(rows):
    store = MemoryStore()
    import_hearing(store, hearing_file(rows))
    with store.reading() as connection:
        return HearingRecords.load(connection)


def stored_visits(path, name="asthma"):
    with FileStore(path).reading() as connection:
        return load_visits(connection, stored_condition(connection, name).condition)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def table(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype={"patient": str})


class Terminal:
    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.store = folder, folder / "store.duckdb"
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["tandem", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *self._capsys.readouterr())

    def file(self, content, name="table.csv"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def load(self, content, *options):
        return self("import", "asthma.toml", self.file(content), *options)


def damage(path, start=12_288):
    content = bytearray(path.read_bytes())
    content[start : start + 64] = bytes(byte ^ 255 for byte in content[start : start + 64])
    path.write_bytes(content)
