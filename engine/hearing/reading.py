"""A hearing file: measurements, experts' labels, CAFPAs predicted elsewhere, or a mix."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from tandem.engine.common.errors import InputError, listing, unknown_name
from tandem.engine.conditions.base import Section, Text
from tandem.engine.conditions.loading import describe_problem, read_source
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.conditions.toml import parse_toml
from tandem.engine.conditions.variables import NO, YES, Variable
from tandem.engine.conditions.visits import as_visits
from tandem.engine.hearing.measurements import (
    EXAMINATION,
    MAY_BE_SILENT,
    MEASUREMENTS,
    NO_RESPONSE,
    NO_RESPONSE_SPELLINGS,
    silent_key,
)
from tandem.engine.hearing.scheme import CAFPAS, EXPERT, IN_STUDY, MODEL, TICKS
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.headers import Form, header_meanings
from tandem.engine.io.tables.reader import TableSource, read_table
from tandem.engine.io.tables.sheet import Sheet
from tandem.engine.io.tables.table import Table

# A regression overshoots the scale from 0 to 1 a little. A percentage is far beyond that.
CAFPA = Variable(label="CAFPA", type="number", range=(-0.5, 1.5))
FORM = Form(
    [PATIENT, DATE, EXPERT, MODEL],
    {
        **MEASUREMENTS,
        **{key: CAFPA.model_copy(update={"label": key}) for key in CAFPAS},
        **{key: Variable(label=key, type="flag") for key in [*TICKS, IN_STUDY]},
    },
    columns={EXPERT: "survey_set"},
)
ADVICE = (
    "Correct the cells, or say which codes mean “no response” and “not known”: "
    "on the Data page, or in a mapping file (--mapping)."
)


class Mapping(Section):
    """How one source writes its files."""

    columns: dict[str, Text] = {}
    missing: tuple[str, ...] = ()
    no_response: tuple[str, ...] = ()
    codes: dict[str, dict[str, str]] = {}

    @property
    def form(self) -> Form:
        silent = dict.fromkeys([*NO_RESPONSE_SPELLINGS, *self.no_response], NO_RESPONSE)
        usual = dict.fromkeys(MAY_BE_SILENT, silent) | {key: {"x": YES} for key in TICKS}
        usual["sex"] = {"f": "female", "m": "male"}
        codes = {key: usual.get(key, {}) | self.codes.get(key, {}) for key in FORM.column_keys}
        return replace(FORM, columns=FORM.columns | self.columns, codes=codes, missing=self.missing)


@dataclass(frozen=True)
class HearingFile:
    """All frames have a row per row of the file."""

    rows: pd.DataFrame  # patient, date, expert, model, CAFPAs and ticks
    examinations: pd.DataFrame
    unmarked: pd.DataFrame  # ticks that are "no" unless something is stored for them
    is_empty: pd.Series
    notes: list[str]


def read_mapping(path: Path | None) -> Mapping:
    try:
        mapping = Mapping.model_validate(
            parse_toml(read_source(path), "The mapping") if path else {}
        )
    except ValidationError as error:
        problems = list(map(describe_problem, error.errors()))
        raise InputError(listing("The mapping has problems:", problems)) from None
    for key in [*mapping.columns, *mapping.codes]:
        if key not in FORM.column_keys:
            raise InputError(f"The mapping has an {unknown_name('column', key, FORM.column_keys)}.")
    return mapping


def read_hearing(
    source: TableSource, mapping: Mapping, conventions: Conventions, today: date
) -> HearingFile:
    return parse_hearing(
        read_table(source, header_meanings(mapping.form)), mapping, conventions, today
    )


def parse_hearing(
    table: Table, mapping: Mapping, conventions: Conventions, today: date
) -> HearingFile:
    if both := set(mapping.missing) & set(mapping.no_response):
        raise InputError(f"{min(both)!r} cannot mean both “not known” and “no response”.")
    sheet = Sheet(table, mapping.form, conventions, [PATIENT])
    texts = {key: sheet.text(key) for key in FORM.variables if key in sheet.columns}
    if not texts:
        raise InputError(
            f"{table.name} has no column of a measurement or a CAFPA, such as air_right_1000 or "
            "CA1. Say which column is which, on the Data page or in a mapping file (--mapping)."
        )
    rows = sheet.patients_and_days([DATE]).assign(
        **{EXPERT: sheet.names(EXPERT), MODEL: sheet.names(MODEL)}
    )
    sheet.fault(DATE, rows[DATE] > pd.Timestamp(today), "expected a date up to today")
    silent = {key: texts[key] == NO_RESPONSE for key in MAY_BE_SILENT if key in texts}
    texts |= {key: texts[key].mask(where) for key, where in silent.items()}
    values = sheet.values(texts, FORM.variables)
    flags = {
        silent_key(key): where.map({True: YES, False: NO}).where(where | values[key].notna())
        for key, where in silent.items()
    }
    values = pd.concat([values, pd.DataFrame(flags, values.index)], axis=1)
    rows = rows.join(values.reindex(columns=list(CAFPAS))).join(_ticks(values))
    measured = pd.concat([rows[[PATIENT, DATE]], values.filter(EXAMINATION.attributes)], axis=1)
    _check(sheet, rows, measured)
    sheet.cells.raise_faults(ADVICE)
    is_empty = values.drop(columns=IN_STUDY, errors="ignore").isna().all(axis=1)
    notes = [
        *sheet.ignored("Tandem does not know them"),
        *_empty_notes(sheet, list(texts), is_empty),
    ]
    return HearingFile(
        rows,
        as_visits(measured, EXAMINATION, in_order=False),
        _unmarked(rows[[key for key in TICKS if key in texts]]),
        is_empty,
        notes,
    )


def _ticks(values: pd.DataFrame) -> pd.DataFrame:
    ticks = values.reindex(columns=[*TICKS, IN_STUDY])
    return (ticks == YES).astype("boolean").where(ticks.notna())


def _unmarked(ticks: pd.DataFrame) -> pd.DataFrame:
    """Where a file only ever marks what applies, an empty cell beside a mark means "no"."""
    is_implied = ticks.isna().where(ticks.notna().any(axis=1), False, axis=0) & ticks.all(axis=None)
    return (~is_implied).astype("boolean").where(is_implied)


def _check(sheet: Sheet, rows: pd.DataFrame, measured: pd.DataFrame) -> None:
    is_predicted = rows[MODEL].notna()
    if MODEL in sheet.columns:
        advice = "a row is either a model's CAFPAs or an expert's label with its ticks"
        sheet.fault(MODEL, is_predicted & rows[list(TICKS)].notna().any(axis=1), advice)
    named = rows[rows[[EXPERT, MODEL]].notna().any(axis=1)].drop_duplicates()
    advice = "has the same patient, date and expert or model, with other values"
    sheet.refuse_repeats(named, [PATIENT, DATE, EXPERT, MODEL], advice)
    differing = (
        measured.groupby([PATIENT, DATE], dropna=False).transform("nunique").gt(1).any(axis=1)
    )
    advice = "has other measurements for this patient; give each examination its own date"
    sheet.refuse_repeats(measured[differing].drop_duplicates(), [PATIENT, DATE], advice)


def _empty_notes(sheet: Sheet, keys: list[str], is_empty: pd.Series) -> list[str]:
    is_blank = (sheet.table.cells[[sheet.columns[key] for key in keys]] == "").all(axis=1)
    kinds = {"Empty rows": is_blank, "Rows with nothing but “not known”": is_empty & ~is_blank}
    return [
        f"{kind}: {rows.sum():,} of {len(rows):,} "
        f"({'row' if rows.sum() == 1 else 'the first is row'} {rows.idxmax()})."
        for kind, rows in kinds.items()
        if rows.any()
    ]
