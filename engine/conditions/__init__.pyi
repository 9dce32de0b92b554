from .durations import duration_problem as duration_problem, whole_days as whole_days
from .editing import Changes as Changes, Place as Place, value_at as value_at
from .loading import (
    describe_problem as describe_problem,
    parse_condition as parse_condition,
    whole_content as whole_content,
)
from .measures import measures_of as measures_of
from .own_words import OwnWords as OwnWords
from .patient_texts import patient_texts as patient_texts
from .reading import ReadingSettings as ReadingSettings
from .rules import CATEGORY_LABELS as CATEGORY_LABELS, SOURCE_LABELS as SOURCE_LABELS
from .schema import (
    DATE as DATE,
    EVERY_OPTION as EVERY_OPTION,
    FIXED_COLUMNS as FIXED_COLUMNS,
    OPTION as OPTION,
    OTHER as OTHER,
    PATIENT as PATIENT,
    SITE as SITE,
    STOP_DATE as STOP_DATE,
    STOP_REASON as STOP_REASON,
    Condition as Condition,
    date_key as date_key,
    time_key as time_key,
)
from .variables import (
    EMPTY_LIST as EMPTY_LIST,
    YES as YES,
    Score as Score,
    Value as Value,
    Variable as Variable,
    list_items as list_items,
    list_value as list_value,
)
from .visits import day_of as day_of
