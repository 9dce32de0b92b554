"""A tool's libraries are imported when its page is first opened, not when the app starts."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from types import ModuleType

# Two threads that import one library by different routes can find it half loaded.
_turn = threading.Lock()
_loaded: dict[str, ModuleType] = {}


def page(name: str) -> ModuleType:
    if name not in _loaded:
        with _turn:
            _loaded[name] = import_module(f"tandem.pages.{name}")
    return _loaded[name]


@asynccontextmanager
async def ahead(app: object) -> AsyncIterator[None]:
    """The main page's are imported while the browser is still loading."""
    gc.freeze()  # no records exist yet, and each full collection would search all the libraries
    threading.Thread(target=page, args=["consultation.page"]).start()
    yield
