"""The verdict on a ranking, in the words of the shared screen."""

from tandem.engine.records.safety import Mark
from tandem.engine.text.messages import joined, say
from tandem.engine.therapy.consultation.comparison import Choice
from tandem.engine.therapy.ranking.certainty import Verdict


def verdict_words(
    verdict: Verdict, ranked: list[Choice], is_negligible: bool, is_group_ahead: bool
) -> tuple[str, str]:
    """Who leads, and what they are clearly ahead of."""
    leader, *_ = ranked
    leading = [choice.label for choice in ranked if choice.standing and choice.standing.is_leading]
    behind = [choice.label for choice in ranked if choice.label not in leading]
    headline = say(
        f"verdict.{verdict}" if len(ranked) > 1 else "verdict.alone",
        option=leader.label,
        options=leading,
        has_rest=bool(behind),
        is_open=leader.mark is Mark.CHECK,
    )
    unmarked = [choice for choice in ranked if choice.mark is Mark.NONE]
    if leader.mark is Mark.CAUTION and unmarked:
        headline += f" {say('verdict.without_caution', option=unmarked[0].label)}"
    details = []
    if verdict is Verdict.PROBABLE:
        details.append(say("verdict.rivals", options=leading[1:], is_negligible=is_negligible))
    if behind:
        is_unsure = verdict is Verdict.UNSURE
        key = "verdict.ahead" if is_group_ahead else "verdict.leader_ahead"
        about = {"option": leader.label, "leading": len(leading), "is_unsure": is_unsure}
        details.append(say(key, options=behind, **about))
    return headline, joined(details, " ")
