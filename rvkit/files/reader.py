"""The one table reader: any usual separator, quotes, blank rows, comments and titles."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.frames import Input, as_path, table_from_frame
from rvkit.files.header import Test, find_header
from rvkit.files.layout import ALIGNED, Layout, find_layout, split
from rvkit.files.table import Table
from rvkit.files.text import display_name, read_blocks
from rvkit.notes import note
from rvkit.wording import clip, plural

MOST_COLUMNS = 1_000_000
SAMPLE_LINES = 60
SAMPLE_CHARACTERS = 400_000


def read_table(source: Input, separator: str | None = None, name: str = "the table") -> Table:
    """The whole table. A file's first row is still a row: see `find_header`. `name` is for data in memory."""
    return concatenate(scan_table(source, separator, name))


def parse_table(text: str, name: str, one_column: bool = False) -> Table:
    """The table that this text holds."""
    return concatenate(parse_blocks([text], name, one_column=one_column))


def concatenate(tables: Iterable[Table]) -> Table:
    """Blocks of rows as one table."""
    parts = list(tables)
    if len(parts) == 1:
        return parts[0]
    cells = pa.concat_arrays([part.cells for part in parts])
    return replace(parts[0], cells=cells, lines=np.concatenate([part.lines for part in parts]))


def scan_table(source: Input, separator: str | None = None, name: str = "the table") -> Iterator[Table]:
    """The table in blocks of rows."""
    if (path := as_path(source)) is None:
        return iter([table_from_frame(source, name)])
    return parse_blocks(read_blocks(path), display_name(path), separator)


def parse_blocks(
    blocks: Iterable[str], name: str, separator: str | None = None, one_column: bool = False
) -> Iterator[Table]:
    """Blocks of lines as blocks of rows. With `one_column`, a comma between digits is a decimal comma."""
    layout, seen = None, 0
    for block in blocks:
        lines = pc.split_pattern(arrow.texts([block.removesuffix("\n")]), "\n").flatten()
        filled = np.flatnonzero(arrow.to_numpy(pc.binary_length(pc.ascii_ltrim(lines, ' \t,;"'))))
        numbers, seen = filled + seen + 1, seen + len(lines)
        if len(filled) < len(lines):
            lines = arrow.take(lines, filled)
        if not len(lines):
            continue
        if layout is None:
            layout = _sample_layout(name, lines, len(block), separator, one_column)
            lines, numbers = lines.slice(layout.start), numbers[layout.start :]
            if layout.unnamed_first:
                pad = '""' + (" " if layout.separator == ALIGNED else layout.separator)
                lines = pa.concat_arrays([arrow.texts([pad + lines[0].as_py()]), lines.slice(1)])
        yield _parse(name, lines, numbers, layout)
    if layout is None:
        raise DataError(f"{name} is empty; check the step that made it.")


def with_found_header(
    blocks: Iterator[Table], is_name: Test, value_test: Callable[[Table], Test]
) -> tuple[Table, Iterator[Table]]:
    """The first block, to choose columns from; and all blocks, each with the header if there is one.

    `value_test` makes the `is_value` of `find_header` from the first block.
    """
    first = next(blocks)
    if len(first) == 1:
        first = concatenate([first, *itertools.islice(blocks, 1)])
    first = find_header(first, is_name, value_test(first))
    return first, itertools.chain([first], (replace(block, header=first.header) for block in blocks))


def _sample_layout(name: str, lines: arrow.Texts, size: int, separator: str | None, one: bool) -> Layout:
    count = int(np.clip(SAMPLE_CHARACTERS * len(lines) / size, 4, SAMPLE_LINES))
    comments = int(arrow.to_numpy(pc.starts_with(lines, "#")).argmin())
    head = lines.slice(0, comments + count).to_pylist()
    if max(line.count(mark) for line in head for mark in "\t;, ") >= MOST_COLUMNS:
        raise DataError(f"{name} has more than the limit of {MOST_COLUMNS:,} columns; split it.")
    spread = np.unique(np.linspace(0, len(lines) - 1, count).astype(np.int64))
    layout = find_layout(head, arrow.take(lines, spread[spread >= len(head)]).to_pylist(), separator, one)
    if layout.start > bool(layout.comment):
        note(f"Skipped {plural(layout.start, 'line')} above the table in {name}: '{clip(head[0])}'.")
    return layout


def _parse(name: str, lines: arrow.Texts, numbers: np.ndarray, layout: Layout) -> Table:
    """Surplus cells that are empty are dropped, and so are comments of another length."""
    cells, lengths = _cells(lines, layout.separator)
    width = layout.width
    if (lengths != width).any():
        starts = np.cumsum(lengths) - lengths
        row = np.repeat(np.arange(len(lines)), lengths)
        surplus = np.arange(len(cells)) - starts[row] >= width
        wrong = lengths < width
        wrong[row[surplus & (arrow.to_numpy(pc.binary_length(cells)) > 0)]] = True
        comment = arrow.to_numpy(pc.starts_with(lines, "#"))
        if (wrong & ~comment).any():
            bad = (wrong & ~comment).argmax()
            raise DataError(
                f"{name}, line {numbers[bad]} has {plural(lengths[bad], 'cell')} where the table has "
                f"{width:,}; correct the row, or check the separator."
            )
        cells, numbers = cells.filter(arrow.from_numpy(~surplus & ~wrong[row])), numbers[~wrong]
    return Table(name, cells, width, numbers, layout.separator, comment=layout.comment)


def _cells(lines: arrow.Texts, separator: str) -> tuple[arrow.Texts, np.ndarray]:
    """All cells, without quotes and padding, and how many each line has."""
    text = bytes(arrow.joined_bytes(lines))
    if separator == ALIGNED:
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    cells, lengths = rows.flatten(), arrow.to_numpy(pc.list_value_length(rows))
    if separator != " " and (b" " in text or b"\xc2\xa0" in text):
        cells = pc.utf8_trim_whitespace(cells)
    if b'"' in text:
        plain = pc.match_substring_regex(cells, r'^("[^"\s]([^"]*[^"\s])?"|""|[^"]*)$')
        if pc.all(plain).as_py():
            cells = pc.ascii_trim(cells, '"')
        else:  # some quoted cell holds a separator or a quote
            quoted = [split(line, separator) for line in lines.to_pylist()]
            cells = arrow.texts(list(itertools.chain.from_iterable(quoted)))
            lengths = np.array([len(row) for row in quoted])
    if b"'" in text:  # the apostrophe that keeps a cell from being a formula
        cells = pc.replace_substring_regex(cells, f"^'({spelling.FORMULA_START})", r"\1")
    return cells, lengths
