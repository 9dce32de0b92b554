"""Nothing is lost: kills, full disks, backups, migrations and erasure."""

import gzip
import resource
import shutil
import subprocess
import sys
import time

import duckdb
import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.records.editing import corrections
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.records.visit import Visit
from tandem.engine.store import migrations, sql
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
from tandem.engine.therapy.consultation.decisions import decisions_of
from tandem.engine.therapy.consultation.handout import handout
from tandem.engine.therapy.ranking.recommender import recommender_of
from tests.support.browser import TANDEM
from tests.support.helpers import CONDITION, ROOT, TODAY, ago, cohort, stored_visits

STORES = ROOT / "tests/stores"
SECRET = "Zebedee-Quixote"
# Says when it is about to touch the store, so that a kill lands in the part that matters.
ANNOUNCING = """
import sys
from tandem.cli.main import main
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
opening = FileStore.open_for_writing
FileStore.open_for_writing = lambda self: print(flush=True) or opening(self)
main()
"""
SAVING = """
from datetime import date
from pathlib import Path
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.records.visit import Visit
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
clinic = condition_cache(FileStore(Path("store.duckdb")), "asthma")
records = clinic.records(date.today())
visit = Visit(records.condition, "P00001", date.today(), records.visits_of("P00001"))
for number in range(10_000):
    visit.values |= {"age": number % 100 + 0.0, "count": number % 100 + 0.0}
    visit.save(clinic.store)
    print(number, flush=True)
"""


def contents(path):
    """Every table's rows but the audit trail's."""
    with duckdb.connect(path, read_only=True) as connection:
        tables = [
            name for (name,) in sql.run(connection, "select_tables").fetchall() if name != "audit"
        ]
        return {name: connection.execute(f"FROM {name} ORDER BY ALL").fetchall() for name in tables}


def run_for(seconds, *arguments):
    """Kills the command so long after it reaches the store. Returns how long it ran from then."""
    command = [sys.executable, "-c", ANNOUNCING, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        started = time.monotonic()
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.kill()
    return time.monotonic() - started


@pytest.fixture
def released(terminal):
    terminal.store.write_bytes(gzip.decompress((STORES / "format-1.duckdb.gz").read_bytes()))
    return condition_cache(FileStore(terminal.store), "psoriasis")


@pytest.mark.parametrize("command", [("import", "asthma", "big.csv"), ("erase", "P00001", "--yes")])
def test_a_killed_command_leaves_the_store_as_it_was_or_complete(terminal, command):
    terminal.load(cohort(10_000))
    terminal.file(cohort(20_000, seed=1), "big.csv")
    original, before = terminal.store.read_bytes(), stored_visits(terminal.store)
    duration = run_for(120, *command)
    after, undone = stored_visits(terminal.store), 0
    assert not after.equals(before)
    for share in (0.02, 0.15, 0.3, 0.45, 0.6, 0.75):
        (terminal.folder / "store.duckdb.wal").unlink(missing_ok=True)
        terminal.store.write_bytes(original)
        run_for(share * duration, *command)
        found = stored_visits(terminal.store)
        assert found.equals(before) or found.equals(after)
        assert not list(terminal.folder.glob("*tandem-part*"))
        undone += found.equals(before)
    assert undone


@pytest.mark.parametrize("delay", [0, 0.03, 0.06, 0.09])
def test_a_killed_save_is_whole_and_keeps_those_before(terminal, delay):
    terminal.load(cohort(10))
    with subprocess.Popen([sys.executable, "-c", SAVING], stdout=subprocess.PIPE) as process:
        done = [process.stdout.readline() for _ in range(3)]
        time.sleep(delay)
        process.kill()
        done += process.stdout.readlines()
    saved = stored_visits(terminal.store).dropna(subset="date").iloc[0]
    assert saved["age"] == saved["count"] >= int(done[-1])


@pytest.mark.parametrize(
    "command", [("import", "asthma", "big.csv"), ("erase", "P00001", "--yes"), ("backup", "copy")]
)
def test_a_full_disk_gives_an_error_and_loses_nothing(terminal, command):
    terminal.load(cohort(100))
    terminal.file(cohort(20_000, seed=1), "big.csv")
    before = stored_visits(terminal.store)
    # No file may grow past this size, which is how a full disk looks to a writer.
    ran = subprocess.run(
        [*TANDEM, *command],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, "Traceback" in ran.stderr) == (2, False), ran.stderr
    assert stored_visits(terminal.store).equals(before)
    assert not (terminal.folder / "copy").exists()


@pytest.mark.parametrize("version", migrations.MIGRATIONS)
def test_a_store_of_every_released_format_opens_whole(terminal, version):
    terminal.store.write_bytes(
        gzip.decompress((STORES / f"format-{version}.duckdb.gz").read_bytes())
    )
    clinic = condition_cache(FileStore(terminal.store), "psoriasis")
    records = clinic.records(TODAY)
    (decision,) = decisions_of(clinic, SECRET)
    assert records.visits["patient"].nunique() == 61
    assert len(records.trials) == (8 if version >= 9 else 0)
    assert (decision.option, decision.note, len(decision.comparison.choices)) == (
        "top",
        "A private note",
        22,
    )
    assert list(corrections(clinic.store, records.condition, SECRET)["Earlier value"]) == ["12"]
    assert handout(decision).startswith(b"%PDF")
    with clinic.store.reading() as connection:
        query = (
            "SELECT patient, option, note, stands, pasi FROM condition_views.psoriasis_decisions"
        )
        assert connection.sql(query).fetchall() == [(SECRET, "top", "A private note", True, 14)]


def test_a_migration_backs_up_first(released, terminal, monkeypatch):
    before = contents(terminal.store)
    shutil.copytree(sql.SQL_FOLDER, terminal.folder / "sql")
    (terminal.folder / "sql/later.sql").write_text("CREATE TABLE later (consultation BIGINT);")
    monkeypatch.setattr(sql, "SQL_FOLDER", terminal.folder / "sql")
    monkeypatch.setitem(migrations.MIGRATIONS, 99, "later")
    released.records(TODAY)
    assert contents(terminal.store)["later"] == []
    assert contents(next(terminal.folder.glob("*.backup"))) == before


def test_restore_brings_back_everything_and_never_overwrites_unasked(released, terminal):
    with released.store.writing(Event("added a table")) as connection:
        connection.execute("CREATE TABLE later AS SELECT 1 AS consultation")
    before = contents(terminal.store)
    assert terminal("backup", "it's a copy").code == 0
    assert (terminal.folder / "it's a copy").stat().st_mode & 0o777 == 0o600
    assert "exists" in terminal("backup", "it's a copy").err
    terminal.load(cohort(5))
    assert "--yes" in terminal("restore", "it's a copy").err
    assert terminal("restore", "table.csv", "--yes").code == 2
    assert len(stored_visits(terminal.store)) == 5
    assert terminal("restore", "it's a copy", "--yes").code == 0
    assert len(stored_visits(next(terminal.folder.glob("*before-restore*")))) == 5
    assert terminal("--db", "new/store", "restore", "it's a copy").code == 0
    assert contents(terminal.store) == contents("new/store") == before
    terminal.load(cohort(5))
    ids = [row[0] for row in contents(terminal.store)["consultations"]]
    assert len(set(ids)) == len(ids)


def test_erasure_reaches_every_table_the_files_bytes_and_the_models(released, terminal):
    with duckdb.connect(terminal.store) as connection:
        connection.execute(
            f"CREATE TABLE later AS SELECT 'psoriasis' AS condition, '{SECRET}' AS patient"
        )
    before = released.records(TODAY)
    recommender_of(before).pooled.model("adverse_event")
    open_visit = Visit(before.condition, SECRET, TODAY, before.visits_of(SECRET))
    assert "--yes" in terminal("erase", SECRET).err
    assert SECRET.encode() in terminal.store.read_bytes()
    assert list(terminal.folder.glob("*.models/*.npz"))

    ran = terminal("erase", SECRET.lower(), "--yes")
    assert "Older backups" in ran.out
    assert not list(terminal.folder.glob("*.models"))
    left = b"".join(path.read_bytes() for path in terminal.folder.iterdir())
    assert SECRET.encode() not in left
    upgraded_from = contents(released.store.copy_from_before(2))
    assert len(upgraded_from["migrations"]) == 1
    assert upgraded_from["consultations"] == contents(terminal.store)["consultations"]
    tables = contents(terminal.store)
    assert len(tables["erasures"]) == 1
    assert tables["decisions"] == tables["corrections"] == tables["later"] == []
    assert {row[0] for row in tables["entries"]} == {row[0] for row in tables["consultations"]}
    assert SECRET not in terminal("audit").out
    after = released.records(TODAY)
    assert after.visits.equals(before.visits[before.visits["patient"] != SECRET])
    recommender_of(before).pooled.model("effectiveness")  # a fit that was under way is not kept
    assert not list(terminal.folder.glob("*.models"))
    with pytest.raises(InputError, match="erased"):
        open_visit.save(released.store)
    terminal.load(cohort(5))
    assert stored_visits(terminal.store, "psoriasis").equals(after.visits)


def test_erasure_asks_which_condition_and_spares_the_other(released, terminal):
    terminal.load(f"patient,option\n{SECRET},a\n")
    assert "asthma, psoriasis. Say which with --from" in terminal("erase", SECRET, "--yes").err
    assert terminal("erase", SECRET, "--from", "asthma", "--yes").code == 0
    assert stored_visits(terminal.store).empty
    assert len(decisions_of(released, SECRET)) == 1
    assert "No patient" in terminal("erase", "nobody", "--yes").err


def test_erasure_refuses_a_table_it_cannot_account_for(released, terminal):
    with duckdb.connect(terminal.store) as connection:
        connection.execute("CREATE TABLE later (who VARCHAR)")
    assert "'later'" in terminal("erase", SECRET, "--yes").err
    assert len(decisions_of(released, SECRET)) == 1


def test_the_audit_trail_says_who_did_what(terminal):
    terminal.load(cohort(5).assign(date=ago(9)))
    store = FileStore(terminal.store, account=lambda: "ann")
    Visit(CONDITION, "P00001", TODAY, stored_visits(terminal.store)[1:2]).save(store)
    terminal("export", "asthma")
    terminal.load("patient,option\nP00001,a\n")  # refused, so not on the trail
    saved = terminal("audit", "--format", "csv").table.iloc[1]
    assert tuple(saved[["account", "condition", "patient"]]) == ("ann", "asthma", "P00001")
    terminal("erase", "P00001", "--yes")
    trail = terminal("audit", "--format", "csv").table
    assert list(trail["action"]) == [
        "erased a patient",
        "exported all records",
        "saved a visit",
        "imported 5 consultations. New consultations: 5. Stored values changed: 0. "
        "Values added: 35.",
    ]
    assert trail["patient"][0] == trail["patient"][2] != "P00001"
