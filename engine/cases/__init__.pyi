from .association import Selection as Selection
from .board import Board as Board, CaseMethod as CaseMethod
from .printout import case_sheet as case_sheet
from .review import (
    CaseReview as CaseReview,
    earlier_decisions as earlier_decisions,
    record_board_decision as record_board_decision,
)
