import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tandem.engine.records.snapshot import condition_cache
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import save_visits
from tandem.engine.store.database import FileStore
from tests.support.browser import TANDEM
from tests.support.helpers import CONDITION, TODAY, clinic_with, cohort, visits


def test_values_come_back_as_they_went_in(tmp_path):
    rows = cohort(50).assign(date=TODAY, stop_date=TODAY, site="x'; DROP TABLE entries; --")
    rows.loc[::3, ["age", "smoker"]] = None
    clinic = clinic_with(rows, store=FileStore(tmp_path / "a b's.duckdb"))
    assert clinic.records(TODAY).visits.equals(visits(rows))


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_only_the_owner_can_read_the_store(terminal):
    os.umask(0o022)
    terminal.load(cohort(5))
    assert terminal.store.stat().st_mode & 0o777 == 0o600


def test_reading_does_not_create_a_store(terminal):
    assert "tandem import" in terminal("recommend", "asthma", "x.csv").err
    assert not terminal.store.exists()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("INSERT INTO migrations VALUES (999, now())", "newer Tandem"),
        ("DROP TABLE migrations", "not a Tandem store"),
    ],
)
def test_a_newer_or_foreign_store_is_refused_untouched(terminal, statement, message):
    terminal.load(cohort(5))
    with duckdb.connect(terminal.store) as connection:
        connection.execute(statement)
    before = terminal.store.read_bytes()
    for ran in (terminal.load(cohort(6)), terminal("recommend", "asthma", "table.csv")):
        assert ran.code == 2
        assert message in ran.err
    assert terminal.store.read_bytes() == before


def test_a_table_named_as_the_store_is_left_alone(terminal):
    name = terminal.file(cohort(5))
    before = (terminal.folder / name).read_bytes()
    assert terminal("--db", name, "import", "asthma.toml", name).code == 2
    assert (terminal.folder / name).read_bytes() == before


def test_a_command_waits_for_another_process(terminal):
    terminal.load(cohort(5))
    hold = (
        "import duckdb, time; c = duckdb.connect('store.duckdb'); print(flush=True); time.sleep(1)"
    )
    with subprocess.Popen([sys.executable, "-c", hold], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert terminal.load(cohort(8)).code == 0


def test_threads_and_a_command_write_at_once_and_the_app_sees_all(terminal):
    terminal.load(cohort(5))
    clinic = condition_cache(FileStore(terminal.store), "asthma")
    first = clinic.records(TODAY)
    assert clinic.records(TODAY) is first

    def add(number):
        with clinic.store.writing(Event("test")) as connection:
            save_visits(connection, CONDITION, visits([{"patient": f"T{number}"}]), "app")

    command = subprocess.Popen([*TANDEM, "import", "asthma", terminal.file(cohort(50))])
    added = 0
    with ThreadPoolExecutor(4) as pool:
        while command.poll() is None:
            added += len(list(pool.map(add, range(added, added + 4))))
    assert command.returncode == 0
    assert len(clinic.records(TODAY).visits) == 50 + added
