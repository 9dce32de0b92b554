from .advice import (
    BoardDecision as BoardDecision,
    record_board_decision as record_board_decision,
    record_treatment_given as record_treatment_given,
)
from .association import Selection as Selection
from .board import Board as Board, CaseMethod as CaseMethod, board_of as board_of
from .printout import case_sheet as case_sheet
from .review import CaseReview as CaseReview, decision_text as decision_text
