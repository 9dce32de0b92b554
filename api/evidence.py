"""What do published trials show?"""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from tandem.api.base import Decimal, Rows, StoreBase, checked
from tandem.engine import io, therapy
from tandem.engine.common import InputError


class EvidenceMethods(StoreBase):
    @checked
    def evidence_import(
        self, name: str, table: Rows, *, sheet: str | None = None, decimal: Decimal = None
    ) -> str:
        """Stores all of a table of trials or none of it. It replaces studies of the same name."""
        condition = self._cache(name).records().condition
        read = io.parse_trials(io.trials_table(table, sheet), condition, io.Conventions(decimal))
        report = io.import_trials(self._store, condition, read)
        self._note(*report.notes, *self._evidence(name).remarks)
        return f"{name}: {report.summary}"

    @checked
    def evidence_show(
        self,
        name: str,
        *,
        versus: str | None = None,
        show: Literal["effects", "comparisons", "heterogeneity", "studies", "sources"] = "effects",
    ) -> pd.DataFrame:
        """The trials alone, as log odds ratios, log hazard ratios or mean differences."""
        evidence = self._evidence(name)
        self._note(*evidence.remarks)
        if show == "effects":
            return therapy.effects_table(evidence, versus)
        if versus is not None:
            raise InputError("Only the table of effects takes an arm to compare with.")
        if show == "sources":
            recommender = therapy.recommender_of(self._cache(name).records())
            self._note(*therapy.conflicts(recommender))
            tables = {
                key: therapy.side_by_side(recommender, key) for key in recommender.condition.aspects
            }
            return pd.concat(tables, names=["aspect"]).reset_index(0).reset_index(drop=True)
        return {
            "comparisons": therapy.comparisons_table,
            "heterogeneity": therapy.heterogeneity_table,
            "studies": therapy.studies_table,
        }[show](evidence)

    @checked
    def evidence_export(self, name: str) -> pd.DataFrame:
        """The stored trials, as `evidence_import` takes them."""
        return io.exported_trials(self._store, name)

    @checked
    def evidence_remove(self, name: str, studies: Sequence[str]) -> int:
        """Removes these studies, and returns how many they were."""
        return io.remove_trials(self._store, name, studies)

    def _evidence(self, name: str) -> "therapy.TrialEvidence":
        if (evidence := therapy.evidence_of(self._cache(name).records())) is None:
            raise InputError(
                f"No trials are stored for {name!r}. Add them with `tandem evidence import`."
            )
        return evidence
