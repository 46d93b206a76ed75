"""A scan's table, and what it amounts to in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.files.outputs import Chunks
from rvkit.rare.parameters import SIGNIFICANT, RareParameters
from rvkit.rare.rows import BIN_COLUMNS, DIGITS, INTERACTION_COLUMNS
from rvkit.rare.significance import q_values
from rvkit.results import Result, ResultTable, Row, Summary
from rvkit.wording import aligned_rows, listing, plural

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot

SET_COLUMNS = ("set", *BIN_COLUMNS, "rare_variants", "p_burden", "p_bin", "q_value", *INTERACTION_COLUMNS)
SHOWN_SETS = 5


@dataclass(kw_only=True, repr=False, eq=False)
class Scan(Result):
    """What `rvkit.scan_sets` returns."""

    title = "RARE scan"
    parameters: RareParameters
    rows: dict[str, list[Row]]  # of each trait, in the order of the sets
    sample_figures: dict[str, dict[str, Any]]

    def __post_init__(self) -> None:
        for rows in self.rows.values():
            for row, q in zip(rows, q_values(_column(rows, "p_value")).tolist()):
                row["q_value"] = q

    @cached_property
    def sets(self) -> "pd.DataFrame":
        """A row for each trait and set, with the command's columns."""
        return self._table().to_frame()

    def encode(self, separator: str) -> Chunks:
        """The sets."""
        return self._table().encode(separator)

    def details(self) -> Iterator[tuple[str, ResultTable | str]]:
        """The listed variants that the genotypes lack."""
        if not self.parameters.shard:
            yield "absent.tsv", ResultTable.of_rows(("set", "variant"), self._absent, {})

    def plots(self) -> "Iterator[Plot]":
        """The p-values against the null, and the top sets."""
        from rvkit.report.rare import scan_plots

        rows = self._all_rows
        return scan_plots([row["set"] for row in rows], _column(rows, "p_value"), _column(rows, "q_value"))

    def settings(self) -> dict[str, Any]:
        """With the defaults of a scan."""
        return self.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """What could not be tested, and how many sets are significant."""
        rows, say = self._all_rows, summary.notes.append
        summary.figures |= next(iter(self.sample_figures.values()))
        unmatched = [row["set"] for row in rows if not row["matched"]]
        without_rare = [row["set"] for row in rows if row["matched"] and not row["rare_variants"]]
        for sets, reason in ((unmatched, "no variant matches"), (without_rare, "no rare variant")):
            if sets:
                say(f"{plural(len(sets), 'set')} not tested ({reason}): {listing(sets)}.")
        if absent := [row["variant"] for row in self._absent]:
            say(f"{plural(len(absent), 'listed variant')} not in the genotypes: {listing(absent, 3)}.")
        if too_missing := sum(row.get("too_missing", 0) for row in rows):
            say(f"Left out {plural(too_missing, 'variant')} with more missing calls than `max_missing`.")
        p, q = _column(rows, "p_value"), _column(rows, "q_value")
        tested = int((~np.isnan(p)).sum())
        summary.figures |= {
            "n_sets": len(rows),
            "n_tested": tested,
            "unmatched_sets": unmatched,
            "n_too_missing": too_missing,
        }
        if self.parameters.shard:
            part, parts = self.parameters.shard
            summary.finding = (
                f"Shard {part} of {parts} has done {plural(len(rows), 'set')}; run without `shard` to join."
            )
            return
        best, found = np.argsort(p, kind="stable")[: min(tested, SHOWN_SETS)], int((q < SIGNIFICANT).sum())
        if tested:
            shown = [[rows[i]["set"], str(rows[i]["size"]), f"{p[i]:.2g}", f"{q[i]:.2g}"] for i in best]
            summary.notes += aligned_rows(["set", "size", "p_value", "q_value"], shown)
        summary.figures |= {"found": found > 0, "n_significant": found}
        count = f"Found {found:,}" if found else "Nothing found: none"
        summary.finding = f"{count} of {plural(tested, 'tested set')} at a false-discovery rate of {SIGNIFICANT:.0%}."

    @property
    def _all_rows(self) -> list[Row]:
        return [row for rows in self.rows.values() for row in rows]

    @property
    def _absent(self) -> list[Row]:
        return [
            {"set": row["set"], "variant": name} for row in next(iter(self.rows.values())) for name in row["absent"]
        ]

    def _table(self) -> ResultTable:
        """A shard cannot know the q-values."""
        names = [name for name in SET_COLUMNS if name != "q_value" or not self.parameters.shard]
        return ResultTable.of_rows(names, self._all_rows, DIGITS)


def _column(rows: list[Row], name: str) -> np.ndarray:
    return np.array([row.get(name) for row in rows], float)
