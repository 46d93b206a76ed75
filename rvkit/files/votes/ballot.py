"""Reading votes, as a column for each predictor or as a row for each vote."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from rvkit.covira.parameters import ConsensusParameters
from rvkit.data import arrow
from rvkit.data.votes import ABSENT, Ballot, from_rows, from_table
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.columns import Role, assign_columns, assign_other_columns, candidates, say_used, the_only
from rvkit.files.frames import Input, as_frame, as_path, has_labelled_rows
from rvkit.files.header import Test, named
from rvkit.files.names import number_names
from rvkit.files.reader import scan_table, with_found_header
from rvkit.files.table import Table
from rvkit.files.votes.classes import natural_key
from rvkit.files.votes.spellings import Spellings
from rvkit.files.votes.vocabulary import Vocabulary
from rvkit.notes import note
from rvkit.wording import listing

ITEM = Role("the items", ("item", "id", "task"), ("name", "protein", "gene", "variant", "sample", "seqid"))
PREDICTOR = Role("the predictors", ("predictor", "worker", "annotator"), ("tool", "method"))
VOTE = Role("the votes", ("vote", "prediction", "call"), ("label",))
TRUTH = Role("the true class", ("truth", "ground_truth", "true_label", "true_class", "gold"), ("class", "label"))
USUAL_NAMES = [name for role in (ITEM, PREDICTOR, VOTE, TRUTH) for name in role.all_names]
GLANCE_ROWS = 99
NAMES_SHARE = 0.9  # a column with this share of different values holds names
ID_JOINT = ":"


def read_votes(source: Input, parameters: ConsensusParameters, vocabulary: Vocabulary) -> Ballot:
    """The items, the predictors and their votes."""
    spellings = vocabulary.spellings
    if as_path(source) is None and not parameters.long and not parameters.id:
        source = _with_items(source, spellings)
    asked = [*(parameters.id or ()), *(() if parameters.long else parameters.predictors or ())]
    is_name = named([*USUAL_NAMES, *(name for name in asked if not name.isdigit())])
    blocks = scan_table(source, parameters.separator, "the votes")
    first, blocks = with_found_header(blocks, is_name, lambda table: vote_test(table, spellings))
    if first.width < 2:
        raise DataError(f"{first.name} has one column; it needs an identifier and then the votes.")
    ballot = (_read_rows if parameters.long else _read_wide)(first, blocks, parameters, vocabulary)
    if not ballot.votes.given.any():
        raise DataError(f"{first.name} has no votes, only missing values; check the step that made it.")
    return ballot


def vote_test(table: Table, spellings: Spellings) -> Test:
    """Knows the usual votes; and where the user named labels, any label that stands further down."""
    later = table.select(np.arange(1, min(len(table), GLANCE_ROWS)), range(1, table.width))
    others = set(later.cells.unique().to_pylist()) if spellings.named else set()
    return lambda cell: cell in others or spellings.is_vote(cell)


def identifiers(table: Table, columns: Sequence[int]) -> arrow.Texts:
    """The columns' cells, joined."""
    for column in columns:
        if not (lengths := arrow.lengths(table.column(column))).all():
            raise table.error(lengths.argmin(), column, "is empty where a name belongs; fill it in or remove the row")
    return (
        arrow.join([table.column(column) for column in columns], ID_JOINT) if columns[1:] else table.column(columns[0])
    )


def _with_items(source: Input, spellings: Spellings) -> Input:
    """Where a table in memory holds only votes, its row numbers are the items."""
    frame = as_frame(source, "the votes")
    first = frame.iloc[:GLANCE_ROWS, 0]
    has_identifiers = first.is_unique and not all(spellings.is_vote(str(value)) for value in first.dropna())
    return frame if has_labelled_rows(frame) or has_identifiers else frame.rename_axis("item")


def _read_wide(
    first: Table, blocks: Iterator[Table], parameters: ConsensusParameters, vocabulary: Vocabulary
) -> Ballot:
    spellings = vocabulary.spellings
    item_columns = _asked_items(first, parameters.id) or [_item_column(first, spellings)]
    columns, predictors = _vote_columns(first, item_columns, parameters.predictors, spellings)
    items, codes = zip(*((identifiers(block, item_columns), spellings.encode(block, columns)) for block in blocks))

    def count() -> np.ndarray:
        size = len(spellings.texts)
        return np.sum([[np.bincount(column, minlength=size) for column in block.T] for block in codes], axis=0)

    meanings, classes = vocabulary.settle(first.name, predictors, count, is_crowd=False)
    each = np.arange(len(columns))
    table = np.concatenate([meanings[each, block] if len(meanings) > 1 else meanings[0][block] for block in codes])
    say_used(first, [(ITEM.noun, item_columns), (VOTE.noun, columns)])
    votes = from_table(table, len(classes) or 2)
    return Ballot(pa.concat_arrays(items), predictors, votes, _item_header(first, item_columns), classes)


def _asked_items(table: Table, names: Sequence[str] | None) -> list[int]:
    if names and not table.header:
        raise DataError(f"{table.name} has no header, so `id` names nothing; add one.")
    return [table.index(name, "id") for name in names or ()]


def _item_header(table: Table, columns: Sequence[int]) -> str | None:
    if not table.header:
        return None
    names = [table.header[column] for column in columns]
    return ID_JOINT.join(name.lstrip("#") for name in names) if names[1:] else names[0] or "item"


def _item_column(table: Table, spellings: Spellings) -> int:
    """The first column, after any row numbers, unless another one is named as the identifier."""
    first = int(table.has_row_names and table.width > 2 and _are_identifiers(table, 1, spellings))
    by_name = [column for column in candidates(table, ITEM) if _are_identifiers(table, column, spellings)]
    column = the_only(table, ITEM, by_name) if by_name and first not in by_name else first
    glance = table.select(np.arange(min(len(table), GLANCE_ROWS)), [column]).strings(0)
    if len(table) > 3 and all(map(spellings.is_vote, glance)):
        raise DataError(
            f"{table.name} has votes in its first column; put the items' identifiers there, or name theirs with `id`."
        )
    return column


def _vote_columns(
    table: Table, item_columns: list[int], asked: Sequence[str] | None, spellings: Spellings
) -> tuple[list[int], list[str]]:
    """And the predictors' names, which are numbers where there is no header."""
    columns = [column for column in range(table.has_row_names, table.width) if column not in item_columns]
    names = {column: table.header[column] if table.header else str(number) for number, column in enumerate(columns, 1)}
    if asked:
        columns = [columns[place] for place in _chosen(table.name, list(names.values()), asked)]
    else:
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
    for column in columns if spellings.named and len(table) > 2 and not asked else ():
        values = table.codes(column)[1]
        has_a_vote = any(spellings.is_vote(value) or spelling.is_number(value) for value in values)
        if len(values) > NAMES_SHARE * len(table) and not has_a_vote:
            raise DataError(f"{table.name}, {table.label(column)} holds names, not votes; choose with `predictors`.")
    return columns, [names[column] for column in columns]


def _chosen(file: str, names: Sequence[str], asked: Sequence[str]) -> list[int]:
    """The places of the predictors that were asked for, in that order."""
    keys, wanted = list(map(spelling.name_key, names)), list(map(spelling.name_key, asked))
    if absent := [name for name, key in zip(asked, wanted) if key not in keys]:
        raise DataError(f"{file} has no predictor {listing(absent)}; give `predictors` some of {listing(names, 12)}.")
    return [place for key in dict.fromkeys(wanted) for place, own in enumerate(keys) if own == key]


def _are_identifiers(table: Table, column: int, spellings: Spellings) -> bool:
    values = table.codes(column)[1]
    return 2 * len(values) > len(table) and not all(map(spellings.is_vote, values))


def _read_rows(
    first: Table, blocks: Iterator[Table], parameters: ConsensusParameters, vocabulary: Vocabulary
) -> Ballot:
    item_columns, (predictor_column, vote_column) = _long_columns(first, parameters.id)
    wanted = set(map(spelling.name_key, parameters.predictors or ()))
    items, predictors, codes, seen = [], [], [], set()
    for block in blocks:
        if wanted:  # the others' labels must not matter
            which, names = block.codes(predictor_column)
            seen.update(names)
            block = block.select(np.flatnonzero(np.array([spelling.name_key(name) in wanted for name in names])[which]))
        items.append(identifiers(block, item_columns))
        predictors.append(identifiers(block, [predictor_column]))
        codes.append(vocabulary.spellings.encode(block, [vote_column])[:, 0])
    _chosen(first.name, sorted(seen), parameters.predictors or ())
    encoded = pa.concat_arrays(items).dictionary_encode()
    item, code = arrow.to_numpy(encoded.indices), np.concatenate(codes)
    predictor, names = number_names(pa.concat_arrays(predictors), spelling.folded, natural_key)

    def count() -> np.ndarray:
        size = len(vocabulary.spellings.texts)
        return np.bincount(predictor.astype(np.int64) * size + code, minlength=len(names) * size).reshape(-1, size)

    meanings, classes = vocabulary.settle(first.name, names, count, is_crowd=True)
    vote = meanings[predictor, code] if len(meanings) > 1 else meanings[0][code]
    rows = np.flatnonzero(vote != ABSENT)
    votes = from_rows(item[rows], predictor[rows], vote[rows], (len(encoded.dictionary), len(names), len(classes) or 2))
    return Ballot(encoded.dictionary, names, votes, _item_header(first, item_columns) or "item", classes)


def _long_columns(table: Table, asked: Sequence[str] | None) -> tuple[list[int], list[int]]:
    """Those of the item; and those of the predictor and the vote."""
    if not (item_columns := _asked_items(table, asked)):
        item, *others = assign_columns(table, [ITEM, PREDICTOR, VOTE])
        return [item], others
    return item_columns, assign_other_columns(table, item_columns, [PREDICTOR, VOTE])
