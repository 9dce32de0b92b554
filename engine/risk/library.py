"""The cards in the store."""

from dataclasses import dataclass
from functools import cached_property

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.records.cache import RecordCache
from tandem.engine.risk.card import Card, Recalibration, parse_card
from tandem.engine.risk.pool import Pool, check_mixable
from tandem.engine.store.audit import Event
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import RISK, renew
from tandem.engine.store.sql import Connection, now, run


@dataclass(frozen=True)
class Library:
    cards: dict[str, Card]  # by id

    @classmethod
    def load(cls, connection: Connection) -> "Library":
        rows = run(connection, "select_cards").fetchall()
        return cls({str(key): parse_card(text.encode(), "A stored card") for key, text in rows})

    @cached_property
    def pools(self) -> dict[str, Pool]:
        """One per outcome."""
        outcomes = dict.fromkeys(card.outcome.identity for card in self.cards.values())
        return {
            repr(outcome): Pool(
                [card for card in self.cards.values() if card.outcome.identity == outcome]
            )
            for outcome in outcomes
        }


def add_card(store: Store, card: Card, is_demo: bool = False) -> str:
    """Gives the name of the pool that the card has joined."""
    is_demo |= store.is_simulated
    if card.simulated and not is_demo:
        raise InputError("This card is simulated, so it cannot join the clinic's library.")
    # Among simulated cards, nothing can be relied on.
    card = card.model_copy(update={"simulated": is_demo})
    with store.writing(Event("added a model card", RISK)) as connection:
        others = Library.load(connection).cards.values()
        # Under another key, it would make a second outcome that looks just like the first.
        alike = [other.outcome for other in others if other.outcome.reads_as(card.outcome)]
        if alike and card.outcome.identity not in (outcome.identity for outcome in alike):
            card = card.model_copy(update={"outcome": alike[0]})
        for other in others:
            if other.outcome.identity != card.outcome.identity:
                continue
            if folded(other.name) == folded(card.name) or other.coefficients == card.coefficients:
                raise InputError(
                    f"The library has the card {other.name!r} already. Remove it first."
                )
            check_mixable(other, card)
        run(connection, "insert_card", now=now(), card=card.as_json())
        renew(connection, RISK)
    return repr(card.outcome.identity)


def set_recalibration(store: Store, pool: Pool, recalibration: Recalibration | None) -> None:
    """The cards' own coefficients stay as they are, so None takes it back."""
    action = "recalibrated the model cards" if recalibration else "undid a recalibration"
    with store.writing(Event(action, RISK)) as connection:
        library = Library.load(connection)
        stored = library.pools.get(repr(pool.outcome.identity))
        if stored is None or stored.digest != pool.digest:
            raise InputError("The library has changed meanwhile. Validate it again.")
        for key, card in library.cards.items():
            if card.outcome.identity == pool.outcome.identity:
                changed = card.with_recalibration(recalibration)
                run(connection, "update_card", id=key, card=changed.as_json())
        renew(connection, RISK)


def remove_card(store: Store, key: str) -> None:
    with store.writing(Event("removed a model card", RISK)) as connection:
        run(connection, "delete_card", id=key)
        renew(connection, RISK)


def exported_cards(store: Store) -> str:
    """A JSON list."""
    with store.reading() as connection:
        cards = Library.load(connection).cards.values()
    store.note(Event("exported all records", RISK))
    return f"[{', '.join(card.as_json() for card in cards)}]\n"


def library_cache(store: Store) -> RecordCache[Library]:
    return RecordCache(store, RISK, lambda connection, _: Library.load(connection))
