from .consultation.comparison import (
    Choice as Choice,
    Comparison as Comparison,
    Criterion as Criterion,
)
from .consultation.decisions import (
    MAX_TEXT_LENGTH as MAX_TEXT_LENGTH,
    Decision as Decision,
    decision_on as decision_on,
    decisions_of as decisions_of,
    later_warnings as later_warnings,
    record_decision as record_decision,
)
from .consultation.figures import figures as figures, priority_label as priority_label
from .consultation.handout import current_handout as current_handout
from .consultation.patient_options import PatientOptions as PatientOptions
from .evaluation.background import BackgroundChecks as BackgroundChecks
from .evaluation.report import Evaluation as Evaluation, Measure as Measure, evaluate as evaluate
from .evaluation.self_check import (
    cautions as cautions,
    is_checked as is_checked,
    save_self_check as save_self_check,
    self_check_of as self_check_of,
)
from .evidence.plots import NetworkPlots as NetworkPlots
from .evidence.tables import (
    comparisons_table as comparisons_table,
    effects_table as effects_table,
    heterogeneity_table as heterogeneity_table,
    studies_table as studies_table,
)
from .evidence.trials import TrialEvidence as TrialEvidence, evidence_of as evidence_of
from .explanation.confounding import confounding as confounding
from .explanation.neighbourhood import Neighbourhood as Neighbourhood
from .explanation.other_methods import ranking_by as ranking_by
from .explanation.sources import conflicts as conflicts, side_by_side as side_by_side
from .explanation.time_axis import times_to_choose as times_to_choose
from .methods.registry import (
    DEFAULT as DEFAULT,
    METHODS as METHODS,
    checked_method as checked_method,
)
from .ranking.differences import checked_versus as checked_versus
from .ranking.recommender import recommender_of as recommender_of
from .ranking.table import recommendations as recommendations
from .ranking.weights import (
    Weights as Weights,
    checked_weights as checked_weights,
    starting_weights as starting_weights,
    weight_steps as weight_steps,
    weights_favouring as weights_favouring,
)
