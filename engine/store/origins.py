"""An import never overwrites an entry made in the app. Every importer asks here."""

from typing import Literal

import pandas as pd

from tandem.engine.common.errors import listing

Origin = Literal["import", "app"]
PROTECTED: Origin = "app"


def kept_out(stored_origins: pd.Series, would_change: pd.Series) -> pd.Series:
    """Which of an import's rows must leave what is stored as it is."""
    return would_change & (stored_origins == PROTECTED)


def kept_out_notes(lines: list[str]) -> list[str]:
    return [listing("Entered in the app, so not overwritten:", lines)] if lines else []
