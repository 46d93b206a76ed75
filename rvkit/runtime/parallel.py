"""Where independent tasks run: in this thread, in threads or processes, or on a Dask cluster.

The methods receive only a `Map`. Each task draws from its own random stream and BLAS keeps to one
thread, so the place never changes a result.
"""

import contextlib
import functools
import itertools
import logging
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, Protocol, TypeVar

from rvkit.errors import DataError
from rvkit.runtime import machine

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int | None], None]  # the stage, its steps done, and its steps in all
QUEUED_PER_WORKER = 200  # enough that one slow task does not starve the others
RECOUNT_SECONDS = 5  # between two counts of the workers, since a cluster may grow
PARENT_CHECK_SECONDS = 0.5
_inherited: list[Any] = []  # in a forked worker only: the task and what it shares


class Map(Protocol):
    """Runs a task for each of many items."""

    def __call__(
        self, task: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], /
    ) -> Iterator[Result]:
        """Yield `task(shared, item)` for each item, in order. `shared` is sent to each worker once."""


def serial(task: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]) -> Iterator[Result]:
    """The `Map` that runs everything in this thread."""
    return (task(shared, item) for item in items)


def no_progress(stage: str, done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The order of BLAS's sums depends on its threads. The caller's setting is restored afterwards."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":
        yield
        return
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield


@contextlib.contextmanager
def workers(jobs: int | None, scheduler: str | None = None, many_short: bool = False) -> Iterator[Map]:
    """With `many_short`, tasks go to a cluster in batches, and to processes rather than threads, for the GIL's sake."""
    jobs = jobs or machine.default_jobs()
    may_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    with contextlib.ExitStack() as stack:
        if scheduler:
            from rvkit.runtime.cluster import connect

            yield stack.enter_context(connect(scheduler, many_short))
        elif jobs == 1:
            yield serial
        elif many_short and may_fork:
            yield functools.partial(_in_processes, jobs, stack)
        else:
            pool = futures.ThreadPoolExecutor(jobs)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            yield functools.partial(_in_threads, pool, jobs)


def in_order(
    submitted: Iterable[Any], n_workers: Callable[[], int], wait: Callable[[Any], Any] = futures.Future.result
) -> Iterator[Any]:
    """The futures' results, with only so many submitted ahead that memory stays bounded."""
    queue: deque[Any] = deque()
    room, counted_at = QUEUED_PER_WORKER, -math.inf
    for future in submitted:
        queue.append(future)
        while queue and (queue[0].done() or len(queue) >= room):
            yield wait(queue.popleft())
        if len(queue) == room - 1 and time.monotonic() > counted_at + RECOUNT_SECONDS:
            room, counted_at = QUEUED_PER_WORKER * n_workers(), time.monotonic()
    while queue:
        yield wait(queue.popleft())


def _in_threads(pool: futures.Executor, jobs: int, task: Callable, shared: Any, items: Iterable) -> Iterator:
    return in_order((pool.submit(task, shared, item) for item in items), lambda: jobs)


def _in_processes(jobs: int, ending: contextlib.ExitStack, task: Callable, shared: Any, items: Iterable) -> Iterator:
    """The first task runs here, so that the forks inherit its loaded kernels and cached values."""
    items = iter(items)
    yield from serial(task, shared, itertools.islice(items, 1))
    pool = futures.ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_fork, (task, shared))
    ending.callback(_stop_pool, pool)
    try:
        yield from in_order((pool.submit(_in_fork, item) for item in items), lambda: jobs)
    except futures.BrokenExecutor:
        raise DataError("a worker process was killed, perhaps for its memory; use fewer `jobs`.") from None
    pool.shutdown()


def _stop_pool(pool: futures.ProcessPoolExecutor) -> None:
    """End this pool's own processes without waiting for their tasks, as Python 3.14's `kill_workers` does."""
    for process in list((pool._processes or {}).values()):
        process.kill()
    pool.shutdown(wait=False)


def _start_fork(task: Callable, shared: Any) -> None:
    """The parent alone answers signals, and a fork does not outlive it."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_CHECK_SECONDS)
        os._exit(1)

    _inherited[:] = task, shared
    logging.disable()  # a progress bar's thread may have held the terminal's lock at the fork
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, args=[getattr(multiprocessing.parent_process(), "pid", 0)], daemon=True).start()


def _in_fork(item: Any) -> Any:
    task, shared = _inherited
    return task(shared, item)
