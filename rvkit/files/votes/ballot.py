"""Reading votes, as a column for each predictor or as a row for each vote."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from rvkit.data import arrow
from rvkit.data.votes import ABSENT, Ballot, from_rows, from_table
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.columns import Role, assign_columns, candidates, say_used, the_only
from rvkit.files.frames import Input, as_frame, as_path, has_labelled_rows
from rvkit.files.header import Test, named
from rvkit.files.reader import scan_table, with_found_header
from rvkit.files.table import Table
from rvkit.files.votes.labels import MOST_LABELS, Labels
from rvkit.notes import note

ITEM = Role("the items", ("item", "id", "task"), ("name", "protein", "gene", "variant", "sample", "seqid"))
PREDICTOR = Role("the predictors", ("predictor", "worker", "annotator"), ("tool", "method"))
VOTE = Role("the votes", ("vote", "prediction", "call"), ("label",))
TRUTH = Role("the true class", ("truth", "ground_truth", "true_label", "true_class", "gold"), ("class", "label"))
is_column_name = named(name for role in (ITEM, PREDICTOR, VOTE, TRUTH) for name in role.all_names)
GLANCE_ROWS = 99
NAMES_SHARE = 0.9  # a column with this share of different values holds names


def read_votes(source: Input, separator: str | None, labels: Labels, long: bool) -> Ballot:
    """The items, the predictors and their votes."""
    if as_path(source) is None and not long:
        source = _with_items(source, labels)
    blocks = scan_table(source, separator, "the votes")
    first, blocks = with_found_header(blocks, is_column_name, lambda table: vote_test(table, labels))
    if first.width < 2:
        raise DataError(f"{first.name} has one column; it needs an identifier and then the votes.")
    ballot = (_read_rows if long else _read_wide)(first, blocks, labels)
    if not np.any(ballot.votes.tally()):
        raise DataError(f"{first.name} has no votes, only missing values; check the step that made it.")
    return ballot


def vote_test(table: Table, labels: Labels) -> Test:
    """Knows the usual votes; and where the user named labels, any label that stands further down."""
    later = table.select(np.arange(1, min(len(table), GLANCE_ROWS)), range(1, table.width))
    others = set(later.cells.unique().to_pylist()) if labels.named else set()
    return lambda cell: cell in others or labels.is_vote(cell)


def _with_items(source: Input, labels: Labels) -> Input:
    """Where a table in memory holds only votes, its row numbers are the items."""
    frame = as_frame(source, "the votes")
    first = frame.iloc[:GLANCE_ROWS, 0]
    has_identifiers = first.is_unique and not all(labels.is_vote(str(value)) for value in first.dropna())
    return frame if has_labelled_rows(frame) or has_identifiers else frame.rename_axis("item")


def _read_wide(first: Table, blocks: Iterator[Table], labels: Labels) -> Ballot:
    item_column = _item_column(first, labels)
    columns = _vote_columns(first, item_column, labels)
    items, codes = zip(*((_identifiers(block, item_column), labels.encode(block, columns)) for block in blocks))
    predictors = [first.header[c] for c in columns] if first.header else [str(i + 1) for i in range(len(columns))]
    if labels.named:
        used, each = np.zeros((len(columns), MOST_LABELS + 1), bool), np.arange(len(columns))
        for block in codes:
            used[each, block] = True
        meanings = labels.meanings_by_predictor(first.name, predictors, used, crowd=False)
        table = np.concatenate([meanings[each, block] for block in codes])
    else:
        meanings = labels.meanings(first.name)
        table = np.concatenate([meanings[block] for block in codes])
    say_used(first, [(ITEM.noun, [item_column]), (VOTE.noun, columns)])
    item_header = (first.header[item_column] or "item") if first.header else None
    return Ballot(pa.concat_arrays(items), predictors, from_table(table), item_header)


def _item_column(table: Table, labels: Labels) -> int:
    """The first column, after any row numbers, unless another one is named as the identifier."""
    first = int(table.has_row_names and table.width > 2 and _are_identifiers(table, 1, labels))
    by_name = [column for column in candidates(table, ITEM) if _are_identifiers(table, column, labels)]
    column = the_only(table, ITEM, by_name) if by_name and first not in by_name else first
    glance = table.select(np.arange(min(len(table), GLANCE_ROWS)), [column]).strings(0)
    if len(table) > 3 and all(map(labels.is_vote, glance)):
        raise DataError(f"{table.name} has votes in its first column; put the items' identifiers there.")
    return column


def _vote_columns(table: Table, item_column: int, labels: Labels) -> list[int]:
    columns = [column for column in range(table.has_row_names, table.width) if column != item_column]
    if candidates(table, PREDICTOR) and candidates(table, VOTE):
        raise DataError(f"{table.name} has one vote to a row; add `long=True`.")
    for column in map(table.find, TRUTH.all_names):
        if column is not None and column in columns:
            note(f"Column {table.header[column]} is not a predictor; `truth` can use it.")
            columns.remove(column)
    if not columns:
        raise DataError(f"{table.name} has no column of votes; check its separator.")
    if table.header:
        table.require_distinct_names(columns)
    for column in columns if labels.named and len(table) > 2 else ():
        values = table.codes(column)[1]
        if len(values) > NAMES_SHARE * len(table) and not any(
            labels.is_vote(v) or spelling.is_number(v) for v in values
        ):
            raise DataError(f"{table.name}, {table.label(column)} holds names, not votes; remove it.")
    return columns


def _identifiers(table: Table, column: int) -> arrow.Texts:
    names = table.column(column)
    if not (lengths := arrow.lengths(names)).all():
        raise table.error(lengths.argmin(), column, "is empty where a name belongs; fill it in or remove the row")
    return names


def _are_identifiers(table: Table, column: int, labels: Labels) -> bool:
    values = table.codes(column)[1]
    return 2 * len(values) > len(table) and not all(map(labels.is_vote, values))


def _read_rows(first: Table, blocks: Iterator[Table], labels: Labels) -> Ballot:
    item_column, predictor_column, vote_column = assign_columns(first, [ITEM, PREDICTOR, VOTE])
    items, predictors, codes, lines = [], [], [], []
    for block in blocks:
        items.append(_identifiers(block, item_column))
        predictors.append(_identifiers(block, predictor_column))
        codes.append(labels.encode(block, [vote_column])[:, 0])
        lines.append(block.lines)
    encoded = pa.concat_arrays(items).dictionary_encode()
    item, code = arrow.to_numpy(encoded.indices), np.concatenate(codes)
    predictor, names = _numbered_predictors(pa.concat_arrays(predictors))
    if labels.named:
        used = np.zeros((len(names), MOST_LABELS + 1), bool)
        used[predictor, code] = True
        vote = labels.meanings_by_predictor(first.name, names, used, crowd=True)[predictor, code]
    else:
        vote = labels.meanings(first.name)[code]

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


def _numbered_predictors(cells: arrow.Texts) -> tuple[np.ndarray, list[str]]:
    """Each row's predictor, and their names in natural order (p2 before p10), whatever the order of the rows."""
    codes, found = arrow.factorize(cells)
    spellings = {spelling.folded(name): name for name in sorted(found, reverse=True)}
    found = [spellings[spelling.folded(name)] for name in found]
    names = sorted(set(found), key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))
    return arrow.positions(arrow.texts(found), arrow.texts(names))[codes], names
