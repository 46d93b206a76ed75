"""Which labels mean yes, no and no vote."""

import re
from collections.abc import Sequence

import numpy as np

from rvkit.data import arrow
from rvkit.data.votes import ABSENT, NO, YES
from rvkit.errors import DataError, UsageError
from rvkit.files import spelling
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import listing

MOST_LABELS = 250
UNKNOWN = 3  # beside NO, YES and ABSENT
UNSURE = {"unknown", "undetermined", "nocall", "noprediction"}
NEGATIONS = {"-", "none"}  # no vote where a predictor has another way to say no, and otherwise its no
LIST_MARKS = r"[;&|]|,(?!\d)"  # between the verdicts on several transcripts, as in `D;.;T`


def label_key(text: str) -> str:
    """What spellings of one label share: all but letter case, spaces and punctuation. A sign at the end counts."""
    word = spelling.canonical(text)
    letters = re.sub(r"[\W_]+", "", word)
    if spelling.is_number(text) or not letters:
        return word
    return letters + (word[-1] if word[-1] in "+-" else "")


class Labels:
    """Numbers the spellings as blocks are read. What they mean is settled once all are known."""

    def __init__(self, positive: Sequence[str] = (), negative: Sequence[str] = ()) -> None:
        if both := set(map(label_key, positive)) & set(map(label_key, negative)):
            raise UsageError(f"'{min(both)}' is in both `positive` and `negative`; keep it in one.")
        self.named = {label_key(label): YES for label in positive} | {label_key(label): NO for label in negative}
        self._sides = set(self.named.values())
        self._numbers: dict[str, int] = {}
        self._complaints: list[DataError] = []  # for each spelling, should it turn out to mean nothing

    def encode(self, table: Table, columns: Sequence[int]) -> np.ndarray:
        """Rows x columns of spelling numbers."""
        codes, levels = arrow.factorize(table.select(columns=columns).cells)
        numbers = []
        for code, level in enumerate(levels):
            text = level if self._is_named(level) else ";".join(sorted(set(self._verdicts(level))))
            if text not in self._numbers:
                row, column = divmod(int((codes == code).argmax()), len(columns))
                problem = "is neither yes nor no; name the labels with `positive` and `negative`"
                self._complaints.append(table.error(row, columns[column], problem))
                self._numbers[text] = len(self._numbers)
            if len(self._numbers) > MOST_LABELS:
                raise self._too_many_labels(table, columns)
            numbers.append(self._numbers[text])
        return np.array(numbers, np.uint8)[codes].reshape(len(table), -1)

    def is_vote(self, text: str) -> bool:
        """Whether this cell is surely a vote, or the lack of one."""
        return all(
            self._is_named(part) or part == "-1" or _abstains(part) or spelling.truth(part) is not None
            for part in self._verdicts(text)
        )

    def meanings(self, name: str) -> np.ndarray:
        """NO, YES or ABSENT for each spelling number."""
        keys = set(map(label_key, self._numbers))
        if "-1" in keys and len(self._sides) < 2 and ("0" in keys or not self._sides):
            raise DataError(
                f"{name} has votes of -1, which means 'no' in some tools and 'abstain' in others; give "
                "`positive=1` and either `negative=-1` or `negative=0`."
            )
        if self.named and not self._has_named_label().any():
            raise DataError(
                f"{name} has none of the labels given with `positive` or `negative`; it has {listing(self._numbers)}."
            )
        meanings = np.array([self._meaning(text) for text in self._numbers], np.uint8)
        if UNKNOWN in meanings:
            raise self._complaints[int((meanings == UNKNOWN).argmax())]
        return meanings

    def meanings_by_predictor(self, name: str, predictors: Sequence[str], used: np.ndarray, crowd: bool) -> np.ndarray:
        """Predictors x spelling numbers, for labels that the user named. `used` marks what each predictor says.

        A member of a `crowd` votes on so few items that it may well never give the label.
        """
        meanings, used = np.tile(self.meanings(name), (len(predictors), 1)), used[:, : len(self._numbers)]
        self._require_the_label(name, predictors, used, meanings[0], crowd)
        if self._sides == {YES}:
            says_no = (used & (meanings == NO)).any(axis=None if crowd else 1)
            negations = np.array([text.lower() in NEGATIONS and not self._is_named(text) for text in self._numbers])
            meanings[np.reshape(~says_no, (-1, 1)) & negations & used] = NO
            if not (used & (meanings == NO)).any():
                raise DataError(
                    f"nobody in {name} votes no, so every item would be called; "
                    "if a missing value is the no here, name it with `negative`."
                )
        spellings = np.array(list(self._numbers), object)
        groups = [listing(spellings[(used & (meanings == side)).any(axis=0)]) for side in (YES, NO, ABSENT)]
        note("Read as yes: {}. As no: {}. As missing: {}.".format(*(group or "nothing" for group in groups)))
        return meanings

    def _require_the_label(
        self, name: str, predictors: Sequence[str], used: np.ndarray, meanings: np.ndarray, crowd: bool
    ) -> None:
        """A predictor that spells the label in its own way would silently vote no on everything."""
        named = self._has_named_label()
        has_label = (used & named & (meanings == (YES if YES in self._sides else NO))).any(axis=1)
        unexplained = ~named & np.array([not all(map(_abstains, self._verdicts(text))) for text in self._numbers])
        if crowd:
            unexplained &= ~used[has_label].any(axis=0)
        if (suspect := ~has_label & (used & unexplained).any(axis=1)).any():
            names = listing((predictor for predictor, bad in zip(predictors, suspect) if bad), 12)
            own = listing(text for text, found in zip(self._numbers, used[suspect].any(axis=0)) if found)
            raise DataError(
                f"in {name}, {names} never {'gives' if suspect.sum() == 1 else 'give'} the label, only {own}; add "
                "their spelling of yes to `positive` or of no to `negative`, or remove what is not a predictor."
            )

    def _too_many_labels(self, table: Table, columns: Sequence[int]) -> DataError:
        if not self.named:
            return next(
                (e for text, e in zip(self._numbers, self._complaints) if not self.is_vote(text)), self._complaints[-1]
            )
        sizes = {column: len(table.column(column).unique()) for column in columns}
        varied = [
            table.label(column) for column, size in sizes.items() if 2 * size > min(max(sizes.values()), MOST_LABELS)
        ]
        return DataError(
            f"{table.name} has more than the limit of {MOST_LABELS} different labels, most in {listing(varied, 12)}; "
            "remove what holds names or scores."
        )

    def _has_named_label(self) -> np.ndarray:
        return np.array([any(map(self._is_named, self._verdicts(text))) for text in self._numbers])

    def _is_named(self, text: str) -> bool:
        return label_key(text) in self.named

    def _verdicts(self, text: str) -> list[str]:
        """The cell's labels, each without a remark in brackets, such as the score in `deleterious(0.01)`."""
        if self._is_named(text):
            return [text]
        parts = (part.strip() for part in re.split(LIST_MARKS, text))
        return [part if self._is_named(part) else re.sub(r"(?<=\w)\s*\([^()]*\)$", "", part) for part in parts]

    def _meaning(self, text: str) -> int:
        """Of several verdicts, one yes is enough."""
        found = {self._meaning_of_one(part) for part in self._verdicts(text)}
        return next(meaning for meaning in (UNKNOWN, YES, NO, ABSENT) if meaning in found)

    def _meaning_of_one(self, text: str) -> int:
        if self._is_named(text):
            return self.named[label_key(text)]
        if text == "-" and "+" in self._numbers and NO not in self._sides:
            return NO
        if _abstains(text) or len(self._sides) == 2:
            return ABSENT
        if self._sides:
            return NO if YES in self._sides else YES
        return {True: YES, False: NO, None: UNKNOWN}[spelling.truth(text)]


def _abstains(text: str) -> bool:
    return spelling.is_missing(text) or label_key(text) in UNSURE
