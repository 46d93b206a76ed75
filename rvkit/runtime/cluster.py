"""Tasks on a Dask cluster. Dask itself would wait for ever for a lost scheduler or a last worker."""

import contextlib
import functools
import itertools
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from rvkit.errors import DataError, import_extra
from rvkit.runtime.parallel import Map, in_order, one_blas_thread, serial

SHORT_TASKS_PER_BATCH = 10  # Dask spends milliseconds on each submission
CONNECT_SECONDS = 20
POLL_SECONDS = 2
REPLACEMENT_SECONDS = 20  # for a nanny to restart the last worker


@contextlib.contextmanager
def connect(address: str, many_short: bool) -> Iterator[Map]:
    """A `Map` on the workers of this scheduler."""
    distributed = import_extra("distributed", "cluster", "`scheduler`")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise DataError(f"no Dask scheduler answers at {address}; check the address.") from None
    with client:
        try:
            yield _Cluster(client, address, SHORT_TASKS_PER_BATCH if many_short else 1)
        except (distributed.KilledWorker, CancelledError):
            raise DataError(f"the Dask cluster at {address} lost its scheduler or a task; run it again.") from None


class _Cluster:
    def __init__(self, client: Any, address: str, batch_size: int) -> None:
        self._client, self._address, self._batch_size = client, address, batch_size
        self._shared: Any = None
        self._shared_future: Any = None
        self._worker_seen_at: float | None = None
        if not self._count_threads():
            logging.getLogger(__name__).info(f"Waiting for a worker to join {address}.")

    def __call__(self, task: Callable, shared: Any, items: Iterable, /) -> Iterator:
        if self._shared is not shared:  # submitted, not scattered, so that it is sent again when a worker dies
            self._shared, self._shared_future = shared, self._submit(functools.partial(_identity, shared))
        remaining = iter(items)
        batches = iter(lambda: list(itertools.islice(remaining, self._batch_size)), [])
        submitted = (self._submit(functools.partial(_on_worker, task, b), self._shared_future) for b in batches)
        return itertools.chain.from_iterable(in_order(submitted, lambda: max(1, self._count_threads()), self._wait))

    def _submit(self, *call: Any) -> Any:
        try:
            return self._client.submit(*call, pure=False)
        except Exception:
            self._count_threads()
            raise

    def _wait(self, future: Any) -> Any:
        """A cluster that has yet to get its first worker is waited for, as a batch queue may take hours."""
        while True:
            try:
                result = future.result(POLL_SECONDS)
            except TimeoutError:
                self._count_threads()
            except (OSError, CancelledError):  # a task's own error, unless the scheduler no longer answers
                self._count_threads()
                raise
            else:
                self._worker_seen_at = time.monotonic()
                return result
            if self._worker_seen_at is not None and time.monotonic() > self._worker_seen_at + REPLACEMENT_SECONDS:
                raise DataError(f"the last worker of the Dask cluster at {self._address} is gone; start one and rerun.")

    def _count_threads(self) -> int:
        try:
            threads = sum(self._client.nthreads().values())
        except Exception:  # which error a client raises depends on how far its closing has got
            raise DataError(f"the Dask scheduler at {self._address} is gone; restart it and rerun.") from None
        if threads:
            self._worker_seen_at = time.monotonic()
        return threads


def _identity(value: Any) -> Any:
    return value


def _on_worker(task: Callable, items: list, shared: Any) -> list:
    with one_blas_thread():
        return list(serial(task, shared, items))
