"""Where independent tasks run: in this thread, in threads or processes, or on a Dask cluster.

Cores receive only a `Map`. Each task draws from its own random stream and BLAS keeps to one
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
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, Protocol, TypeVar

from rvkit.errors import DataError, import_extra

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int | None], None]  # the stage, its steps done, and its steps in all
QUEUED_PER_WORKER = 200  # enough that one slow task does not starve the others
CLUSTER_BATCH = 10  # Dask spends milliseconds on each submission
CONNECT_SECONDS = 20
_forked: list[Any] = []  # the task and what it shares, which forks inherit


class Map(Protocol):
    def __call__(
        self, task: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], /
    ) -> Iterator[Result]:
        """Yield `task(shared, item)` for each item, in order. `shared` is sent to each worker once."""


def serial(task: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]) -> Iterator[Result]:
    return (task(shared, item) for item in items)


@contextlib.contextmanager
def workers(jobs: int, scheduler: str | None = None, many_short: bool = False) -> Iterator[Map]:
    """With `many_short`, tasks go to a cluster in batches, and to processes rather than threads, for the GIL's sake."""
    if scheduler:
        with _cluster(scheduler, CLUSTER_BATCH if many_short else 1) as on_cluster:
            yield on_cluster
    elif jobs == 1:
        yield serial
    elif many_short and sys.platform == "linux":
        try:
            yield functools.partial(_in_processes, jobs)
        finally:
            for child in multiprocessing.active_children():
                child.kill()
    else:
        pool = futures.ThreadPoolExecutor(jobs)
        try:
            yield lambda task, shared, items: _in_order(
                (pool.submit(task, shared, item) for item in items), lambda: jobs
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _in_processes(jobs: int, task: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]) -> Iterator[Any]:
    """The first task runs here, so that the forks inherit its loaded kernels and cached values."""
    items = iter(items)
    yield from serial(task, shared, itertools.islice(items, 1))
    _forked[:] = task, shared
    pool = futures.ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_fork)
    try:
        yield from _in_order((pool.submit(_in_fork, item) for item in items), lambda: jobs)
    except futures.BrokenExecutor:
        raise DataError("a worker process was killed, perhaps for its memory; use fewer --jobs.") from None


def _start_fork() -> None:
    """The parent alone answers signals, and a fork does not outlive it."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    logging.disable()  # a progress bar's thread may have held the terminal's lock at the fork
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, args=[getattr(multiprocessing.parent_process(), "pid", 0)], daemon=True).start()


def _in_fork(item: Any) -> Any:
    return _forked[0](_forked[1], item)


def _in_order(submitted: Iterable[Any], n_workers: Callable[[], int]) -> Iterator[Any]:
    queue: deque[Any] = deque()
    room, asked = QUEUED_PER_WORKER, -math.inf
    for future in submitted:
        queue.append(future)
        while queue and (queue[0].done() or len(queue) >= room):
            yield queue.popleft().result()
        if len(queue) == room - 1 and time.monotonic() > asked + 5:  # a cluster may have grown
            room, asked = QUEUED_PER_WORKER * n_workers(), time.monotonic()
    while queue:
        yield queue.popleft().result()


@contextlib.contextmanager
def _cluster(address: str, batch_size: int) -> Iterator[Map]:
    distributed = import_extra("distributed", "cluster", "--scheduler")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise DataError(f"no Dask scheduler answers at {address}; check the address.") from None
    sent: list[Any] = [None, None]

    def on_cluster(task: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]) -> Iterator[Any]:
        # Submitted rather than scattered, so the scheduler can send it again when a worker dies.
        if sent[0] is not shared:
            sent[:] = shared, client.submit(functools.partial(_identity, shared), pure=False)
        remaining = iter(items)
        batches = iter(lambda: list(itertools.islice(remaining, batch_size)), [])
        submitted = (client.submit(functools.partial(_on_worker, task, b), sent[1], pure=False) for b in batches)
        return itertools.chain.from_iterable(_in_order(submitted, lambda: max(1, sum(client.nthreads().values()))))

    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning(f"Waiting for a worker to join {address}.")
        try:
            yield on_cluster
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise DataError(f"the cluster at {address} lost a task ({error}); run it again.") from None


def _identity(value: Shared) -> Shared:
    return value


def _on_worker(task: Callable[[Shared, Item], Result], items: list[Item], shared: Shared) -> list[Result]:
    _one_blas_thread()
    return list(serial(task, shared, items))


@functools.cache
def _one_blas_thread() -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
