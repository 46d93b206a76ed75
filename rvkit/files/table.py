"""A table of text cells, and its columns as names, codes or numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.wording import clip, listing

ROW_NAME_HEADERS = ("", "Unnamed: 0")


@dataclass(frozen=True)
class Table:
    """Text cells, with what is needed to point at one in a message."""

    name: str
    cells: arrow.Texts  # row after row
    width: int
    lines: np.ndarray  # each row's line in the file
    separator: str
    header: tuple[str, ...] = ()
    comment: tuple[str, ...] = ()  # a `#` line just above the first row, which may be the header

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        """One row's cells."""
        return self.cells.slice(index * self.width, self.width).to_pylist()

    def with_header(self) -> "Table":
        """The same table, with its first row as the column names."""
        if len(self) == 1:
            raise DataError(f"{self.name} has a header but no rows; check the step that made it.")
        header = tuple(self.row(0))
        return replace(self, cells=self.cells.slice(self.width), lines=self.lines[1:], header=header, comment=())

    def select(self, rows: np.ndarray | None = None, columns: Sequence[int] | None = None) -> "Table":
        """These rows of these columns; by default, all."""
        rows = np.arange(len(self)) if rows is None else rows
        kept = np.arange(self.width) if columns is None else np.asarray(columns, np.int64)
        return replace(
            self,
            cells=arrow.take(self.cells, (rows[:, None] * self.width + kept).ravel()),
            width=len(kept),
            lines=self.lines[rows],
            header=tuple(self.header[column] for column in kept) if self.header else (),
        )

    @property
    def has_row_names(self) -> bool:
        """Whether the first column is R's row names or pandas' index."""
        return bool(self.header) and self.width > 1 and self.header[0] in ROW_NAME_HEADERS

    def without_row_names(self) -> "Table":
        """The table without that column, if it has one."""
        return self.select(columns=range(1, self.width)) if self.has_row_names else self

    @cached_property
    def _columns_by_key(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.header):
            columns.setdefault(spelling.name_key(name), []).append(column)
        return columns

    def find(self, name: str) -> int | None:
        """The column of this name, in any letter case."""
        alike = self._columns_by_key.get(spelling.name_key(name), [])
        found = [column for column in alike if self.header[column] == name] or alike
        if len(found) > 1:
            raise DataError(f"{self.name} has {len(found)} columns named '{name}'; rename all but one.")
        return found[0] if found else None

    def index(self, name: str, option: str) -> int:
        """The column of this name, which the user gave for this option and which must exist."""
        column = self.find(name)
        if column is None:
            raise DataError(
                f"{self.name} has no column '{name}'; give `{option}` one of its columns: {listing(self.header, 12)}."
            )
        return column

    def require_distinct_names(self, columns: Iterable[int]) -> None:
        """Refuse an empty or repeated name among these columns."""
        names = Counter(self.header[column] for column in columns)
        if "" in names:
            raise DataError(f"{self.name} has a column without a name in its header; name or remove it.")
        if repeated := [name for name, count in names.items() if count > 1]:
            raise DataError(f"{self.name} repeats the column name {listing(repeated)}; rename or remove it.")

    def column(self, column: int) -> arrow.Texts:
        """One column's cells."""
        return arrow.take(self.cells, np.arange(column, len(self.cells), self.width))

    def strings(self, column: int) -> list[str]:
        """One column's cells, as a list."""
        return self.column(column).to_pylist()

    def codes(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Each row's index into the column's distinct values, and those values."""
        return arrow.factorize(self.column(column))

    def missing(self, column: int) -> np.ndarray:
        """Which rows spell a missing value in this column."""
        absent = arrow.texts(sorted(spelling.MISSING))
        return arrow.to_numpy(pc.is_in(pc.ascii_lower(self.column(column)), absent))

    def number_cells(self, column: int) -> np.ndarray:
        """Which rows spell a number in this column."""
        return arrow.to_numpy(pc.match_substring_regex(self.column(column), f"^{spelling.NUMBER}$"))

    def is_numeric(self, column: int) -> bool:
        """Whether most values are numbers: a typo must not turn a numeric column into a textual one."""
        return bool(2 * self.number_cells(column).sum() > (~self.missing(column)).sum())

    def numbers(self, column: int) -> np.ndarray:
        """The column as finite numbers, with NaN where it is missing."""
        rows = np.flatnonzero(~self.missing(column))
        cells = arrow.take(self.column(column), rows)
        try:
            parsed = arrow.to_numpy(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            parsed = self._typed_numbers(cells, rows, column)
        if not (finite := np.isfinite(parsed)).all():
            raise self.error(rows[finite.argmin()], column, "is not a finite number; leave it blank")
        values = np.full(len(self), np.nan)
        values[rows] = parsed
        return values

    def _typed_numbers(self, cells: arrow.Texts, rows: np.ndarray, column: int) -> np.ndarray:
        """Numbers with decimal commas or typographic minus signs, or else the reason they are not."""
        cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")

        def matching(pattern: str) -> np.ndarray:
            return arrow.to_numpy(pc.match_substring_regex(cells, pattern))

        if not (valid := matching(f"^{spelling.NUMBER}$")).all():
            raise self.error(rows[valid.argmin()], column, "is not a number; correct it or leave it blank")
        commas = matching(",")
        thousands = self.separator != ";" and matching(r"^-?[1-9]\d{0,2},\d{3}$")[commas].all()
        if commas.any() and (thousands or matching(r"\.").any()):
            problem = "may have a decimal comma or a thousands mark; write numbers as 1234.5"
            raise self.error(rows[commas.argmax()], column, problem)
        return arrow.to_numpy(pc.replace_substring(cells, ",", ".").cast(pa.float64()))

    def label(self, column: int) -> str:
        """What messages call this column."""
        return f"column '{clip(self.header[column])}'" if self.header else f"column {column + 1}"

    def error(self, row: int | np.integer, column: int, problem: str) -> DataError:
        """An error about one cell; `problem` continues a sentence that starts with its value."""
        value = clip(self.cells[int(row) * self.width + column].as_py())
        return DataError(f"{self.name}, line {self.lines[row]}, {self.label(column)}: '{value}' {problem}.")
