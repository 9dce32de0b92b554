"""Keeps the self-check current, and shows its result as soon as there is one."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.records import RecordCache, Records
from tandem.engine.therapy import BackgroundChecks, is_checked
from tandem.pages.refresh import POLL_SECONDS


def follow(cache: RecordCache[Records], records: Records, draw: Callable[[Records], None]) -> None:
    """Draws now, and again when a running check ends. Nothing else on the page is disturbed."""
    is_due = not is_checked(records)

    @st.fragment(run_every=POLL_SECONDS if is_due else None)
    def part() -> None:
        nonlocal is_due, records
        draw(records)  # first, as starting a check can take a moment
        if is_due and not _checks().is_running(records):
            is_due = False
            with suppress(InputError):  # the condition was deleted, and the page is about to follow
                _checks().store_result(cache.store.source, cache.records())
                records = cache.records()

    part()


@st.cache_resource(show_spinner=False)
def _checks() -> BackgroundChecks:
    return BackgroundChecks()
