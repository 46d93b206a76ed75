"""Stored weights, of either method."""

import math

import numpy as np

from rvkit.covira.methods import TIE, Agreement, DawidSkene, Model
from rvkit.data import arrow
from rvkit.data.votes import Ballot
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.columns import Role, assign_columns
from rvkit.files.frames import Input
from rvkit.files.header import find_header, named
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import listing

PREDICTOR = Role("the predictors", ("predictor",))
WEIGHT = Role("their weights", ("weight",))
RATES = (
    Role("their sensitivity", ("sensitivity",)),
    Role("their specificity", ("specificity",)),
    Role("the class share", ("class_share",)),
)


def read_weights(source: Input, ballot: Ballot) -> Model:
    """The weights of this ballot's predictors, in its order."""
    table = find_header(read_table(source, name="the weights"), named(["weight", "sensitivity"]))
    if table.find("sensitivity") is not None:
        predictor, *columns = assign_columns(table, [PREDICTOR, *RATES])
        sensitivity, specificity, class_share = (_rates(table, column) for column in columns)
        rows = _matching_rows(table, predictor, ballot)
        return DawidSkene(sensitivity[rows], specificity[rows], float(class_share[0]))

    predictor, column = assign_columns(table, [PREDICTOR, WEIGHT])
    stored = table.numbers(column)
    if not (valid := stored >= 0).all():
        raise table.error(valid.argmin(), column, "must be 0 or more")
    weights = stored[_matching_rows(table, predictor, ballot)]
    total = math.fsum(weights)
    if not total:
        raise DataError(f"{table.name} gives every predictor a weight of 0; make it with covira weights.")
    if abs(total - 1) <= TIE:  # as they are, so that the original's scores keep their last digit
        return Agreement(weights)
    note(f"The weights of these predictors summed to {total:.6g}, and were scaled to sum to 1.")
    return Agreement(weights / total)


def _rates(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column)
    if not (valid := (values > 0) & (values < 1)).all():
        raise table.error(valid.argmin(), column, "must be above 0 and below 1")
    return values


def _matching_rows(table: Table, column: int, ballot: Ballot) -> np.ndarray:
    """By name; or by position, where the weights are numbered as the original numbers them."""
    names, wanted, stored = table.strings(column), ballot.predictors, listing(table.strings(column))
    if len(set(names)) < len(names):
        raise DataError(f"{table.name} lists a predictor twice; keep one line for each.")
    if not set(wanted) <= set(names):
        names, wanted = list(map(spelling.canonical, names)), list(map(spelling.canonical, wanted))
    numbered = [str(i + 1) for i in range(len(names))]
    if not ballot.long and len(names) != len(wanted):
        raise DataError(
            f"{table.name} has weights for {len(names)} predictors ({stored}) but the votes have "
            f"{len(wanted)} ({listing(ballot.predictors)}); compute weights from the same predictors."
        )
    if not ballot.long and set(names) == set(numbered) != set(wanted):
        note(f"The weights are numbered, so they go to {listing(ballot.predictors)} in that order.")
        wanted = numbered
    rows = arrow.positions(arrow.texts(wanted), arrow.texts(names))
    if (rows < 0).any():
        remedy = "use the same names" if ballot.item_header else "give the votes a header with those names"
        absent = listing(name for name, row in zip(ballot.predictors, rows) if row < 0)
        raise DataError(f"{table.name} has no weight for {absent}, only {stored}; {remedy}.")
    return rows
