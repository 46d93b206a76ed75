"""Finding, from a sample of its lines, how a table is laid out."""

import re
from collections import Counter
from dataclasses import dataclass

from rvkit.files.header import could_be_names

ALIGNED = "aligned"  # any run of spaces and tabs separates two cells
SEPARATORS = ("\t", ";", ",", " ", ALIGNED)  # the first wins a tie: `a;1,5` has a decimal comma
NO_SEPARATOR = "\x1f"
SPACE_HANDICAP = 0.7  # titles and names hold spaces, so spaces must fit clearly better to win


@dataclass(frozen=True)
class Layout:
    """Where a table starts, and how its lines divide into cells."""

    separator: str
    width: int
    start: int  # how many lines above the table are titles or comments
    unnamed_first: bool  # R's write.table leaves the row names' column out of the header
    comment: tuple[str, ...]  # the cells of a `#` line just above the table, if it has one for each column


def split(line: str, separator: str) -> list[str]:
    """A line's cells, without quotes and padding.

    The csv module would do, but its limit on a cell's length can only be raised for the whole process.
    """
    if separator == ALIGNED:
        line = line.replace("\t", " ").strip()
    if '"' not in line:
        return line.split() if separator == ALIGNED else [cell.strip() for cell in line.split(separator)]
    mark = re.escape(" " if separator == ALIGNED else separator)
    padding = "" if separator == " " else " *+"
    cell = rf'{padding}(?:"((?:[^"]++|"")*+)"?)?([^{mark}]*+){mark}'
    cells = re.findall(cell, line + (" " if separator == ALIGNED else separator))
    return [(quoted.replace('""', '"') + rest).strip() for quoted, rest in cells]


def find_layout(head: list[str], later: list[str], separator: str | None, one_column: bool) -> Layout:
    """`head` is the first lines that are not blank, and `later` a spread of those that follow."""
    sample = [line for line in head + later if not _is_comment(line)] or head
    separator = separator or _find_separator(sample, one_column)
    rows = [split(line, separator) for line in sample]
    usual = _usual_length(rows)
    width = max((_filled(row) for row in rows if _filled(row) <= usual), default=usual) or 1

    rows = [split(line, separator) for line in head]
    start = 0
    while start < len(rows) - 1 and _is_preamble(head, rows, start, width):
        start += 1
    first = rows[start]
    unnamed_first = _filled(first) == width - 1 == len(first) and could_be_names(first) and width > 1
    comment = split(head[start - 1].lstrip("# "), separator) if start and _is_comment(head[start - 1]) else []
    return Layout(separator, width, start, unnamed_first, tuple(comment[:width]) if _filled(comment) == width else ())


def _find_separator(sample: list[str], one_column: bool) -> str:
    """The one that gives the most rows of equal length."""

    def consistency(separator: str) -> float:
        rows = [split(line, separator) for line in sample]
        usual = _usual_length(rows)
        if usual == 1:
            return 0
        if separator == " " and any(row[0] == "" for row in rows) and any(c == "" for c in rows[0][1:-1]):
            return 0  # aligned columns that happen to have equal padding
        return sum(len(row) == usual for row in rows) * (SPACE_HANDICAP if separator in (" ", ALIGNED) else 1)

    candidates = [s for s in SEPARATORS if any((" " if s == ALIGNED else s) in line for line in sample)]
    if one_column and not any(re.search(r"(^|\D),|,(\D|$)", line) for line in sample):
        candidates = [s for s in candidates if s != ","]
    best = max(candidates, key=consistency, default=None)
    return best if best and consistency(best) else NO_SEPARATOR


def _usual_length(rows: list[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (counts[length], length))


def _filled(row: list[str]) -> int:
    """The row's length without trailing empty cells."""
    length = len(row)
    while length and not row[length - 1]:
        length -= 1
    return length


def _is_comment(line: str) -> bool:
    return line.lstrip('" ').startswith("#")


def _is_preamble(head: list[str], rows: list[list[str]], index: int, width: int) -> bool:
    """Whether this line is a title or a comment."""
    row, below = rows[index], rows[index + 1 :]
    if _is_comment(head[index]):  # but PLINK 2 starts its header with `#FID`, and `#1` may be an identifier
        return _filled(row) != width or not re.match(r"#[^#\s]", row[0])
    if _filled(row) >= width:
        return False
    full = next((other for other in below if _filled(other) >= width - 1 and len(other) > 1), [])
    if full and could_be_names(full[: _filled(full)]):
        return True
    # One phrase is a title. One word may be a row that was cut short, or an item without votes.
    return _filled(row) == 1 and bool(re.search(r"[\s=:]", row[0]))
