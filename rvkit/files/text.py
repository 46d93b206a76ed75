"""Opening a file, a pipe or standard input as text."""

import contextlib
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from rvkit.errors import DataError

BLOCK_CHARACTERS = 8_000_000
MOST_LINE_CHARACTERS = 50_000_000
GZIP_MAGIC = b"\x1f\x8b"


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def read_blocks(path: str, name: str | None = None) -> Iterator[str]:
    """Whole lines, a few megabytes at a time, with every kind of line end turned into `\\n`."""
    name = name or display_name(path)
    try:
        with contextlib.ExitStack() as stack:
            source: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            if source.peek(2)[:2] == GZIP_MAGIC:
                source = gzip.GzipFile(fileobj=source)
            stream = io.TextIOWrapper(source, encoding="utf-8-sig")
            while block := stream.read(BLOCK_CHARACTERS):
                rest = stream.readline(MOST_LINE_CHARACTERS)
                if len(rest) == MOST_LINE_CHARACTERS:
                    raise DataError(
                        f"{name} has a line longer than the limit of {MOST_LINE_CHARACTERS:,} characters; "
                        "check that it is a text table."
                    )
                yield block + rest
    except UnicodeDecodeError:
        raise DataError(f"{name} is not UTF-8 text; save it as CSV or TSV in UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise DataError(f"{name} is a cut or damaged gzip file; copy or compress it again.") from None


def content_lines(text: str, name: str) -> list[tuple[int, str]]:
    """Each line that is neither blank nor a `#` comment, with its number."""
    lines = enumerate(text.split("\n"), 1)
    kept = [(number, line) for number, line in lines if line.lstrip('" \t,;')[:1] not in "#" and words(line)]
    if not kept:
        raise DataError(f"{name} is empty; check the step that made it.")
    return kept


def words(line: str) -> list[str]:
    """The items of a free-form list, whichever separator or quotes it was typed with."""
    return re.findall(r'[^\s,;"]+', line)
