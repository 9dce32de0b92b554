"""An outcome's card: the options side by side, and how much they differ."""

from dataclasses import replace

import numpy as np

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.text import wording
from tandem.engine.therapy.consultation.comparison import Criterion, Difference, Figure
from tandem.engine.therapy.consultation.figures import MANY_UNKNOWN
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.conversation.content import CardCell, ConcernCard
from tandem.engine.therapy.conversation.words import Words


class OutcomeWords:
    """Where the condition has words for the people without a harm, it counts those."""

    def __init__(self, aspect: Aspect, words: Words) -> None:
        self.aspect, self.words, self.language = aspect, words, words.language
        self.is_share = aspect.quoted_band is not None
        self.is_turned = bool(aspect.opposite) and aspect.likelihood == "binomial"
        self.title = words.of(aspect.label)
        self.when = words.when(
            aspect.period, (aspect.is_harm or aspect.type == "event") and not self.is_turned
        )
        self._decimals = wording.decimals(aspect.width * aspect.display_factor)

    @property
    def phrase(self) -> str:
        _, aspect = self.words.gettext, self.aspect
        if own := aspect.opposite if self.is_turned else aspect.phrase:
            return self.words.of(own)
        if aspect.levels:
            level = self.words.state(aspect.levels[-1])
            return _("have “{outcome}: {level}”", outcome=self.title, level=level)
        return _("have “{outcome}”", outcome=self.title)

    def shown(self, figure: Figure) -> tuple[float, float, float]:
        """The value, rounded as it is shown, and its interval."""
        value, low, high = figure.value, figure.low, figure.high
        if self.is_turned:
            value, low, high = 1 - value, 1 - high, 1 - low
        if not self.is_share:
            return round(value, self._decimals), low, high
        if 0.01 <= value <= 0.99:
            count = next(iter(figure.levels.values())) if figure.levels else round(100 * value)
            value = min(max(count, 1), 99) / 100
        return value, low, high

    def figure(self, figure: Figure) -> str:
        value = self.shown(figure)[0]
        if self.is_share:
            return self.language.in_100(value)
        return wording.with_unit(self._amount(value), self.words.of(self.aspect.unit))

    def summary(self, figure: Figure) -> str:
        """The figure with what it counts, for a line that stands alone."""
        what = self.phrase if self.is_share else self.words.gettext("on average")
        return f"{self.figure(figure)} {what}"

    def cell(self, figure: Figure) -> CardCell:
        _, (value, *ends) = self.words.gettext, self.shown(figure)
        likely = _("Likely {range}.", range=self.language.span(*map(self._amount, ends)))
        if self.is_share:
            sentence = _("{phrase} {when}.", phrase=self.phrase, when=self.when)
            bar = np.array([value, *ends])
        else:
            sentence = _("on average {when}.", when=self.when)
            bar = (np.array([value, *ends]) - min(self.aspect.ends)) / self.aspect.width
        return CardCell(
            sentence,
            self.figure(figure),
            details=[likely, *self._levels(figure), *self._basis(figure)],
            share=value if figure.suits_icons else None,
            bar=tuple(bar.clip(0, 1).tolist()),
            curve=figure.curve,
        )

    def difference(
        self, figure: Figure, base: Figure, found: Difference, other: str
    ) -> tuple[str, str]:
        """For one that is established: its size, and its interval."""
        _, is_more = self.words.gettext, (found.value > 0) != self.is_turned
        factor = self.aspect.display_factor
        size = abs(
            round(factor * self.shown(figure)[0], self._decimals)
            - round(factor * self.shown(base)[0], self._decimals)
        )
        ends = sorted(abs(factor * end) for end in (found.low, found.high))
        low, high = (self._size(end) for end in (min(ends[0], size), max(ends[1], size)))
        facts = {"size": self._size(size), "when": self.when, "other": other}
        if self.is_share:
            facts["phrase"] = self.phrase
            more = _("About {size} more in 100 {phrase} {when} than with {other}.", **facts)
            less = _("About {size} fewer in 100 {phrase} {when} than with {other}.", **facts)
        else:
            unit = _("points") if self.aspect.unit in ("", "%") else self.words.of(self.aspect.unit)
            facts |= {"size": f"{facts['size']} {unit}", "outcome": self.title}
            more = _("“{outcome}” is about {size} higher {when} than with {other}.", **facts)
            less = _("“{outcome}” is about {size} lower {when} than with {other}.", **facts)
        if not size:
            facts = {"other": other}
            more = _("Slightly more than with {other}.", **facts)
            less = _("Slightly less than with {other}.", **facts)
        gap = _("The gap is likely {range}.", range=self.language.span(low, high))
        return more if is_more else less, gap

    def open_difference(self, found: Difference, other: str) -> str:
        _ = self.words.gettext
        ends = [
            self._size(abs(self.aspect.display_factor * end)) for end in (found.low, found.high)
        ]
        down, up = ends[::-1] if self.is_turned else ends
        facts = {"down": down, "up": up, "other": other}
        if self.is_share:
            return _("It could be {down} fewer to {up} more in 100 than with {other}.", **facts)
        return _("It could be {down} lower to {up} higher than with {other}.", **facts)

    def _amount(self, value: float) -> str:
        return self.language.count_in_100(value) if self.is_share else self._size(value)

    def _size(self, value: float) -> str:
        return self.language.number(value, self._decimals)

    def _levels(self, figure: Figure) -> list[str]:
        others = list(zip(self.aspect.levels[::-1], figure.levels.values(), strict=False))[1:]
        shares = [
            f"{self.words.state(level)} {self.language.count_in_100(n / 100)}"
            for level, n in others
        ]
        return [self.words.gettext("The rest: {shares}.", shares=", ".join(shares))] * (
            len(others) > 1
        )

    def _basis(self, figure: Figure) -> list[str]:
        _, people = self.words.gettext, self.language.people
        parts = [_("{count} of our patients", count=people(figure.patients))] * bool(
            figure.patients
        )
        parts += [self.words.ngettext("{n} study", "{n} studies", figure.trials)] * bool(
            figure.trials
        )
        lines = [_("Based on {sources}.", sources=self.language.listed(parts))]
        if figure.unknown >= MANY_UNKNOWN * (figure.patients + figure.unknown) > 0:
            lines.append(
                _("For {count} more, we do not know the result.", count=people(figure.unknown))
            )
        grades = {
            "high": _("We are quite sure of it."),
            "moderate": _("We are fairly sure of it."),
            "low": _("We are not very sure of it."),
            "very low": _("We are not at all sure of it."),
        }
        return [*lines, grades[figure.grade]] if figure.grade else lines


def outcome_card(
    patient_options: PatientOptions, item: Criterion, options: list[str], words: Words
) -> ConcernCard:
    """Differences are from usual care if that is in view, and else from whichever does worst."""
    _, recommender = words.gettext, patient_options.recommender
    text = OutcomeWords(aspect := recommender.training.aspects[item.key], words)
    figures = _figures(patient_options, item.key, options, options[0])
    worst_first = sorted(
        figures, key=lambda key: figures[key].value * np.sign(aspect.ends[1] - aspect.ends[0])
    )
    lacking = _("We know of too few people like you to say.")
    if recommender.training.trials:
        lacking = _("The studies and our records do not tell us enough here.")
    cells = dict.fromkeys(options, CardCell(lacking))
    card = ConcernCard(
        item.key, text.title, [], text.when, is_harm=aspect.is_harm != text.is_turned
    )
    if not figures:
        return replace(card, cells=list(cells.values()))
    base = words.condition.reference if words.condition.reference in figures else worst_first[0]
    figures, other = _figures(patient_options, item.key, options, base), words.option(base)
    margin = (
        recommender.negligible_margins[list(words.condition.criteria).index(item.key)]
        * aspect.width
    )
    established, is_narrow = [], []
    for key in worst_first:
        cells[key] = cell = text.cell(figures[key])
        if not (found := figures[key].difference):
            continue
        is_narrow.append(max(-found.low, found.high) <= margin)
        if found.low > 0 or found.high < 0:
            marked = text.shown(figures[base])[0] if cell.share is not None else None
            sentence, gap = text.difference(figures[key], figures[base], found, other)
            established.append(f"{words.option(key)}: {sentence}")
            cells[key] = replace(cell, difference=f"{sentence} {gap}", other_share=marked)
        elif is_narrow[-1]:
            cells[key] = replace(cell, difference=_("Much the same as with {other}.", other=other))
        else:
            cells[key] = replace(cell, difference=text.open_difference(found, other))
    if established:
        headline = established[-1]
    elif all(is_narrow):
        headline = _("These options differ little here.") * bool(is_narrow)
    else:
        headline = _("We cannot tell which of these does better here.")
    is_marked = any(cell.other_share is not None for cell in cells.values())
    legend = (
        _("Each filled figure is one person in 100.")
        + " "
        + _("The boxes show the gap to {other}.", other=other) * is_marked
    )
    has_icons = any(cell.share is not None for cell in cells.values())
    card = replace(
        card, cells=list(cells.values()), headline=headline, legend=legend.strip() * has_icons
    )
    return _with_axis(card, item, words)


def _figures(
    patient_options: PatientOptions, key: str, options: list[str], versus: str
) -> dict[str, Figure]:
    choices = patient_options.compared_with(versus)
    return {c.key: c.figures[key] for c in choices if c.key in options and key in c.figures}


def _with_axis(card: ConcernCard, item: Criterion, words: Words) -> ConcernCard:
    _ = words.gettext
    if item.axis is None or not any(cell.curve for cell in card.cells):
        return card
    units = {"days": _("days"), "weeks": _("weeks"), "months": _("months"), "years": _("years")}
    axis = replace(
        item.axis,
        unit=units[item.axis.unit],
        ticks=[words.language.number(float(tick)) for tick in item.axis.ticks],
        scale=_("in 100"),
        followed=_("People still followed"),
    )
    return replace(card, axis=axis, curve_title=_("“{outcome}” over time", outcome=card.title))
