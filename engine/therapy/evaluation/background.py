"""Runs the self-check whenever it has lapsed, without holding up the screen."""

import logging
import os
import signal
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from multiprocessing.pool import AsyncResult, Pool

import numpy as np
import pandas as pd
from joblib.externals.loky.backend import get_context

from tandem.engine.common.errors import InputError, StoreError
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.measures.folds import at_most
from tandem.engine.records.snapshot import Records
from tandem.engine.store.database import Store
from tandem.engine.therapy.evaluation.self_check import SelfCheck, is_checked, save_self_check
from tandem.engine.therapy.methods.registry import DEFAULT

KEPT_JOBS = 32
# A check that nobody asked for must not take a large clinic's memory, or a core for long.
MOST_CONSULTATIONS = 50_000


class BackgroundChecks:
    """One serves every tab. Its process only computes; whoever asks next stores the result."""

    def __init__(self) -> None:
        # Each with a blank check, which knows the records that the job is about.
        self._jobs: deque[tuple[SelfCheck, AsyncResult[SelfCheck]]] = deque(maxlen=KEPT_JOBS)
        self._turn = threading.Lock()

    def is_running(self, records: Records) -> bool:
        """Starts the check of these records, unless one has begun."""
        return not self._job(records).ready()

    def store_result(self, store: Store, records: Records) -> None:
        """Only if it still holds for the records, and no other tab has stored it."""
        if not is_checked(records) and (job := self._job(records)).ready() and job.successful():
            with suppress(StoreError):  # a busy store is asked again at the next click
                save_self_check(store, records.condition.name, job.get(), "stored the self-check")

    def _job(self, records: Records) -> "AsyncResult[SelfCheck]":
        with self._turn:
            for blank, job in self._jobs:
                if blank.is_current(records):
                    return job
            blank = SelfCheck.of(records)
            sample = replace(
                records, visits=_sample(records.visits), model_cache=ModelCache(), loading=None
            )
            job = self._pool.apply_async(_check, [sample, blank], error_callback=_log)
            self._jobs.append((blank, job))
            return job

    @cached_property
    def _pool(self) -> Pool:
        # A thread would slow the sliders. Unlike "spawn", "loky" does not run the app's script
        # again. A process ends with its task, so that no records stay in it.
        return get_context("loky").Pool(1, _yield_to_the_app, maxtasksperchild=1)


def _yield_to_the_app() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the app ends it
    if hasattr(os, "nice"):
        os.nice(2)


def _sample(visits: pd.DataFrame) -> pd.DataFrame:
    patients, ids = pd.factorize(visits[PATIENT])
    most = len(ids) * MOST_CONSULTATIONS // max(len(visits), 1)
    return visits[np.isin(patients, at_most(np.arange(len(ids)), most))].reset_index(drop=True)


def _check(records: Records, blank: SelfCheck) -> SelfCheck:
    from tandem.engine.therapy.evaluation.report import evaluate  # slow to import

    with suppress(InputError):  # too few patients
        if found := evaluate(records, [DEFAULT], Workers(jobs=1)).verdict:
            return replace(found, sketch=blank.sketch)
    return blank


def _log(error: BaseException) -> None:
    logging.getLogger(__name__).error("The self-check failed.", exc_info=error)
