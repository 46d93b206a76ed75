"""A consensus: its weights, its scores, and what to know before trusting them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.covira import diagnostics
from rvkit.covira.methods import TIE, DawidSkene, Model, calls, significant
from rvkit.covira.parameters import ConsensusParameters
from rvkit.data import arrow
from rvkit.data.votes import ABSENT, Ballot
from rvkit.files.outputs import Chunks
from rvkit.files.votes.scores import as_python_2, encode_scores
from rvkit.results import USUAL_DIGITS, Content, Result, ResultTable, Summary
from rvkit.wording import aligned_rows, listing, plural

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot

SHOWN_PREDICTORS = 10


@dataclass(kw_only=True, repr=False, eq=False)
class Consensus(Result):
    """What `rvkit.consensus` returns."""

    title = "CoVIRA consensus"
    parameters: ConsensusParameters
    ballot: Ballot
    model: Model
    truth: np.ndarray | None  # by item

    @cached_property
    def weights(self) -> "pd.DataFrame":
        """Each `predictor` and its `weight`; under Dawid-Skene, its `sensitivity` and `specificity`."""
        return ResultTable({"predictor": self.ballot.predictors, **self.model.stored_columns()}).to_frame()

    @cached_property
    def scores(self) -> "pd.DataFrame":
        """Each item, its votes, its `score` and its `call`."""
        import pandas as pd

        ballot, order = self.ballot, self._order()
        pattern = ballot.votes.pattern[order]
        columns = [(ballot.item_header or "item", arrow.take(ballot.items, order).to_pandas())]
        for name, votes in () if ballot.long else zip(ballot.predictors, ballot.votes.codes().T):
            columns.append((name, _whole_numbers(np.where(votes == ABSENT, np.nan, votes))[pattern]))
        columns += [("score", self._scores[pattern]), ("call", _whole_numbers(self._calls)[pattern])]
        return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)

    def encode(self, separator: str) -> Chunks:
        """The scores."""
        return encode_scores(self.ballot, self._scores, self._calls, self._order(), separator)

    def encode_weights(self, separator: str) -> Chunks:
        """The original's weights have no header."""
        columns = {name: as_python_2(values) for name, values in self.model.stored_columns().items()}
        table = ResultTable({"predictor": self.ballot.predictors, **columns}, header=isinstance(self.model, DawidSkene))
        return table.encode(separator)

    def details(self) -> Iterator[tuple[str, Content]]:
        """Each predictor, and each pair of them."""
        names, figures, pairs = self.ballot.predictors, self._predictor_figures, self._pairs
        yield "predictors.tsv", ResultTable({"predictor": names, **figures}, dict.fromkeys(figures, USUAL_DIGITS))
        columns = {
            "first": arrow.take(arrow.texts(names), pairs.first),
            "second": arrow.take(arrow.texts(names), pairs.second),
            "shared": pairs.shared,
            "agreement": pairs.agreement,
            "kappa": pairs.kappa,
        }
        yield "agreement.tsv", ResultTable(columns, {"agreement": USUAL_DIGITS, "kappa": USUAL_DIGITS})

    def plots(self) -> "Iterator[Plot]":
        """Weights, agreement and scores."""
        from rvkit.report.covira import plots

        ballot = self.ballot
        return plots(ballot.predictors, ballot.votes, self.model, self._pairs, self._scores, self.parameters.threshold)

    def settings(self) -> dict[str, Any]:
        """Stored weights decide the method."""
        return self.parameters.settings() | {"method": self.model.name}

    def describe(self, summary: Summary) -> None:
        """The predictors, how they agree, and the calls."""
        self._describe_predictors(summary)
        self._describe_pairs(summary)
        self._describe_calls(summary)

    @cached_property
    def _scores(self) -> np.ndarray:
        """By pattern of votes, as are the calls."""
        return self.model.scores(self.ballot.votes)

    @cached_property
    def _calls(self) -> np.ndarray:
        return calls(self._scores, self.parameters.threshold)

    @cached_property
    def _pairs(self) -> diagnostics.Pairs:
        return diagnostics.pairs(self.ballot.votes)

    @cached_property
    def _accuracy(self) -> diagnostics.Accuracy | None:
        return None if self.truth is None else diagnostics.accuracy(self.ballot.votes, self._calls, self.truth)

    @cached_property
    def _predictor_figures(self) -> dict[str, np.ndarray]:
        coverage, positives = diagnostics.coverage(self.ballot.votes)
        figures = {"weight": self.model.weight, "coverage": coverage, "positives": positives}
        if isinstance(self.model, DawidSkene):
            figures |= {"sensitivity": self.model.sensitivity, "specificity": self.model.specificity}
        if self._accuracy:
            figures["accuracy"] = self._accuracy.predictors
        return figures

    def _order(self) -> np.ndarray:
        """Of the items. A ranking goes by the printed score, so that rounding noise cannot part equals."""
        pattern = self.ballot.votes.pattern
        if not self.parameters.ranking:
            return np.arange(len(pattern))
        distinct, which = np.unique(self._scores, return_inverse=True)
        rank = np.unique(-significant(distinct), return_inverse=True)[1]  # NaN comes last
        return np.argsort(rank.astype(np.min_scalar_type(rank.max()))[which][pattern], kind="stable")

    def _describe_predictors(self, summary: Summary) -> None:
        names, figures, model, say = self.ballot.predictors, self._predictor_figures, self.model, summary.notes.append
        say(f"{plural(len(self.ballot.items), 'item')}, {plural(len(names), 'predictor')}.")
        heaviest = np.sort(np.argsort(-model.weight, kind="stable")[:SHOWN_PREDICTORS])
        rows = [[names[i], *(f"{column[i]:.3f}" for column in figures.values())] for i in heaviest]
        summary.notes += aligned_rows(["predictor", *figures], rows)
        if len(heaviest) < len(names):
            say(f"The table has the {len(heaviest)} heaviest predictors; predictors.tsv lists all.")
        if isinstance(model, DawidSkene):
            summary.figures |= {"class_share": model.class_share, "converged": model.converged}
            say(f"The estimated share of positives is {model.class_share:.3f}.")
            if not model.converged:
                say("Warning: the estimates did not settle; these votes hardly tell who errs.")
        elif unheard := [name for name, weight in zip(names, model.weight) if not weight]:
            say(f"Weight 0, so without a say: {listing(unheard)}.")

    def _describe_pairs(self, summary: Summary) -> None:
        names, pairs, say = self.ballot.predictors, self._pairs, summary.notes.append
        if len(pairs.first):
            say(f"Pairs agree on {pairs.agreement.min():.0%} to {pairs.agreement.max():.0%} of shared items.")
        copies = [(names[pairs.first[i]], names[pairs.second[i]]) for i in np.flatnonzero(pairs.near_copies)]
        summary.figures["near_copies"] = copies
        if copies:
            say(
                "Warning: these predictors nearly copy each other and may outvote better ones: "
                f"{listing(' and '.join(pair) for pair in copies)}."
            )

    def _describe_calls(self, summary: Summary) -> None:
        threshold, accuracy, items = self.parameters.threshold, self._accuracy, len(self.ballot.items)
        groups = self._calls == 1, np.abs(self._scores - threshold) <= TIE, np.isnan(self._scores)
        positive, ties, unscored = (int(self.ballot.votes.counts @ group) for group in groups)
        summary.figures |= {"n_items": items, "n_positive": positive, "n_ties": ties, "n_unscored": unscored}
        if unscored:
            summary.notes.append(f"{plural(unscored, 'item')} without a vote that counts: score and call are NA.")
        if accuracy:
            summary.figures["accuracy"] = {
                "items": accuracy.items,
                "majority": accuracy.majority,
                "consensus": accuracy.consensus,
                "predictors": dict(zip(self.ballot.predictors, accuracy.predictors)),
            }
            summary.notes.append(
                f"Accuracy on {plural(accuracy.items, 'item')} with a truth: "
                f"majority {accuracy.majority:.3f}, consensus {accuracy.consensus:.3f}."
            )
        summary.finding = (
            f"By {self.model.name}, {positive:,} of {plural(items, 'item')} score above {threshold:g}, "
            f"with {plural(ties, 'tie')} called 0."
        )


def _whole_numbers(values: np.ndarray) -> np.ndarray:
    """Integers, as pandas reads a column without missing values."""
    return values if np.isnan(values).any() else values.astype(np.int64)
