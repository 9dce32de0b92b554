from .evaluation import (
    Protocol as Protocol,
    evaluate_goals as evaluate_goals,
    evaluate_mastery as evaluate_mastery,
)
from .methods import Level as Level
from .models import MethodName as MethodName
from .planning import (
    MAX_NAME_LENGTH as MAX_NAME_LENGTH,
    WEIGHTS as WEIGHTS,
    Plan as Plan,
    with_scores as with_scores,
)
from .printout import plan_sheet as plan_sheet
from .reading import CURRICULUM_FORM as CURRICULUM_FORM, Reader as Reader
from .recommender import (
    GoalRecommender as GoalRecommender,
    goal_recommender as goal_recommender,
)
from .records import GoalRecords as GoalRecords, goals_cache as goals_cache
from .storing import Part as Part, exported_goals as exported_goals, import_goals as import_goals
from .summaries import mastery_text as mastery_text, profile as profile, progress as progress
from .tables import (
    DOMAIN as DOMAIN,
    MASTERED as MASTERED,
    STARTED as STARTED,
    TARGET as TARGET,
    Goal as Goal,
    scores_of as scores_of,
)
