"""One patient's risk on paper, in their language."""

from datetime import date

import pandas as pd

from tandem.engine.conditions.own_words import OwnWords
from tandem.engine.conditions.variables import Value, Variable
from tandem.engine.risk.estimate import RiskEstimate, interval_note, likely
from tandem.engine.text import wording
from tandem.engine.text.icons import icon_array
from tandem.engine.text.pdf import PrintSection, sheet


def risk_sheet(
    estimate: RiskEstimate, words: OwnWords, patient: str, day: date, simulated: bool
) -> bytes:
    _, language = words.gettext, words.language
    answer, outcome = estimate.answer, estimate.pool.outcome
    details = [
        f"{words.of(variable.label)}: {_value(estimate.values[key], variable, words)}"
        for key, variable in estimate.pool.variables.items()
    ]
    icons = icon_array(answer["risk"], estimate.is_harm) if estimate.suits_icons else ""
    lines = [estimate.basis(language), estimate.warning(language)]
    sections = [
        PrintSection(_("Of 100 people like you"), lines, icons=icons),
        PrintSection(_("Your details"), [" · ".join(details)]),
        PrintSection(
            _("Each model"),
            estimate.notes(language),
            [_("Model"), _("Chance"), _("Patients"), _("Counts for"), ""],
            [_model_row(row, words) for _place, row in estimate.each.iterrows()],
        ),
    ]
    title = f"{words.of(outcome.label)}, {words.when(outcome.period, True)}"
    headline = f"{title}: {language.in_100(answer['risk'])} ({likely(answer, language)})"
    about = [patient or _("New patient"), language.day(day)]
    return sheet(
        _("Your risk"), about, simulated, headline, sections, interval_note(language), language
    )


def _value(value: Value | None, variable: Variable, words: OwnWords) -> str:
    if value is None:
        return words.gettext("not known")
    if isinstance(value, str):
        return words.state(value)
    return wording.with_unit(words.language.number(value), words.of(variable.unit))


def _model_row(row: pd.Series, words: OwnWords) -> list[str]:
    _, language = words.gettext, words.language
    chance, remark = "", _("Left out. It cannot use your details.")
    if pd.notna(row["risk"]):
        chance = f"{language.in_100(row['risk'])}, {likely(row, language)}"
        remark = _("You are outside its range.") if row["remark"] else ""
    weight = row["weight"]
    share = language.count_in_100(weight) if 0 < weight < 1 else language.number(100 * weight)
    return [row["model"], chance, language.people(row["patients"]), f"{share}%", remark]
