"""What was decided for cases like each one?"""

from typing import Annotated, Literal

import pandas as pd
from pydantic import Field

from tandem.api.base import DateOrder, Decimal, Rows, StoreBase, checked
from tandem.engine import cases, io
from tandem.engine.common import InputError
from tandem.engine.store import Event
from tandem.engine.text import say


class CaseMethods(StoreBase):
    @checked
    def cases(
        self,
        name: str,
        patients: Rows | None = None,
        *,
        method: Literal["vote", "paper"] = "vote",
        min_phik: Annotated[float, Field(ge=0, le=1)] = 0.3,
        min_z: float = 2.5,
        show: Literal["attributes", "accuracy", "decisions"] | None = None,
        file_only: bool = False,
        decimal: Decimal = None,
        date_order: DateOrder = None,
    ) -> pd.DataFrame:
        """A row per patient and option or, with `show` in place of patients, that table."""
        if (patients is None) == (show is None):
            raise InputError("Give either patients (FILE) or a table to show (--show).")
        board, selection = (
            cases.board_of(self._store, self._cache(name).records()),
            cases.Selection(min_phik, min_z),
        )
        if patients is not None:
            conventions = io.Conventions(decimal, date_order)
            visits, notes = io.questions_from(
                patients, conventions, self._store, self._condition(name), file_only
            )
            table = board.table(visits, method, selection)
            self._note(*notes, say("cases.practice"))
        elif show == "accuracy":
            table = board.accuracy(selection)[0].copy()
        elif show == "decisions":
            self._store.note(Event("exported the board's decisions", name))
            table = board.decision_table()
        else:
            table = board.association_table(selection)
        if show == "accuracy" or (show is None and method == "paper"):
            self._note(f"The paper's method: {board.paper_score(selection)}")
        return table
