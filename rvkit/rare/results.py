"""The bins of one cohort, found or replicated: their tables, and what they amount to in words."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.data.variants import Variants
from rvkit.files.cohort.bins import ListedBin, split
from rvkit.files.outputs import Chunks
from rvkit.rare.bins import DEPENDS, Bin
from rvkit.rare.burden.table import BURDEN_DIGITS, WHOLE_COLUMNS
from rvkit.rare.cohort import NO_PARTNER, Classified, Cohort
from rvkit.rare.details import history_table, matrix_table, variants_table
from rvkit.rare.parameters import SIGNIFICANT
from rvkit.rare.rows import BIN_COLUMNS, DIGITS, INTERACTION_COLUMNS, SIGN_OF_WORD, bin_row
from rvkit.rare.scores.base import Ranking, Score
from rvkit.rare.study import Study
from rvkit.results import Content, Result, ResultTable, Row, Summary
from rvkit.wording import listing, plural

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot

EFFECTS = {
    "harmful": "raises the risk",
    "protective": "lowers the risk",
    "higher": "raises the trait",
    "lower": "lowers the trait",
}


@dataclass(kw_only=True, repr=False, eq=False)
class Bins(Result):
    """What `rvkit.find_bins` returns."""

    title = "RARE"
    study: Study
    variants: Variants
    columns: np.ndarray  # the variant of each column of the calls
    classified: Classified
    found: list[Bin]
    figures: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def bins(self) -> "pd.DataFrame":
        """A row for each bin, with the command's columns."""
        return self._table.to_frame()

    def values(self, found: Bin) -> np.ndarray:
        """Each analysed sample's value of a bin."""
        calls, members = self.classified.calls.variants(found.members), np.arange(len(found.members))
        return Cohort.of(calls.flip(calls.flipped != found.flipped), members).values(members)

    def encode(self, separator: str) -> Chunks:
        """The bins."""
        return self._table.encode(separator)

    def details(self) -> Iterator[tuple[str, Content]]:
        """The variants, the generations and the samples."""
        top = self.found[0] if self.found and len(self.found[0].members) else None
        losses = self._losses() if top else None
        yield "variants.tsv", variants_table(self.study, self.variants, self.columns, self.classified, top, losses)
        yield "history.tsv", history_table(self.history)
        yield (
            "matrix.tsv",
            matrix_table(self.study, self.variants, self.columns, self.classified, map(self.values, self.found)),
        )

    def plots(self) -> "Iterator[Plot]":
        """The bins' members, and the trait by the top bin's value."""
        from rvkit.report.rare import plots

        return plots(self)

    def settings(self) -> dict[str, Any]:
        """With the defaults of this scoring."""
        return self.study.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """The samples, and whether any bin is significant."""
        shown = self._table.as_text(0) if self.found else None
        significant = any(found.p_value < SIGNIFICANT for found in self.found)
        summary.figures |= self.study.sample_figures(self.study.traits[0]) | self.figures
        summary.figures |= {"found": significant, "n_bins": len(self.found), "top_bin": shown}

    @property
    def history(self) -> list[tuple[float, float]]:
        """Each generation's best and mean score."""
        return []

    @cached_property
    def _rows(self) -> list[Row]:
        null = self.study.nulls[0]
        return [bin_row(rank, found, self.variants, self.columns, null) for rank, found in enumerate(self.found, 1)]

    @property
    def _table(self) -> ResultTable:
        return ResultTable.of_rows((*BIN_COLUMNS, *INTERACTION_COLUMNS), self._rows, DIGITS)

    @abstractmethod
    def _losses(self) -> np.ndarray:
        """What the first bin's score loses without each member."""


@dataclass(kw_only=True, repr=False, eq=False)
class FoundBins(Bins):
    """Of a search."""

    score: Score
    ranking: Ranking

    @property
    def history(self) -> list[tuple[float, float]]:
        """Of the search."""
        return self.ranking.history

    def describe(self, summary: Summary) -> None:
        """The top bin. It is said to be found only if it is significant."""
        super().describe(summary)
        summary.figures["generations"] = len(self.history) - 1
        if not self.found:
            summary.finding = "Nothing found: no bin is supported by these data."
            return
        top, row, parameters = self.found[0], self._rows[0], self.study.parameters
        cases = "" if parameters.quantitative else f" ({plural(top.case_carriers, 'case')})"
        summary.notes += [
            f"Top bin: {listing(split(row['features']), 15)}.",
            f"Its {parameters.scoring} score is {top.score:.4g}, and it has {plural(top.carriers, 'carrier')}{cases}.",
        ]
        p = f"(p = {top.p_value:.2g}, allowing for the search)"
        if top.p_value >= SIGNIFICANT:
            summary.finding = f"Nothing found: the best bin could be chance {p}."
            return
        does = [] if top.direction == DEPENDS else [EFFECTS[row["direction"]]]
        if top.interaction.partner != NO_PARTNER:
            does.append(f"interacts with {row['interacts_with']}")
            summary.notes.append(f"Beyond both main effects, its interaction has p = {top.interaction.p_value:.2g}.")
        summary.finding = f"Found a bin of {plural(len(top.members), 'feature')} that {' and '.join(does)} {p}."

    def _losses(self) -> np.ndarray:
        return self.score.losses(self.ranking.bins, self.ranking.partners[0])


@dataclass(kw_only=True, repr=False, eq=False)
class ReplicatedBins(Bins):
    """Of given bins that were only tested."""

    score: Score | None  # of the first bin
    scored_with: int
    given: list[ListedBin]
    replicated: list[int | None]
    effects: list[Row]  # of each bin's burden

    def describe(self, summary: Summary) -> None:
        """A bin replicates only in the direction in which it was found."""
        super().describe(summary)
        significant = [verdict for found, verdict in zip(self.found, self.replicated) if found.p_value < SIGNIFICANT]
        describe_verdicts(summary, "bin", len(self.found), significant, any(listed.direction for listed in self.given))

    @property
    def _table(self) -> ResultTable:
        rows = [
            row | effect | {"set": listed.set, "replicated": verdict, "discovery_direction": _known(listed.direction)}
            for row, effect, listed, verdict in zip(self._rows, self.effects, self.given, self.replicated)
        ]
        first = ["set"] if any(listed.set for listed in self.given) else []
        last = [INTERACTION_COLUMNS[0], "replicated", "discovery_direction", *INTERACTION_COLUMNS[1:]]
        return ResultTable.of_rows((*first, *BIN_COLUMNS, *last, *WHOLE_COLUMNS), rows, DIGITS | BURDEN_DIGITS)

    def _losses(self) -> np.ndarray:
        assert self.score is not None
        return self.score.losses(np.ones((1, self.score.cohort.n_features), np.uint8), self.scored_with)


def describe_verdicts(
    summary: Summary, noun: str, n_given: int, significant: list[int | None], has_directions: bool
) -> None:
    """Of a replication, from whether each significant finding has the direction in which it was found."""
    total, count = plural(n_given, f"given {noun}"), significant.count(1)
    if not has_directions:
        summary.figures["found"] = bool(significant)
        summary.finding = f"{len(significant):,} of {total} tested at p < {SIGNIFICANT}, each on its own."
        return
    summary.figures |= {"found": count > 0, "n_replicated": count}
    if opposite := significant.count(0):
        summary.notes.append(f"Significant, but not in the direction found: {plural(opposite, noun)}.")
    if unknown := significant.count(None):
        summary.notes.append(f"Significant, but without a direction to compare with: {plural(unknown, noun)}.")
    summary.finding = f"{count:,} of {total} replicated (p < {SIGNIFICANT} in the direction found, each on its own)."


def _known(direction: str | None) -> str | None:
    return direction.lower() if direction and direction.lower() in SIGN_OF_WORD else None
