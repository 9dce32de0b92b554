"""Holds linear algebra to one thread.

NumPy and SciPy each have a pool of threads, and on small matrices the two pools wait for each
other dozens of times longer than the work takes. Their number also changes the last digits.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_turn, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted only by the last to leave."""
    global _users
    with _turn:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _turn:
            _users -= 1
            if not _users:
                _limit.close()


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (a controller sees only what is loaded)

    return ThreadpoolController()
