"""What the readers chose and left out. Each result carries the notes of its own run."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

_current: ContextVar[list[str]] = ContextVar("notes")


def note(sentence: str) -> None:
    """Add a sentence to the summary of the run in progress, once."""
    notes = _current.get([])
    if sentence not in notes:
        notes.append(sentence)


@contextlib.contextmanager
def collecting() -> Iterator[list[str]]:
    """The list that receives this thread's notes."""
    notes: list[str] = []
    token = _current.set(notes)
    try:
        yield notes
    finally:
        _current.reset(token)
