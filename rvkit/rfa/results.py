"""A fitted landscape's tables."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.data import arrow
from rvkit.data.landscape import Landscape
from rvkit.files.frames import Input
from rvkit.files.landscape import model as model_files
from rvkit.files.outputs import Chunks, write_whole
from rvkit.results import USUAL_DIGITS, Content, Result, ResultTable, Summary
from rvkit.rfa.accuracy import HeldOut
from rvkit.rfa.api import predict
from rvkit.rfa.fitted import Fitted
from rvkit.rfa.model import Model
from rvkit.rfa.parameters import LandscapeParameters
from rvkit.rfa.summary import describe_choice, describe_fit, describe_refits, describe_safeguards, describe_test

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot

EFFECT_DIGITS = {"effect": 10, "variance_fraction": 10, "ci_low": USUAL_DIGITS, "ci_high": USUAL_DIGITS}
MUTATION_DIGITS = dict.fromkeys(("effect", "se", "phenotype_change"), USUAL_DIGITS)
ANY_MUTATION = "any"
FEWEST_RESAMPLED = 3  # carriers; resamples of fewer show nothing of their noise
DETAIL_DIGITS = dict.fromkeys(("lambda", "r2_in", "r2_out", "r2_lost", "variance_fraction"), 8)


@dataclass(kw_only=True, repr=False, eq=False)
class LandscapeFit(Result):
    """What `rvkit.fit_landscape` returns."""

    title = "Reference-free analysis"
    parameters: LandscapeParameters
    data: Landscape
    labels: arrow.Texts  # the genotypes as they were typed
    fitted: Fitted
    tested: HeldOut | None = None

    @property
    def model(self) -> Model:
        """All that a prediction needs."""
        return self.fitted.model

    @cached_property
    def effects(self) -> "pd.DataFrame":
        """The intercept, and then a row for each effect."""
        return self.effects_table().to_frame()

    def predict(self, genotypes: Input = None, **options: Any) -> "pd.DataFrame":
        """The table of `rvkit.predict` for these genotypes, or with `top`, of proposals."""
        return predict(self.model, genotypes, **options).predictions

    def save(self, path: str | os.PathLike) -> None:
        """Write the model as model.json, for `rvkit.predict` and the command of that name."""
        write_whole(os.fspath(path), [model_files.to_json(self.model).encode()])

    def encode(self, separator: str) -> Chunks:
        """The effects."""
        return self.effects_table().encode(separator)

    def details(self) -> Iterator[tuple[str, Content]]:
        """The model, its predictions, and the table of each analysis that was made."""
        fitted, model = self.fitted, self.model
        columns = {"genotype": self.labels, "observed": self.data.phenotypes, "score": fitted.scores}
        columns["predicted"] = model.phenotypes(fitted.scores)
        columns["held_out"] = fitted.scores * np.nan if fitted.held_out_means is None else fitted.held_out_means
        yield "predictions.tsv", ResultTable(columns)
        if tested := self.tested:
            columns = {"genotype": tested.labels, "observed": tested.observed, "predicted": tested.predicted}
            yield "test.tsv", ResultTable({**columns, "sd": tested.sd})
        if fitted.mutations:
            yield "mutations.tsv", ResultTable(fitted.mutations.columns(model), MUTATION_DIGITS)
        yield "model.json", model_files.to_json(model)
        if model.link.name in model_files.R_LINKS and not model.pairs:
            yield "model.txt", model_files.to_r(model)
        yield "cv.tsv", _table("lambda r2_in r2_out", fitted.curve)
        shares = zip(fitted.shares.terms, fitted.shares.of_terms)
        variances = [(len(term), model.site_numbers(term), share) for term, share in shares]
        yield "variance.tsv", _table("order sites variance_fraction", variances)
        if fitted.selection:
            yield "selection.tsv", _table("interactions r2_out", fitted.selection)
        if fitted.minimal:
            nested = [(df, model.effect_name(column), r2) for df, (column, r2) in enumerate(fitted.minimal, 1)]
            yield "minimal.tsv", _table("df effect r2_out", nested)
        if fitted.ablations and fitted.cv_r2 is not None:
            ablations = [
                (a.order, model.site_numbers(a.term) or "all", a.r2_in, a.r2_out, fitted.cv_r2 - a.r2_out)
                for a in fitted.ablations
            ]
            yield "ablation.tsv", _table("order sites r2_in r2_out r2_lost", ablations)

    def plots(self) -> "Iterator[Plot]":
        """The fit, the link and the effects."""
        from rvkit.report.rfa import plots

        return plots(self.data, self.fitted)

    def settings(self) -> dict[str, Any]:
        """The options of this workflow."""
        return self.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """The model, its three safeguards, and the further analyses."""
        describe_fit(summary, self.data, self.fitted)
        describe_choice(summary, self.fitted)
        describe_safeguards(summary, self.data, self.fitted)
        describe_refits(summary, self.fitted)
        if self.tested:
            describe_test(summary, self.tested)

    def effects_table(self) -> ResultTable:
        """The main table."""
        fitted, model, shares = self.fitted, self.model, self.fitted.shares
        sites = np.array([model.site_numbers(term) for term in shares.terms], object)
        determined = np.concatenate([[fitted.within_range > 0], fitted.determined])
        columns = {
            "order": np.concatenate([[0], shares.orders[shares.term_of]]),
            "sites": ["", *sites[shares.term_of]],
            "states": ["", *map(",".join, _effect_states(model))],
            "effect": np.concatenate([[model.intercept], model.all_effects]),
            "variance_fraction": np.concatenate([[0], shares.of_effects]),
            "n": np.concatenate([[len(self.data.phenotypes)], fitted.carriers]),
            "determined": determined.astype(np.int64),
        }
        if fitted.intervals is not None:
            columns["ci_low"], columns["ci_high"] = np.where(
                determined & self._can_be_resampled(), fitted.intervals, np.nan
            )
        return ResultTable(columns, EFFECT_DIGITS)

    def _can_be_resampled(self) -> np.ndarray:
        """The intercept and the effects. A rare state spoils the mean of its site, and so the intercept."""
        space, carriers = self.model.space, self.fitted.carriers
        is_rare = (carriers > 0) & (carriers < FEWEST_RESAMPLED)
        has_rare_state = (np.bincount(space.term_of, is_rare) > 0) & (space.orders == 1)
        return ~np.append(has_rare_state.any(), (is_rare & (not space.binary)) | has_rare_state[space.term_of])


def _effect_states(model: Model) -> Iterator[Sequence[str]]:
    for term in model.space.terms:
        yield from itertools.product(*model.term_states(term))
    if model.pairs and model.uncertainty:
        yield from itertools.repeat((ANY_MUTATION, ANY_MUTATION), len(model.pairs.site_keys))
        yield from np.array(model.uncertainty.alphabet)[model.pairs.mutations % model.pairs.n_letters].tolist()


def _table(header: str, rows: Sequence[tuple]) -> ResultTable:
    names = header.split()
    return ResultTable.of_rows(names, [dict(zip(names, row)) for row in rows], DETAIL_DIGITS)
