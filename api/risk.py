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

Cards = Annotated[Sequence[str | Path], Field(min_length=1)]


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
        cohort = cohort.at(site) if site else cohort
        card, notes = risk.fit_card(cohort, site or name, origin or cohort.title, attributes)
        self._write({path: card}, name)
        self._note(*notes)
        return f"Wrote {path}: {card.patients:,} patients, {card.events:,} with the outcome."

    @checked
    def risk_predict(
        self,
        patients: Rows,
        cards: Cards,
        *,
        strategy: Literal["pooled", "adapt"] = "pooled",
        each: bool = False,
        condition: str | Path | None = None,
        decimal: Decimal = None,
        date_order: DateOrder = None,
    ) -> pd.DataFrame:
        """A row per patient or, with `each`, per patient and card. It needs no stored records."""
        pool = _pool(cards)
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
        self._note(*pool.notes() * (strategy == "pooled"))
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

    @checked
    def risk_validate(
        self,
        name: str,
        aspect: str,
        cards: Cards,
        *,
        site: str | None = None,
        show: Literal["summary", "calibration", "net-benefit"] = "summary",
    ) -> pd.DataFrame:
        """Tests the pooled cards on a condition's stored patients."""
        return getattr(self._validation(name, aspect, cards, site), show.replace("-", "_"))

    @checked
    def risk_recalibrate(
        self, name: str, aspect: str, cards: Cards, out: str | Path, *, site: str | None = None
    ) -> str:
        """Writes copies of the cards to the folder `out`, recalibrated to the stored patients."""
        found = self._validation(name, aspect, cards, site).recalibration()
        copies = {
            Path(out, path.name): risk.read_card(path).with_recalibration(found)
            for path in map(Path, cards)
        }
        if len(copies) < len(cards):
            raise InputError("Two of the cards have the same file name. Rename one.")
        self._write(copies, name, Path(out))
        return (
            f"Wrote the cards to {out}: intercept {found.intercept:.3f}, slope {found.slope:.3f}."
        )

    def _validation(
        self, name: str, aspect: str, cards: Cards, site: str | None
    ) -> "risk.PoolValidation":
        cohort, pool = self._cohort(name, aspect), _pool(cards)
        if pool.cards[0].simulated:
            raise InputError("These cards are simulated, so real records cannot test them.")
        found = risk.PoolValidation(pool, cohort.at(site) if site else cohort)
        self._note(*found.notes)
        return found

    def _write(self, cards: "dict[Path, risk.Card]", name: str, folder: Path | None = None) -> None:
        for path in cards:
            try:
                if path.is_file() and path.stat().st_size:
                    risk.read_card(path)  # a slip of the keyboard must not overwrite the store
            except InputError:
                raise InputError(
                    f"{path} exists and is not a model card. Choose another name."
                ) from None
        self._store.note(Event("wrote a model card", name))
        try:
            if folder:
                folder.mkdir(exist_ok=True)
            for path, card in cards.items():
                path.write_text(card.as_json(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None

    def _cohort(self, name: str, aspect: str) -> "risk.Cohort":
        return risk.Cohort.stored(self._store, self._cache(name).records(), aspect)


def _pool(cards: Cards) -> "risk.Pool":
    return risk.Pool([risk.read_card(Path(card)) for card in cards])
