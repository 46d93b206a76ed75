"""Reading votes, as a table or as rows, and the truth to compare them with."""

import itertools
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rvkit.covira.votes import ABSENT, YES, Votes, from_rows, from_table
from rvkit.errors import DataError
from rvkit.files import arrow, spelling
from rvkit.files.reader import read_table, scan_table, scan_with_header
from rvkit.files.table import Table
from rvkit.files.votes.labels import Labels

ITEM_NAMES = ("item", "id", "task", "name", "protein", "gene", "variant", "sample")
PREDICTOR_NAMES = ("predictor", "worker", "annotator", "tool", "method")
VOTE_NAMES = ("vote", "label", "prediction", "call")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ballot:
    items: arrow.Texts
    predictors: list[str]
    votes: Votes
    item_header: str | None  # None for the original's headerless table
    long: bool = False


def read_votes(path: str, separator: str | None, labels: Labels, long: bool) -> Ballot:
    blocks = scan_table(path, separator)
    first = next(blocks)
    if first.width < 2:
        raise DataError(f"{first.name} has one column; it needs an identifier and then the votes.")
    blocks = itertools.chain([first], blocks)
    if _has_header(first, labels, first.width - 1 if long else 1):
        blocks = scan_with_header(blocks)
    ballot = (_read_rows if long else _read_wide)(blocks, labels)
    if not np.any(ballot.votes.tally()):
        raise DataError(f"{first.name} has no votes, only missing values; check the step that made it.")
    return ballot


def _has_header(table: Table, labels: Labels, first_vote: int) -> bool:
    row = table.row(0)
    names = row[first_vote:]
    if len(table) == 1 or (len(set(names)) < len(names) and all(map(labels.known, names))):
        return not any(map(labels.known, names))
    below = set(table.cells.slice(table.width).unique().to_pylist()) if labels.named else set()
    strangers = [name for name in names if not labels.known(name) and name not in below]
    if not strangers:
        return False
    named = spelling.name_key(row[0]) in ("", "unnamed:_0", *ITEM_NAMES, *PREDICTOR_NAMES, *VOTE_NAMES)
    like_an_item = re.sub(r"\d+", "0", row[0]) == re.sub(r"\d+", "0", table.row(1)[0])
    return named or (2 * sum(not spelling.is_number(name) for name in strangers) > len(names) and not like_an_item)


def _read_wide(blocks: Iterator[Table], labels: Labels) -> Ballot:
    first = next(blocks)
    skipped = int(first.has_row_names and first.width > 2 and _are_identifiers(first, 1, labels))
    named = first.find(*ITEM_NAMES)
    start = named if named is not None and _are_identifiers(first, named, labels) else skipped
    columns = [column for column in range(first.has_row_names, first.width) if column != start]
    if (truth := first.find("truth")) is not None:
        log.info(f"Column {first.header[truth]} is not a predictor; --truth can use it.")
        columns.remove(truth)
    if len(first) > 3 and all(map(labels.known, first.select(np.arange(min(len(first), 99))).strings(start))):
        raise DataError(f"{first.name} has votes in its first column; put the items' identifiers there.")
    if len(columns) == 2 and first.header and first.find(*PREDICTOR_NAMES) and first.find(*VOTE_NAMES):
        raise DataError(f"{first.name} has one vote to a row; add --long.")
    if first.header:
        first.require_distinct_names(columns)
    items, codes = [], []
    for block in itertools.chain([first], blocks):
        items.append(_identifiers(block, start))
        codes.append(labels.encode(block, columns))
    meanings = labels.meanings(first.name)
    for index, column in enumerate(columns if labels.named and len(first) > 2 else ()):
        if not (meanings[codes[0][:, index]] == YES).any() and len(np.unique(codes[0][:, index])) > 0.9 * len(first):
            raise DataError(f"{first.name}, {first.label(column)} holds names, not votes; remove it.")
    votes = from_table(np.concatenate([meanings[block] for block in codes]))
    if not first.header:
        return Ballot(pa.concat_arrays(items), [str(i + 1) for i in range(len(columns))], votes, None)
    return Ballot(
        pa.concat_arrays(items), [first.header[column] for column in columns], votes, first.header[start] or "item"
    )


def _identifiers(table: Table, column: int) -> arrow.Texts:
    names = table.column(column)
    if not (lengths := arrow.to_numpy(pc.binary_length(names))).all():
        raise table.error(lengths.argmin(), column, "is empty where a name belongs; fill it in or remove the row")
    return names


def _are_identifiers(table: Table, column: int, labels: Labels) -> bool:
    values = table.codes(column)[1]
    return 2 * len(values) > len(table) and not all(map(labels.known, values))


def _read_rows(blocks: Iterator[Table], labels: Labels) -> Ballot:
    first = next(blocks)
    columns = [first.find(*names) for names in (ITEM_NAMES, PREDICTOR_NAMES, VOTE_NAMES)]
    free = [column for column in range(first.width) if column not in columns][first.width > 3 and first.has_row_names :]
    if None in columns and len(free) != columns.count(None):
        raise DataError(f"{first.name} has {first.width} columns; --long needs item, predictor and vote.")
    item_column, predictor_column, vote_column = (free.pop(0) if c is None else c for c in columns)
    items, predictors, codes, lines = zip(
        *(
            (
                _identifiers(block, item_column),
                _identifiers(block, predictor_column),
                labels.encode(block, [vote_column])[:, 0],
                block.lines,
            )
            for block in itertools.chain([first], blocks)
        )
    )
    encoded = pa.concat_arrays(items).dictionary_encode()
    item, vote = arrow.to_numpy(encoded.indices), labels.meanings(first.name)[np.concatenate(codes)]
    predictor, found = arrow.factorize(pa.concat_arrays(predictors))
    spellings = {spelling.folded(name): name for name in sorted(found, reverse=True)}
    found = [spellings[spelling.folded(name)] for name in found]
    names = sorted(set(found), key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))
    predictor = arrow.positions(arrow.texts(found), arrow.texts(names))[predictor]

    rows = np.flatnonzero(vote != ABSENT)
    pair = item[rows].astype(np.int64) * len(names) + predictor[rows]
    order = np.argsort(pair, kind="stable")
    rows, repeat = rows[order], np.diff(pair[order], prepend=-1) == 0
    if (conflict := repeat & (vote[rows] != np.roll(vote[rows], 1))).any():
        row = rows[conflict.argmax()]
        raise DataError(
            f"{first.name}, line {np.concatenate(lines)[row]}: predictor '{names[predictor[row]]}' votes both "
            f"ways on '{encoded[int(row)].as_py()}'; keep one row."
        )
    rows = rows[~repeat]
    votes = from_rows(item[rows], predictor[rows], vote[rows], (len(encoded.dictionary), len(names)))
    return Ballot(encoded.dictionary, names, votes, first.header[item_column] if first.header else "item", True)


def read_truth(path: str, items: arrow.Texts, labels: Labels) -> np.ndarray:
    """Each item's true class, NaN where the file has none. The usual spellings need no labels."""
    table = read_table(path)
    if table.width > 1 and _has_header(table, labels, table.width - 1):
        table = table.with_header()
        item, verdict = table.find(*ITEM_NAMES), table.find("truth", "class", *VOTE_NAMES)
        if item is not None and verdict is not None:
            table = table.select(columns=[item, verdict])
        table = table.without_row_names() if table.width > 2 else table
    if table.width != 2:
        raise DataError(f"{table.name} has {table.width} columns; --truth needs the item and its true class.")
    if not {spelling.canonical(text) for text in table.codes(1)[1]} - {"0", "1"} - spelling.MISSING:
        labels = Labels()
    codes = labels.encode(table, [1])[:, 0]
    truth = np.array([0, 1, np.nan])[labels.meanings(table.name)[codes]]
    first = truth[arrow.positions(table.column(0), table.column(0))]
    if (conflict := np.abs(first - truth) == 1).any():
        raise table.error(conflict.argmax(), 0, "has both classes; keep one row")
    found = arrow.positions(items, table.column(0))
    if (found < 0).all():
        raise DataError(
            f"{table.name} names none of the items: it has '{table.row(0)[0]}', the votes have '{items[0]}'."
        )
    return np.where(found < 0, np.nan, truth[found])
