"""What surrounds the figures: the choice, the sources, what was decided and what comes next."""

from datetime import date, timedelta

from tandem.engine.text.messages import say
from tandem.engine.therapy.consultation.comparison import Comparison
from tandem.engine.therapy.consultation.patient_options import MOST_CITED, PatientOptions
from tandem.engine.therapy.conversation.cards import concern_cards
from tandem.engine.therapy.conversation.content import Conclusion, Conversation
from tandem.engine.therapy.conversation.ranking import MOST_IN_VIEW, entry, ruled_out, verdict_lines
from tandem.engine.therapy.conversation.words import Words


def introduction(comparison: Comparison, words: Words) -> list[str]:
    _, condition = words.gettext, words.condition
    free = len(comparison.choices) - len(comparison.excluded)
    return [
        words.of(condition.about),
        words.of(condition.decision) or _("Today you and your clinician choose a treatment."),
        words.ngettext("You have {n} option.", "You have {n} options.", free),
        _("No one option is right for all. What matters to you counts."),
        _("You may also take more time, or choose no treatment."),
    ]


def reading_notes(comparison: Comparison, words: Words) -> list[str]:
    """What must stand beside the figures."""
    _, lines = words.gettext, []
    if comparison.source == "trials":
        lines.append(
            _("These numbers are from studies. They are averages, and not about you in person.")
        )
    elif comparison.not_personal == say("check.warning_order"):
        lines.append(
            _("The numbers are for people like you. The order may be the same for most people.")
        )
    elif comparison.not_personal or comparison.unchecked:
        lines.append(_("Read these numbers as averages. We have not shown that they hold for you."))
    if comparison.trials_alone_note:
        lines.append(_("A number from studies alone is not about you in person."))
    if comparison.source != "trials" and not comparison.randomised:
        lines.append(_("Our records show how others did. They do not prove what the cause was."))
    if comparison.not_counted:
        lines.append(_("Some results are not in yet, or could not be counted."))
    return lines


def sources(
    patient_options: PatientOptions, comparison: Comparison, options: list[str], words: Words
) -> list[str]:
    _, condition, language = words.gettext, words.condition, words.language
    recommender, lines = patient_options.recommender, []
    if comparison.source != "trials":
        lines.append(
            _(
                "We used this clinic’s records as of {day}. They grow with each result.",
                day=language.day(recommender.today),
            )
        )
    if trials := recommender.training.trials:
        lines.append(
            _(
                "The clinic chose the studies. It last added one on {day}.",
                day=language.day(trials.updated),
            )
        )
    for key in options:
        if cited := patient_options.citations(key):
            lines.append(f"{words.option(key)}: {language.listed(cited, MOST_CITED).rstrip('.')}.")
    has_rules = bool(condition.rules)
    responsible = words.of(condition.responsible) or _("the clinic that gave you this")
    return [
        *lines,
        *reading_notes(comparison, words),
        _("“Likely” gives a range. The true number is in it about 95 times in 100."),
        _("No warning does not mean safe.") * has_rules,
        words.of(condition.provenance),
        _("In charge of this aid: {who}.", who=responsible),
        _("It helps you talk. It does not take the place of your clinician."),
        language.credit,
    ]


def stated_priorities(comparison: Comparison, words: Words) -> list[str]:
    _ = words.gettext
    weighed = sorted(
        (item for item in comparison.criteria if item.weight), key=lambda item: -item.weight
    )
    if len(comparison.criteria) == 1 or not weighed:
        return []
    if all(
        item.weight == words.condition.criteria[item.key].weight for item in comparison.criteria
    ):
        lead = _("You did not pick one thing, so we used the clinic’s usual weights.")
    else:
        first = [words.priority(item.key) for item in weighed if item.weight == weighed[0].weight]
        lead = _("What matters most to you: {priorities}.", priorities=words.language.listed(first))
    weights = (
        f"{words.priority(item.key)} ({words.language.number(item.weight)})" for item in weighed
    )
    return [lead, _("How much each thing counted: {weights}.", weights=", ".join(weights))]


def concluded(
    patient_options: PatientOptions,
    comparison: Comparison,
    options: list[str],
    words: Words,
    option: str | None,
    day: date,
) -> Conversation:
    """All that was shown for the `options` in view, with the one that was chosen."""
    _, condition = words.gettext, words.condition
    if option in condition.options and option not in options:
        options = [*options[: MOST_IN_VIEW - 1], option]
    entries = [entry(comparison, comparison.choice(key), words) for key in options]
    declared = condition.options.get(option or "")
    details = (declared.route, declared.dosing, declared.monitoring) if declared else ()
    warnings = [line for item in entries if item.key == option for line in item.warnings]
    review = _review_day(words, day) if option else ""
    steps = _next_steps(words, option, review)
    priorities = stated_priorities(comparison, words)
    note = [
        _(
            "Shared decision on {day}: {condition}.",
            day=words.language.day(day),
            condition=words.of(condition.title),
        ),
        _("Options discussed: {options}.", options="; ".join(item.label for item in entries)),
        *priorities[1:],
        _("Decision: {option}.", option=words.option(option)),
        *warnings,
        *[_("Review around {day}.", day=review)] * bool(review),
    ]
    questions = [
        _("What should I do if I get side effects?"),
        _("What if it does not help?"),
        _("What happens if I wait?"),
    ]
    return Conversation(
        words.language.code,
        words.of(condition.title),
        introduction(comparison, words)[:3],
        priorities,
        verdict_lines(patient_options, comparison, words),
        entries,
        concern_cards(patient_options, comparison, options, words),
        ruled_out(comparison, words),
        list(map(words.of, condition.questions)) or questions,
        sources(patient_options, comparison, options, words),
        Conclusion(
            words.option(option),
            list(map(words.of, filter(None, details))),
            warnings,
            steps,
            "\n".join(note),
        ),
    )


def _review_day(words: Words, day: date) -> str:
    """When the first result or contact is due."""
    due = [
        aspect.window_days if aspect.type == "event" else aspect.period_days
        for aspect in words.condition.aspects.values()
        if aspect.weight and aspect.period_days
    ]
    return words.language.day(day + timedelta(min(due))) if due else ""


def _next_steps(words: Words, option: str | None, review: str) -> list[str]:
    _ = words.gettext
    if option is None:
        return [
            _("Take your time. Ask for a visit when you want to go on."),
            _("Talk it over with people you trust."),
        ]
    check = _("We will check how it goes.")
    if review:
        check = _("We will check how it goes, around {day}.", day=review)
    return [
        check,
        _("Call the clinic sooner if you feel worse or are worried."),
        _("You can change your mind."),
    ]
