from .api.store import ClinicStore as ClinicStore, open as open
from .engine.common.errors import (
    InputError as InputError,
    StoreError as StoreError,
    TandemError as TandemError,
)
