"""A child's plan on paper."""

from datetime import date

import pandas as pd

from tandem.engine.goals.planning import WEIGHTS
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.tables import DOMAIN, MASTERED, STARTED, TARGET
from tandem.engine.text.language import Language
from tandem.engine.text.pdf import PrintSection, sheet


def plan_sheet(
    records: GoalRecords, patient: str, day: date, simulated: bool, language: Language
) -> bytes:
    _ = language.gettext
    programme, (weights, declined) = records.of(patient)[1], records.wishes_of(patient)
    running = programme[programme[MASTERED].isna()].sort_values([DOMAIN, STARTED])
    done = programme.dropna(subset=[STARTED, MASTERED]).nlargest(12, MASTERED)
    wishes = dict(zip(WEIGHTS, (_("not now"), _("less"), "", _("more")), strict=True))
    said = [f"{domain}: {wishes[weight]}" for domain, weight in weights.items() if wishes[weight]]
    said += [_("Not for now: {target}", target=target) for _domain, target in declined]

    def rows(table: pd.DataFrame, when: str) -> list[list[str]]:
        return [[row[DOMAIN], row[TARGET], language.day(row[when])] for _, row in table.iterrows()]

    header = [_("Area"), _("Goal")]
    nothing = [_("Nothing yet.")] * running.empty
    sections = [
        PrintSection(_("Working on now"), nothing, [*header, _("Since")], rows(running, STARTED))
    ]
    if not done.empty:
        sections.append(
            PrintSection(_("Mastered lately"), (), [*header, _("On")], rows(done, MASTERED))
        )
    if said:
        sections.append(PrintSection(_("What the family asked for"), said))
    return sheet(_("Our plan"), [patient, language.day(day)], simulated, "", sections, "", language)
