"""A language together with a condition's own texts in it."""

import re

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.own_words import OwnWords
from tandem.engine.conditions.schema import Condition
from tandem.engine.text.language import Language
from tandem.engine.text.messages import Message, say


class Words(OwnWords):
    def __init__(self, condition: Condition, language: Language) -> None:
        super().__init__(condition, language)
        self.condition = condition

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
