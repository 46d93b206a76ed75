"""Finding, from a sample of its lines, how a table is laid out."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from rvkit.files import spelling
from rvkit.files.text import MOST_LINE_CHARACTERS

ALIGNED = "aligned"  # any run of spaces and tabs separates two cells
SEPARATORS = ("\t", ";", ",", " ", ALIGNED)  # the first wins a tie: `a;1,5` has a decimal comma
NO_SEPARATOR = "\x1f"

csv.field_size_limit(2 * MOST_LINE_CHARACTERS)


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    start: int  # how many lines above the table are titles or comments
    unnamed_first: bool  # R's write.table leaves the row names' column out of the header


def split(line: str, separator: str) -> list[str]:
    if separator == ALIGNED:
        line, separator = line.replace("\t", " ").strip(), " "
        if '"' not in line:
            return line.split()
    elif '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    elif separator == " ":
        return next(csv.reader([line], delimiter=" "))
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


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
    unnamed_first = _filled(first) == width - 1 == len(first) and _is_header(first) and width > 1
    return Layout(separator, width, start, unnamed_first)


def _find_separator(sample: list[str], one_column: bool) -> str:
    def consistency(separator: str) -> float:
        rows = [split(line, separator) for line in sample]
        usual = _usual_length(rows)
        if usual == 1:
            return 0
        if separator == " " and any(row[0] == "" for row in rows) and any(c == "" for c in rows[0][1:-1]):
            return 0  # aligned columns that happen to have equal padding
        # Titles and names hold spaces, so spaces must fit clearly better to win.
        return sum(len(row) == usual for row in rows) * (0.7 if separator in (" ", ALIGNED) else 1)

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


def _is_header(row: list[str]) -> bool:
    """Whether the row is surely names: all different, and none a number or a vote."""
    names = row[: _filled(row)]
    return len(set(names)) == len(names) and not any(
        spelling.is_number(name) or spelling.truth(name) is not None for name in names
    )


def _is_preamble(head: list[str], rows: list[list[str]], index: int, width: int) -> bool:
    row, below = rows[index], rows[index + 1 :]
    if _is_comment(head[index]):  # but PLINK 2 starts its header with `#FID`, and `#1` may be an identifier
        return _filled(row) != width or not re.match(r"#[^#\s]", row[0])
    if _filled(row) >= width:
        return False
    full = next((other for other in below if _filled(other) >= width - 1 and len(other) > 1), [])
    if full and _is_header(full):
        return True
    # One phrase is a title. One word may be a row that was cut short, or an item without votes.
    return _filled(row) == 1 and bool(re.search(r"[\s=:]", row[0]))
