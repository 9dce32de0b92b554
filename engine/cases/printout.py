"""The board's decision on paper."""

from tandem.engine.cases.association import Selection
from tandem.engine.cases.board import Board, CaseMethod
from tandem.engine.cases.review import CaseReview, decision_text
from tandem.engine.records import safety
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.text import wording
from tandem.engine.text.messages import joined, say
from tandem.engine.text.pdf import PrintSection, sheet


def case_sheet(
    board: Board,
    records: Records,
    visit: Visit,
    method: CaseMethod,
    selection: Selection,
    simulated: bool,
) -> bytes:
    """It names no other patient, and gives no figure for fewer than five."""
    condition, decision, board = board.condition, board.decision_at(visit), board.before(visit)
    known = [
        f"{attribute.label}: {wording.value_text(visit.values[key], attribute)}"
        for key, attribute in condition.attributes.items()
        if key in condition.predictors or visit.values[key] not in (None, attribute.absent)
    ]
    findings = safety.findings_for(
        condition, visit.with_history(visit.stored_in(records)), records.today
    )
    warnings = safety.reasons(findings.get(decision.advised, []), condition) if decision else []
    review = None if board.lacking_data else CaseReview(board, records, visit, method, selection)
    sections = [
        *[PrintSection("Warnings for this decision", lines=list(map(str, warnings)))]
        * bool(warnings),
        PrintSection("The case", lines=[" · ".join(known)]),
        _shares(review)
        if review and review.voters >= wording.SMALLEST_GROUP
        else PrintSection(say("evidence.too_few"), lines=[review.warning if review else ""]),
    ]
    answer = decision_text(condition, decision) if decision else "No decision recorded yet"
    answer += " (the details below have changed since)" * bool(decision and not visit.is_saved)
    about = [visit.patient or "New case", condition.title, wording.day(visit.day)]
    heading = "The board’s decision" if decision else "A case for the board"
    note = f"The figures are from the records as they stood on {wording.day(records.today)}."
    return sheet(heading, about, simulated, answer, sections, f"{say('cases.practice')} {note}")


def _shares(review: CaseReview) -> PrintSection:
    rows = [
        [
            joined([share.label, *share.reasons], ". "),
            f"{wording.in_100(share.share)}, {share.likely}",
            wording.people(share.count),
            *share.outcomes,
        ]
        for share in review.shares
        if share.count
    ]
    header = ["Decision", "Share", "Cases", *review.outcome_headings]
    return PrintSection(review.heading, [review.warning], header, rows)
