"""Any input as lines of text: a file or a pipe, compressed or not, in an encoding that Excel saves."""

import codecs
import contextlib
import io
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any

from xopen import xopen

from rvkit.errors import DataError

BLOCK_BYTES = 8_000_000
MOST_LINE_CHARACTERS = 50_000_000
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]  # the first that fits is right: the last fits nearly anything
PARQUET_MAGIC = b"PAR1\x15"  # with the first byte of a page, since PAR1 is also a chromosome
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls


def display_name(path: str) -> str:
    """What messages call this input."""
    return "standard input" if path == "-" else path


@contextlib.contextmanager
def open_binary(path: str) -> Iterator[IO[bytes]]:
    """The file's bytes as they are. `-` is standard input."""
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        yield file


def byte_blocks(path: str, name: str, size: int | None = None) -> Iterator[bytes]:
    """The content, decompressed if it is gzip, bz2, xz or zst."""
    # Given a descriptor, xopen tells the compression by the content rather than by the name.
    with open_binary(path) as file, open(file.fileno(), "rb", closefd=False) as unnamed, readable(name):
        stream: Any = xopen(unnamed, "rb", threads=0)
        while block := stream.read(size or BLOCK_BYTES):
            yield block


def read_blocks(path: str, name: str | None = None) -> Iterator[str]:
    """Whole lines, a few megabytes at a time, each ending in `\\n`. A workbook or Parquet file comes as TSV."""
    name = name or display_name(path)
    blocks = byte_blocks(path, name)
    first = next(blocks, b"")
    if not first.startswith((PARQUET_MAGIC, *WORKBOOK_MAGIC)):
        yield from _whole_lines(_decoded(first, blocks, name), name)
        return
    from rvkit.files.binary_tables import parquet_text, workbook_text

    as_text = parquet_text if first.startswith(PARQUET_MAGIC) else workbook_text
    with readable(name):
        yield from as_text(io.BytesIO(b"".join([first, *blocks])), name)


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    """The lines of `read_blocks`, without their ends."""
    return (line for block in blocks for line in block.removesuffix("\n").split("\n"))


def read_text(path: str) -> str:
    """All of a small input."""
    return "".join(read_blocks(path))


def content_lines(text: str, name: str) -> list[tuple[int, str]]:
    """Each line that is neither blank nor a `#` comment, with its number."""
    lines = enumerate(text.split("\n"), 1)
    kept = [(number, line) for number, line in lines if re.match(r'[\s",;]*[^\s",;#]', line)]
    if not kept:
        raise DataError(f"{name} is empty; check the step that made it.")
    return kept


def words(line: str) -> list[str]:
    """The items of a free-form list, whichever separator or quotes it was typed with."""
    return re.findall(r'[^\s,;"]+', line)


@contextlib.contextmanager
def readable(name: str) -> Iterator[None]:
    """Each format's library has errors of its own for a bad file."""
    try:
        yield
    except (DataError, MemoryError):
        raise
    except Exception as error:
        raise DataError(f"{name} is cut or damaged ({error}); copy or save it again.") from None


def _decoded(first: bytes, rest: Iterator[bytes], name: str) -> Iterator[str]:
    import charset_normalizer

    # An even number of bytes, up to a line's end, cuts no character in any of the encodings.
    sample = first[: (first.rfind(b"\n") + 1) // 2 * 2] if len(first) == BLOCK_BYTES else first
    # Its ranking by how natural the text looks garbles tables, so every encoding that decodes is asked for.
    matches = charset_normalizer.from_bytes(
        sample, steps=1, threshold=float("inf"), cp_isolation=ENCODINGS, preemptive_behaviour=False
    )
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    encoding = next((encoding for encoding in ENCODINGS[1:] if encoding in fitting), "utf_8")
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    try:
        yield decoder.decode(first).removeprefix("\ufeff")
        yield from map(decoder.decode, rest)
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise DataError(f"{name} is not text in one encoding; save it as CSV or TSV in UTF-8.") from None


def _whole_lines(pieces: Iterator[str], name: str) -> Iterator[str]:
    """A piece is held back until the next has come, so that a small file is one block."""
    held = ""
    for piece, following in itertools.pairwise(itertools.chain(filter(None, pieces), [""])):
        held += piece
        cut = held.rfind("\n") + 1 if following else len(held)
        if cut:
            yield held[:cut]
            held = held[cut:]
        if len(held) > MOST_LINE_CHARACTERS:
            raise DataError(
                f"{name} has a line longer than the limit of {MOST_LINE_CHARACTERS:,} characters; "
                "check that it is a text table."
            )
