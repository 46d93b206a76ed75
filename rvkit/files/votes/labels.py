"""Which labels mean yes, no and missing."""

import logging
from collections.abc import Sequence

import numpy as np

from rvkit.covira.votes import ABSENT, NO, YES
from rvkit.errors import DataError, listing
from rvkit.files import arrow, spelling
from rvkit.files.table import Table

log = logging.getLogger(__name__)
MOST_LABELS = 250
UNKNOWN = 3


class Labels:
    """Numbers the spellings as blocks are read. What they mean is settled once all are known."""

    def __init__(self, positive: tuple[str, ...] = (), negative: tuple[str, ...] = ()) -> None:
        self.named = {spelling.canonical(label): YES for label in positive}
        self.named |= {spelling.canonical(label): NO for label in negative}
        self.seen: dict[str, int] = {}
        self.complaints: dict[str, DataError] = {}

    def encode(self, table: Table, columns: Sequence[int]) -> np.ndarray:
        """Rows x columns of spelling numbers."""
        codes, levels = arrow.factorize(table.select(columns=columns).cells)
        for code, level in enumerate(levels):
            if level not in self.seen:
                row, column = divmod(int((codes == code).argmax()), len(columns))
                self.complaints[level] = table.error(
                    row, columns[column], "is neither yes nor no; name the labels with --positive and --negative"
                )
                self.seen[level] = len(self.seen)
            if len(self.seen) > MOST_LABELS:
                raise next((e for text, e in self.complaints.items() if not self.known(text)), self.complaints[level])
        return np.array([self.seen[level] for level in levels], np.uint8)[codes].reshape(len(table), -1)

    def known(self, text: str) -> bool:
        word = spelling.canonical(text)
        return word in self.named or word == "-1" or spelling.is_missing(text) or spelling.truth(text) is not None

    def meanings(self, name: str) -> np.ndarray:
        """NO, YES or ABSENT for each spelling number."""
        sides = set(self.named.values())
        words = {spelling.canonical(text) for text in self.seen}
        if "-1" in words and len(sides) < 2 and ("0" in words or not sides):
            raise DataError(
                f"{name} has votes of -1, which means 'no' in some tools and 'abstain' in others; give "
                "--positive 1 and either --negative -1 or --negative 0."
            )
        if self.named and not words & set(self.named):
            raise DataError(
                f"{name} has none of the labels given with --positive or --negative; it has {listing(self.seen)}."
            )
        meanings = {text: self._meaning(text, sides) for text in self.seen}
        for text, meaning in meanings.items():
            if meaning == UNKNOWN:
                raise self.complaints[text]
        if self.named:
            groups = [listing(text for text in meanings if meanings[text] == side) for side in (YES, NO, ABSENT)]
            log.info("Read as yes: {}. As no: {}. As missing: {}.".format(*(g or "nothing" for g in groups)))
        return np.array(list(meanings.values()), np.uint8)

    def _meaning(self, text: str, sides: set[int]) -> int:
        if (named := self.named.get(spelling.canonical(text))) is not None:
            return named
        if text == "-" and "+" in self.seen and NO not in sides:
            return NO
        if spelling.is_missing(text) or len(sides) == 2:
            return ABSENT
        if sides:
            return NO if YES in sides else YES
        return {True: YES, False: NO, None: UNKNOWN}[spelling.truth(text)]
