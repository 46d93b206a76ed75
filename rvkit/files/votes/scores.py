"""CoVIRA's scores, in the original's bytes. What follows an item's name is spelt once for each pattern of votes."""

from collections.abc import Iterator

import numpy as np

from rvkit.covira.methods import DIGITS
from rvkit.data import arrow
from rvkit.data.votes import Ballot
from rvkit.files import writer

VOTE_SPELLINGS = ["0", "1", "NA"]  # of NO, YES and ABSENT


def as_python_2(values: np.ndarray) -> list[str]:
    """As the original printed floats: 12 significant digits, and whole numbers end in `.0`."""
    return [text + ".0" if text.isdigit() else text for text in writer.rounded(values.tolist(), DIGITS)]


def encode_scores(
    ballot: Ballot, scores: np.ndarray, calls: np.ndarray, order: np.ndarray, separator: str
) -> Iterator[memoryview]:
    """The items in this order: each with its votes (unless they came as rows), its score and its call."""
    distinct, which = np.unique(scores, return_inverse=True)
    columns = [arrow.take(arrow.texts(as_python_2(distinct)), which), writer.cells(calls, separator)]
    if not ballot.long:
        columns[:0] = [arrow.take(arrow.texts(VOTE_SPELLINGS), votes) for votes in ballot.votes.codes().T]
    endings = arrow.join(columns, separator)
    if ballot.item_header is not None:
        names = [ballot.item_header, *([] if ballot.long else ballot.predictors), "score", "call"]
        yield writer.encode_header(names, separator)
    step = max(1, writer.BLOCK_CELLS // len(columns))
    for start in range(0, len(order), step):
        rows = order[start : start + step]
        items = writer.cells(arrow.take(ballot.items, rows), separator)
        yield writer.end_lines(arrow.join([items, arrow.take(endings, ballot.votes.pattern[rows])], separator))
