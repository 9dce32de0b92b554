"""A language, with the translations that a condition has for its own texts."""

from tandem.engine.conditions.durations import count_and_unit
from tandem.engine.conditions.schema import Condition
from tandem.engine.text import wording
from tandem.engine.text.language import Language


class OwnWords:
    def __init__(self, condition: Condition | None, language: Language) -> None:
        self.language = language
        self.gettext, self.ngettext = language.gettext, language.ngettext
        self._own = condition.translations.get(language.code, {}) if condition else {}

    def of(self, text: str) -> str:
        """One of the condition's texts. Without a translation it stays as it is."""
        return self._own.get(text) or text

    def state(self, level: str) -> str:
        _ = self.gettext
        usual = {"yes": _("yes"), "no": _("no"), "none": _("none")}
        return self._own.get(level) or usual.get(level) or wording.state(self.of(level))

    def when(self, period: str, counts_so_far: bool) -> str:
        """With `counts_so_far`, for all to whom it has happened by then."""
        ngettext = self.ngettext
        if not (length := count_and_unit(period)):
            if not period[0].isdigit():
                return self.of(period)
            _, period = self.gettext, self.of(period)
            return (
                _("within {time}", time=period) if counts_so_far else _("after {time}", time=period)
            )
        count, unit = length
        within = {
            "days": ngettext("within {n} day", "within {n} days", count),
            "weeks": ngettext("within {n} week", "within {n} weeks", count),
            "months": ngettext("within {n} month", "within {n} months", count),
            "years": ngettext("within {n} year", "within {n} years", count),
        }
        after = {
            "days": ngettext("after {n} day", "after {n} days", count),
            "weeks": ngettext("after {n} week", "after {n} weeks", count),
            "months": ngettext("after {n} month", "after {n} months", count),
            "years": ngettext("after {n} year", "after {n} years", count),
        }
        return (within if counts_so_far else after)[unit]
