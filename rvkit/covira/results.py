"""A consensus: its weights, its scores, and what to know before trusting them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.covira import diagnostics
from rvkit.covira.calls import USUAL_THRESHOLD, Calls, significant
from rvkit.covira.dawid_skene import DawidSkene
from rvkit.covira.parameters import ConsensusParameters
from rvkit.covira.related import Related, find_related
from rvkit.covira.summary import describe_calls, describe_predictors, describe_relations
from rvkit.data import arrow
from rvkit.data.votes import ABSENT, NO, YES, Ballot
from rvkit.files.outputs import Chunks
from rvkit.files.votes.scores import as_python_2, encode_scores
from rvkit.files.votes.weights import Model, weight_columns
from rvkit.results import USUAL_DIGITS, Content, Result, ResultTable, Summary

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot


@dataclass(kw_only=True, repr=False, eq=False)
class Consensus(Result):
    """What `rvkit.consensus` returns."""

    title = "CoVIRA consensus"
    MOST_PAIRED = 200  # predictors whose pairs the summary goes through
    parameters: ConsensusParameters
    ballot: Ballot
    model: Model
    truth: np.ndarray | None  # by item
    found: Related | None  # where the method has already looked for related predictors

    @cached_property
    def weights(self) -> "pd.DataFrame":
        """Each `predictor` and its `weight`; under Dawid-Skene, the chances of its votes."""
        return ResultTable(weight_columns(self.model, self.ballot)).to_frame()

    @cached_property
    def scores(self) -> "pd.DataFrame":
        """Each item, its votes, its `score` and its `call`."""
        import pandas as pd

        ballot, order = self.ballot, self._order()
        pattern, codes = ballot.votes.pattern[order], ballot.votes.codes
        columns = [(ballot.item_header or "item", arrow.take(ballot.items, order).to_pandas())]
        for name, votes in () if codes is None else zip(ballot.predictors, codes.T):
            columns.append((name, self._labels(np.where(votes == ABSENT, np.nan, votes))[pattern]))
        columns += [("score", self.calls.score[pattern]), ("call", self._labels(self.calls.call)[pattern])]
        return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)

    def encode(self, separator: str) -> Chunks:
        """The scores."""
        return encode_scores(self.ballot, self.calls, self._order(), separator)

    def encode_weights(self, separator: str) -> Chunks:
        """The original's weights have no header."""
        stored = weight_columns(self.model, self.ballot)
        columns = {name: own if isinstance(own, list) else as_python_2(own) for name, own in stored.items()}
        return ResultTable(columns, header=isinstance(self.model, DawidSkene)).encode(separator)

    def details(self) -> Iterator[tuple[str, Content]]:
        """Each predictor, each pair of them, and with more than two classes, each item's score for each."""
        ballot, figures = self.ballot, self.predictor_figures
        names, pairs = ballot.predictors, diagnostics.pairs(ballot.votes, np.arange(len(ballot.predictors)))
        yield "predictors.tsv", ResultTable({"predictor": names, **figures}, dict.fromkeys(figures, USUAL_DIGITS))
        columns = {
            "first": arrow.take(arrow.texts(names), pairs.first),
            "second": arrow.take(arrow.texts(names), pairs.second),
            "shared": pairs.shared,
            "agreement": pairs.agreement,
            "kappa": pairs.kappa,
        }
        yield "agreement.tsv", ResultTable(columns, {"agreement": USUAL_DIGITS, "kappa": USUAL_DIGITS})
        if ballot.classes:
            order = self._order()
            scores = zip(ballot.classes, self._scores[ballot.votes.pattern[order]].T)
            columns = {f"score_{name}": own for name, own in scores}
            yield "classes.tsv", ResultTable({ballot.item_header or "item": arrow.take(ballot.items, order), **columns})

    def plots(self) -> "Iterator[Plot]":
        """Weights, agreement and scores."""
        from rvkit.report.covira import plots

        return plots(self.ballot, self.model, self.calls, self.settings()["threshold"])

    def settings(self) -> dict[str, Any]:
        """Stored weights decide the method, and the classes whether there is a threshold."""
        settings = self.parameters.settings() | {"method": self.model.name}
        if self.parameters.threshold is None and not self.ballot.classes:
            settings["threshold"] = USUAL_THRESHOLD
        return settings

    def describe(self, summary: Summary) -> None:
        """The predictors, how they are related, and the calls."""
        describe_predictors(summary, self)
        describe_relations(summary, self)
        describe_calls(summary, self)

    @cached_property
    def calls(self) -> Calls:
        """By pattern of votes."""
        return Calls.of(self._scores, self.parameters.threshold)

    @cached_property
    def related(self) -> Related:
        """The groups of predictors that share their errors in these votes."""
        return self.found or find_related(self.ballot)

    @cached_property
    def busiest_pairs(self) -> diagnostics.Pairs:
        """All pairs would take far longer than the consensus."""
        return diagnostics.pairs(self.ballot.votes, self.ballot.votes.busiest(self.MOST_PAIRED))

    @cached_property
    def accuracy(self) -> diagnostics.Accuracy | None:
        """Where there is a truth."""
        return None if self.truth is None else diagnostics.accuracy(self.ballot.votes, self.calls, self.truth)

    @cached_property
    def predictor_figures(self) -> dict[str, np.ndarray]:
        """The columns of predictors.tsv."""
        figures = {"weight": self.model.weight, **diagnostics.coverage(self.ballot.votes)}
        if isinstance(self.model, DawidSkene) and not self.ballot.classes:
            figures |= {"sensitivity": self.model.rates[YES], "specificity": self.model.rates[NO]}
        if self.accuracy:
            figures["accuracy"] = self.accuracy.predictors
        return figures

    @cached_property
    def _scores(self) -> np.ndarray:
        return self.model.scores(self.ballot.votes)

    def _order(self) -> np.ndarray:
        """Of the items. A ranking goes by the printed score, so that rounding noise cannot part equals."""
        pattern = self.ballot.votes.pattern
        if not self.parameters.ranking:
            return np.arange(len(pattern))
        distinct, which = np.unique(self.calls.score, return_inverse=True)
        rank = np.unique(-significant(distinct), return_inverse=True)[1]  # NaN comes last
        return np.argsort(rank.astype(np.min_scalar_type(rank.max()))[which][pattern], kind="stable")

    def _labels(self, classes: np.ndarray) -> np.ndarray:
        """As pandas reads them: text for named classes, and integers for yes and no unless one is missing."""
        if self.ballot.classes:
            return np.array([*self.ballot.classes, None], object)[np.nan_to_num(classes, nan=-1).astype(np.int64)]
        return classes if np.isnan(classes).any() else classes.astype(np.int64)
