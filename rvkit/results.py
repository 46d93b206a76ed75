"""What every method gives back: tables of numbers, and a summary of them in plain words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rvkit.files import writer
from rvkit.files.outputs import Chunks

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot

USUAL_DIGITS = 6
Row = dict[str, Any]  # of Python numbers and strings, with None where there is no value


@dataclass(frozen=True)
class ResultTable:
    """Named columns: NumPy arrays, Arrow strings, or lists of Python values with None for missing."""

    columns: Mapping[str, Any]
    digits: Mapping[str, int] = field(default_factory=dict)  # significant ones in a file; other columns keep all
    header: bool = True

    @classmethod
    def of_rows(cls, names: Iterable[str], rows: Sequence[Row], digits: Mapping[str, int]) -> "ResultTable":
        """These columns of the rows. What a row lacks is missing."""
        return cls({name: [row.get(name) for row in rows] for name in names}, digits)

    def encode(self, separator: str = "\t") -> Chunks:
        """The table as TSV or CSV."""
        return writer.encode_table(self._rounded(), separator, self.header)

    def rows(self) -> list[Row]:
        """With every digit."""
        lists = (own.tolist() if hasattr(own, "tolist") else own for own in self.columns.values())
        return [dict(zip(self.columns, cells)) for cells in zip(*lists)]

    def as_text(self, row: int) -> dict[str, str]:
        """One row's cells, as a file has them."""
        return {name: "NA" if column[row] is None else str(column[row]) for name, column in self._rounded().items()}

    def _rounded(self) -> dict[str, Any]:
        return {
            name: writer.rounded(np.array(column, float).tolist(), self.digits[name]) if name in self.digits else column
            for name, column in self.columns.items()
        }

    def to_frame(self) -> "pd.DataFrame":
        """The table with every digit, and NaN where a number is missing."""
        import pandas as pd

        def values(name: str, column: Any) -> Any:
            if name in self.digits:
                return np.array(column, float)
            return column.to_pandas() if hasattr(column, "to_pandas") else column

        return pd.DataFrame({name: values(name, column) for name, column in self.columns.items()})


Content = ResultTable | str | Chunks  # of a file


def encoded(content: Content) -> Chunks:
    """The bytes of a file with this content."""
    if isinstance(content, str):
        return [content.encode()]
    return content.encode() if isinstance(content, ResultTable) else content


@dataclass
class Summary:
    """A result in words and in a few figures."""

    finding: str = ""  # the one sentence to remember
    notes: list[str] = field(default_factory=list)  # what was read, left out and checked
    figures: dict[str, Any] = field(default_factory=dict)  # as summary.json has them

    def __str__(self) -> str:
        return "\n".join([*self.notes, self.finding])


@dataclass(kw_only=True, repr=False, eq=False)
class Result(ABC):
    """The outcome of one public function. A command writes it without knowing which kind it is."""

    title: ClassVar[str] = ""  # of its report
    reading_notes: list[str] = field(default_factory=list)

    @abstractmethod
    def encode(self, separator: str) -> Chunks:
        """The main table, which the command prints."""

    @abstractmethod
    def describe(self, summary: Summary) -> None:
        """Add this result's finding, notes and figures to a summary."""

    def details(self) -> Iterator[tuple[str, Content]]:
        """Each further file's name and content."""
        return iter(())

    def plots(self) -> "Iterator[Plot]":
        """The report's figures."""
        return iter(())

    def settings(self) -> dict[str, Any]:
        """The options that were in force, with the defaults that depend on others filled in."""
        return {}

    @cached_property
    def summary(self) -> Summary:
        """What the command says on standard error, and keeps in summary.json."""
        summary = Summary(notes=list(self.reading_notes))
        self.describe(summary)
        return summary

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """The further tables that the command writes, by their names without `.tsv`."""
        found = ((name, content) for name, content in self.details() if isinstance(content, ResultTable))
        return {name.removesuffix(".tsv"): table.to_frame() for name, table in found}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary.finding}>"
