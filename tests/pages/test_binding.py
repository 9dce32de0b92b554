"""On a bare page, as the app's own pages would need a whole visit for each case."""

import sys

import pytest
from playwright.sync_api import expect

from tests.support.browser import serving
from tests.support.screen import LAG, Screen

SCRIPT = """
from pprint import pprint
import streamlit as st
from tandem.pages import receipts
from tandem.pages.binding import bound, bound_in_popover

record = st.session_state.setdefault("record", {})

def field(name, bind=bound):
    value = record.setdefault(name, "54")
    st.text_input(name, **bind(name, value, lambda new: record.update({name: new})))

def part(name):
    st.button(f"New {name}", on_click=record.update, args=[{name: "45", "Hidden": "45"}])
    st.button(f"Leave {name}")
    field(name)
    if st.button(f"Ask about {name}"):
        st.dialog("Questions")(receipts.at_end(pprint))("")
    st.text(f"{name} is {record[name]}")

part("Age")
st.fragment(receipts.at_end(part))("Weight")
with st.popover("More"):
    field("Hidden", bound_in_popover)
st.text(f"Hidden is {record['Hidden']}")
receipts.draw()
"""
OPTIONS = [
    "--server.headless=true",
    "--server.address=127.0.0.1",
    "--browser.gatherUsageStats=false",
    "--runner.fastReruns=false",
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("binding")
    (folder / "page.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "streamlit", "run", "page.py", *OPTIONS, "--server.port"]
    with serving(command, folder) as address:
        yield address


@pytest.mark.parametrize("name", ["Age", "Weight"], ids=["on the page", "in a fragment"])
def test_only_what_the_user_enters_is_written(browser, address, name):
    screen = Screen(browser, address, script=LAG)

    def holds(value):
        screen.sees(f"{name} is {value}")
        screen.tap(f"Leave {name}")
        screen.sees(f"{name} is {value}")
        expect(screen.page.get_by_role("textbox", name=name)).to_have_value(value)

    with screen.lagging():
        screen.tap(f"New {name}")
        screen.tap(f"Ask about {name}")
        screen.tap(f"Leave {name}")
    screen.escape()
    holds("45")

    screen.type(name, "54")
    screen.tap(f"New {name}")
    screen.type(name, "54")  # the old value, but entered
    holds("54")

    with screen.lagging():
        screen.tap(f"New {name}")
        screen.type(name, "60")
    holds("60")


def test_a_closed_popover_does_not_bring_back_its_old_value(browser, address):
    screen = Screen(browser, address)
    screen.tap("More")
    screen.escape()
    screen.tap("New Age")
    screen.tap("Leave Age")
    screen.sees("Hidden is 45")
    screen.tap("More")
    screen.type("Hidden", "54")
    screen.sees("Hidden is 54")
