from .exporting import (
    as_import_file as as_import_file,
    as_import_table as as_import_table,
    exported as exported,
    template as template,
)
from .importing import (
    Report as Report,
    condition_source as condition_source,
    import_table as import_table,
    known_sources as known_sources,
    start_condition as start_condition,
)
from .onboarding.columns import (
    Column as Column,
    columns_of as columns_of,
    concern as concern,
    missing_words as missing_words,
    proposed_outcomes as proposed_outcomes,
    proposed_roles as proposed_roles,
)
from .onboarding.completeness import completeness as completeness
from .onboarding.drafting import (
    NEW_OPTION as NEW_OPTION,
    NOT_KNOWN as NOT_KNOWN,
    mapped_source as mapped_source,
    matching_condition as matching_condition,
    new_source as new_source,
    only_columns as only_columns,
    options_mentioned as options_mentioned,
    proposed_keys as proposed_keys,
    proposed_treatments as proposed_treatments,
    saved_meanings as saved_meanings,
    treatments_in as treatments_in,
    unmatched_values as unmatched_values,
)
from .onboarding.events import (
    EventColumns as EventColumns,
    event_label as event_label,
    is_death as is_death,
    proposed_event_values as proposed_event_values,
    proposed_events as proposed_events,
    proposed_time_unit as proposed_time_unit,
)
from .questions import questions_from as questions_from, with_stored_rows as with_stored_rows
from .tables.cells import Conventions as Conventions
from .tables.consultations import (
    Consultations as Consultations,
    parse_records as parse_records,
    read_records as read_records,
)
from .tables.headers import (
    Form as Form,
    header_meanings as header_meanings,
    recognised as recognised,
)
from .tables.numbers import typed_number as typed_number
from .tables.reader import (
    HEADER_SEARCH_ROWS as HEADER_SEARCH_ROWS,
    Table as Table,
    parse_table as parse_table,
    read_table as read_table,
)
from .tables.writer import as_csv as as_csv
