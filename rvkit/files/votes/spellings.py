"""The different cells of a table of votes. They are numbered as blocks are read, and get their meaning afterwards."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from rvkit.data import arrow
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.table import Table
from rvkit.wording import listing

MOST_LABELS = 250
UNSURE = {"unknown", "undetermined", "nocall", "noprediction"}
LIST_MARKS = r"[;&|]|,(?!\d)"  # between the verdicts on several transcripts, as in `D;.;T`


def label_key(text: str) -> str:
    """What spellings of one label share: all but letter case, spaces and punctuation. A sign at the end counts."""
    word = spelling.canonical(text)
    letters = re.sub(r"[\W_]+", "", word)
    if spelling.is_number(text) or not letters:
        return word
    return letters + (word[-1] if word[-1] in "+-" else "")


def abstains(text: str) -> bool:
    """Whether a label that nobody has named is the lack of a vote."""
    return spelling.is_missing(text) or label_key(text) in UNSURE


class Spellings:
    """A label that the user has named is taken whole, whatever marks it holds."""

    def __init__(self, named: Iterable[str] = ()) -> None:
        self.named = set(map(label_key, named))
        self.complaints: list[DataError] = []  # for each spelling, should it turn out to mean nothing
        self._numbers: dict[str, int] = {}

    @property
    def texts(self) -> list[str]:
        """By number."""
        return list(self._numbers)

    def encode(self, table: Table, columns: Sequence[int]) -> np.ndarray:
        """Rows x columns of spelling numbers."""
        codes, levels = arrow.factorize(table.select(columns=columns).cells)
        numbers = []
        for code, level in enumerate(levels):
            text = ";".join(sorted(set(self.verdicts(level))))
            if text not in self._numbers:
                row, column = divmod(int((codes == code).argmax()), len(columns))
                problem = "is neither yes nor no; name the labels with `positive` and `negative`, or with `classes`"
                self.complaints.append(table.error(row, columns[column], problem))
                self._numbers[text] = len(self._numbers)
            if len(self._numbers) > MOST_LABELS:
                raise _too_many_labels(table, columns)
            numbers.append(self._numbers[text])
        return np.array(numbers, np.uint8)[codes].reshape(len(table), len(columns))

    def is_vote(self, text: str) -> bool:
        """Whether this cell is surely a vote, or the lack of one."""
        return all(
            self._is_named(part) or part == "-1" or abstains(part) or spelling.truth(part) is not None
            for part in self.verdicts(text)
        )

    def verdicts(self, text: str) -> list[str]:
        """The cell's labels, each without a remark in brackets, such as the score in `deleterious(0.01)`."""
        if self._is_named(text):
            return [text]
        parts = (part.strip() for part in re.split(LIST_MARKS, text))
        return [part if self._is_named(part) else re.sub(r"(?<=\w)\s*\([^()]*\)$", "", part) for part in parts]

    def _is_named(self, text: str) -> bool:
        return label_key(text) in self.named


def _too_many_labels(table: Table, columns: Sequence[int]) -> DataError:
    sizes = {column: len(table.column(column).unique()) for column in columns}
    varied = [table.label(column) for column, size in sizes.items() if 2 * size > min(max(sizes.values()), MOST_LABELS)]
    return DataError(
        f"{table.name} has more than the limit of {MOST_LABELS} different labels, most in {listing(varied, 12)}; "
        "names and scores are no votes, so choose columns with `predictors` and `id`."
    )
