"""Compiled kernels: one signature each, free of the GIL, and cached on disk where that is possible.

One signature keeps numba's unlocked cache safe when many jobs start cold at once. The cache
misses edits to other files, so a kernel's helpers live in the kernel's own file.
"""

import contextlib
import functools
import logging
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
REORDERED_SUMS = {"reassoc", "contract", "nsz"}  # lets sums vectorise, but keeps infinities working
_first_call = threading.Lock()


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    options = {"no_cpython_wrapper": True, "fastmath": REORDERED_SUMS, **OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def kernel(signature: str) -> Callable[[Function], Function]:
    """A function that Python calls. It is loaded, or compiled, at its first call."""

    def decorate(function: Function) -> Function:
        compiled: list[Any] = []

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            if not compiled:
                with _first_call:
                    if not compiled:
                        compiled.append(_compile(function, signature))
            return compiled[0](*arguments)

        return cast(Function, call)

    return decorate


def _compile(function: Callable[..., Any], signature: str) -> Any:
    dispatcher = numba.njit(fastmath=REORDERED_SUMS, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable
        dispatcher.enable_caching()
    with event.install_listener("numba:compile", _Announcer()):
        try:
            dispatcher.compile(signature)
        except OSError:  # the cache is full or unreadable
            if not dispatcher.signatures:
                dispatcher = numba.njit(signature, fastmath=REORDERED_SUMS, **OPTIONS)(function)
    dispatcher.disable_compile()
    return dispatcher


class _Announcer(event.Listener):
    announced = False

    def on_start(self, _: Any) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            logging.getLogger(__name__).warning(
                "Compiling for this processor. That takes some seconds; later runs reuse it."
            )

    def on_end(self, _: Any) -> None:
        pass
