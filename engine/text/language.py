"""The languages of the patient's view. Each is a gettext catalogue in locales/."""

import io
from collections.abc import Sequence
from datetime import date
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel import Locale
from babel.dates import format_date
from babel.lists import format_list
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal

from tandem.engine.text.wording import SMALLEST_GROUP

LOCALES = Path(__file__).with_name("locales")
ENGLISH = "en"


class Language:
    def __init__(self, code: str, catalogue: NullTranslations) -> None:
        self.code, self._catalogue = code, catalogue
        self._locale = Locale.parse("en_GB" if code == ENGLISH else code)

    @property
    def name(self) -> str:
        return (self._locale.get_language_name() or self.code).capitalize()

    def gettext(self, message: str, /, **values: object) -> str:
        return self._catalogue.gettext(message).format(**values)

    def ngettext(self, one: str, several: str, count: int, /, **values: object) -> str:
        return self._catalogue.ngettext(one, several, count).format(n=self.number(count), **values)

    def number(self, value: float, decimals: int | None = None) -> str:
        """Without `decimals`, with as many as it has."""
        pattern = "#,##0" + (
            ".##########" if decimals is None else "." * bool(decimals) + "0" * decimals
        )
        value = round(value, 10 if decimals is None else decimals) + 0
        return format_decimal(value or 0, pattern, self._locale).replace("-", "−")

    def day(self, when: date) -> str:
        return format_date(when, "long", self._locale)

    def listed(self, names: Sequence[str], most: int = 4) -> str:
        if len(names) > most:
            rest = len(names) - most + 1
            names = [*names[: most - 1], self.ngettext("{n} other", "{n} others", rest)]
        if any("," in name for name in names):
            return "; ".join(names)
        return format_list(names, locale=self._locale)

    def count_in_100(self, share: float) -> str:
        """A rare event is never shown as 0, nor a likely one as certain."""
        _ = self.gettext
        if share < 0.01:
            return _("under 1")
        return _("over 99") if share > 0.99 else self.number(100 * share, 0)

    def in_100(self, share: float) -> str:
        return self.gettext("{count} in 100", count=self.count_in_100(share))

    def people(self, count: int) -> str:
        if 0 < count < SMALLEST_GROUP:
            return self.gettext("fewer than {count}", count=SMALLEST_GROUP)
        return self.number(count)

    def span(self, low: str, high: str) -> str:
        return low if low == high else self.gettext("{low} to {high}", low=low, high=high)

    @property
    def credit(self) -> str:
        """Who made the translation. English has none."""
        return (
            "" if self.code == ENGLISH else self.gettext("A language model made this translation.")
        )


@cache
def languages() -> dict[str, Language]:
    found = {ENGLISH: Language(ENGLISH, NullTranslations())}
    for path in sorted(LOCALES.glob("*.po")):
        write_mo(compiled := io.BytesIO(), read_po(io.BytesIO(path.read_bytes())))
        found[path.stem] = Language(path.stem, GNUTranslations(io.BytesIO(compiled.getvalue())))
    return found


def language_of(code: str) -> Language:
    """English for one whose catalogue has been removed since a decision was stored in it."""
    return languages().get(code) or languages()[ENGLISH]
