from . import audit as audit, backups as backups, erasure as erasure
from .audit import Event as Event, local_account as local_account
from .conditions import (
    Version as Version,
    stored_condition as stored_condition,
    stored_conditions as stored_conditions,
    versions as versions,
)
from .database import FileStore as FileStore, Store as Store, store_path as store_path
from .deletion import delete_condition as delete_condition
from .imports import (
    PastImport as PastImport,
    last_import as last_import,
    undo_import as undo_import,
    undoable as undoable,
)
from .removal import (
    Removal as Removal,
    move_visit as move_visit,
    put_back as put_back,
    removals as removals,
    remove_visit as remove_visit,
)
from .revisions import (
    GOALS as GOALS,
    HEARING as HEARING,
    RISK as RISK,
    TOOLS as TOOLS,
    revision_of as revision_of,
)
from .sql import now as now
from .trials import TRIAL_COLUMNS as TRIAL_COLUMNS
