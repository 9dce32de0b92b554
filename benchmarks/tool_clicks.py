"""Clicks through one tool's page on the store TANDEM_DB, and prints each click's seconds.

`tool_speed` runs it in a process of its own, also with the released commit as `tandem`.
"""

import json
import sys
from collections import defaultdict
from statistics import median
from time import perf_counter, process_time
from typing import Any

import psutil
from streamlit.testing.v1 import AppTest

REPEATS = 5
SCRIPT = """
import importlib.util
from tandem.pages.{tool} import page
if importlib.util.find_spec("tandem.pages.refresh"):  # the released commit has none
    from tandem.pages import refresh
    refresh.start()
page.render()
"""


class Page:
    def __init__(self, tool: str) -> None:
        self.app = AppTest.from_string(SCRIPT.format(tool=tool), default_timeout=600)
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.run("start")

    def run(self, name: str) -> None:
        began, clock = _cpu_seconds(), perf_counter()
        self.app.run()
        self.seconds[name].append(_cpu_seconds() - began)
        self.seconds[f"{name} (wall)"].append(perf_counter() - clock)
        assert not self.app.exception, self.app.exception
        assert not self.app.error, self.app.error[0].value

    def widget(self, kind: str, label: str) -> Any:
        return next(widget for widget in self.app.get(kind) if widget.label.startswith(label))

    def enter(self, kind: str, label: str, value: object, name: str = "") -> None:
        self.widget(kind, label).set_value(value)
        self.run(name)

    def click(self, label: str, name: str) -> None:
        self.enter("button", label, True, name)


def _cpu_seconds() -> float:
    """With those of the worker processes."""
    own = psutil.Process()
    workers = sum(sum(child.cpu_times()[:4]) for child in own.children(recursive=True))
    return process_time() + sum(own.cpu_times()[2:4]) + workers


def goals(page: Page) -> None:
    for number in range(1, REPEATS + 1):
        page.enter("text_input", "Find", f"Demo {number:03}", "open" if number == 1 else "")
        page.run("nothing")
        page.click("Decline", "save")
        assert page.widget("button", "Allow again")
    page.click("Add to plan", "learn")


def hearing(page: Page) -> None:
    for _ in range(REPEATS):
        page.app.button(key="queue:0").click()
        page.run("learn")
        page.enter("text_input", "Your name", "AB")
        page.enter("button_group", "Findings", ["finding_fluctuating"])
        page.enter("button_group", "Treatments", ["treatment_other"], "nothing")
        page.click("Save the label", "save")
    page.click("Rank by certainty", "rank")


def cases(page: Page) -> None:
    page.enter("text_input", "Find", "Demo 001", "open")
    page.enter("button_group", "View", "Accuracy", "accuracy")
    page.enter("button_group", "View", "Similar cases")
    page.enter("selectbox", "The board’s decision", "surgery_selective")
    page.click("Record the decision", "save")
    page.enter("text_input", "Find", "Demo 002", "next")


if __name__ == "__main__":
    page = Page(sys.argv[1])
    {"goals": goals, "hearing": hearing, "cases": cases}[sys.argv[1]](page)
    print(json.dumps({name: median(seconds) for name, seconds in page.seconds.items()}))
