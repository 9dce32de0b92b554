"""A language together with a condition's own texts in it."""

import re

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.durations import count_and_unit
from tandem.engine.conditions.schema import Condition
from tandem.engine.text import wording
from tandem.engine.text.language import Language
from tandem.engine.text.messages import Message, say


class Words:
    def __init__(self, condition: Condition, language: Language) -> None:
        self.condition, self.language = condition, language
        self.gettext, self.ngettext = language.gettext, language.ngettext
        self._own = condition.translations.get(language.code, {})

    def of(self, text: str) -> str:
        """One of the condition's texts. Without a translation it stays as it is."""
        return self._own.get(text) or text

    def state(self, level: str) -> str:
        _ = self.gettext
        usual = {"yes": _("yes"), "no": _("no"), "none": _("none")}
        return self._own.get(level) or usual.get(level) or wording.state(self.of(level))

    def option(self, key: str | None) -> str:
        _, condition = self.gettext, self.condition
        if key is None:
            return _("No decision yet")
        if key in condition.options or key in condition.history_only:
            return self.of(condition.option_label(key))
        return _("Another treatment")

    def priority(self, key: str) -> str:
        """An answer to "What matters most to you?"."""
        item = self.condition.criteria[key]
        if item.priority or not (isinstance(item, Aspect) and item.is_harm):
            return self.of(item.priority or item.label)
        return self.gettext("Avoid: {outcome}", outcome=self.of(item.label))

    def when(self, aspect: Aspect, counts_so_far: bool) -> str:
        """With `counts_so_far`, for all to whom it has happened by then."""
        ngettext = self.ngettext
        if not (length := count_and_unit(aspect.period)):
            if not aspect.period[0].isdigit():
                return self.of(aspect.period)
            _, period = self.gettext, self.of(aspect.period)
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

    def finding(self, text: str) -> str:
        """A rule's reason, with the patient's values that follow it in brackets."""
        if text == say("rule.unreviewed"):
            return self.gettext("No one has checked the safety rules for this option")
        if text in self._own or not (found := re.fullmatch(r"(.*) \((.*)\)", text)):
            return self.of(text)
        details = re.sub(r"[^,:\s][^,:]*", lambda piece: self._value(piece[0]), found[2])
        return f"{self.of(found[1])} ({details})"

    def _value(self, text: str) -> str:
        if number := re.fullmatch(r"(\d+(?:\.\d+)?)( ?)(.*)", text):
            return self.language.number(float(number[1])) + number[2] + self.of(number[3])
        return self.state(text)

    def warning(self, message: Message) -> str:
        """Of a rule's finding, or of a change since a decision."""
        _, values = self.gettext, message.values
        if message.key == "ranking.other_on_record":
            return _("Your record now shows another treatment.")
        if isinstance(inputs := values.get("inputs"), tuple):
            return _("Still to check: {details}.", details=", ".join(map(self.of, inputs)))
        reason = self.finding(str(values["text"]))
        return {
            "rule.excluded": _("Ruled out: {reason}.", reason=reason),
            "rule.caution": _("Caution: {reason}.", reason=reason),
            "rule.check": _("Check first: {reason}.", reason=reason),
        }[message.key]
