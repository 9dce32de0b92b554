import pytest

from tandem.data.psoriasis import trials
from tandem.engine.records.cache import RecordCache
from tandem.engine.store.database import FileStore
from tandem.engine.therapy.consultation import answering
from tandem.engine.therapy.methods.pooled.learning import Learner
from tandem.engine.therapy.methods.published import collaborative
from tests.support.helpers import TODAY, cohort


@pytest.fixture
def learned(monkeypatch):
    """Lists each fit, and leaves it to run."""
    calls = []
    for owner, name in ((Learner, "_learn"), (collaborative, "error_curve")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, real=real: calls.append(real) or real(*a))
    return calls


@pytest.mark.parametrize(("method", "fits"), [("pooled", 2), ("dr-lmnn", 1)])
def test_a_model_is_reused_by_the_next_command_until_its_data_changes(
    terminal, learned, method, fits
):
    rows = cohort(90)
    terminal.load(rows)
    asked = ["recommend", "asthma", terminal.file(rows[:2], "new.csv"), "--format=csv"]
    first, again = (terminal(*asked, "--method", method) for _ in range(2))
    assert (len(learned), again.out) == (fits, first.out)
    terminal.load(rows.assign(gain=rows["gain"] + 5))
    assert terminal(*asked, "--method", method).out != first.out
    assert len(learned) == fits + 1  # pooled keeps its model of attacks


@pytest.mark.parametrize("damage", [b"", b"PK\x03\x04 cut short", b"\x80\x04N."])
def test_a_damaged_model_file_only_costs_a_refit(terminal, damage):
    terminal.load(cohort(60))
    asked = ["recommend", "asthma", terminal.file(cohort(1), "new.csv")]
    first = terminal(*asked)
    kept = list(terminal.folder.glob("*.models/*"))
    assert {path.stat().st_mode & 0o077 for path in [*kept, kept[0].parent]} == {0}
    for path in kept:
        path.write_bytes(damage)
    assert terminal(*asked) == first


def test_an_unchanged_large_clinic_answers_alike_without_its_rows(terminal, monkeypatch):
    monkeypatch.setattr(answering, "FEWEST_CONSULTATIONS", 10)
    trials.fill(150, FileStore(terminal.store), TODAY)
    patients = terminal.file("patient,pasi\nalex,12\nNew,20\n", "new.csv")
    asked = ["recommend", "psoriasis", patients, "--format=csv", "--weight=treatment_stop=1"]
    first = terminal(*asked)
    assert first.table["rank"].notna().any()
    with monkeypatch.context() as patch:
        patch.setattr(RecordCache, "records", None)
        assert terminal(*asked) == first
    assert terminal(*asked, "--at", "2 years").out != first.out
    terminal(*asked)
    later = "patient,date,option,adverse_event\nLater,2020-01-01,mtx,yes\n"
    assert terminal("import", "psoriasis", terminal.file(later)).code == 0
    counts = [ran.table.set_index("option")["adverse_event_n"] for ran in (first, terminal(*asked))]
    assert counts[1]["mtx"].max() == counts[0]["mtx"].max() + 1
