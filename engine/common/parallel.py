"""Runs independent tasks on this machine's cores or on a Dask cluster, with the same results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from tandem.engine.common.errors import InputError

Result = TypeVar("Result")
Progress = Callable[[int, int], object]  # tasks done, and tasks in all
CONNECT_SECONDS = 10
MOST_JOBS = 8


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress = lambda done, total: None

    def run(self, tasks: Sequence[Callable[[], Result]], most: int = MOST_JOBS) -> list[Result]:
        """Unless `jobs` is set, no more than `most` tasks are in memory at once."""
        results: list[Result] = []
        self.progress(0, len(tasks))
        with self._backend(self.jobs or min(most, MOST_JOBS, joblib.cpu_count())):
            # Without max_nbytes, joblib would pass patients' rows through temporary files.
            parallel = joblib.Parallel(return_as="generator", batch_size=1, max_nbytes=None)
            for result in parallel(joblib.delayed(_on_one_thread)(task) for task in tasks):
                results.append(result)
                self.progress(len(results), len(tasks))
        return results

    @contextmanager
    def _backend(self, jobs: int) -> Iterator[None]:
        if not self.scheduler:
            with joblib.parallel_config(n_jobs=jobs):
                yield
            return
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "A scheduler needs Dask: install Tandem with its [dask] extra."
            ) from None
        try:
            client = Client(self.scheduler, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {self.scheduler}: {error}"
            ) from None
        with client, joblib.parallel_config("dask", n_jobs=-1):
            if not client.nthreads():
                raise InputError(f"The Dask cluster at {self.scheduler} has no workers.")
            yield


def _on_one_thread(task: Callable[[], Result]) -> Result:
    # The number of threads changes the order of sums, and so the last digits.
    with threadpool_limits(1):
        return task()
