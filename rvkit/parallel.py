"""Where independent tasks run: in this thread, in a pool of threads, or on a Dask cluster.

Cores receive only a `Map`. Each task draws from its own random stream and BLAS keeps to one
thread, so the place never changes a result.
"""

import contextlib
import functools
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from rvkit.errors import DataError, import_extra

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
QUEUED_PER_WORKER = 32  # enough that one slow task does not starve the others
CONNECT_SECONDS = 20


class Map(Protocol):
    def __call__(
        self, task: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], /
    ) -> Iterator[Result]:
        """Yield `task(shared, item)` for each item, in order. `shared` is sent to each worker once."""


def serial(task: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]) -> Iterator[Result]:
    return (task(shared, item) for item in items)


@contextlib.contextmanager
def workers(jobs: int, scheduler: str | None = None) -> Iterator[Map]:
    if scheduler:
        with _cluster(scheduler) as on_cluster:
            yield on_cluster
    elif jobs == 1:
        yield serial
    else:
        pool = ThreadPoolExecutor(jobs)
        try:
            yield lambda task, shared, items: _in_order(
                (pool.submit(task, shared, item) for item in items), lambda: jobs
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _in_order(futures: Iterable[Any], n_workers: Callable[[], int]) -> Iterator[Any]:
    queue: deque[Any] = deque()
    for future in futures:
        queue.append(future)
        if len(queue) >= QUEUED_PER_WORKER and len(queue) >= QUEUED_PER_WORKER * n_workers():
            yield queue.popleft().result()
    while queue:
        yield queue.popleft().result()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Map]:
    distributed = import_extra("distributed", "cluster", "--scheduler")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise DataError(f"no Dask scheduler answers at {address}; check the address.") from None
    sent: list[Any] = [None, None]

    def on_cluster(task: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]) -> Iterator[Any]:
        # Submitted rather than scattered, so the scheduler can send it again when a worker dies.
        if sent[0] is not shared:
            sent[:] = shared, client.submit(functools.partial(_identity, shared), pure=False)
        futures = (
            client.submit(functools.partial(_on_worker, task, item), sent[1], pure=False) for item in items
        )
        return _in_order(futures, lambda: max(1, sum(client.nthreads().values())))

    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning(f"Waiting for a worker to join {address}.")
        try:
            yield on_cluster
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise DataError(f"the cluster at {address} lost a task ({error}); run it again.") from None


def _identity(value: Shared) -> Shared:
    return value


def _on_worker(task: Callable[[Shared, Item], Result], item: Item, shared: Shared) -> Result:
    _one_blas_thread()
    return task(shared, item)


@functools.cache
def _one_blas_thread() -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
