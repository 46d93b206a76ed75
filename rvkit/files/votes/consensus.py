"""CoVIRA's weights and scores, in the original's bytes."""

from collections.abc import Iterator

import numpy as np

from rvkit.covira.methods import DIGITS, Agreement, DawidSkene, Model, calls
from rvkit.errors import DataError, listing
from rvkit.files import arrow, spelling, writer
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.files.votes.ballot import Ballot

RATES = ("sensitivity", "specificity", "class_share")


def spelt(values: np.ndarray) -> list[str]:
    """As Python 2 printed floats: 12 significant digits, and whole numbers end in `.0`."""
    return [text + ".0" if text.isdigit() else text for text in writer.rounded(values.tolist(), DIGITS)]


def weight_columns(predictors: list[str], model: Model) -> writer.Columns:
    if isinstance(model, Agreement):
        return {"predictor": predictors, "weight": spelt(model.weight)}
    rates = model.sensitivity, model.specificity, np.full(len(predictors), model.class_share)
    return {"predictor": predictors, **dict(zip(RATES, map(spelt, rates)))}


def read_weights(path: str, ballot: Ballot) -> Model:
    """The weights of this ballot's predictors, in its order."""
    table = read_table(path)
    if table.width > 1 and (not spelling.is_number(table.row(0)[-1]) or not table.row(0)[0]):
        table = table.with_header()
        table = table.without_row_names() if table.width in (3, 5) else table
    if table.find(RATES[0]) is not None:
        values = [_checked(table, table.index(name, "--weights"), rates=True) for name in RATES]
        rows = _matching_rows(table, ballot)
        return DawidSkene(values[0][rows], values[1][rows], float(values[2][0]))
    if table.width != 2:
        raise DataError(f"{table.name} is not a predictor and a weight on each line; make it with covira weights.")
    weights = _checked(table, 1, rates=False)
    rows = _matching_rows(table, ballot)
    if not weights[rows].any():
        raise DataError(f"{table.name} gives every predictor a weight of 0; make it with covira weights.")
    # Long input may lack some predictors altogether; the rest share their weight.
    return Agreement(weights[rows] * (1 if len(rows) == len(weights) else weights.sum() / weights[rows].sum()))


def _checked(table: Table, column: int, rates: bool) -> np.ndarray:
    values = table.numbers(column)
    if not (valid := (values > 0) & (values < 1) if rates else values >= 0).all():
        raise table.error(valid.argmin(), column, f"must be {'above 0 and below 1' if rates else '0 or more'}")
    return values


def _matching_rows(table: Table, ballot: Ballot) -> np.ndarray:
    """By name; or by position, where the weights are numbered as the original numbers them."""
    names, wanted = table.strings(0), ballot.predictors
    if len(set(names)) < len(names):
        raise DataError(f"{table.name} lists a predictor twice; keep one line for each.")
    if not set(wanted) <= set(names):
        names, wanted = [spelling.canonical(n) for n in names], [spelling.canonical(n) for n in wanted]
    numbered = [str(i + 1) for i in range(len(names))]
    if not ballot.long and len(names) != len(wanted):
        raise DataError(
            f"{table.name} has weights for {len(names)} predictors ({listing(table.strings(0))}) but the votes have "
            f"{len(wanted)} ({listing(ballot.predictors)}); compute weights from the same predictors."
        )
    if not ballot.long and set(names) == set(numbered) != set(wanted):
        wanted = numbered
    rows = arrow.positions(arrow.texts(wanted), arrow.texts(names))
    if (rows < 0).any():
        remedy = "use the same names" if ballot.item_header else "give the votes a header with those names"
        absent = listing(name for name, row in zip(ballot.predictors, rows) if row < 0)
        raise DataError(f"{table.name} has no weight for {absent}, only {listing(table.strings(0))}; {remedy}.")
    return rows


def encode_scores(
    ballot: Ballot, scores: np.ndarray, threshold: float, ranking: bool, separator: str
) -> Iterator[memoryview]:
    """Each item, its votes (unless they came as rows), its score and its call."""
    votes = ballot.votes
    distinct, which = np.unique(scores, return_inverse=True)
    text = spelt(distinct)
    columns = [arrow.take(arrow.texts(text), which), writer.cells(calls(scores, threshold), separator)]
    if not ballot.long:
        codes = (2 - votes.yes - 2 * votes.no).astype(np.int8).T
        columns[:0] = [arrow.take(arrow.texts(["0", "1", "NA"]), predictor) for predictor in codes]
    endings = writer.join_cells(columns, separator)
    if ballot.item_header is not None:
        names = [ballot.item_header, *([] if ballot.long else ballot.predictors), "score", "call"]
        yield writer.encode_header(names, separator)

    order = np.arange(len(votes.pattern))
    if ranking:  # by the printed score, so that rounding noise cannot part equals
        printed = np.array([-np.inf if score == "NA" else float(score) for score in text])
        rank = np.unique(-printed, return_inverse=True)[1]
        order = np.argsort(rank.astype(np.min_scalar_type(rank.max()))[which][votes.pattern], kind="stable")
    step = max(1, writer.BLOCK_CELLS // len(columns))
    for start in range(0, len(order), step):
        rows = order[start : start + step]
        items = writer.cells(arrow.take(ballot.items, rows), separator)
        yield writer.end_lines(writer.join_cells([items, arrow.take(endings, votes.pattern[rows])], separator))
