"""Stored weights, of either method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rvkit.covira.agreement import Agreement
from rvkit.covira.calls import TIE
from rvkit.covira.dawid_skene import NOTHING, DawidSkene
from rvkit.data import arrow
from rvkit.data.votes import NO, NO_AND_YES, YES, Ballot
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.columns import Role, assign_columns
from rvkit.files.frames import Input
from rvkit.files.header import find_header, named
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.files.votes.classes import natural_key
from rvkit.notes import note
from rvkit.wording import listing

PREDICTOR = Role("the predictors", ("predictor",))
WEIGHT = Role("their weights", ("weight",))
SHARE = Role("the class share", ("class_share",))
RATES = Role("their sensitivity", ("sensitivity",)), Role("their specificity", ("specificity",)), SHARE
CELLS = Role("the true class", ("class",)), Role("the vote", ("vote",)), Role("its chance", ("probability",)), SHARE
Model = Agreement | DawidSkene


def weight_columns(model: Model, ballot: Ballot) -> dict[str, np.ndarray | list]:
    """Dawid-Skene has a row for each predictor or, with more classes, for each cell of its confusion matrix."""
    if isinstance(model, Agreement):
        return {"predictor": ballot.predictors, "weight": model.weight}
    rows, classes = np.arange(len(ballot.predictors)), ballot.classes
    columns: dict[str, np.ndarray | list]
    if classes:
        rows, true, vote = np.indices(model.confusion.shape).reshape(3, -1)
        columns = {"class": [classes[k] for k in true], "vote": [classes[k] for k in vote]}
        columns |= {"probability": model.confusion.ravel(), "class_share": model.class_share[true]}
    else:
        columns = {"sensitivity": model.rates[YES], "specificity": model.rates[NO]}
        columns["class_share"] = np.full(len(rows), model.class_share[YES])
    if (model.say < 1).any():
        columns["say"] = model.say[rows]
    if (model.abstention != NOTHING).any():
        columns["abstention"] = [None if k == NOTHING else ballot.labels[k] for k in model.abstention[rows]]
    return {"predictor": [ballot.predictors[row] for row in rows], **columns}


@dataclass(frozen=True)
class StoredWeights:
    """A table of `weight_columns`."""

    table: Table

    @classmethod
    def read(cls, source: Input) -> "StoredWeights":
        """Its header shows its kind."""
        return cls(find_header(read_table(source, name="the weights"), named(["weight", "sensitivity", "probability"])))

    @property
    def classes(self) -> list[str]:
        """Of Dawid-Skene's weights for more than two."""
        if self.table.find("probability") is None:
            return []
        return sorted(self.table.codes(assign_columns(self.table, [PREDICTOR, *CELLS])[1])[1], key=natural_key)

    def model(self, ballot: Ballot) -> Model:
        """The weights of this ballot's predictors, in its order."""
        if self.classes:
            return self._of_classes(ballot)
        return self._agreement(ballot) if self.table.find("sensitivity") is None else self._of_yes_and_no(ballot)

    def _agreement(self, ballot: Ballot) -> Agreement:
        table = self.table
        predictor, column = assign_columns(table, [PREDICTOR, WEIGHT])
        stored = table.numbers(column)
        if not (valid := stored >= 0).all():
            raise table.error(valid.argmin(), column, "must be 0 or more")
        weights = stored[_matching_rows(table.name, table.strings(predictor), ballot)]
        total = math.fsum(weights)
        if not total:
            raise DataError(f"{table.name} gives every predictor a weight of 0; make it with covira weights.")
        if abs(total - 1) <= TIE:  # as they are, so that the original's scores keep their last digit
            return Agreement(weights)
        note(f"The weights of these predictors summed to {total:.6g}, and were scaled to sum to 1.")
        return Agreement(weights / total)

    def _of_yes_and_no(self, ballot: Ballot) -> DawidSkene:
        table = self.table
        if ballot.classes:
            raise DataError(f"{table.name} is for yes and no, and the votes have more classes; add `positive`.")
        predictor, *columns = assign_columns(table, [PREDICTOR, *RATES])
        sensitivity, specificity, share = (_rates(table, column) for column in columns)
        rows = _matching_rows(table.name, table.strings(predictor), ballot)
        abstention, say = self._abstentions(NO_AND_YES)[rows], self._says()[rows]
        return DawidSkene.of_rates(sensitivity[rows], specificity[rows], share[0], abstention, say)

    def _of_classes(self, ballot: Ballot) -> DawidSkene:
        table, classes = self.table, self.classes
        predictor, true, vote, probability, share = assign_columns(table, [PREDICTOR, *CELLS])
        which, names = table.codes(predictor)
        true_class, voted = (arrow.positions(table.column(column), arrow.texts(classes)) for column in (true, vote))
        row_of = np.full((len(names), len(classes), len(classes)), -1)
        row_of[which, true_class, voted] = np.arange(len(table))
        if row_of.size != len(table) or (row_of < 0).any() or (voted < 0).any():
            raise DataError(
                f"{table.name} needs one row for each predictor, class and vote; make it with covira weights."
            )
        row_of = row_of[_matching_rows(table.name, names, ballot)]
        confusion, shares, rows = (
            _rates(table, probability)[row_of],
            _rates(table, share)[row_of[0, :, 0]],
            row_of[:, 0, 0],
        )
        return DawidSkene(confusion, shares, self._abstentions(classes)[rows], self._says()[rows])

    def _says(self) -> np.ndarray:
        if (column := self.table.find("say")) is None:
            return np.ones(len(self.table))
        says = self.table.numbers(column)
        if not (valid := (says >= 0) & (says <= 1)).all():
            raise self.table.error(valid.argmin(), column, "must be from 0 to 1")
        return says

    def _abstentions(self, classes: Sequence[str]) -> np.ndarray:
        if (column := self.table.find("abstention")) is None:
            return np.full(len(self.table), NOTHING)
        number = {spelling.canonical(name): k for k, name in enumerate(classes)}
        votes = np.array([number.get(spelling.canonical(text), NOTHING) for text in self.table.strings(column)])
        if (is_wrong := (votes == NOTHING) & ~self.table.missing(column)).any():
            raise self.table.error(is_wrong.argmax(), column, f"must be one of {listing(classes)}, or NA")
        return votes


def _rates(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column)
    if not (valid := (values > 0) & (values < 1)).all():
        raise table.error(valid.argmin(), column, "must be above 0 and below 1")
    return values


def _matching_rows(file: str, names: list[str], ballot: Ballot) -> np.ndarray:
    """By name; or by position, where the weights are numbered as the original numbers them."""
    wanted, stored = ballot.predictors, listing(names)
    if len(set(names)) < len(names):
        raise DataError(f"{file} lists a predictor twice; keep one line for each.")
    if not set(wanted) <= set(names):
        names, wanted = list(map(spelling.canonical, names)), list(map(spelling.canonical, wanted))
    numbered = [str(i + 1) for i in range(len(names))]
    if not ballot.long and len(names) != len(wanted):
        raise DataError(
            f"{file} has weights for {len(names)} predictors ({stored}) but the votes have "
            f"{len(wanted)} ({listing(ballot.predictors)}); compute weights from the same predictors."
        )
    if not ballot.long and set(names) == set(numbered) != set(wanted):
        note(f"The weights are numbered, so they go to {listing(ballot.predictors)} in that order.")
        wanted = numbered
    rows = arrow.positions(arrow.texts(wanted), arrow.texts(names))
    if (rows < 0).any():
        remedy = "use the same names" if ballot.item_header else "give the votes a header with those names"
        absent = listing(name for name, row in zip(ballot.predictors, rows) if row < 0)
        raise DataError(f"{file} has no weight for {absent}, only {stored}; {remedy}.")
    return rows
