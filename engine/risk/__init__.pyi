from .card import (
    MAX_NAME_LENGTH as MAX_NAME_LENGTH,
    Card as Card,
    parse_card as parse_card,
    read_card as read_card,
)
from .combining import Strategy as Strategy
from .estimate import (
    RiskEstimate as RiskEstimate,
    interval_note as interval_note,
    likely as likely,
    stored_values as stored_values,
)
from .evaluation import (
    ALL as ALL,
    REPEATS as REPEATS,
    STRATEGIES as STRATEGIES,
    RiskEvaluation as RiskEvaluation,
    evaluate_strategies as evaluate_strategies,
)
from .fitting import (
    Cohort as Cohort,
    fit_card as fit_card,
    flag_aspects as flag_aspects,
    outcome_of as outcome_of,
)
from .library import (
    Library as Library,
    add_card as add_card,
    exported_cards as exported_cards,
    library_cache as library_cache,
    remove_card as remove_card,
    set_recalibration as set_recalibration,
)
from .pool import Pool as Pool, difference as difference
from .printout import risk_sheet as risk_sheet
from .published import TypedTerm as TypedTerm, typed_card as typed_card
from .reading import read_patients as read_patients
from .validation import PoolValidation as PoolValidation
