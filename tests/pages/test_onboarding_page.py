"""Public files from upload to ranking, with the page's own proposals wherever it makes one."""

import io

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import tandem
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.sources import condition_source
from tandem.engine.store.database import FileStore
from tandem.pages.data.upload_state import Upload
from tests.support.helpers import stored_visits

PBC = "age sex ascites hepato spiders edema bili chol albumin copper alk_phos ast trig platelet"
PBC += " protime stage"
# The answers, the attributes that may be predictors, and the option that must come first.
FILES = {
    "small_trials/strep_tb": (
        {"improved: period": "6 months"},
        "gender baseline_condition baseline_temp baseline_esr baseline_cavitation",
        "streptomycin",
    ),
    "small_trials/indo_rct": (
        {"outcome: period": "1 week", "outcome: all levels": ["1_yes", "0_no"]},
        None,
        "1_indomethacin",
    ),
    "small_trials/BtheB": (
        {"Outcomes": ["bdi.2m"], "bdi.2m: period": "2 months", "bdi.2m: which": False},
        "drug length bdi_pre",
        "btheb",
    ),
    "small_trials/respiratory": (
        {"Outcomes": ["status at month 4"], "status at month 4: period": "4 months"},
        "sex age status",
        "treatment",
    ),
    "time_to_event/myeloid": ({"death: period": "5 years"}, "sex flt3", "b"),
    "time_to_event/pbc": (
        {"status: period": "5 years", "status: it happened": ["2"], "status: a competing": ["1"]},
        PBC,
        None,
    ),
    "time_to_event/rotterdam": (
        {"Treatment": "hormon", "recur: period": "5 years", "death: period": "5 years"},
        "year age meno size grade nodes pgr er chemo",
        None,
    ),
}


class Page:
    def __init__(self, path):
        file = io.BytesIO(path.read_bytes())
        file.name = path.name
        self.app = AppTest.from_string(
            "from tandem.pages.data import page; page.render()", default_timeout=120
        )
        self.app.session_state["upload"] = Upload(file)
        self.app.run()

    def answer(self, answers):
        for start, value in answers.items():
            kinds = ("selectbox", "text_input", "multiselect", "button_group", "checkbox", "radio")
            widgets = (widget for kind in kinds for widget in self.app.get(kind))
            found = [w for w in widgets if w.label.replace("\\", "").startswith(start)]
            assert found, (start, self.said)
            found[0].set_value(value).run()
            assert not self.app.exception

    @property
    def said(self):
        return [item.value for kind in ("info", "warning", "error") for item in self.app.get(kind)]

    def store(self):
        buttons = [button for button in self.app.button if button.label == "Store these records"]
        assert buttons, self.said
        buttons[0].click().run()


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_is_ranked_with_no_later_value_among_its_predictors(
    trial_data, tmp_path, name
):
    answers, predictors, best = FILES[name]
    page = Page(trial_data / f"{name}.csv")
    page.answer({"Name of the condition": "T"} | answers | {"Each of these": True})
    page.store()
    store = tandem.open(on_note=len)
    found = parse_condition(condition_source(FileStore(store.path), "t")).predictors
    assert set(found) == set(predictors.split()) if predictors else "bleed" not in found
    ranking = store.recommend("t", pd.DataFrame({"patient": ["new"]}))
    assert ranking["fit"].count() == 2
    assert ranking["option"].iloc[0] == best or not best


def test_many_medicines_are_settled_in_one_step(inputs, tmp_path):
    page = Page(inputs / "psoriasis_medicines.csv")
    page.answer({"These records are for": "psoriasis", "Co-medication": "medication"})
    page.answer({"Those that a rule": ["ibuprofen"], "ibuprofen": "NSAID"})
    page.answer({"The other 129": "something else", "Where does": "own-row"})
    page.store()
    stored = stored_visits(tmp_path / "store.duckdb", "psoriasis")
    assert set(stored["medication"].dropna()) == {"NSAID", "something else"}


def test_the_page_asks_about_codes_and_names_its_own_controls(inputs, tmp_path):
    page = Page(inputs / "code_999.csv")
    page.answer({"Name of the condition": "T", "gain: period": "3 months", "Each of these": True})
    assert "under “What these values mean”" in page.said[-1]
    page.answer({"Gain: 999": "Not known"})
    page.store()
    assert stored_visits(tmp_path / "store.duckdb", "t")["gain"].max() < 20
