"""The board's decision on paper."""

from tandem.engine.cases.review import CaseReview
from tandem.engine.conditions.schema import OPTION
from tandem.engine.records.visit import Visit
from tandem.engine.text import wording
from tandem.engine.text.messages import joined, say
from tandem.engine.text.pdf import PrintSection, sheet


def case_sheet(review: CaseReview, visit: Visit, simulated: bool) -> bytes:
    """It names no other patient, and gives no figure for fewer than five."""
    condition, decided = review.condition, (visit.saved or {}).get(OPTION)
    known = [
        f"{attribute.label}: {wording.value_text(visit.values[key], attribute)}"
        for key, attribute in condition.attributes.items()
        if key in condition.predictors or visit.values[key] not in (None, attribute.absent)
    ]
    is_enough = review.voters >= wording.SMALLEST_GROUP
    rows = [
        [
            joined([share.label, *share.reasons], ". "),
            wording.in_100(share.share),
            wording.people(share.count),
            *share.outcomes,
        ]
        for share in review.shares
        if is_enough and share.count
    ]
    warnings = review.warnings_for(str(decided))
    sections = [
        *[PrintSection("Warnings for this decision", lines=list(map(str, warnings)))]
        * bool(warnings),
        PrintSection("The case", lines=[" · ".join(known)]),
        PrintSection(
            f"What was decided for {review.voters:,} similar cases"
            if is_enough
            else say("evidence.too_few"),
            lines=[joined([review.warning])],
            header=["Decision", "Share", "Cases", *review.outcome_headings],
            rows=rows,
        ),
    ]
    answer = condition.option_label(str(decided)) if decided else "No decision recorded yet"
    answer += " (the details below have changed since)" * bool(decided and not visit.is_saved)
    about = [visit.patient or "New case", condition.title, wording.day(visit.day)]
    return sheet("The board’s decision", about, simulated, answer, sections, say("cases.practice"))
