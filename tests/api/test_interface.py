import io
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import tandem
from tandem.cli.main import app
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.store.database import FileStore
from tandem.engine.therapy.evaluation.self_check import self_check_of
from tandem.engine.therapy.methods.pooled.learning import Learner
from tests.support.helpers import ASTHMA, ROOT, ago, cohort

EXAMPLES = ROOT / "docs/examples"


@pytest.fixture
def store(terminal):
    opened = tandem.open(on_note=lambda note: None)
    opened.import_table("asthma.toml", cohort(90))
    return opened


def test_importing_the_package_loads_no_heavy_library():
    code = (
        "import sys, tandem; tandem.InputError; print({'streamlit', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_command_but_serve_has_a_documented_method():
    names = {
        f"{name}_{inner}".strip("_")
        for name, command in get_command(app).commands.items()
        for inner in getattr(command, "commands", [""])
    }
    text = (ROOT / "docs/python.md").read_text()
    for name in names - {"serve", "import"} | {"import_table"}:
        assert getattr(tandem.ClinicStore, name).__doc__
        assert f"`{name}(" in text


def test_a_method_gives_the_table_that_its_command_prints(store, terminal):
    asked = cohort(3, seed=5).assign(patient=["x", "y", "z"])
    file = terminal.file(asked)
    store.hearing_import(EXAMPLES / "hearing.csv")
    store.goals_import(
        *(pd.read_csv(EXAMPLES / f"{name}.csv") for name in ("assessments", "programme"))
    )
    store.risk_fit("asthma", "attack", "card.json", attributes=["age"])
    tests, children = EXAMPLES / "audiograms.csv", EXAMPLES / "assessments.csv"
    for table, command in (
        (
            store.recommend("asthma", asked, {"attack": 5}),
            f"recommend asthma {file} --weight attack=5",
        ),
        (
            store.evaluate("asthma", ["base-eff"], jobs=1),
            "evaluate asthma --method base-eff --jobs 1",
        ),
        (store.cases("asthma", asked), f"cases asthma {file}"),
        (store.risk_predict(asked, ["card.json"]), f"risk predict {file} card.json"),
        (store.hearing_classify(pd.read_csv(tests)), f"hearing classify {tests}"),
        (store.goals_suggest(pd.read_csv(children)), f"goals suggest {children}"),
        (store.export("asthma"), "export asthma"),
    ):
        printed = terminal(*command.split(), "--format=csv").table
        assert len(printed)
        pd.testing.assert_frame_equal(
            pd.read_csv(io.StringIO(table.to_csv(index=False)), dtype={"patient": str}),
            printed,
            check_dtype=False,
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda store: store.recommend("asthma", cohort(1), {"attack": "much"}), "valid number"),
        (lambda store: store.recommend("asthma", cohort(1), {"atack": 1}), "'attack'"),
        (lambda store: store.recommend("asthma", [1, 2]), "wrong arguments"),
        (lambda store: store.recommend("asthma", "absent.csv"), "Cannot read"),
        (lambda store: store.recommend("asthma", cohort(1)[:0]), "no rows"),
        (
            lambda store: store.recommend("asthma", cohort(3).assign(age=[1, 2, np.inf])),
            "row 2, column 'age'",
        ),
        (lambda store: store.cases("asthma", cohort(1), method="votes"), "'vote' or 'paper'"),
        (lambda store: store.evaluate("asthmo"), "'asthma'"),
    ],
)
def test_bad_input_raises_input_error(store, call, message):
    with pytest.raises(tandem.InputError, match=message):
        call(store)


@pytest.mark.parametrize("as_parquet", [False, True])
def test_typed_values_stay_what_they_are(terminal, as_parquet):
    rows = pd.DataFrame(
        {
            "patient": [12345678901234567, 7, 8],
            "date": pd.to_datetime(["2020-03-04 23:30"] * 3).tz_localize("Europe/Berlin"),
            "option": pd.Categorical(["a", "b", "c"]),
            "age": np.array([1.234, 40.1, np.nan], np.float32),
            "count": [Decimal("1.234"), Decimal("1E+3"), None],
            "sex": [1.0, 2.0, np.nan],
            "smoker": pd.array([True, False, None]),
            "gain": [0.1 + 0.2, 1e-7, 1234.567],
        }
    ).set_index("patient")
    if as_parquet:
        rows.to_parquet("rows.parquet")
    store = tandem.open()
    store.import_table("asthma.toml", "rows.parquet" if as_parquet else rows, decimal=",")
    stored = store.export("asthma").drop(columns=["site", "stop_date", "stop_reason", "attack"])
    assert stored.astype(object).where(stored.notna(), None).values.tolist() == [
        ["12345678901234567", "2020-03-04", "a", 1.234, 1.234, "female", "yes", 0.1 + 0.2],
        ["7", "2020-03-04", "b", 40.1, 1000, "male", "no", 1e-7],
        ["8", "2020-03-04", "c", None, None, None, None, 1234.567],
    ]


def test_a_typed_number_does_not_settle_a_text_columns_decimal_mark(terminal):
    rows = pd.DataFrame({"patient": ["p"], "option": "a", "age": 40.5, "count": "1,234"})
    with pytest.raises(tandem.InputError, match="decimal mark"):
        tandem.open().import_table("asthma.toml", rows)


def test_an_export_imports_as_the_same_records(store):
    exported = store.export("asthma")
    other = tandem.open("other.duckdb")
    other.import_table("asthma.toml", exported)
    assert other.export("asthma").equals(exported)


def test_relabelling_refits_nothing_and_lapses_no_self_check(store, terminal, monkeypatch):
    store.evaluate("asthma", ["pooled"], jobs=1)
    before = store.recommend("asthma", cohort(2), file_only=True)
    renamed = (
        ASTHMA.replace('"Age"', '"Alter"').replace("Drug A", "Aspirin").replace('"Unknown"', '"?"')
    )
    store.import_table(
        terminal.file(renamed + '[columns]\nage = "Years"', "asthma.toml"), cohort(90)[:1]
    )
    monkeypatch.setattr(Learner, "_learn", None)
    assert store.recommend("asthma", cohort(2), file_only=True)["fit"].equals(before["fit"])
    records = condition_cache(FileStore(store.path), "asthma").records()
    assert self_check_of(records).is_current(records)


def test_an_analyst_can_query_each_conditions_views(store, terminal):
    hostile = ASTHMA.replace('name = "asthma"', 'name = "Asthma"').replace(
        "attributes.count", 'attributes."text"'
    )
    hostile = hostile.replace('title = "Asthma"', 'title = "Another"')
    store.import_table(terminal.file(hostile, "other.toml"), cohort(2).assign(date=ago(9), text=5))
    rows = cohort(90)
    store.erase("P00089", "asthma")
    with duckdb.connect(store.path, read_only=True) as connection:
        visits = connection.sql("FROM condition_views.asthma_consultations ORDER BY patient").df()
        means = connection.sql(
            "SELECT option, avg(number) FROM condition_views.asthma_outcomes "
            "WHERE aspect = 'gain' AND smoker = 'yes' GROUP BY option"
        ).fetchall()
        other = connection.sql(
            'SELECT text FROM condition_views."^Asthma_consultations"'
        ).fetchall()
    assert list(visits["age"]) == list(rows["age"][:89])
    expected = rows[:89].query("smoker == 'yes'").groupby("option")["gain"].mean()
    assert dict(means) == pytest.approx(expected.to_dict())
    assert other == [(5,), (5,)]
