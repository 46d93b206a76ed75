"""CoVIRA's scores, in the original's bytes. What follows an item's name is spelt once for each pattern of votes."""

from collections.abc import Iterator

import numpy as np

from rvkit.covira.calls import DIGITS, Calls
from rvkit.data import arrow
from rvkit.data.votes import Ballot
from rvkit.files import writer


def as_python_2(values: np.ndarray) -> list[str]:
    """As the original printed floats: 12 significant digits, and whole numbers end in `.0`."""
    return [text + ".0" if text.isdigit() else text for text in writer.rounded(values.tolist(), DIGITS)]


def encode_scores(ballot: Ballot, calls: Calls, order: np.ndarray, separator: str) -> Iterator[memoryview]:
    """The items in this order: each with its votes (unless they came as rows), its score and its call."""
    distinct, which = np.unique(calls.score, return_inverse=True)
    labels, absent = writer.cells(arrow.texts([*ballot.labels, "NA"]), separator), ballot.votes.n_classes
    votes = [] if ballot.votes.codes is None else np.minimum(ballot.votes.codes, absent).T
    columns = [*(arrow.take(labels, own) for own in votes), arrow.take(arrow.texts(as_python_2(distinct)), which)]
    columns.append(arrow.take(labels, np.nan_to_num(calls.call, nan=absent).astype(np.int64)))
    endings = arrow.join(columns, separator)
    if ballot.item_header is not None:
        names = [ballot.item_header, *([] if ballot.long else ballot.predictors), "score", "call"]
        yield writer.encode_header(names, separator)
    step = max(1, writer.BLOCK_CELLS // len(columns))
    for start in range(0, len(order), step):
        rows = order[start : start + step]
        items = writer.cells(arrow.take(ballot.items, rows), separator)
        yield writer.end_lines(arrow.join([items, arrow.take(endings, ballot.votes.pattern[rows])], separator))
