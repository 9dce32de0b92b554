from .answers import (
    IdAnswer as IdAnswer,
    ImportAnswers as ImportAnswers,
    read_with_answers as read_with_answers,
)
from .condition_edits import (
    change_condition as change_condition,
    changed_source as changed_source,
    changes_in_words as changes_in_words,
    replace_condition as replace_condition,
)
from .doubts import DoubtError as DoubtError, FarOut as FarOut
from .exporting import (
    as_import_file as as_import_file,
    as_import_table as as_import_table,
    exported as exported,
    template as template,
)
from .importing import (
    Report as Report,
    import_table as import_table,
    start_condition as start_condition,
)
from .onboarding.columns import (
    Column as Column,
    columns_of as columns_of,
    is_measured_at_visits as is_measured_at_visits,
    missing_words as missing_words,
    proposed_outcomes as proposed_outcomes,
    proposed_roles as proposed_roles,
    proposed_visit as proposed_visit,
)
from .onboarding.completeness import completeness as completeness
from .onboarding.concerns import Context as Context, concern as concern
from .onboarding.describing import (
    described_source as described_source,
    outline_of_trials as outline_of_trials,
)
from .onboarding.drafting import (
    fresh_key as fresh_key,
    near_spellings as near_spellings,
    new_source as new_source,
    proposed_treatments as proposed_treatments,
    treatments_in as treatments_in,
)
from .onboarding.events import (
    EventColumns as EventColumns,
    event_label as event_label,
    is_death as is_death,
    proposed_event_values as proposed_event_values,
    proposed_events as proposed_events,
    proposed_time_unit as proposed_time_unit,
)
from .onboarding.mapping import (
    HISTORY_ONLY as HISTORY_ONLY,
    NEW as NEW,
    NOT_KNOWN as NOT_KNOWN,
    SAME_AS as SAME_AS,
    levels_in_rules as levels_in_rules,
    mapped_source as mapped_source,
    matching_condition as matching_condition,
    new_combinations as new_combinations,
    only_columns as only_columns,
    options_mentioned as options_mentioned,
    proposed_keys as proposed_keys,
    saved_meanings as saved_meanings,
    unmatched_values as unmatched_values,
)
from .questions import questions_from as questions_from, with_stored_rows as with_stored_rows
from .sources import (
    condition_source as condition_source,
    given_condition as given_condition,
    known_sources as known_sources,
)
from .tables.cells import Conventions as Conventions
from .tables.consultations import (
    Consultations as Consultations,
    parse_records as parse_records,
    read_records as read_records,
)
from .tables.grid import HEADER_SEARCH_ROWS as HEADER_SEARCH_ROWS
from .tables.headers import (
    Form as Form,
    header_meanings as header_meanings,
    is_export as is_export,
    recognised as recognised,
)
from .tables.numbers import typed_number as typed_number
from .tables.reader import (
    parse_table as parse_table,
    read_table as read_table,
)
from .tables.reshaping import (
    row_per_patient as row_per_patient,
    row_per_visit as row_per_visit,
    shaped_for as shaped_for,
)
from .tables.table import Table as Table
from .tables.treatments import option_meaning as option_meaning
from .tables.trials import (
    parse_trials as parse_trials,
    trials_table as trials_table,
)
from .tables.workbooks import sheet_titles as sheet_titles
from .tables.writer import as_csv as as_csv
from .trials import (
    exported_trials as exported_trials,
    import_trials as import_trials,
    remove_trials as remove_trials,
)
