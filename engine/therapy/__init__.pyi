from .consultation.answering import answering as answering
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
from .consultation.figures import figures as figures
from .consultation.handout import current_handout as current_handout
from .consultation.patient_options import PatientOptions as PatientOptions
from .conversation.cards import (
    concern_cards as concern_cards,
    scale_in_words as scale_in_words,
    trade_off_lines as trade_off_lines,
)
from .conversation.content import ConcernCard as ConcernCard, Entry as Entry
from .conversation.ranking import (
    MOST_IN_VIEW as MOST_IN_VIEW,
    entry as entry,
    ruled_out as ruled_out,
    shortlist as shortlist,
    verdict_lines as verdict_lines,
)
from .conversation.summary import (
    concluded as concluded,
    introduction as introduction,
    reading_notes as reading_notes,
    sources as sources,
)
from .conversation.words import Words as Words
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
from .ranking.elicitation import MOST_QUESTIONS as MOST_QUESTIONS, TradeOff as TradeOff
from .ranking.recommender import recommender_of as recommender_of
from .ranking.table import recommendations as recommendations
from .ranking.weights import (
    Weights as Weights,
    checked_weights as checked_weights,
    starting_weights as starting_weights,
    weight_steps as weight_steps,
    weights_favouring as weights_favouring,
)
