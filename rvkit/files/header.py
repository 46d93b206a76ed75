"""Whether a table's first row names its columns: the one rule, for every kind of file.

It does if it holds a name that is expected there. Otherwise each of its cells is compared with the
column below, and it is a header if more of them stand out than blend in. A tie leaves it a row of
data, where a name that was taken for a value causes an error; a value taken for a name would be lost.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from rvkit.files import spelling
from rvkit.files.table import Table
from rvkit.notes import note

Test = Callable[[str], bool]
STANDS_OUT, UNCLEAR, BLENDS_IN = 1, 0, -1
SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 100  # from each end of a wide table
ROWS_PER_LEVEL = 3  # with this many on average, a column holds categories, and a new one stands out


def named(names: Iterable[str | None], pattern: str | None = None) -> Test:
    """A test for these names in any spelling, and for names whose `name_key` matches the pattern."""
    keys = {spelling.name_key(name) for name in names if name}

    def is_name(cell: str) -> bool:
        key = spelling.name_key(cell)
        return key in keys or bool(pattern and re.fullmatch(pattern, key))

    return is_name


def find_header(table: Table, is_name: Test = lambda _: False, is_value: Test = lambda _: False) -> Table:
    """The table with its header if it has one, and otherwise unchanged.

    `is_name` knows the column names that are expected, and `is_value` cells that are surely data.
    A header may also be the `#` line just above the rows.
    """
    if table.header:
        return table
    if _is_header(table.row(0), table, 1, is_name, is_value):
        return table.with_header()
    comment = list(table.comment)
    could_be_prose = table.separator != "\t" and not any(map(is_name, comment))
    if comment and not could_be_prose and _is_header(comment, table, 0, is_name, is_value):
        note(f"The columns of {table.name} are named by its last comment line.")
        return replace(table, header=table.comment)
    return table


def find_named_header(table: Table, is_name: Test) -> Table:
    """For a table of names only, in which any cell could be data: it takes an expected name, or row names."""
    found = find_header(table, is_name)
    return found if table.header or any(map(is_name, found.header)) or found.has_row_names else table


def could_be_names(row: Sequence[str]) -> bool:
    """Whether the cells all differ, and none is a number or a vote."""
    return len(set(row)) == len(row) and not any(
        spelling.is_number(cell) or spelling.truth(cell) is not None for cell in row
    )


def _is_header(row: list[str], table: Table, first_below: int, is_name: Test, is_value: Test) -> bool:
    only_values_follow = len(row) > 1 and all(map(is_value, row[1:]))  # as after an item that is called "gene"
    if any(map(is_name, row)) and not only_values_follow:
        return True
    if len(table) == first_below:
        return False
    columns = [c for c in range(table.width) if min(c, table.width - 1 - c) < SAMPLE_COLUMNS]
    rows = np.unique(np.linspace(first_below, len(table) - 1, SAMPLE_ROWS).astype(np.int64))
    below = table.select(rows, columns)
    if _is_pandas_numbering(row, below):
        return True
    verdicts = [_compare(row[column], below.strings(i), is_value) for i, column in enumerate(columns)]
    strangers = [row[column] for column, verdict in zip(columns, verdicts) if verdict == STANDS_OUT]
    one_repeated_value = len(strangers) > 1 and len(set(strangers)) == 1  # as FID and IID of an unknown sample
    return sum(verdicts) > 0 and not one_repeated_value


def _is_pandas_numbering(row: list[str], below: Table) -> bool:
    """pandas writes unnamed columns as 0, 1, ... after an index without a name."""
    numbered = len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]
    return numbered and (len(row) > 2 or below.row(0)[0] == "0")


def _compare(cell: str, column: list[str], is_value: Test) -> int:
    """How a cell of the first row compares with the cells below it."""
    values = Counter(value for value in column if not spelling.is_missing(value))

    def holds_for_most(test: Test) -> bool:
        return 2 * sum(count for value, count in values.items() if test(value)) > values.total()

    if is_value(cell) or cell in values:
        return BLENDS_IN
    if spelling.is_missing(cell) or not values:
        return UNCLEAR
    if holds_for_most(spelling.is_number):
        if not spelling.is_number(cell):
            return STANDS_OUT
        return UNCLEAR if holds_for_most(is_value) else BLENDS_IN
    if _shape(cell) in map(_shape, values):
        return BLENDS_IN
    if spelling.is_number(cell) or holds_for_most(is_value):
        return STANDS_OUT
    lengths = set(map(len, values))
    if len(lengths) == 1 and len(cell) > 1 and set(cell) <= set("".join(values)):  # another sequence
        return BLENDS_IN
    if len(cell) > max(lengths) + 1 or (len(lengths) == 1 and len(cell) < min(lengths) - 1):
        return STANDS_OUT
    is_categorical = values.total() >= ROWS_PER_LEVEL * len(values)
    return STANDS_OUT if is_categorical and lengths != {len(cell)} else UNCLEAR


def _shape(cell: str) -> str:
    """What identifiers such as s1 and s207 have in common."""
    return re.sub(r"\d+", "0", cell)
