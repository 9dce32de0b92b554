"""What does each hearing profile point to?"""

from datetime import date
from pathlib import Path
from typing import Literal

import pandas as pd

from tandem.api.base import DateOrder, Decimal, Rows, StoreBase, checked
from tandem.engine import hearing, io


class HearingMethods(StoreBase):
    @checked
    def hearing_import(
        self,
        table: Rows,
        *,
        mapping: str | Path | None = None,
        decimal: Decimal = None,
        date_order: DateOrder = None,
    ) -> str:
        """Stores measurements, experts' labels, or CAFPAs that were predicted elsewhere."""
        report = hearing.import_hearing(self._store, _read(table, mapping, decimal, date_order))
        self._note(*report.notes)
        return f"hearing: {report.summary}"

    @checked
    def hearing_classify(
        self,
        table: Rows,
        *,
        method: Literal["calibrated", "paper"] = "calibrated",
        weights: Literal["uniform", "rel-model", "rel-all"] = "uniform",
        model: Literal["elastic_net", "lasso", "random_forest"] = "elastic_net",
        mapping: str | Path | None = None,
        decimal: Decimal = None,
        date_order: DateOrder = None,
    ) -> pd.DataFrame:
        """Classifies each row's CAFPAs or measurements. Nothing of the table is stored."""
        rows = _read(table, mapping, decimal, date_order)
        records = self._tool_records(hearing.hearing_cache)
        found, notes = hearing.classify_file(
            records, rows, hearing.Settings(method, weights, model)
        )
        self._note(*notes)
        return found


def _read(
    table: Rows, mapping: str | Path | None, decimal: Decimal, date_order: DateOrder
) -> "hearing.HearingFile":
    layout = hearing.read_mapping(Path(mapping) if mapping else None)
    return hearing.read_hearing(table, layout, io.Conventions(decimal, date_order), date.today())
