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
from rvkit.rfa.parameters import PredictionParameters
from rvkit.rfa.scoring import Scores, score
from rvkit.wording import listing, plural

if TYPE_CHECKING:
    import pandas as pd

# More unseen states than both of these show that a table does not code its states by rank.
MOST_UNSEEN_SHARE, MOST_UNSEEN_ROWS = 0.25, 10


@dataclass(kw_only=True, repr=False, eq=False)
class Predictions(Result):
    """What `rvkit.predict` returns."""

    parameters: PredictionParameters
    table: ResultTable
    scored: Scores

    @classmethod
    def of(cls, labels: arrow.Texts, scored: Scores, parameters: PredictionParameters, **more: Any) -> "Predictions":
        """With `more` as further columns."""
        columns = {
            "genotype": labels,
            "score": scored.scores,
            "predicted": scored.predicted,
            "note": arrow.take(arrow.texts(scored.notes), scored.note_of),
            "sd": scored.sd,
        }
        return cls(parameters=parameters, table=ResultTable(columns | more), scored=scored)

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """Each `genotype`, its `score`, the `predicted` phenotype, a `note`, and the `sd` of a new measurement."""
        return self.table.to_frame()

    @property
    def n_unseen(self) -> int:
        """The genotypes without a prediction."""
        return int(np.isnan(self.scored.scores).sum())

    def encode(self, separator: str) -> Chunks:
        """The predictions."""
        return self.table.encode(separator)

    def settings(self) -> dict[str, Any]:
        """How the genotypes were read."""
        return self.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """How many genotypes were predicted."""
        scores, note_of, notes = self.scored.scores, self.scored.note_of, self.scored.notes
        count, is_guess = len(scores), (note_of > 0) & ~np.isnan(scores)
        for outcome, rows in ("NA for", np.isnan(scores)), ("Less sure for", is_guess):
            if rows.any():
                reasons = listing([notes[index] for index in np.unique(note_of[rows])], 3)
                summary.notes.append(f"{outcome} {plural(rows.sum(), 'genotype')}: {reasons}.")
        summary.figures |= {"n_genotypes": count, "n_unseen": self.n_unseen, "n_extrapolated": int(is_guess.sum())}
        summary.finding = f"Predicted {count - self.n_unseen:,} of {plural(count, 'genotype')}."
        if self.parameters.top:
            rest = "; the search found no more" if count < self.parameters.top else ""
            summary.finding = f"Proposed {plural(count, 'unmeasured genotype')}, the highest first{rest}."


def predict_table(
    model: Model, table: GenotypeTable, genotypes: Genotypes, parameters: PredictionParameters
) -> Predictions:
    """A genotype of another length gets NaN and a note."""
    with concerning(table.name):
        scored = score(model, genotypes)
    if table.form == "mutations" and model.offset and np.isnan(scored.scores).any():
        note(f"{genotypes.offset} was added to the mutations' positions; `offset` can add another number, or 0.")
    changes_length = table.change_length()
    for numbers in scored.scores, scored.predicted, scored.sd:
        numbers[changes_length] = np.nan
    scored.note_of[changes_length] = len(scored.notes)
    scored.notes.append("a frameshift, an insertion or the like")
    return Predictions.of(table.labels(), scored, parameters)


def require_ranks(name: str, genotypes: Genotypes, result: Predictions) -> None:
    """The R scripts' models know states only as 1, 2, ...; other codes would silently be shifted."""
    many_unseen = result.n_unseen > max(MOST_UNSEEN_SHARE * genotypes.codes.shape[1], MOST_UNSEEN_ROWS)
    if many_unseen or any("0" in states for states in genotypes.states.values()):
        raise DataError(
            f"{name} does not code states by rank (1, 2, ...), as the R model does; "
            "name the training genotypes with `states_from`."
        )
    note("States were read as ranks (1, 2, ...); other codes need `states_from`.")
