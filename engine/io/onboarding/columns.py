"""What a table's columns look like. These are proposals for a person to confirm."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, SITE
from tandem.engine.io.tables import dates, numbers
from tandem.engine.io.tables.cells import FLAG_SPELLINGS, code_forms
from tandem.engine.io.tables.reader import Table, header_form

MOST_LEVELS = 40
MISSING_WORDS = {"na", "n/a", "nan", "null", "unknown", "not known", "missing", "?"}
# Per role, patterns from the surest to the weakest.
ROLE_WORDS = {
    PATIENT: [
        r"(patient|pat|subject)\W*(id|no|nr|number)|mrn|pid",
        r"^id$",
        r"patient|subject",
        "id",
    ],
    DATE: [r"visit|consultation|^date$|^datum$", r".+"],
    OPTION: [
        r"^(option|treatment|therapy|drug|therapie)$",
        r"treatment|therapy|drug|regimen|arm|tx|trt|rx",
    ],
    SITE: [r"site|centre|center|hospital|clinic"],
}
NO_ROLE = r"\w*name|\w*birth\w*|dob|stop|end|dx|diagnosis|onset|earlier|previous|prior"
NO_ROLE += r"|death|died|dod|relapse|progression|recurrence|last|contact"
IDENTIFYING = (
    r"\w*name|id|mrn|nhs|ssn|insurance|\w*phone|e?mail|address|street|zip|postcode|\w*birth\w*|dob"
    r"|initials|rownames"
)
HARMS = r"dead|death|died|mortality|relapse|progression|recurrence"
HARMS += r"|adverse|side effects?|ae|stopped|failure|bleeding|complications?|toxicity"
GAINS = r"response|gain|improved|improvement|remission|cured|success|effectiveness|alive"
AFTERWARDS = rf"{HARMS}|{GAINS}|second|outcome|result"
AFTERWARDS += r"|follow ?up|fu|after|post|change|discharge|(week|month) ?\d+"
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

    @property
    def label(self) -> str:
        text = " ".join(self.header.replace("_", " ").split())
        return text[:1].upper() + text[1:]

    @cached_property
    def values(self) -> list[str]:
        """The distinct ones, in one spelling each."""
        commonest_last = self.texts.value_counts().sort_index().sort_values(kind="stable").index
        return sorted({folded(text): text for text in commonest_last}.values(), key=folded)

    @cached_property
    def as_numbers(self) -> pd.Series:
        return numbers.readings(self.texts, "%").bfill(axis=1).iloc[:, 0]

    @cached_property
    def type(self) -> str:
        """A type of the condition file, or "date", "text" or "empty"."""
        if not self.values:
            return "empty"
        # A lone F is more likely a sex than "false".
        if [*map(folded, self.values)] != ["f"] and all(
            FLAG_SPELLINGS.keys() & code_forms(value) for value in self.values[:MOST_LEVELS]
        ):
            return "flag"
        # A mostly numeric column is a number, so that its stray words are reported.
        if self.as_numbers.count() >= 0.8 * self.texts.count():
            return "number"
        if dates.readings(pd.Series(self.values[:200])).notna().any(axis=1).mean() >= 0.8:
            return "date"
        if not 2 <= len(self.values) <= MOST_LEVELS:
            return "text"
        return "ordinal" if {*map(folded, self.values)} <= {*SCALES} else "category"

    @property
    def levels(self) -> list[str]:
        if self.type == "ordinal":
            return sorted(self.values, key=lambda value: SCALES.index(folded(value)))
        if len(self.values) > MOST_LEVELS:
            return []
        sizes = self.as_numbers.groupby(self.texts).first()
        return list(sizes[self.values].sort_values(kind="stable").index)

    @property
    def extent(self) -> str:
        """So that a code such as 999 is seen before it is stored as a number."""
        return (
            f"{self.as_numbers.min():g} to {self.as_numbers.max():g}"
            if self.type == "number"
            else ""
        )

    @property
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

    @property
    def looks_like_names(self) -> bool:
        return self.texts.dropna().str.fullmatch(r"[^\W\d]{2,},? [^\W\d]{2,}.*").mean() > 0.5

    @cached_property
    def words(self) -> list[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", self.header)
        return re.findall(r"\w+", header_form(spaced))

    def named(self, words: str) -> bool:
        return bool(re.search(rf"\b({words})\b", " ".join(self.words)))


def columns_of(table: Table, missing: list[str]) -> dict[str, Column]:
    forms = [header_form(header) for header in table.headers if header]
    if twice := sorted({form for form in forms if forms.count(form) > 1}):
        raise InputError(f"{table.name} has the header {twice[0]!r} twice. Rename or remove one.")
    unknown = {"", *map(folded, missing)}
    columns = {}
    for place, header in enumerate(table.headers):
        texts = table.cells[place]
        gaps = [text for text in texts.unique() if folded(text) in unknown]
        if header:
            columns[header] = Column(header, texts.mask(texts.isin(gaps)))
    return columns


def missing_words(table: Table) -> list[str]:
    found = {text for _, texts in table.cells.items() for text in texts.unique() if len(text) < 10}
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
    return roles


def proposed_outcomes(columns: dict[str, Column]) -> list[str]:
    usable = ("flag", "number", "ordinal")
    return [
        column.header
        for column in columns.values()
        if column.named(f"{HARMS}|{GAINS}|outcome") and column.type in usable
    ]


def concern(
    column: Column, outcomes: list[Column], patients: int, is_of_event: bool = False
) -> str:
    """Why a column should probably not be an attribute. Empty if nothing speaks against it."""
    is_one_each = len(column.values) >= max(10, 0.8 * patients)
    is_code = column.texts.dropna().str.fullmatch(r"\d[\d -]{4,}|.*[^\W\d].*").all()
    if column.named(IDENTIFYING) or (is_one_each and is_code and column.type != "date"):
        return "Looks like an identifier"
    if (
        is_of_event
        or column.named(rf"{AFTERWARDS}|recur|(?!protime)\w{{0,4}}time|surv\w*")
        or any(_mirrors(column, outcome) for outcome in outcomes)
    ):
        return "Looks like it is known only after the treatment"
    return {"date": "A date", "text": "Free text, or one value only", "empty": "Empty"}.get(
        column.type, ""
    )


def _mirrors(column: Column, outcome: Column) -> bool:
    """Whether it nearly repeats an outcome, or is known exactly when the outcome is."""
    gaps = outcome.texts.isna()
    if gaps.sum() >= 10 and gaps.equals(column.texts.isna()):
        return True
    pair = pd.DataFrame({place: _comparable(side) for place, side in enumerate((column, outcome))})
    return bool(abs(pair.corr(min_periods=20).iloc[0, 1]) > 0.95)


def _comparable(column: Column) -> pd.Series:
    if len(column.values) == 2:
        return (column.texts == column.values[0]).astype(float).where(column.texts.notna())
    return column.as_numbers
