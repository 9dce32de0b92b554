import pytest

from tests.support.helpers import ago, cohort

SECRET = "Zebedee-Quixote"


@pytest.fixture
def backed_up(terminal):
    rows = cohort(30).assign(date=ago(500))
    rows.loc[0, "patient"] = SECRET
    terminal.load(rows)
    (terminal.folder / "safe").mkdir()
    terminal("backup", "safe/old")
    return terminal


def damage(path, start=12_288):
    content = bytearray(path.read_bytes())
    content[start : start + 64] = bytes(byte ^ 255 for byte in content[start : start + 64])
    path.write_bytes(content)


def test_a_damaged_store_is_explained_on_the_page(backed_up, app):
    damage(backed_up.store)
    app(ready="Start").sees("tandem restore")
