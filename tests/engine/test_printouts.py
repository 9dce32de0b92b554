"""The risk and goals print-outs, in the reader's language."""

import re

import pytest

from tandem.data.goals import demo as goals_demo
from tandem.data.risk import demo as risk_demo
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.own_words import OwnWords
from tandem.engine.goals.printout import plan_sheet
from tandem.engine.goals.records import goals_cache
from tandem.engine.risk.estimate import RiskEstimate
from tandem.engine.risk.library import library_cache
from tandem.engine.risk.printout import risk_sheet
from tandem.engine.store.database import MemoryStore
from tandem.engine.text.language import language_of
from tests.support.helpers import TODAY
from tests.support.reading import pdf_text


def printed(code):
    language, store = language_of(code), MemoryStore()
    risk_demo.fill(store, TODAY)
    goals_demo.fill(store, TODAY)
    (pool,) = library_cache(store).records().pools.values()
    values = risk_demo.USUAL | {"age": 29.0, "creatinine": 1234.5 / 10}
    estimate = RiskEstimate.about(pool, values, "pooled")
    words = OwnWords(parse_condition(risk_demo.SOURCE), language)
    return (
        risk_sheet(estimate, words, "Mei", TODAY, True),
        plan_sheet(goals_cache(store).records(), "Noor", TODAY, True, language),
    )


@pytest.mark.parametrize(
    ("code", "risk_parts", "plan_parts"),
    [
        ("en", ["Backinhospital,within90days", "123.45", "notknown", "Leftout"], ["Workingonnow"]),
        (
            "de",
            ["WiederimKrankenhaus,innerhalbvon90Tagen", "123,45", "Alter:29Jahre", "Sprachmodell"],
            ["UnserPlan", "Daranarbeitenwirjetzt", "Sprachmodell"],
        ),
    ],
)
def test_the_sheets_are_in_the_chosen_language(code, risk_parts, plan_parts):
    risk, plan = map(pdf_text, printed(code))
    assert [part for part in risk_parts if part not in risk] == []
    assert [part for part in plan_parts if part not in plan] == []
    assert bool(re.search(r"likely|in100|patients", risk)) == (code == "en")
