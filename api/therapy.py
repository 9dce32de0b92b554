"""Which treatment fits each patient's priorities?"""

from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd
from pydantic import PositiveInt

from tandem.api.base import DateOrder, Decimal, Rows, StoreBase, checked, results_on
from tandem.engine import io, therapy


class TherapyMethods(StoreBase):
    @checked
    def recommend(
        self,
        name: str,
        patients: Rows,
        weights: Mapping[str, float] | None = None,
        *,
        versus: str | None = None,
        at: str | None = None,
        method: str = "pooled",
        file_only: bool = False,
        decimal: Decimal = None,
        date_order: DateOrder = None,
        outcomes_on_next_row: bool | None = None,
    ) -> pd.DataFrame:
        """A row per patient and option. Each patient's latest row is the question."""
        therapy.checked_method(method)
        conventions = io.Conventions(decimal, date_order, results_on(outcomes_on_next_row))
        condition = self._condition(name)
        chosen = therapy.checked_weights(condition, weights or {})
        therapy.checked_versus(condition, versus)
        visits, notes = io.questions_from(patients, conventions, self._store, condition, file_only)
        with therapy.answering(self._cache(name), method, at) as (recommender, on_records):
            self._note(*notes, *on_records)
            return therapy.recommendations(recommender, visits, chosen, method, versus)

    @checked
    def evaluate(
        self,
        name: str,
        methods: Sequence[str] = (),
        *,
        protocol: Literal["grouped", "paper"] = "grouped",
        show: Literal[
            "methods", "tests", "aspects", "events", "curves", "weights", "options"
        ] = "methods",
        jobs: PositiveInt | None = None,
        scheduler: str | None = None,
    ) -> pd.DataFrame:
        """Cross-validates the methods (all of them by default), and stores the self-check."""
        records = self._cache(name).records()
        if show == "options":
            return therapy.recommender_of(records).training.head_counts()
        workers = self._workers(jobs, scheduler)
        found = therapy.evaluate(
            records, list(methods or therapy.METHODS), workers, protocol == "paper"
        )
        if found.verdict:
            self._note(*(s.line for s in found.verdict.statements), found.verdict.advice)
            therapy.save_self_check(self._store, name, found.verdict)
        self._note(found.basis, *found.remarks)
        if show == "aspects":
            return found.relative_errors.reset_index(names="method")
        return getattr(
            found, {"methods": "summary", "weights": "attribute_weights"}.get(show, show)
        )
