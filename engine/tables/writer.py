"""Tables as CSV that is safe to open in a spreadsheet."""

import pandas as pd

FORMULA_START = r"^(\s*[=+\-@])"


def as_csv(table: pd.DataFrame) -> str:
    safe = table.copy()
    for key in table.select_dtypes(["str", "object"]):
        safe[key] = table[key].astype("str").str.replace(FORMULA_START, r"'\1", regex=True)
    return safe.to_csv(index=False, float_format="%.12g", lineterminator="\n")
