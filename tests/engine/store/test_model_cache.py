import pytest

from tandem.engine.therapy.methods.pooled.model import PooledModel
from tandem.engine.therapy.methods.published import collaborative
from tests.support.helpers import cohort


@pytest.fixture
def learned(monkeypatch):
    """Lists each fit, and leaves it to run."""
    calls = []
    for owner, name in ((PooledModel, "_learn"), (collaborative, "error_curve")):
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
