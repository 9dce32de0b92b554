from .cache import RecordCache as RecordCache
from .courses import Status as Status
from .demo import DemoStore as DemoStore
from .editing import (
    ConflictError as ConflictError,
    corrections as corrections,
    field_label as field_label,
    value_problems as value_problems,
    values_on as values_on,
    variable_problems as variable_problems,
)
from .follow_up import (
    STATUS_WORDS as STATUS_WORDS,
    Course as Course,
    awaited as awaited,
    courses_of as courses_of,
    treatment_alerts as treatment_alerts,
)
from .outcome_draft import OutcomeDraft as OutcomeDraft
from .rule_preview import rule_preview as rule_preview
from .safety import NEEDS_REASON as NEEDS_REASON, Mark as Mark
from .snapshot import Records as Records, condition_cache as condition_cache
from .timeline import (
    scores_over_time as scores_over_time,
    treatments_over_time as treatments_over_time,
)
from .visit import (
    PatientRecords as PatientRecords,
    Visit as Visit,
    last_known as last_known,
    score_total as score_total,
)
