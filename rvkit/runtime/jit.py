"""Compiled kernels: one signature each, free of the GIL, and cached on disk where that is possible.

numba's cache takes no lock. It is safe for many jobs that start cold at once only if they all write
the same thing, so a kernel has one signature, and each type of processor has cache files of its own.
The cache misses edits to other files, so a kernel's helpers live in the kernel's own file. Where it takes
constants or `uniforms.py` from another, delete the cache (`__pycache__/*.nb*`) after editing those.
"""

import contextlib
import functools
import logging
import threading
import zlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event, registry

Function = TypeVar("Function", bound=Callable[..., Any])
REORDERED_SUMS = {"reassoc", "contract", "nsz"}  # lets sums vectorise, but keeps infinities working
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": REORDERED_SUMS}
_first_call = threading.Lock()


def helper(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **OPTIONS)(function))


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
    function.__qualname__ = f"{function.__name__}_{_processor_tag()}"  # numba names the cache files by it
    dispatcher = numba.njit(**OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable
        dispatcher.enable_caching()
    with event.install_listener("numba:compile", _Announcer()):
        try:
            dispatcher.compile(signature)
        except OSError:  # the cache is full or unreadable
            if not dispatcher.signatures:
                dispatcher = numba.njit(signature, **OPTIONS)(function)
    dispatcher.disable_compile()
    return dispatcher


@functools.cache
def _processor_tag() -> str:
    """Differs wherever the machine code would: by processor, its features and the compiler's version."""
    target = registry.cpu_target.target_context.codegen().magic_tuple()
    return f"{zlib.crc32(repr((target, numba.__version__)).encode()):08x}"


class _Announcer(event.Listener):
    """Logs once that a wait is for the compiler."""

    announced = False

    def on_start(self, _: Any) -> None:
        if not _Announcer.announced:
            _Announcer.announced = True
            logging.getLogger(__name__).info(
                "Compiling for this processor. That takes some seconds; later runs reuse it."
            )

    def on_end(self, _: Any) -> None:
        pass
