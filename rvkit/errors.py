"""The errors that users see.

A message names a keyword argument in backticks, as in `label` or `scoring='relief'`. The command
line shows it as the flag of that name.
"""

import contextlib
import importlib
from collections.abc import Iterator
from types import ModuleType


class DataError(ValueError):
    """The input cannot be analysed (exit status 1)."""


class UsageError(ValueError):
    """The options make no sense, alone or together (exit status 2)."""


@contextlib.contextmanager
def concerning(name: str) -> Iterator[None]:
    """Put an input's name before the errors of code that sees only arrays."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from None


@contextlib.contextmanager
def writing(name: object) -> Iterator[None]:
    """Name what could not be written, which the system's error for a full disk does not."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"cannot write {name} ({error.strerror}); free space or write elsewhere.") from None


def import_reader(module: str, name: str) -> ModuleType:
    """Import the library for a genotype file's format, which not every system has a build of."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise DataError(f"{name} needs {module}, which this system lacks; convert it with plink2 --make-bed.") from None


def import_extra(module: str, extra: str, wanted_by: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise UsageError(
            f"{wanted_by} needs {module}, from the '{extra}' extra; "
            f"in your clone of rvkit, run: pip install '.[{extra}]'"
        ) from None
