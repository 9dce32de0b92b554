"""SPSS, Stata and SAS files, with their labels and missing codes."""

import io
import re
from dataclasses import replace
from typing import Any

import pyreadstat

from tandem.engine.common.errors import InputError
from tandem.engine.io.tables.table import Definition, Table, check_size
from tandem.engine.io.tables.typed import typed_table, value_text

SPSS, STATA, SAS, TRANSPORT = "SPSS", "Stata", "SAS", "SAS transport"
SIGNATURES = {
    b"$FL2": SPSS,
    b"$FL3": SPSS,
    b"<stata_dta>": STATA,
    bytes(12) + b"\xc2\xea\x81\x60": SAS,
    b"HEADER RECORD*******LIB": TRANSPORT,
}
READERS: dict[str, Any] = {
    SPSS: pyreadstat.read_sav,
    STATA: pyreadstat.read_dta,
    SAS: pyreadstat.read_sas7bdat,
    TRANSPORT: pyreadstat.read_xport,
}
NO_ANSWER = re.compile(
    r"missing|unknown|refused|don.?t know|not (known|done|applicable|recorded|available|asked)"
    r"|no answer|n/?a|fehlend|unbekannt|keine angabe",
    re.IGNORECASE,
)


def format_of(content: bytes, name: str) -> str | None:
    found = (kind for start, kind in SIGNATURES.items() if content.startswith(start))
    # Before version 13, Stata wrote no signature.
    return next(found, STATA if name.lower().endswith(".dta") else None)


def read(content: bytes, name: str, catalogue: bytes | None = None) -> Table:
    kind = format_of(content, name) or SPSS
    try:
        _, size = READERS[kind](io.BytesIO(content), metadataonly=True)
        check_size(name, size.number_rows or 0, columns=size.number_columns)
        frame, metadata = READERS[kind](io.BytesIO(content))
        formats = metadata.value_labels
        if catalogue is not None:
            formats = pyreadstat.read_sas7bcat(io.BytesIO(catalogue))[1].value_labels
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(f"{name} is not a readable {kind} file: {error}.") from None
    # Widened, a number that Stata keeps in single precision would read 5.099999904632568.
    singles = [key for key, stored in metadata.readstat_variable_types.items() if stored == "float"]
    frame = frame.astype({key: "float32" for key in singles if frame[key].dtype == float})
    table = typed_table(name, frame, first_row=1)
    cells, definitions = table.cells.copy(), {}
    for place, header in enumerate(frame.columns):
        labels = formats.get(metadata.variable_to_label.get(header), {})
        choices = {value_text(code): str(label).strip() for code, label in labels.items()}
        values, label = cells[place][cells[place] != ""], metadata.column_labels[place] or ""
        unlabelled = values[~values.isin(choices)]
        definitions[place] = Definition(label, choices=choices)
        codes = [code for code, text in choices.items() if NO_ANSWER.fullmatch(text)]
        is_measured = len(unlabelled) > len(values) / 2 or unlabelled.nunique() > 2
        if place in table.number_columns and (is_measured or len(codes) == len(choices)):
            # Among measurements, a label marks a code that the file did not declare as missing.
            cells[place] = cells[place].mask(cells[place].isin(codes), "")
            definitions[place] = Definition(
                label, marked={code: choices[code] for code in choices.keys() & {*values}}
            )
    return replace(table, cells=cells, definitions=definitions)
