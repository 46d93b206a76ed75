"""A model's predictions for a table of genotypes."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.data import arrow
from rvkit.data.landscape import Genotypes
from rvkit.errors import DataError, concerning
from rvkit.files.landscape.genotype_table import GenotypeTable
from rvkit.files.outputs import Chunks
from rvkit.notes import note
from rvkit.results import Result, ResultTable, Summary
from rvkit.rfa.model import Model
from rvkit.rfa.parameters import GenotypeParameters
from rvkit.wording import listing, plural

if TYPE_CHECKING:
    import pandas as pd

# More unseen states than both of these show that a table does not code its states by rank.
MOST_UNSEEN_SHARE, MOST_UNSEEN_ROWS = 0.25, 10


@dataclass(kw_only=True, repr=False, eq=False)
class Predictions(Result):
    """What `rvkit.predict` returns."""

    parameters: GenotypeParameters
    table: ResultTable
    n_unseen: int
    reasons: list[str]  # why some genotypes have no prediction

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """Each `genotype`, its `score`, the `predicted` phenotype, and a `note` where there is none."""
        return self.table.to_frame()

    def encode(self, separator: str) -> Chunks:
        """The predictions."""
        return self.table.encode(separator)

    def settings(self) -> dict[str, Any]:
        """How the genotypes were read."""
        return self.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """How many genotypes were predicted."""
        count = len(self.table.columns["score"])
        if self.n_unseen:
            summary.notes.append(f"NA for {plural(self.n_unseen, 'genotype')}: {listing(self.reasons, 3)}.")
        summary.figures |= {"n_genotypes": count, "n_unseen": self.n_unseen}
        summary.finding = f"Predicted {count - self.n_unseen:,} of {plural(count, 'genotype')}."


def predict_table(
    model: Model, table: GenotypeTable, genotypes: Genotypes, parameters: GenotypeParameters
) -> Predictions:
    """A genotype with a state that the model never saw, or of another length, gets NaN and a note."""
    with concerning(table.name):
        scores, reason, reasons = model.predict(genotypes)
    changes_length = table.change_length()
    scores[changes_length], reason[changes_length] = np.nan, len(reasons)
    reasons.append("a frameshift, an insertion or the like")
    columns = {
        "genotype": table.labels(),
        "score": scores,
        "predicted": model.predicted(scores),
        "note": arrow.take(arrow.texts(reasons), reason),
    }
    return Predictions(
        parameters=parameters,
        table=ResultTable(columns),
        n_unseen=int(np.count_nonzero(reason)),
        reasons=[reasons[index] for index in np.unique(reason) if index],
    )


def require_ranks(name: str, genotypes: Genotypes, result: Predictions) -> None:
    """The R scripts' models know states only as 1, 2, ...; other codes would silently be shifted."""
    many_unseen = result.n_unseen > max(MOST_UNSEEN_SHARE * genotypes.codes.shape[1], MOST_UNSEEN_ROWS)
    if many_unseen or any("0" in states for states in genotypes.states.values()):
        raise DataError(
            f"{name} does not code states by rank (1, 2, ...), as the R model does; "
            "name the training genotypes with `states_from`."
        )
    note("States were read as ranks (1, 2, ...); other codes need `states_from`.")
