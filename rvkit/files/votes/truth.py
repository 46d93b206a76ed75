"""The true classes that a consensus is compared with."""

from dataclasses import replace

import numpy as np

from rvkit.data import arrow
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.columns import assign_columns, candidates
from rvkit.files.frames import Input, as_frame, as_path
from rvkit.files.header import find_header
from rvkit.files.reader import read_table
from rvkit.files.votes.ballot import ITEM, TRUTH, VOTE, is_column_name, vote_test
from rvkit.files.votes.labels import Labels

CLASS_OF_MEANING = np.array([0, 1, np.nan])  # of NO, YES and ABSENT


def read_truth(source: Input, items: arrow.Texts, labels: Labels) -> np.ndarray:
    """Each item's true class, NaN where the table has none. The usual spellings need no labels."""
    if as_path(source) is None and (frame := as_frame(source, "the truth")).shape[1] == 1:
        source = frame.rename_axis("item")
    table = read_table(source, name="the truth")
    table = find_header(table, is_column_name, vote_test(table, labels))
    role = TRUTH if candidates(table, TRUTH) else replace(TRUTH, weaker_names=VOTE.names)
    item_column, class_column = assign_columns(table, [ITEM, role])
    if not {spelling.canonical(text) for text in table.codes(class_column)[1]} - {"0", "1"} - spelling.MISSING:
        labels = Labels()
    codes = labels.encode(table, [class_column])[:, 0]
    truth, names = CLASS_OF_MEANING[labels.meanings(table.name)[codes]], table.column(item_column)
    if (conflict := np.abs(truth[arrow.positions(names, names)] - truth) == 1).any():
        raise table.error(conflict.argmax(), item_column, "has both classes; keep one row")
    found = arrow.positions(items, names)
    if (found < 0).all():
        raise DataError(f"{table.name} names none of the items: it has '{names[0]}', the votes have '{items[0]}'.")
    return np.where(found < 0, np.nan, truth[found])
