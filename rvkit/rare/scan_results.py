"""A scan's table, and what it amounts to in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.data.masks import Masks
from rvkit.files.cohort.bins import split
from rvkit.files.outputs import Chunks
from rvkit.rare.burden.table import BURDEN_DIGITS, WHOLE_COLUMNS, burden_table
from rvkit.rare.inflation import FEWEST_SETS, inflation
from rvkit.rare.parameters import SIGNIFICANT, RareParameters
from rvkit.rare.rows import BIN_COLUMNS, DIGITS, INTERACTION_COLUMNS
from rvkit.rare.scan_rows import PROBABILITY_DIGITS, VARIANT_COLUMNS, listed_variants
from rvkit.rare.set_tests.base import set_tests
from rvkit.rare.shadows import is_shadow
from rvkit.rare.significance import q_values
from rvkit.results import Content, Result, ResultTable, Row, Summary
from rvkit.wording import aligned_rows, listing, plural

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot

SET_COLUMNS = ("set", *BIN_COLUMNS, "rare_variants", "p_burden", "p_bin", "q_value", *INTERACTION_COLUMNS)
LATER_COLUMNS = ("chrom", "pos", *WHOLE_COLUMNS, "p_conditional", "conditioned_on")
SHOWN_SETS = 5


@dataclass(kw_only=True, repr=False, eq=False)
class Scan(Result):
    """What `rvkit.scan_sets` returns."""

    title = "RARE scan"
    parameters: RareParameters
    rows: dict[str, list[Row]]  # of each trait, in the order of the sets
    sample_figures: dict[str, dict[str, Any]]
    masks: Masks
    directions: dict[int, str]  # the words for a sign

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

    def details(self) -> Iterator[tuple[str, Content]]:
        """The masks' burdens, the variants of the significant sets, and the listed variants that the genotypes lack."""
        if not self.parameters.shard:
            yield "burden.tsv", self._burdens()
            yield "variants.tsv", self._variants()
            yield "absent.tsv", ResultTable.of_rows(("set", "variant"), self._absent, {})

    def plots(self) -> "Iterator[Plot]":
        """The p-values along the genome and against the null, and the top sets."""
        from rvkit.report.scan import plots

        return plots(self)

    def settings(self) -> dict[str, Any]:
        """With the defaults of a scan."""
        return self.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """What could not be tested, whether the bulk is inflated, and how many sets are significant."""
        self._describe_coverage(summary)
        if self.parameters.shard:
            part, parts = self.parameters.shard
            done = plural(summary.figures["n_sets"], "set")
            summary.finding = f"Shard {part} of {parts} has done {done}; run without `shard` to join."
            return
        rows = self._all_rows
        p, q, tested = _column(rows, "p_value"), _column(rows, "q_value"), summary.figures["n_tested"]
        inflated = self._describe_inflation(summary)
        if tested:
            best = np.argsort(p, kind="stable")[: min(tested, SHOWN_SETS)]
            names = ["set", "size"] if len(self.rows) == 1 else ["set", "trait", "size"]
            shown = [[*(str(rows[i][name]) for name in names), f"{p[i]:.2g}", f"{q[i]:.2g}"] for i in best]
            summary.notes += aligned_rows([*names, "p_value", "q_value"], shown)
        found, shadows = int((q < SIGNIFICANT).sum()), self._describe_shadows(summary)
        summary.figures |= {"found": found > 0, "n_significant": found, "inflated": bool(inflated)}
        if inflated:
            summary.finding = (
                f"The p-values are inflated ({listing(inflated)}), so the significant sets may be false: the likely "
                "causes are relatives without `kinship`, or ancestry or a batch that the covariates miss, unless most "
                "sets truly act."
            )
            return
        count = f"Found {found:,}" if found else "Nothing found: none"
        among = plural(tested, "tested set") if len(self.rows) == 1 else f"{tested:,} tests of a set and a trait"
        summary.finding = f"{count} of {among} at a false-discovery rate of {SIGNIFICANT:.0%}{shadows}."

    def _describe_shadows(self, summary: Summary) -> str:
        """Returns the words for the finding."""
        shadows = sorted(filter(is_shadow, self._all_rows), key=lambda row: row["p_value"])
        summary.figures["shadows"] = list(map(self.name_of, shadows))
        for row in shadows[:SHOWN_SETS]:
            summary.notes.append(
                f"{self.name_of(row)} is only the shadow of {listing(split(row['conditioned_on']))}: "
                f"p = {row['p_value']:.2g} becomes {row['p_conditional']:.2g} once that is allowed for."
            )
        are = "is only the shadow of another variant" if len(shadows) == 1 else "are only shadows of other variants"
        return f", of which {len(shadows):,} {are}" if shadows else ""

    def _describe_coverage(self, summary: Summary) -> None:
        rows, say = self._all_rows, summary.notes.append
        unmatched = list(dict.fromkeys(row["set"] for row in rows if not row["matched"]))
        without_rare = [self.name_of(row) for row in rows if row["matched"] and not row["rare_variants"]]
        for sets, reason in ((unmatched, "no variant matches"), (without_rare, "no rare variant")):
            if sets:
                say(f"{plural(len(sets), 'set')} not tested ({reason}): {listing(sets)}.")
        if absent := [row["variant"] for row in self._absent]:
            say(f"{plural(len(absent), 'listed variant')} not in the genotypes: {listing(absent, 3)}.")
        if too_missing := max(sum(row.get("too_missing", 0) for row in own) for own in self.rows.values()):
            say(f"Left out {plural(too_missing, 'variant')} with more missing calls than `max_missing`.")
        if earlier := sum(row.get("is_earlier", False) for row in rows):
            say(f"{plural(earlier, 'set')} came from the earlier test of rvkit 0.1; a new `details` redoes them.")
        if without := sum("chrom" not in row for row in rows) - earlier:
            say(f"{plural(without, 'set')} were stored without effects and masks; a new `details` redoes them.")
        summary.figures |= next(iter(self.sample_figures.values())) if len(self.rows) == 1 else {}
        summary.figures |= {
            "n_sets": len(rows) // len(self.rows),
            "n_tested": int((~np.isnan(_column(rows, "p_value"))).sum()),
            "unmatched_sets": unmatched,
            "n_too_missing": too_missing,
            "n_from_earlier_test": earlier,
        }

    def _describe_inflation(self, summary: Summary) -> list[str]:
        """Each trait's figures. Returns the words for those that are inflated."""
        traits, said, inflated = {}, [], []
        for label, rows in self.rows.items():
            p = _column(rows, "p_value")
            factor, is_inflated = inflation(p, len(self.rows))
            found = int((_column(rows, "q_value") < SIGNIFICANT).sum())
            traits[label] = self.sample_figures[label] | {"inflation_factor": factor, "n_significant": found}
            words = f"{factor:.2f}" + (f" for {label}" if len(self.rows) > 1 else "")
            if np.count_nonzero(~np.isnan(p)) >= FEWEST_SETS:
                said.append(words)
            if is_inflated:
                inflated.append(f"lambda {words}")
        if said:
            summary.notes.append(f"The inflation factor lambda is {listing(said, 10)}.")
        factors = [own["inflation_factor"] for own in traits.values()]
        summary.figures |= {"inflation_factor": float(np.fmax.reduce(factors)), "traits": traits}
        return inflated

    def _burdens(self) -> ResultTable:
        return burden_table(self._all_rows, self.masks, self.directions)

    def name_of(self, row: Row) -> str:
        """Its set, and its trait if there are several."""
        return row["set"] if len(self.rows) == 1 else f"{row['set']} ({row['trait']})"

    def _variants(self) -> ResultTable:
        columns: dict[str, list] = {name: [] for name in ("set", *VARIANT_COLUMNS, "trait", "pos")}
        for row in self._all_rows:
            if row["q_value"] < SIGNIFICANT and "variants" in row:
                for name, cells in listed_variants(row).items():
                    columns[name] += cells
                for name in ("set", "trait"):
                    columns[name] += [row[name]] * row["rare_variants"]
        return ResultTable(columns, {"probability": PROBABILITY_DIGITS})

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
        names = dict.fromkeys([*SET_COLUMNS, "trait", *set_tests(), *LATER_COLUMNS])
        if self.parameters.shard:
            del names["q_value"]
        digits = DIGITS | BURDEN_DIGITS | dict.fromkeys([*set_tests(), "p_conditional"], DIGITS["p_value"])
        return ResultTable.of_rows(names, self._all_rows, digits)


def _column(rows: list[Row], name: str) -> np.ndarray:
    return np.array([row.get(name) for row in rows], float)
