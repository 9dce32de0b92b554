"""The simulated conditions. Each is made when it is first opened, and shared by all visitors."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import pandas as pd
import streamlit as st

from tandem.data.oropharynx import demo as oropharynx
from tandem.data.psoriasis import demo as psoriasis
from tandem.engine.records.demo import Demo


@dataclass(frozen=True)
class DemoCondition:
    title: str
    family: str  # conditions of one family share a store
    examples: dict[str, str]


FAMILIES: dict[str, Callable[[date], dict[str, pd.DataFrame]]] = {
    "psoriasis": lambda today: {psoriasis.SOURCE: psoriasis.demo_visits(today)},
    "oropharynx": oropharynx.demo_visits,
}
DEMOS = {
    "psoriasis": DemoCondition("psoriasis", "psoriasis", psoriasis.NOTES),
    "oropharynx": DemoCondition("throat cancer, primary", "oropharynx", oropharynx.PRIMARY_NOTES),
    "oropharynx_adjuvant": DemoCondition(
        "throat cancer, adjuvant", "oropharynx", oropharynx.ADJUVANT_NOTES
    ),
}


@st.cache_resource(max_entries=len(FAMILIES), show_spinner="Simulating the demo clinic…")
def demo_of(family: str, today: date) -> Demo:
    return Demo(FAMILIES[family](today), today)
