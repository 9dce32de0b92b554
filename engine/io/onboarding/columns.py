"""What a table's columns look like. These are proposals for a person to confirm."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import all_folded, folded
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, SITE
from tandem.engine.io.tables import dates, numbers
from tandem.engine.io.tables.cells import FLAG_SPELLINGS, code_forms
from tandem.engine.io.tables.table import Definition, Table, header_form

MOST_LEVELS = 40
MOST_STAGES = 12
MISSING_WORDS = {
    *("na", "n/a", "n.a.", "nan", "null", "unknown", "not known", "missing", "not done"),
    *("not recorded", "unknown / not reported", "unbekannt", "k.a.", "?", ".", "-", "--", "–"),
    *("#n/a", "#nv", "#null!", "#div/0!", "#value!", "#wert!", "#num!", "#ref!"),
}
VISIT = "visit"  # a role beside the fixed columns: visit numbers in place of dates
# Per role, patterns from the surest to the weakest.
ROLE_WORDS = {
    PATIENT: [
        r"(patient|pat|subject|record|participant|study)\W*(id|no|nr|number)|mrn|pid",
        r"^id$",
        r"patient|subject",
        "id",
        "rownames",
    ],
    DATE: [r"visit|consultation|^date$|^datum$", r".+"],
    OPTION: [
        r"^(option|treatment|therapy|drug|therapie)$",
        r"treatment|therapy|drug|regimen|arm|tx|trt|rx",
    ],
    SITE: [r"site|centre|center|hospital|clinic|data access group"],
    VISIT: [r"^(visit|week|month|day|time|timepoint|wave|occasion|period)( ?(no|nr|num|number))?$"],
}
NO_ROLE = r"\w*name|\w*birth\w*|dob|stop|end|dx|diagnosis|onset|earlier|previous|prior"
NO_ROLE += r"|death|died|dod|relapse|progression|recurrence|last|contact"
HARMS = r"dead|death|died|mortality|relapse|progression|recurrence"
HARMS += r"|adverse|side effects?|ae|stopped|failure|bleeding|complications?|toxicity"
GAINS = r"response|gain|improved|improvement|remission|cured|success|effectiveness|alive"
# Known scales, worst first.
SCALES = [
    "very poor",
    "poor",
    "bad",
    "fair",
    "moderate",
    "partial",
    "good",
    "very good",
    "excellent",
]


@dataclass(frozen=True, eq=False)
class Column:
    header: str
    texts: pd.Series  # NaN where empty or declared unknown
    definition: Definition = field(default_factory=Definition)
    epoch: date | None = None

    @property
    def label(self) -> str:
        text = " ".join((self.definition.label or self.header).replace("_", " ").split())
        return text[:1].upper() + text[1:]

    @cached_property
    def _distinct(self) -> pd.Series:
        return self.texts.dropna().drop_duplicates().astype("str")

    @cached_property
    def has_repeats(self) -> bool:
        return bool(self.texts.duplicated().any())

    @cached_property
    def has_percent_signs(self) -> bool:
        return bool(self._distinct.str.endswith("%").any())

    @cached_property
    def values(self) -> list[str]:
        """The distinct ones, in one spelling each."""
        commonest_last = self.texts.value_counts().sort_index().sort_values(kind="stable").index
        best_last = sorted(
            commonest_last, key=lambda text: text[:1].isupper() and text[1:2].islower()
        )
        return sorted({folded(text): text for text in best_last}.values(), key=folded)

    @cached_property
    def as_numbers(self) -> pd.Series:
        bare = self._distinct.str.replace(numbers.LIMIT_SIGN, "", regex=True)
        sizes = numbers.readings(bare, "%").bfill(axis=1).iloc[:, 0]
        return self._by_row(sizes)

    def _by_row(self, sizes: pd.Series) -> pd.Series:
        """From a number for each distinct text to one for each row."""
        places = pd.factorize(self.texts)[0]
        return pd.Series(np.append(sizes.astype(float), np.nan)[places], self.texts.index)

    @cached_property
    def has_limits(self) -> bool:
        return bool(self._distinct.str.contains(numbers.LIMIT_SIGN).any())

    @cached_property
    def type(self) -> str:
        """A type of the condition file, or "date", "text" or "empty"."""
        if not self.values:
            return "empty"
        if self.definition.type in ("number", "flag", "date", "text"):
            return self.definition.type
        # A lone F is more likely a sex than "false".
        if [*map(folded, self.values)] != ["f"] and all(
            FLAG_SPELLINGS.keys() & code_forms(value) for value in self.values[:MOST_LEVELS]
        ):
            return "flag"
        if self.definition.choices:
            return "category" if len(self.levels) > 1 else "text"
        if self._are_stages:
            return "ordinal"
        sample = pd.Series(self.values[:: 1 + len(self.values) // 50])
        epoch = self.epoch if self.named("date|datum") else None
        if dates.readings(sample, epoch).notna().any(axis=1).mean() >= 0.8:
            return "date"
        # A mostly numeric column is a number, so that its stray words are reported.
        are_bands = self.has_limits and len(self.values) <= 4 and self.texts.count() > 10
        if self.as_numbers.count() >= 0.8 * self.texts.count() and not are_bands:
            return "number"
        if not 2 <= len(self.values) <= MOST_LEVELS:
            return "text"
        return "ordinal" if self._is_known_scale else "category"

    @cached_property
    def _is_known_scale(self) -> bool:
        return {*map(folded, self.values)} <= {*SCALES}

    @property
    def _are_stages(self) -> bool:
        """Such as 1, 2, 3, 4 and 4a."""
        stages = [
            re.fullmatch(r"\d([a-dA-D]\d?)?", value) for value in self.values[: MOST_STAGES + 1]
        ]
        return 1 < len(stages) <= MOST_STAGES and all(stages) and any(s and s[1] for s in stages)

    @cached_property
    def levels(self) -> list[str]:
        if self.definition.choices and self.definition.type != "flag":
            listed = {folded(label): label for label in self.definition.choices.values()}
            listed |= {folded(value): value for value in self.values}
            return list(listed.values())
        if self._is_known_scale:
            return sorted(self.values, key=lambda value: SCALES.index(folded(value)))
        if len(self.values) > MOST_LEVELS:
            return []
        if self._are_stages:
            return self.values
        texts = pd.Series(self.values, self.values, dtype="str")
        sizes = texts.str.extract(r"(-?\d+(?:\.\d+)?)")[0].astype(float)
        sizes += 1e-9 * texts.str.startswith((">", "≥")) - 1e-9 * texts.str.startswith(("<", "≤"))
        return list(sizes.sort_values(kind="stable").index)

    @property
    def has_known_order(self) -> bool:
        return self.type == "ordinal" and self._is_known_scale

    @cached_property
    def extent(self) -> str:
        """So that a code such as 999 is seen before it is stored as a number."""
        return (
            f"{self.as_numbers.min():g} to {self.as_numbers.max():g}"
            if self.type == "number"
            else ""
        )

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        low, high = self.as_numbers.quantile([0.05, 0.95]).fillna(0)
        return float(f"{low:.2g}"), float(f"{high:.2g}")

    @property
    def higher_is_better(self) -> bool | None:
        """Only where the header says so: a wrong guess would turn the ranking upside down."""
        for words, is_better in ((GAINS, True), (HARMS, False)):
            if self.named(rf"^(\w*\d\w* )?({words})$"):
                return is_better
        return None

    @cached_property
    def looks_like_names(self) -> bool:
        return self.texts.dropna().str.fullmatch(r"[^\W\d]{2,},? [^\W\d]{2,}.*").mean() > 0.5

    @cached_property
    def words(self) -> list[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", self.header)
        return re.findall(r"\w+", header_form(spaced))

    def named(self, words: str) -> bool:
        names = " ".join(self.words), " ".join(re.findall(r"\w+", folded(self.definition.label)))
        return any(re.search(rf"\b({words})\b", name) for name in names)


def columns_of(table: Table, missing: list[str]) -> dict[str, Column]:
    forms = [header_form(header) for header in table.headers if header]
    if twice := sorted({form for form in forms if forms.count(form) > 1}):
        raise InputError(f"{table.name} has the header {twice[0]!r} twice. Rename or remove one.")
    unknown = {"", *map(folded, missing)}
    columns = {}
    for place, header in enumerate(table.headers):
        texts, said = table.labelled(place), table.definition(place)
        distinct = texts.drop_duplicates()
        gaps = distinct[all_folded(distinct).isin(unknown)]
        choices = {code: text for code, text in said.choices.items() if folded(text) not in unknown}
        if header and not said.is_bookkeeping:
            said = replace(said, choices=choices)
            columns[header] = Column(header, texts.mask(texts.isin(gaps)), said, table.epoch)
    return columns


def missing_words(table: Table) -> list[str]:
    found = {
        text
        for place, header in enumerate(table.headers)
        for text in (
            *table.labelled(place).unique().tolist(),
            *table.definition(place).choices.values(),
        )
        if header and len(text) < 25
    }
    if "+" in found:  # beside it, a dash means "negative"
        found -= {"-", "--", "–"}
    return sorted(
        {folded(text): text for text in sorted(found) if folded(text) in MISSING_WORDS}.values()
    )


def proposed_roles(columns: dict[str, Column]) -> dict[str, str | None]:
    """None where two columns fit equally well."""
    roles: dict[str, str | None] = {}
    for role in (SITE, PATIENT, DATE, OPTION):
        free = [
            column
            for column in columns.values()
            if column.header not in roles.values() and not column.named(NO_ROLE)
            if (column.type == "date") == (role == DATE)
            and (role != OPTION or column.type != "flag")
        ]
        fitting = (
            [column.header for column in free if column.named(words)] for words in ROLE_WORDS[role]
        )
        best = next(filter(None, fitting), [])
        roles[role] = best[0] if len(best) == 1 else None
    first = next(iter(columns.values()))
    if first.definition.type == "text" or (first.definition.is_unnamed and not roles[PATIENT]):
        roles[PATIENT] = first.header
    return roles


def proposed_visit(columns: dict[str, Column], roles: dict[str, str | None]) -> str | None:
    """A column that tells apart the rows of each patient, in a table without dates."""
    if roles[DATE] or not roles[PATIENT] or not columns[roles[PATIENT] or ""].has_repeats:
        return None
    ids = columns[roles[PATIENT] or ""].texts
    fitting = (
        column.header
        for column in columns.values()
        if column.named(ROLE_WORDS[VISIT][0]) and column.texts.notna().all()
        if not pd.concat([ids, column.texts], axis=1).duplicated().any()
    )
    return next(fitting, None)


def is_measured_at_visits(column: Column, patient: Column, option: Column | None) -> bool:
    """Whether it changes from visit to visit while the treatment stays the same."""
    chosen = [] if option is None else [option.texts.groupby(patient.texts).ffill()]
    by_course = column.texts.groupby([patient.texts, *chosen])
    is_repeated = by_course.count() > 1
    return bool(is_repeated.mean() > 0.5 and (by_course.nunique()[is_repeated] > 1).mean() > 0.2)


def proposed_outcomes(columns: dict[str, Column]) -> list[str]:
    usable = ("flag", "number", "ordinal")
    return [
        column.header
        for column in columns.values()
        if column.named(f"{HARMS}|{GAINS}|outcome") and not column.definition.is_baseline
        if column.type in usable or (column.type == "category" and len(column.values) == 2)
    ]
