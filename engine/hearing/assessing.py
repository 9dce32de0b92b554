"""The whole chain for many cases: from measurements to CAFPAs, findings and a treatment."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.hearing.alerts import alerts, contradictions
from tandem.engine.hearing.classifiers import HearingMethod, Verdicts, Weighting
from tandem.engine.hearing.features import features, has_hearing_test
from tandem.engine.hearing.reading import HearingFile
from tandem.engine.hearing.records import KEYS, HearingRecords
from tandem.engine.hearing.scheme import AUDIBILITY, CAFPAS, EXPERT, MODEL, SETS, TREES
from tandem.engine.text.messages import Message, joined


@dataclass(frozen=True)
class Settings:
    method: HearingMethod = "calibrated"
    weights: Weighting = "uniform"
    regression: str = "elastic_net"


@dataclass(frozen=True)
class Source:
    """Where CAFPAs come from: an expert (no model), an imported model, or a regression here."""

    model: str = ""
    # For a regression here: which features the case lacks.
    unknown: tuple[bool, ...] | None = None


@dataclass(frozen=True)
class CafpaProfiles:
    """A row per case."""

    cafpas: pd.DataFrame
    margins: pd.DataFrame
    sources: list[Source]
    alerts: list[list[Message]]


def profiles(
    records: HearingRecords, examinations: pd.DataFrame, given: pd.DataFrame, regression: str
) -> CafpaProfiles:
    """`given` has each case's model and CAFPAs. Where they are few, the rest are predicted."""
    cafpas = given[list(CAFPAS)].astype(float).reset_index(drop=True)
    margins, noticed = cafpas * np.nan, alerts(examinations)
    sources = [Source(model) for model in given[MODEL].fillna("")]
    table = features(examinations.reset_index(drop=True))
    is_open = ~are_enough(cafpas).to_numpy() & has_hearing_test(table)
    if is_open.any() and (predictor := records.predictor(regression)):
        table = predictor.usable(table)
        table = table[is_open & has_hearing_test(table)]
        for unknown, rows in table.groupby(table.isna().apply(tuple, axis=1)) if len(table) else []:
            stated = cafpas.loc[rows.index]
            cafpas.loc[rows.index] = np.where(stated.isna(), predictor.predict(rows), stated)
            margins.loc[rows.index] = np.where(
                stated.isna(), predictor.margins(np.array(unknown)), np.nan
            )
            for row in rows.index:
                sources[row] = Source(regression, tuple(unknown))
        beyond = predictor.is_beyond(table)
        for row, marks in beyond[beyond.any(axis=1)].iterrows():
            noticed[row].append(Message("hearing.unusual", tests=list(marks.index[marks])))
    return CafpaProfiles(cafpas, margins, sources, noticed)


def classify(
    records: HearingRecords, cafpas: pd.DataFrame, sources: list[Source], settings: Settings
) -> Verdicts:
    """Cognition or hardship alone, say, are no ground for a finding, and give none."""
    parts, classifiers = [], records.classifiers
    cafpas = cafpas.where(are_enough(cafpas, audibility=1), axis=0)
    for source in dict.fromkeys(sources or [Source()]):
        rows, alike = (
            cafpas[np.array([other == source for other in sources], bool)],
            _alike(records, source),
        )
        if settings.method == "calibrated":
            parts.append(classifiers.calibrated(rows, source, alike))
        else:
            parts.append(classifiers.published(rows, _weights(records, source, settings.weights)))
    return Verdicts.joined(parts)


def classify_file(
    records: HearingRecords, file: HearingFile, settings: Settings
) -> tuple[pd.DataFrame, list[str]]:
    """A row per row of the file, and notes."""
    if settings.weights != "uniform" and settings.method != "paper":
        raise InputError("--weights is for --method paper.")
    lacking, rows = records.classifiers.lacking_data, file.rows.reset_index(drop=True)
    if all(tree.upper in lacking for tree in TREES.values()):
        heading = "The store has too few expert labels. Add them with `tandem hearing import`."
        raise InputError(listing(heading, list(lacking.values())))
    found = profiles(records, file.examinations, rows, settings.regression)
    is_open = ~are_enough(found.cafpas, audibility=1) & ~file.is_empty.to_numpy()
    why = records.lacking_data or "They have no hearing test that the labelled cases have too."
    if is_open.any() and (is_open | file.is_empty.to_numpy()).all():
        raise InputError(str(why))
    notes = [*file.notes, *lacking.values()]
    notes += [f"Rows with too few CAFPAs: {is_open.sum():,}. {why}"] * bool(is_open.any())
    if settings.method == "calibrated":
        notes += [
            f"The store has no CAFPAs by {source.model!r} for its labelled cases, so the chances "
            "were learned from experts' CAFPAs and may be too sure."
            for source in dict.fromkeys(found.sources)
            if source.model and _alike(records, source) is None
        ]
    verdicts = classify(records, found.cafpas, found.sources, settings)
    low, high = ((found.cafpas + sign * found.margins).clip(0, 1) for sign in (-1, 1))
    columns = [
        rows[PATIENT],
        verdicts.chances[list(SETS)],
        verdicts.categories,
        verdicts.certainties.add_suffix("_certainty"),
        rows[DATE].dt.strftime("%Y-%m-%d"),
        rows[EXPERT],
        pd.Series([source.model or None for source in found.sources], name=MODEL, dtype="str"),
        found.cafpas,
        low.add_suffix("_low"),
        high.add_suffix("_high"),
        pd.Series(map(joined, all_alerts(file.examinations, found, verdicts)), name="alerts"),
    ]
    return pd.concat(columns, axis=1), notes


def all_alerts(
    examinations: pd.DataFrame, found: CafpaProfiles, verdicts: Verdicts
) -> list[list[Message]]:
    doubts = contradictions(examinations, verdicts.categories)
    return [[*doubt, *noticed] for doubt, noticed in zip(doubts, found.alerts, strict=True)]


def stored_profiles(
    records: HearingRecords, examinations: pd.DataFrame, regression: str
) -> CafpaProfiles:
    """With an imported model's CAFPAs only where none can be predicted here."""
    preferred = records.predictions.sort_values(
        MODEL, key=lambda model: model != regression, kind="stable"
    )
    given = examinations[KEYS].merge(preferred.drop_duplicates(KEYS), how="left")
    if not records.lacking_data:
        given.loc[has_hearing_test(features(examinations)), [MODEL, *CAFPAS]] = np.nan
    return profiles(records, examinations, given, regression)


def are_enough(cafpas: pd.DataFrame, audibility: int = len(AUDIBILITY)) -> pd.Series:
    return (cafpas.count(axis=1) >= len(CAFPAS) / 2) | (
        cafpas[AUDIBILITY].count(axis=1) >= audibility
    )


def _alike(records: HearingRecords, source: Source) -> pd.DataFrame | None:
    if source.unknown and (predictor := records.predictor(source.model)):
        return predictor.held_out(np.array(source.unknown)).reset_index()
    same = (
        predictions
        for name, predictions in records.imported.items()
        if folded(name) == folded(source.model)
    )
    return next(same, None)


def _weights(
    records: HearingRecords, source: Source, kind: Weighting
) -> dict[str, np.ndarray] | None:
    if kind == "uniform":
        return None
    alike = _alike(records, source)
    if source.model and alike is None and kind == "rel-model":
        raise InputError(
            f"rel-model weights need CAFPAs by {source.model!r} for the labelled cases. "
            "Import them, or use uniform weights."
        )
    sources = [] if alike is None else [alike]
    return records.classifiers.relative_weights(
        sources if kind == "rel-model" else list(records.imported.values()) or sources
    )
