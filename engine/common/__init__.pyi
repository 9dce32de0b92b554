from .errors import (
    InputError as InputError,
    StoreError as StoreError,
    TandemError as TandemError,
    listing as listing,
)
from .files import decoded as decoded
from .names import MAX_ID_LENGTH as MAX_ID_LENGTH, Ids as Ids
from .parallel import Progress as Progress, Workers as Workers
