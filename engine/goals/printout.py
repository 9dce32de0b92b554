"""A child's plan on paper."""

from datetime import date

import pandas as pd

from tandem.engine.goals.planning import WEIGHTS
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.tables import DOMAIN, MASTERED, STARTED, TARGET
from tandem.engine.text import wording
from tandem.engine.text.pdf import PrintSection, sheet

DECLINED = "Not for now: {target}"


def plan_sheet(records: GoalRecords, patient: str, day: date, simulated: bool) -> bytes:
    programme, (weights, declined) = records.of(patient)[1], records.wishes_of(patient)
    running = programme[programme[MASTERED].isna()].sort_values([DOMAIN, STARTED])
    done = programme.dropna(subset=[STARTED, MASTERED]).nlargest(12, MASTERED)
    said = [f"{domain}: {WEIGHTS[weight]}" for domain, weight in weights.items() if weight != 1]
    said += [DECLINED.format(target=target) for _, target in declined]

    def rows(table: pd.DataFrame, when: str) -> list[list[str]]:
        return [[row[DOMAIN], row[TARGET], wording.day(row[when])] for _, row in table.iterrows()]

    sections = [
        PrintSection(
            "Working on now",
            ["Nothing yet."] * running.empty,
            ["Area", "Goal", "Since"],
            rows(running, STARTED),
        ),
        *[PrintSection("Mastered lately", (), ["Area", "Goal", "On"], rows(done, MASTERED))]
        * (not done.empty),
        *[PrintSection("What the family asked for", said)] * bool(said),
    ]
    return sheet("Our plan", [patient, wording.day(day)], simulated, "", sections, "")
