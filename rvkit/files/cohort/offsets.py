"""regenie's step 1: for each trait, what the common variants of all other chromosomes predict of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rvkit.data import arrow
from rvkit.data.loci import usual_chromosome
from rvkit.data.traits import Trait
from rvkit.errors import DataError, UsageError
from rvkit.files.cohort.samples import locate
from rvkit.files.frames import Input, as_path
from rvkit.files.reader import parse_table
from rvkit.files.table import Table
from rvkit.files.text import content_lines, display_name, read_text, words
from rvkit.notes import note
from rvkit.wording import listing, plural

FIRST_CELL = "FID_IID"


@dataclass(frozen=True)
class Predictions:
    """Of one trait's samples."""

    chromosomes: list[str]
    values: np.ndarray  # chromosomes x samples

    def without(self, chromosome: str | None) -> np.ndarray:
        """For a chromosome that step 1 did not see, the mean over all."""
        if chromosome in self.chromosomes:
            return self.values[self.chromosomes.index(chromosome)].astype(float)
        note(f"The offsets lack chromosome {chromosome or '(unknown)'}, which got their mean.")
        return self.values.mean(axis=0, dtype=float)


def read_offsets(source: Input, traits: Sequence[Trait], samples: Table, id_name: str | None) -> list[Predictions]:
    """From the list that names each trait's .loco file; or for one trait, from that file itself."""
    if (path := as_path(source)) is None:
        raise UsageError("`offsets` must be the path of regenie's _pred.list; give other predictions as `covariates`.")
    name, text = display_name(path), read_text(path)
    if text.startswith(FIRST_CELL):
        if len(traits) > 1:
            raise UsageError(f"{name} has the predictions of one trait; for several, give step 1's _pred.list.")
        return [_predictions(text, name, traits[0], samples, id_name)]
    lines = ((words(line), line) for _, line in content_lines(text, name))
    listed = {own[0]: line.partition(own[0])[2].strip(' \t,;"') for own, line in lines}
    folded = {label.casefold(): own for label, own in listed.items()}
    found = []
    for trait in traits:
        if not (own := listed.get(trait.label) or folded.get(trait.label.casefold())):
            raise DataError(f"{name} has no line for {trait.label}, only for {listing(listed)}; give step 1's list.")
        moved = os.path.join(os.path.dirname(path), os.path.basename(own))
        if not (existing := next(filter(os.path.isfile, (own, moved)), None)):
            raise DataError(f"{name} names {own}, which is neither there nor beside the list; correct the line.")
        found.append(_predictions(read_text(existing), existing, trait, samples, id_name))
    return found


def _predictions(text: str, name: str, trait: Trait, samples: Table, id_name: str | None) -> Predictions:
    """A sample without one gets the mean, which says nothing of it."""
    table = parse_table(text, name)
    if table.row(0)[0] != FIRST_CELL or len(table) < 2:
        raise DataError(f"{name} is not a .loco file of regenie's, which starts with {FIRST_CELL}; check the list.")
    cells = arrow.take(table.cells, np.arange(len(table.cells)).reshape(len(table), -1)[:, 1:].T.ravel())
    by_sample = Table(name, cells, len(table), np.ones(table.width - 1, np.int64), table.separator)
    rows = locate(samples, id_name, by_sample.column(0), None, name)
    values = np.full((len(table) - 1, len(samples)), np.nan, np.float32)
    values[:, rows[rows >= 0]] = np.array([by_sample.numbers(c) for c in range(1, len(table))])[:, rows >= 0]
    values = values[:, trait.rows]

    without = np.isnan(values).any(axis=0)
    if 2 * without.sum() > len(trait.rows):
        raise DataError(
            f"{name} predicts only {np.count_nonzero(~without):,} of the {plural(len(trait.rows), 'sample')} of "
            f"{trait.label}; check the identifiers, such as {by_sample.row(0)[0]}."
        )
    values[:, without] = values[:, ~without].mean(axis=1, keepdims=True)
    lacking = f"; {plural(without.sum(), 'sample')} without one got the mean" if without.any() else ""
    note(f"Adjusting {trait.label} for the predictions in {name}{lacking}.")
    return Predictions([usual_chromosome(cell) for cell in table.strings(0)[1:]], values)
