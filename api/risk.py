"""What is each patient's risk, by a pool of model cards?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from pydantic import Field, PositiveInt

from tandem.api.base import DateOrder, Decimal, Rows, StoreBase, checked
from tandem.engine import io, risk
from tandem.engine.common import InputError
from tandem.engine.conditions import parse_condition
from tandem.engine.store import Event


class RiskMethods(StoreBase):
    @checked
    def risk_fit(
        self,
        name: str,
        aspect: str,
        out: str | Path,
        *,
        site: str | None = None,
        attributes: Sequence[str] = (),
        origin: str | None = None,
    ) -> str:
        """Writes a model card for a flag or an event to `out`. It holds no patient's row."""
        cohort, path = self._cohort(name, aspect), Path(out)
        source = origin or f"{cohort.condition.title}, {site or 'all sites'}"
        card, notes = risk.fit_card(
            cohort.at(site) if site else cohort, site or name, source, attributes
        )
        try:
            if path.is_file() and path.stat().st_size:
                risk.read_card(path)  # a slip of the keyboard must not overwrite the store
        except InputError:
            raise InputError(
                f"{path} exists and is not a model card. Choose another name."
            ) from None
        self._store.note(Event("wrote a model card", name))
        try:
            path.write_text(card.as_json(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        self._note(*notes)
        return f"Wrote {path}: {card.patients:,} patients, {card.events:,} with the outcome."

    @checked
    def risk_predict(
        self,
        patients: Rows,
        cards: Annotated[Sequence[str | Path], Field(min_length=1)],
        *,
        strategy: Literal["pooled", "adapt"] = "pooled",
        each: bool = False,
        condition: str | Path | None = None,
        decimal: Decimal = None,
        date_order: DateOrder = None,
    ) -> pd.DataFrame:
        """A row per patient or, with `each`, per patient and card. It needs no stored records."""
        pool = risk.Pool([risk.read_card(Path(card)) for card in cards])
        layout = (
            parse_condition(io.condition_source(self._store, str(condition))) if condition else None
        )
        rows, notes = risk.read_patients(
            patients, pool, io.Conventions(decimal, date_order), layout
        )
        for card in (card for card in pool.cards if not card.covariance):
            self._note(f"{card.name} has standard errors only, so its interval is approximate.")
        self._note(
            pool.cards[0].simulated and "These cards are simulated. They describe no real patients."
        )
        self._note(*notes, f"The chance of: {pool.outcome.title}.")
        return (pool.answers_of_each if each else pool.answers)(rows, strategy)

    @checked
    def risk_evaluate(
        self,
        name: str | None = None,
        aspect: str | None = None,
        *,
        attributes: Sequence[str] = (),
        repeats: Annotated[int, Field(ge=2, le=1000)] = 50,
        show: Literal["summary", "tests", "chosen"] = "summary",
        jobs: PositiveInt | None = None,
    ) -> pd.DataFrame:
        """Compares the strategies with a card per site, or on the paper's simulation."""
        from tandem.data.risk import paper  # slow to import

        if (name is None) != (aspect is None):
            raise InputError(
                "Give NAME and --aspect together, or neither for the paper's simulation."
            )
        cohort = self._cohort(name, aspect) if name and aspect else None
        draw = (lambda _: cohort) if cohort else paper.draw
        found = risk.evaluate_strategies(draw, attributes, self._workers(jobs), repeats)
        self._note(found.basis)
        return getattr(found, show)

    def _cohort(self, name: str, aspect: str) -> "risk.Cohort":
        records = self._cache(name).records()
        return risk.Cohort.of(records.condition, aspect, records.visits, records.today)
