"""Why an option has no figure for a patient, or a figure to be taken with care."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text.messages import Message
from tandem.engine.text.wording import SMALLEST_GROUP, listed
from tandem.engine.therapy.methods.estimates import Answers
from tandem.engine.therapy.ranking.weights import Weights
from tandem.engine.therapy.training.data import TrainingData

FOR_SEVERAL = ("evidence.no_trials", "evidence.not_linked", "evidence.no_level")


@dataclass
class EvidenceGap:
    # Per criterion that has no figure, the reason.
    blocked: dict[str, Message | str] = field(default_factory=dict)
    # The labels of attributes in which the patient lies outside those who had the option.
    outside: list[str] = field(default_factory=list)

    def reasons(self, weights: Weights) -> list[Message | str]:
        if lines := [reason for key, reason in self.blocked.items() if weights[key]]:
            return list(dict.fromkeys(_gathered(lines)))
        return [Message("evidence.outside", attributes=self.outside)] if self.outside else []


def _gathered(lines: list[Message | str]) -> Iterator[Message | str]:
    """A lack of trials is said once, for all the aspects that have it."""
    messages = [line for line in lines if isinstance(line, Message)]
    for line in lines:
        if isinstance(line, Message) and line.key in FOR_SEVERAL:
            labels = [str(other.values["label"]) for other in messages if other.key == line.key]
            line = Message(line.key, label=listed(labels, len(labels)))
        yield line


def evidence_gaps(
    training: TrainingData, questions: DecisionPoints, answers: Answers
) -> list[dict[str, EvidenceGap]]:
    condition = training.condition
    options = list(condition.options)
    found = [{option: EvidenceGap() for option in options} for _ in range(len(questions))]
    if answers.popularity is not None:
        for row, column in np.argwhere(np.isnan(answers.popularity)):
            found[row][options[column]].blocked = dict.fromkeys(
                condition.criteria, answers.why_none[row]
            )
        return found
    for aspect, support in training.support.items():
        backing, is_lacking = answers.backing.get(aspect), np.isnan(answers.estimates[aspect].value)
        is_few = support.patients < SMALLEST_GROUP
        if backing:
            is_thin = is_few | training.too_short.get(aspect, False) | backing.is_alone
            for column in np.flatnonzero(is_thin & ~backing.suffices):
                for patient in found:
                    patient[options[column]].blocked[aspect] = backing.lacks[column]
            if backing.is_alone:
                continue
        remote_in = defaultdict(list)
        for label, outside, remote in training.gaps(aspect, questions, backing):
            for row, column in np.argwhere(outside):
                if label not in found[row][options[column]].outside:
                    found[row][options[column]].outside.append(label)
                if remote[row, column]:
                    remote_in[row, column].append(label)
        is_few = is_few & ~backing.suffices if backing else is_few
        for row, column in np.argwhere(is_lacking):
            blocked = found[row][options[column]].blocked
            if is_few[column]:
                blocked.setdefault(aspect, Message("evidence.too_few"))
            elif labels := remote_in[row, column]:
                blocked.setdefault(aspect, Message("evidence.nobody_alike", attributes=labels))
        for column in np.flatnonzero(training.too_short.get(aspect, False)):
            label, period = training.aspects[aspect].label, training.aspects[aspect].period
            for row in np.flatnonzero(is_lacking[:, column]):
                reason = Message("evidence.not_followed", label=label, period=period)
                found[row][options[column]].blocked.setdefault(aspect, reason)
        for row, column in np.argwhere(is_lacking):
            found[row][options[column]].blocked.setdefault(aspect, answers.why_none[row])
    for key, fact in condition.facts.items():
        for option in (name for name in options if key not in condition.options[name].facts):
            for patient in found:
                patient[option].blocked[key] = Message("evidence.no_fact", fact=fact.label)
    return found
