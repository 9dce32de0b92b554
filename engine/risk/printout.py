"""One patient's risk on paper."""

from datetime import date

import pandas as pd

from tandem.engine.risk.estimate import RiskEstimate, likely
from tandem.engine.text import wording
from tandem.engine.text.icons import icon_array
from tandem.engine.text.messages import joined, say
from tandem.engine.text.pdf import PrintSection, sheet


def risk_sheet(estimate: RiskEstimate, patient: str, day: date, simulated: bool) -> bytes:
    answer, outcome = estimate.answer, estimate.pool.outcome
    details = [
        f"{variable.label}: {wording.value_text(estimate.values[key], variable)}"
        for key, variable in estimate.pool.variables.items()
    ]
    rows = [
        [
            row["model"],
            "" if pd.isna(row["risk"]) else f"{wording.in_100(row['risk'])}, {likely(row)}",
            wording.people(row["patients"]),
            f"{row['weight']:.0%}",
            row["remark"],
        ]
        for _, row in estimate.each.iterrows()
    ]
    icons = icon_array(answer["risk"], estimate.is_harm) if estimate.suits_icons else ""
    sections = [
        PrintSection(
            "Of 100 people like you", [str(estimate.basis), joined([estimate.warning])], icons=icons
        ),
        PrintSection("Your details", [" · ".join(details)]),
        PrintSection(
            "Each model",
            [say(f"risk.{estimate.strategy}"), *estimate.notes],
            ["Model", "Chance", "Patients", "Weight", ""],
            rows,
        ),
    ]
    headline = f"{outcome.title}: {wording.in_100(answer['risk'])} ({likely(answer)})"
    return sheet(
        "Your risk",
        [patient or "New patient", wording.day(day)],
        simulated,
        headline,
        sections,
        say("risk.note"),
    )
