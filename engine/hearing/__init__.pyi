from .assessing import Settings as Settings, classify_file as classify_file
from .classifiers import HearingMethod as HearingMethod, Weighting as Weighting
from .evaluation import EXPERTS as EXPERTS, HearingEvaluation as HearingEvaluation
from .measurements import (
    EARS as EARS,
    FREQUENCIES as FREQUENCIES,
    MEASUREMENTS as MEASUREMENTS,
    NO_RESPONSE as NO_RESPONSE,
    THRESHOLDS as THRESHOLDS,
    threshold_key as threshold_key,
)
from .pictures import audiogram_points as audiogram_points, distributions as distributions
from .printout import CERTAINTY_NOTES as CERTAINTY_NOTES, hearing_sheet as hearing_sheet
from .reading import (
    FORM as FORM,
    HearingFile as HearingFile,
    Mapping as Mapping,
    parse_hearing as parse_hearing,
    read_hearing as read_hearing,
    read_mapping as read_mapping,
)
from .records import HearingRecords as HearingRecords, hearing_cache as hearing_cache
from .review import (
    MAX_NAME_LENGTH as MAX_NAME_LENGTH,
    Opinion as Opinion,
    Review as Review,
    label_text as label_text,
)
from .scheme import (
    CAFPAS as CAFPAS,
    DISPLAY_ROWS as DISPLAY_ROWS,
    FINDINGS as FINDINGS,
    SETS as SETS,
    TICKS as TICKS,
    TREATMENTS as TREATMENTS,
    TREES as TREES,
    set_title as set_title,
)
from .storing import exported_hearing as exported_hearing, import_hearing as import_hearing
from .waiting import queue as queue, unranked_queue as unranked_queue
