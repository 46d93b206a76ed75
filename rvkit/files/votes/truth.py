"""The true classes that a consensus is compared with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rvkit.data import arrow
from rvkit.data.votes import ABSENT, Ballot
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.columns import assign_columns, assign_other_columns, candidates
from rvkit.files.frames import Input, as_frame, as_path
from rvkit.files.header import find_header, named
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.files.votes.ballot import ITEM, TRUTH, USUAL_NAMES, VOTE, identifiers, vote_test
from rvkit.files.votes.labels import Labels
from rvkit.files.votes.vocabulary import Vocabulary
from rvkit.wording import listing


def read_truth(source: Input, ballot: Ballot, vocabulary: Vocabulary, id_names: Sequence[str]) -> np.ndarray:
    """Each item's true class, NaN where the table has none. One that nobody voted for is numbered after the others."""
    if as_path(source) is None and (frame := as_frame(source, "the truth")).shape[1] == 1:
        source = frame.rename_axis("item")
    vocabulary = replace(vocabulary)  # with spellings of its own
    table = read_table(source, name="the truth")
    table = find_header(table, named([*USUAL_NAMES, *id_names]), vote_test(table, vocabulary.spellings))
    item_columns, class_column = _columns(table, id_names)
    codes = vocabulary.spellings.encode(table, [class_column])[:, 0]
    meanings = _classes(table.name, vocabulary, ballot) if ballot.classes else _yes_and_no(table.name, vocabulary)
    truth, names = np.where(meanings == ABSENT, np.nan, meanings)[codes], identifiers(table, item_columns)
    if (conflict := np.abs(truth[arrow.positions(names, names)] - truth) > 0).any():
        raise table.error(conflict.argmax(), item_columns[0], "has two classes; keep one row")
    found = arrow.positions(ballot.items, names)
    if (found < 0).all():
        raise DataError(
            f"{table.name} names none of the items: it has '{names[0]}', the votes have '{ballot.items[0]}'."
        )
    return np.where(found < 0, np.nan, truth[found])


def _columns(table: Table, id_names: Sequence[str]) -> tuple[list[int], int]:
    """The items may be in the same columns as the votes' are, or joined in one."""
    role = TRUTH if candidates(table, TRUTH) else replace(TRUTH, weaker_names=VOTE.names)
    if not id_names or any(table.find(name) is None for name in id_names):
        item_column, class_column = assign_columns(table, [ITEM, role])
        return [item_column], class_column
    item_columns = [table.index(name, "id") for name in id_names]
    return item_columns, assign_other_columns(table, item_columns, [role])[0]


def _yes_and_no(name: str, vocabulary: Vocabulary) -> np.ndarray:
    """0 and 1 need no labels."""
    spellings = vocabulary.spellings
    are_digits = not set(map(spelling.canonical, spellings.texts)) - {"0", "1"} - spelling.MISSING
    return (Labels() if are_digits else vocabulary.labels).meanings(name, spellings)


def _classes(name: str, vocabulary: Vocabulary, ballot: Ballot) -> np.ndarray:
    classes, meanings = vocabulary.classes.with_names(ballot.classes, are_all=False).number(name, vocabulary.spellings)
    order = [*ballot.classes, *(label for label in classes if label not in ballot.classes)]
    numbers = np.array([ABSENT if k == ABSENT else order.index(classes[k]) for k in meanings])
    if not (numbers < len(ballot.classes)).any():
        raise DataError(
            f"{name} has none of the votes' classes ({listing(ballot.classes)}); match them with `classes`."
        )
    return numbers
