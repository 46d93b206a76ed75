"""The errors that users see, and words for their messages."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class DataError(Exception):
    """The input cannot be analysed (exit status 1)."""


class UsageError(Exception):
    """The options make no sense, alone or together (exit status 2)."""


def clip(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, for a message."""
    names = [clip(str(item)) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def plural(count: float, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def import_extra(module: str, extra: str, flag: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise UsageError(
            f"{flag} needs {module}, from the '{extra}' extra; in your clone of rvkit, run: pip install '.[{extra}]'"
        ) from None
