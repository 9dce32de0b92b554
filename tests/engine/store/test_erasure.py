"""Erased is erased, and damage has a way out."""

import zipfile

import duckdb
import pytest

from tandem.engine.store import files
from tandem.engine.store.conditions import stored_conditions
from tandem.engine.store.database import FileStore
from tests.support.helpers import ago, cohort, damage, stored_visits

SECRET = "Zebedee-Quixote"


@pytest.fixture
def backed_up(terminal):
    rows = cohort(30).assign(date=ago(500))
    rows.loc[0, "patient"] = SECRET
    terminal.load(rows)
    (terminal.folder / "safe").mkdir()
    terminal("backup", "safe/old")
    return terminal


def files_holding(terminal, text=SECRET):
    return [
        path.name for path in terminal.folder.glob("store*") if text.encode() in path.read_bytes()
    ]


def test_erasure_clears_the_copy_that_a_restore_set_aside(backed_up):
    backed_up("restore", "safe/old", "--yes")
    assert len(files_holding(backed_up)) == 2
    assert backed_up("erase", SECRET, "--yes").code == 0
    assert files_holding(backed_up) == []
    assert len(stored_visits(next(backed_up.folder.glob("*before-restore*")))) == 29


def test_a_patient_who_is_in_that_copy_alone_can_be_erased(backed_up):
    backed_up.load("patient,option\nLatecomer,a\n")
    backed_up("restore", "safe/old", "--yes")
    assert backed_up("erase", "Latecomer", "--yes").code == 0
    assert files_holding(backed_up, "Latecomer") == []


def test_a_copy_too_damaged_to_clear_is_named(backed_up):
    damage(backed_up.store)
    backed_up("restore", "safe/old", "--yes")
    ran = backed_up("erase", SECRET, "--yes")
    assert (ran.code, "before-restore" in ran.err, "Delete them" in ran.err) == (2, True, True)
    assert SECRET not in set(stored_visits(backed_up.store)["patient"])


@pytest.mark.parametrize("fate", ["intact", "damaged", "deleted", "moved without its list"])
def test_restoring_an_older_backup_keeps_the_erasure(backed_up, fate):
    backed_up("erase", SECRET, "--yes")
    if fate == "damaged":
        damage(backed_up.store)
    elif fate != "intact":
        (
            backed_up.store if fate == "deleted" else files.beside(backed_up.store, "erasures")
        ).unlink()

    assert "left out: 1" in backed_up("restore", "safe/old", "--yes").out
    assert len(stored_visits(backed_up.store)) == 29
    assert files_holding(backed_up) == []
    assert backed_up("audit").out.count("erased a patient") == 1


def test_a_restore_keeps_the_trail_since_the_backup(backed_up):
    backed_up("export", "asthma")
    backed_up("restore", "safe/old", "--yes")
    assert list(backed_up("audit", "--format=csv").table["action"]) == [
        "restored the store from a backup",
        "exported all records",
        "backed up the store",
        "imported 30 consultations. New consultations: 30. Stored values changed: 0. "
        "Values added: 210.",
    ]


def test_an_import_brings_an_erased_patient_back_only_when_readmitted(backed_up):
    backed_up("erase", SECRET, "--yes")
    assert "were erased" in backed_up("import", "asthma", "table.csv").err
    assert files_holding(backed_up) == []

    assert backed_up("readmit", "asthma", "nobody").code == 2
    assert backed_up("readmit", "asthma", SECRET).code == 0
    backed_up("import", "asthma", "table.csv")
    backed_up("backup", "safe/new")
    backed_up("restore", "safe/new", "--yes")
    assert SECRET in set(stored_visits(backed_up.store)["patient"])


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("hearing", f"patient,air_right_1000\n{SECRET},40\nOther,20\n"),
        ("goals", f"patient,date,age_months\n{SECRET},{ago(9)},40\nOther,{ago(9)},20\n"),
    ],
)
def test_the_other_tools_imports_keep_an_erasure_too(terminal, command, content):
    terminal(command, "import", terminal.file(content))
    terminal("erase", SECRET, "--yes")
    assert "were erased" in terminal(command, "import", "table.csv").err
    assert files_holding(terminal) == []
    assert terminal(command, "import", terminal.file(content.rsplit("Other")[0])).code == 0


@pytest.mark.parametrize(
    "options", [(), ("--from", "oropharynx"), ("--from", "oropharynx_adjuvant")]
)
def test_a_primary_and_an_adjuvant_case_are_erased_together(terminal, options):
    for name in ("oropharynx", "oropharynx_adjuvant"):
        terminal("import", name, terminal.file(f"patient,option\n{SECRET},other\n"))
    ran = terminal("erase", SECRET, "--yes", *options)
    assert "Erased from oropharynx and oropharynx_adjuvant" in ran.out
    assert files_holding(terminal) == []
    assert "already" in terminal("erase", SECRET, "--yes", "--from", "oropharynx_adjuvant").out


def test_the_same_id_elsewhere_is_mentioned(backed_up):
    backed_up("import", "oropharynx", backed_up.file(f"patient,option\n{SECRET},other\n"))
    assert "still in oropharynx" in backed_up("erase", SECRET, "--yes", "--from", "asthma").err


def test_damage_anywhere_is_named_with_the_way_out_or_does_no_harm(backed_up):
    whole, expected = backed_up.store.read_bytes(), backed_up("export", "asthma").out
    refused = 0
    for start in (0, 20, 4096, 8192, *range(12_288, len(whole), 262_144)):
        backed_up.store.write_bytes(whole)
        damage(backed_up.store, start)
        for ran in (backed_up("export", "asthma"), backed_up("erase", "P00001", "--yes")):
            assert ran.code == 0 or ("is damaged" in ran.err and "tandem restore" in ran.err)
            assert ran.out in (expected, "") or ran.out.startswith("Erased")
            refused += ran.code != 0
    assert refused > 10
    backed_up.store.write_bytes(whole[: len(whole) // 3])
    assert "tandem restore" in backed_up("export", "asthma").err
    assert backed_up("restore", "safe/old", "--yes").code == 0


def test_a_damaged_backup_is_refused_and_the_store_stays(backed_up):
    backup = backed_up.folder / "safe/old"
    for start in range(12_288 + 262_144, backup.stat().st_size, 262_144):
        damage(backup, start)
    assert (
        "safe/old is not a backup file, or it is damaged"
        in backed_up("restore", "safe/old", "--yes").err
    )
    assert len(stored_visits(backed_up.store)) == 30


def test_any_bad_byte_in_a_model_files_directory_costs_only_a_refit(backed_up):
    store = FileStore(backed_up.store)
    with store.reading() as connection:
        cache = store.model_cache(stored_conditions(connection)["asthma"])

    def recall():
        return cache.recall("slot", "inputs", lambda: {"a": [1.0, 2.0], "b": [3.0]})

    recall()
    (path,) = backed_up.folder.glob("*.models/*")
    whole = path.read_bytes()
    for place in range(zipfile.ZipFile(path).start_dir, len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        kept = recall()
        assert (list(kept["a"]), list(kept["b"])) == ([1, 2], [3])


def test_the_storage_version_is_pinned(backed_up):
    def version(path):
        with duckdb.connect(path, read_only=True) as connection:
            return connection.sql(
                "SELECT tags['storage_version'] FROM duckdb_databases()"
            ).fetchall()[0][0]

    assert version(backed_up.store) == version("safe/old") == "v2.0.0+"
    with FileStore(backed_up.store).reading() as connection:
        setting = connection.sql("SELECT current_setting('storage_compatibility_version')")
        assert setting.fetchall()[0][0] == files.STORAGE_VERSION
