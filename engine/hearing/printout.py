"""One examination on paper, for the record or a colleague."""

import pandas as pd

from tandem.engine.hearing.assessing import Settings
from tandem.engine.hearing.measurements import (
    EARS,
    FREQUENCIES,
    MEASUREMENTS,
    NO_RESPONSE,
    THRESHOLDS,
    threshold_key,
)
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.review import Opinion, Review, label_text
from tandem.engine.hearing.scheme import CAFPAS, EXPERT, TREES
from tandem.engine.text import wording
from tandem.engine.text.messages import joined
from tandem.engine.text.pdf import PrintSection, sheet

CERTAINTY_NOTES = {
    "calibrated": "The chance, in 100, that an expert here would tick it.",
    "paper": "The paper’s certainty, in 100. It is not a probability.",
}


def hearing_sheet(
    records: HearingRecords, review: Review, settings: Settings, audiogram: str, simulated: bool
) -> bytes:
    """`audiogram` is an SVG. Only a saved label of these very tests is printed as a verdict."""
    opinion, visit = review.opinion(records, settings), review.visit
    labels = review.labels(records.labels)[: None if visit.is_saved else 0]
    verdicts = [f"{label[EXPERT]}: {label_text(label)}" for _, label in labels.iterrows()]
    others = [
        f"{attribute.label}: {wording.value_text(value, attribute)}"
        for key, attribute in MEASUREMENTS.items()
        if key not in THRESHOLDS and (value := review.measurement(key)) is not None
    ]
    alerts = [f"{joined(opinion.alerts, '. ')}."] * bool(opinion.alerts)
    sections = [
        *[PrintSection("Alerts", alerts)] * bool(alerts),
        *_audiogram(review, audiogram),
        *[PrintSection("Other tests", [" · ".join(others)])] * bool(others),
        *_model(review, opinion, settings),
    ]
    answer = "\n".join(verdicts) or "No expert has saved a verdict on these tests"
    about = [visit.patient or "New patient", wording.day(visit.day)]
    note = "Findings and treatments are for the worse ear."
    note += " The tests are not saved yet." * (not visit.is_saved)
    return sheet("Hearing report", about, simulated, answer, sections, note)


def _audiogram(review: Review, picture: str) -> list[PrintSection]:
    levels = {
        f"{route.capitalize()}, {ear}": {
            hertz: "NR" if value == NO_RESPONSE else f"{value:g}".replace("-", "−")
            for hertz in frequencies
            if (value := review.measurement(threshold_key(route, ear, hertz))) is not None
        }
        for route, frequencies in FREQUENCIES.items()
        for ear in EARS
    }
    tested = sorted({hertz for row in levels.values() for hertz in row})
    rows = [
        [name, *(row.get(hertz, "–") for hertz in tested)] for name, row in levels.items() if row
    ]
    header = ["Hz", *map(str, tested)]
    return [PrintSection("Audiogram, in dB HL", (), header, rows, picture)] * bool(rows)


def _model(review: Review, opinion: Opinion, settings: Settings) -> list[PrintSection]:
    def cells(key: str) -> list[str]:
        low, high = opinion.ranges.get(key, (0, 0))
        basis = "an expert’s" if key in review.changed_cafpas else f"{low:.2f} to {high:.2f}"
        has_basis = key in review.changed_cafpas or key in opinion.ranges
        value = f"{known[key]:.2f}" + f" ({basis})" * has_basis if key in known else "not known"
        return [f"{key}: {CAFPAS[key]}", value]

    known, verdicts = opinion.cafpas.iloc[0].dropna(), opinion.verdicts
    scale = "0 is normal and 1 most impaired."
    if opinion.ranges.keys() - review.changed_cafpas.keys():
        scale += " An expert’s value lies in a predicted one’s range 95 times in 100."
    rows = [
        [
            tree.title,
            tree.categories[chosen].label,
            wording.count_in_100(verdicts.certainties[key].iloc[0]),
        ]
        for key, tree in TREES.items()
        if pd.notna(chosen := verdicts.categories[key].iloc[0])
    ]
    pairs = [
        cells(one) + cells(other) for one, other in zip([*CAFPAS][:5], [*CAFPAS][5:], strict=True)
    ]
    header, note = ["Question", "The model’s answer", "Certainty"], CERTAINTY_NOTES[settings.method]
    return [
        *[PrintSection("What the model says", [f"Certainty: {note}"], header, rows)] * bool(rows),
        *[PrintSection("CAFPAs", [scale], ["CAFPA", "Value"] * 2, pairs)] * (not known.empty),
    ]
