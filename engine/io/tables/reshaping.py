"""Tables that are not a row per dated consultation: visit numbers, or a column per visit."""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, Condition
from tandem.engine.io.tables import dates
from tandem.engine.io.tables.headers import header_meanings, match_columns
from tandem.engine.io.tables.table import Table, check_size, header_form

NUMBER_LAST = re.compile(r"(?P<stem>.+?)(?:[\W_]+(?:v|visit|t))?[\W_]*(?P<visit>\d+)\)?", re.I)
NUMBER_FIRST = re.compile(r"(?:v|visit)[\W_]*(?P<visit>\d+)[\W_]+(?P<stem>.+)", re.I)


def shaped_for(table: Table, condition: Condition) -> Table:
    """In the shape that the condition's headers speak of."""
    columns = match_columns(table, condition, [])
    if PATIENT not in columns:
        return table
    if DATE in columns:
        has_more = f"{header_form(table.headers[columns[DATE]])} 2" in map(
            header_form, table.headers
        )
        return (has_more and row_per_visit(table, columns[PATIENT])) or table
    forms, visit = list(map(header_form, table.headers)), header_form(condition.reading.visit or "")
    if table.parts is not None or (visit and visit in forms):
        place = forms.index(visit) if table.parts is None else None
        wanted = header_meanings(condition)
        return row_per_patient(table, columns[PATIENT], columns.get(OPTION), place, wanted)
    long = row_per_visit(table, columns[PATIENT])
    return long if long and DATE in match_columns(long, condition, []) else table


def row_per_patient(
    table: Table, patient: int, option: int | None, visit: int | None, wanted: Collection[str] = ()
) -> Table:
    """A value that changes gets a column per visit, and its header keeps the value at the start.

    Without `visit`, the visits are REDCap's events and repeats. `wanted` headers are always made.
    """
    cells = table.cells.replace("", None)
    people = table.cells[patient].map(folded).mask(cells[patient].isna(), cells.index.astype("str"))
    names, order = _visits(table, people, visit)
    cells = cells.loc[order.sort_values(kind="stable").index]
    people, names, notes = people[cells.index], names[cells.index], list(table.notes)
    _refuse_repeated_visits(table, cells, people, names)
    chosen = cells[patient if option is None else option].map(folded, na_action="ignore")
    first = chosen.groupby(people).transform("first")
    has_switched = (chosen.notna() & (chosen != first)).groupby(people).cummax()
    if switched := people[has_switched].nunique():
        notes.append(
            "Without dates, only a patient's first treatment can be stored. The visits from a "
            f"change of treatment on are left out for this many patients: {switched:,}"
        )
    is_later = chosen.notna().groupby(people).cummax().groupby(people).shift(fill_value=False)
    cells = cells[~has_switched]
    columns: list[pd.Series] = []
    headers, definitions, numbers = [], {}, set()
    for place, header in enumerate(table.headers):
        said = table.definition(place)
        if place == visit or not header or said.is_bookkeeping:
            continue
        values = cells[place].dropna()
        who, at_start = people[values.index], ~is_later[values.index]
        varies = place not in (patient, option) and (values.groupby(who).nunique() > 1).any()
        only_later = not varies and at_start.groupby(who).any().mean() < 0.5
        if only_later and names[values.index].nunique() > 1:  # one patient's is not another's
            varies, only_later = True, False
        base = (values if only_later else values[at_start]).groupby(who).last()
        made = [(header, base, replace(said, is_later=only_later, is_baseline=varies))]
        for name, part in values.groupby(names[values.index], sort=False):
            title = f"{header} at {name}"
            if (varies and not at_start[part.index].all()) or header_form(title) in wanted:
                label = said.label and f"{said.label} at {name}"
                made.append(
                    (title, part.groupby(who).first(), replace(said, label=label, is_later=True))
                )
        for title, column, definition in made:
            definitions[len(columns)] = definition
            numbers |= {len(columns)} if place in table.number_columns else set()
            headers.append(title)
            columns.append(column)
        check_size(table.name, columns=len(columns))
    rows = people.index.to_series().groupby(people).min().sort_values()
    wide = pd.DataFrame(dict(enumerate(columns))).reindex(rows.index).set_axis(rows.to_numpy())
    return replace(
        table,
        headers=headers,
        cells=wide.astype("str").fillna(""),
        definitions=definitions,
        number_columns=frozenset(numbers),
        notes=tuple(notes),
        parts=None,
        row_names=pd.Series(wide.index, wide.index).astype("str")
        + " or a later one of its patient",
    )


def _visits(table: Table, people: pd.Series, visit: int | None) -> tuple[pd.Series, pd.Series]:
    """Each row's visit by name, and a number that puts a patient's rows in order."""
    if visit is None:
        assert table.parts is not None
        names = (table.parts["event"] + " " + table.parts["instance"]).str.strip()
        return names.replace("", "the start"), people.groupby(people).cumcount()
    texts = table.labelled(visit)
    if lacking := [table.row_name(row) for row in texts.index[texts == ""]]:
        raise InputError(listing(f"{table.name} has no {table.headers[visit]!r} in:", lacking))
    numbers = pd.to_numeric(table.cells[visit].str.replace(",", "."), errors="coerce")
    if numbers.notna().all() and not table.definition(visit).choices:
        return f"{table.headers[visit]} " + numbers.map("{:g}".format), numbers
    texts = texts.map(folded).astype("str")
    counted = pd.to_numeric(texts.str.extract(r"(\d+)")[0])
    if texts.str.replace(r"\d+", "", regex=True).nunique() == 1:
        numbers = numbers.fillna(counted)
    usual_place = people.groupby(people).cumcount().groupby(texts).transform("mean")
    return texts, numbers if numbers.notna().all() else usual_place


def _refuse_repeated_visits(
    table: Table, cells: pd.DataFrame, people: pd.Series, names: pd.Series
) -> None:
    is_repeat = pd.DataFrame({"patient": people, "visit": names}).duplicated() & ~cells.duplicated()
    if rows := [f"{table.row_name(row)}: {names[row]}" for row in cells.index[is_repeat]]:
        heading = f"{table.name} has a patient's visit twice, with other values. Merge these:"
        raise InputError(listing(heading, rows))


def row_per_visit(table: Table, patient: int) -> Table | None:
    """From columns such as date_1, drug_1, date_2 and drug_2. None if there are no such dates."""
    series: dict[str, dict[int, int]] = {}
    for place, header in enumerate(table.headers):
        if found := NUMBER_FIRST.fullmatch(header) or NUMBER_LAST.fullmatch(header):
            series.setdefault(found["stem"], {})[int(found["visit"])] = place
    for stem, places in series.items():
        if min(places) == 2 and stem in table.headers:  # the first visit's columns have no number
            places[1] = table.headers.index(stem)
    days = [places for places in series.values() if len(places) > 1 and _are_dates(table, places)]
    if not days or table.parts is not None:
        return None
    visits = sorted({visit for places in days for visit in places})
    series = {stem: places for stem, places in series.items() if places.keys() <= {*visits}}
    series = {stem: places for stem, places in series.items() if len(places) > 1}
    taken = {place for places in series.values() for place in places.values()}
    sources = {
        header: dict.fromkeys(visits, place) if place == patient else {visits[0]: place}
        for place, header in enumerate(table.headers)
        if header and place not in taken
    }
    if patient in taken or sources.keys() & series.keys():
        return None
    sources |= series
    blocks = []
    for number, visit in enumerate(visits):
        at = {new: old[visit] for new, old in enumerate(sources.values()) if visit in old}
        block = pd.DataFrame({new: table.cells[old] for new, old in at.items()})
        is_filled = (table.cells[[old for old in at.values() if old != patient]] != "").any(axis=1)
        block = block[is_filled]
        blocks.append(block.assign(row=block.index, visit=visit, order=number))
    long = pd.concat(blocks).sort_values(["row", "order"], ignore_index=True)
    check_size(table.name, len(long))
    first = [min(places.values()) for places in sources.values()]
    names = long["visit"].map("visit {}".format).astype("str")
    return replace(
        table,
        headers=list(sources),
        cells=long.reindex(columns=range(len(sources))).astype("str").fillna(""),
        definitions={
            new: replace(table.definition(old), is_per_patient=old not in taken)
            for new, old in enumerate(first)
        },
        number_columns=frozenset(
            new
            for new, old in enumerate(sources.values())
            if {*old.values()} <= table.number_columns
        ),
        parts=pd.DataFrame({"event": names, "instance": ""}),
        row_names=long["row"].astype("str") + ", " + names,
    )


def _are_dates(table: Table, places: dict[int, int]) -> bool:
    texts = table.cells[min(places.values())]
    sample = texts[texts != ""].head(20)
    return bool(len(sample)) and dates.readings(sample).notna().any(axis=1).mean() >= 0.8
