"""A table of published results: a row per study, arm and aspect."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.measures import MEASURES, RATIOS, RISK_RATIO, measures_of
from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.conditions.variables import Variable
from tandem.engine.io.tables.cells import Conventions, state_meaning
from tandem.engine.io.tables.headers import Form, header_meanings
from tandem.engine.io.tables.reader import TableSource, read_table
from tandem.engine.io.tables.sheet import Sheet, one_spelling
from tandem.engine.io.tables.table import Table, header_form
from tandem.engine.io.tables.treatments import option_meaning
from tandem.engine.store.trials import ASPECT, COMPARED, KIND, STUDY, TRIAL_COLUMNS, kinds_of
from tandem.engine.text.wording import listed

MOST_ROWS, MOST_ARMS, LONGEST_TEXT = 50_000, 200, 400
NUMBERS = [key for key, kind in TRIAL_COLUMNS.items() if kind == "float"]
COUNTS, MEANS, EFFECT = ["events"], ["mean", "sd"], ["effect", "low", "high"]
TRIALS_FORM = Form(
    [key for key in TRIAL_COLUMNS if key not in NUMBERS],
    {key: Variable(label=key, type="number") for key in NUMBERS},
    missing=("NA", "N/A", "NR"),
)
# The effect may lie this share of its interval's width from the middle, as figures are rounded.
OFF_CENTRE = 0.2


@dataclass(frozen=True)
class TrialRows:
    rows: pd.DataFrame
    notes: list[str]

    def replacing(self, stored: pd.DataFrame) -> list[str]:
        """A note on the stored studies that an import of these would replace."""
        names = set(self.rows[STUDY].map(folded))
        same = [name for name in stored[STUDY].unique() if folded(name) in names]
        return [f"These replace the stored studies of the same name: {listed(same, 10)}"] * bool(
            same
        )


def trials_table(source: TableSource, sheet: str | None = None) -> Table:
    return read_table(source, header_meanings(TRIALS_FORM), sheet=sheet)


def trials_sheet(table: Table, conventions: Conventions) -> Sheet:
    if len(table.cells) > MOST_ROWS:
        raise InputError(f"{table.name} has more than the limit of {MOST_ROWS:,} rows of trials.")
    return Sheet(table, TRIALS_FORM, conventions, [STUDY, OPTION, ASPECT])


def parse_trials(
    table: Table, condition: Condition, conventions: Conventions, skips_empty: bool = True
) -> TrialRows:
    """Raises InputError, naming each impossible row."""
    sheet = trials_sheet(table, conventions)
    named = sheet.names(ASPECT)
    aspects = named.map(_aspect_keys(condition, named)).astype("str")
    sheet.fault(ASPECT, named.isna(), "expected the aspect")
    is_ours = aspects.notna()
    texts = {key: sheet.text(key).where(is_ours) for key in NUMBERS if key in sheet.columns}
    rows = sheet.values(texts, TRIALS_FORM.variables).assign(
        study=sheet.names(STUDY),
        aspect=aspects,
        option=sheet.text(OPTION),
        **{key: sheet.text(key) for key in ("versus", "level", "measure", "citation")},
    )
    rows = rows.reindex(columns=list(TRIAL_COLUMNS)).astype(TRIAL_COLUMNS)[is_ours]
    rows[[OPTION, "versus"]] = _arms(rows, condition)
    is_empty = rows[[*COUNTS, *MEANS, *EFFECT]].isna().all(axis=1) & skips_empty
    rows = _TrialChecks(sheet, condition, rows[~is_empty]).checked()
    sheet.cells.raise_faults("Correct these rows. Nothing was stored.")
    lacking = sorted(named[~is_ours].unique())
    if rows.empty:
        raise InputError(
            f"{table.name} has no result for an aspect of {condition.name!r}, which has "
            f"{', '.join(condition.aspects)}."
            + f" The file has {listed(lacking, 12)}."
            * bool(lacking)
        )
    arms = sorted({*rows[OPTION], *rows["versus"].dropna()})
    if len(arms) > MOST_ARMS:
        raise InputError(f"{table.name} has more than the limit of {MOST_ARMS} different arms.")
    others = [_with_hint(arm, condition) for arm in arms if arm not in condition.options]
    notes = {
        "Ignored, as the condition lacks these aspects": lacking,
        "Left out, as they hold no result": list(map(table.row_name, is_empty.index[is_empty])),
        "Arms that are no option, which link the trials and are not ranked": others,
    }
    return TrialRows(
        rows.assign(**{KIND: kinds_of(rows, condition)}),
        [f"{heading}: {listed(names, 25)}" for heading, names in notes.items() if names]
        + sheet.ignored("a table of trials does not have them"),
    )


def _aspect_keys(condition: Condition, named: pd.Series) -> dict[str, str | None]:
    known = {header_form(aspect.label): key for key, aspect in condition.aspects.items()}
    known |= {header_form(key): key for key in condition.aspects}
    return {name: known.get(header_form(name)) for name in named.dropna().unique()}


def _arms(rows: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    """An option's key, or else the arm's own name. A records file's codes say nothing of trials."""
    meaning, names = option_meaning(condition), one_spelling(rows[[OPTION, "versus"]].stack())
    meant = {name: meaning(name) for name in names.dropna().unique()}
    keys = {name: key if key in condition.options else name for name, key in meant.items()}
    return names.map(keys).unstack().reindex(rows.index, columns=[OPTION, "versus"]).astype("str")


def _with_hint(arm: str, condition: Condition) -> str:
    labels = {folded(option.label): option.label for option in condition.options.values()}
    near = get_close_matches(folded(arm), labels, n=1, cutoff=0.8)
    return f"{arm} (is it {labels[near[0]]}?)" if near else arm


class _TrialChecks:
    def __init__(self, sheet: Sheet, condition: Condition, rows: pd.DataFrame) -> None:
        self._sheet, self._condition, self._rows = sheet, condition, rows.copy()
        likelihoods = rows[ASPECT].map({k: a.likelihood for k, a in condition.aspects.items()})
        self._is_number, self._is_ordinal = likelihoods == "gaussian", likelihoods == "fractional"
        self._is_effect = rows[EFFECT].notna().any(axis=1)

    def checked(self) -> pd.DataFrame:
        """With levels and measures under their own names."""
        rows = self._rows
        self._fault(STUDY, rows[STUDY].isna(), "expected the study's name")
        self._fault(OPTION, rows[OPTION].isna(), "expected the arm")
        for key in (STUDY, OPTION, "versus", "citation"):
            is_long = rows[key].str.len() > LONGEST_TEXT
            self._fault(key, is_long, f"expected up to {LONGEST_TEXT} characters")
        for key in NUMBERS:
            self._fault(key, rows[key].abs() > 1e9, "this number is too large")
        self._fault("weeks", rows["weeks"] <= 0, "expected a follow-up above 0")
        for key, least in (("n", 1), ("events", 0), ("trials", 1)):
            is_wrong = (rows[key] < least) | (rows[key] % 1 > 0)
            self._fault(key, is_wrong, f"expected a whole number from {least} up")
        self._check_arms()
        self._name_levels_and_measures()
        self._check_effects()
        self._check_studies()
        return rows

    def _check_arms(self) -> None:
        rows, is_arm, is_number = self._rows, ~self._is_effect, self._is_number
        self._require(["n"], is_arm, "the number of patients")
        self._require(COUNTS, is_arm & ~is_number, "a count of events for this aspect")
        self._require(MEANS, is_arm & is_number, "a mean and its sd, as this aspect is a number")
        self._fault("events", rows["events"] > rows["n"], "expected no more events than patients")
        self._fault("sd", rows["sd"] < 1e-9, "expected a standard deviation above 0")
        has_both = self._is_effect & rows[[*COUNTS, *MEANS]].notna().any(axis=1)
        self._fault("effect", has_both, "expected either an effect or the arm's own results")

    def _name_levels_and_measures(self) -> None:
        rows = self._rows
        spellings = {form: name for name, forms in MEASURES.items() for form in (name, *forms)}
        has_share = rows[["events", "versus_percent"]].notna().any(axis=1)
        self._require(["level"], self._is_ordinal & has_share, "the level that was reached")
        for key, of_aspect in rows.groupby(ASPECT):
            aspect, usable = self._condition.aspects[key], measures_of(self._condition.aspects[key])
            levels = of_aspect["level"].dropna().map(state_meaning(aspect))
            above = aspect.levels[1:]
            expected = f"one of {', '.join(above)}" if above else "a level for an ordinal only"
            self._fault("level", ~levels.isin(above), f"expected {expected}")
            rows.loc[levels.index, "level"] = levels
            stated = of_aspect.loc[self._is_effect[of_aspect.index], "measure"]
            # An odds ratio and a risk ratio look alike, so neither is assumed.
            measures = stated.fillna("" if RISK_RATIO in usable else usable[0])
            measures = measures.map(lambda name: spellings.get(header_form(name)))
            self._fault("measure", ~measures.isin(usable), f"expected {listed(usable, 4, 'or')}")
            rows.loc[measures.index, "measure"] = measures.astype("str")

    def _check_effects(self) -> None:
        rows, is_effect = self._rows, self._is_effect
        self._require(EFFECT, is_effect, "the effect and both ends of its 95% interval")
        self._require(["versus"], is_effect, "the arm that the effect is measured against")
        self._fault("versus", is_effect & (rows["versus"] == rows[OPTION]), "expected another arm")
        for_effects = ["versus", "measure", "versus_percent", "versus_mean", "trials"]
        rows[for_effects] = rows[for_effects].where(is_effect, axis=0)
        is_ratio, (effect, low, high) = rows["measure"].isin(RATIOS), (rows[k] for k in EFFECT)
        self._fault("low", is_ratio & (low <= 0), "expected a ratio above 0")
        is_outside = (effect < low) | (effect > high) | (high - low < 1e-9)
        self._fault("effect", is_outside, "expected low, effect and high in rising order")
        effect, low, high = (
            end.mask(is_ratio, np.log(end.where(end > 0))) for end in (effect, low, high)
        )
        self._fault(
            "effect",
            (effect - (low + high) / 2).abs() > OFF_CENTRE * (high - low),
            "it lies far from the middle of its interval; check the three numbers and the measure",
        )
        percent, is_risk = rows["versus_percent"], rows["measure"] == RISK_RATIO
        self._require(["versus_percent"], is_risk, "the other arm's percentage for a risk ratio")
        self._fault("versus_percent", (percent <= 0) | (percent >= 100), "expected 0 to 100")
        is_beyond = is_risk & (percent * rows["effect"] >= 100)
        self._fault("versus_percent", is_beyond, "with this risk ratio, over 100 in 100 had it")
        self._fault("versus_percent", self._is_number & percent.notna(), "expected versus_mean")
        is_misplaced = ~self._is_number & rows["versus_mean"].notna()
        self._fault("versus_mean", is_misplaced, "expected versus_percent")

    def _check_studies(self) -> None:
        rows = self._rows.assign(row=self._rows.index, versus=self._rows["versus"].fillna(""))
        first = rows.groupby(COMPARED, dropna=False)[["row", "versus"]].transform("first")
        self._fault(
            OPTION,
            rows["versus"] != first["versus"],
            "as in row " + first["row"].astype("str") + ", a study gives either its arms' own "
            "results or effects against one arm",
        )
        # Two effects of one arm are no less a repeat for being at two levels.
        rows["level"] = rows["level"].mask(self._is_effect)
        earlier = rows.groupby([*COMPARED, OPTION, "level"], dropna=False)["row"].transform("first")
        self._fault(
            OPTION,
            rows["row"] > earlier,
            "row " + earlier.astype("str") + " has the same study, arm and aspect; delete one, "
            "or add up two arms of one option",
        )
        counted = rows[self._is_ordinal & rows["level"].notna()]
        places = [
            self._condition.aspects[key].levels.index(level)
            for key, level in zip(counted[ASPECT], counted["level"], strict=True)
        ]
        rising = counted.assign(share=counted["events"] / counted["n"]).iloc[np.argsort(places)]
        gain = rising.groupby([*COMPARED, OPTION], dropna=False)["share"].diff()
        self._fault(
            "events",
            gain > 1e-9,
            "more reached this level than a lower one; count all who reached or passed each level",
        )

    def _require(self, keys: list[str], where: pd.Series, what: str) -> None:
        for key in keys:
            self._fault(key, where & self._rows[key].isna(), f"expected {what}")

    def _fault(self, key: str, where: pd.Series, message: str | pd.Series) -> None:
        if key in self._sheet.columns:
            self._sheet.fault(key, where, message)
        else:
            self._sheet.fault(ASPECT, where, message + f" (the table has no column {key!r})")
