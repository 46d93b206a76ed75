"""Testing the sets or the masks that an earlier scan found, with whichever variants this cohort has in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rvkit.data.annotated import Sets
from rvkit.data.masks import SINGLETON, USUAL_MASKS, Masks
from rvkit.errors import DataError, UsageError
from rvkit.files.cohort.findings import ListedSet, read_findings
from rvkit.files.frames import input_name
from rvkit.files.spelling import is_number
from rvkit.notes import note
from rvkit.rare.parameters import SIGNIFICANT
from rvkit.rare.results import describe_verdicts
from rvkit.rare.scan_results import Scan
from rvkit.rare.study import Study, of_traits
from rvkit.results import ResultTable, Row, Summary
from rvkit.wording import listing, plural

VERDICT_COLUMNS = ("replicated", "discovery_direction")


def listed_findings(study: Study, sets: Sets) -> list[ListedSet]:
    """The rows of `replicate` with p < 0.05, for these traits and sets."""
    name = input_name(study.request.replicate, "`replicate`")
    rows = of_traits(read_findings(study.request.replicate), study.traits, "replicate")
    found, known = [row for row in rows if row.p_value < SIGNIFICANT], set(sets.names)
    if not found:
        raise DataError(f"{name} has no row with p < {SIGNIFICANT}, so there is nothing to replicate.")
    if len(found) < len(rows):
        note(f"Left out {plural(len(rows) - len(found), 'row')} of {name} without p < {SIGNIFICANT}.")
    labels = {trait.label.casefold() for trait in study.traits}
    if others := sorted({row.trait for row in found if row.trait and row.trait.casefold() not in labels}):
        note(f"{name} is of {listing(others)}, which is taken to be the same trait as here.")
    absent = listing(dict.fromkeys(row.set for row in found if row.set not in known))
    if not (found := [row for row in found if row.set in known]):
        raise DataError(f"no set of {name} ({absent}) is in {study.sets_name}; name the sets alike in both.")
    if absent:
        note(f"From {name}, not among the sets here: {absent}.")
    return found


def listed_frequencies(listed: Sequence[ListedSet], cutoff: float) -> set[float]:
    """The limits of their masks' frequency bins."""
    limits = {finding.mask[1] for finding in listed if finding.mask} - {SINGLETON}
    if unfit := [limit for limit in limits if not (is_number(limit) and 0 < float(limit) <= cutoff)]:
        raise UsageError(f"`replicate` has the bin {min(unfit)}, which is not within `maf_cutoff`; raise that.")
    return set(map(float, limits))


def require_masks(listed: Sequence[ListedSet], masks: Masks) -> None:
    """A usual mask may be absent, where the sets have no variant of its kind."""
    if unknown := sorted({finding.mask[0] for finding in listed if finding.mask} - {*masks.labels, *USUAL_MASKS}):
        raise UsageError(f"`replicate` has masks that are not defined ({listing(unknown)}); give the same `masks`.")


@dataclass(kw_only=True, repr=False, eq=False)
class ReplicatedSets(Scan):
    """A row for each listed finding and trait."""

    title = "RARE replication"
    listed: list[ListedSet]

    def describe(self, summary: Summary) -> None:
        """The sets were chosen for their association, so their bulk says nothing of inflation."""
        self._describe_coverage(summary)
        significant = [row["replicated"] for row in self._verdicts if (row.get("p_value") or 1) < SIGNIFICANT]
        noun = "mask" if self.listed[0].mask else "set"
        has_directions = any(finding.direction for finding in self.listed)
        describe_verdicts(summary, noun, len(self._verdicts), significant, has_directions)

    @cached_property
    def _verdicts(self) -> list[Row]:
        tested: dict[tuple, Row] = {(row["trait"], row["set"], None): row for row in self._all_rows}
        tested |= {(row["trait"], row["set"], (row["mask"], row["maf_bin"])): row for row in self._burdens().rows()}
        verdicts = []
        for finding in self.listed:
            mask = finding.mask and (finding.mask[0], _bin_name(finding.mask[1]))
            own = [label for label in self.rows if label.casefold() == str(finding.trait).casefold()]
            for label in own or self.rows:
                names = {"set": finding.set, "trait": label} | dict(zip(("mask", "maf_bin"), mask or ()))
                row = tested.get((label, finding.set, mask), names)
                verdict = _replicates(finding, row, self.directions), finding.direction
                verdicts.append(row | dict(zip(VERDICT_COLUMNS, verdict)))
        return verdicts

    def _table(self) -> ResultTable:
        table = self._burdens() if self.listed[0].mask else super()._table()
        return ResultTable.of_rows((*table.columns, *VERDICT_COLUMNS), self._verdicts, table.digits)


def _bin_name(limit: str) -> str:
    return limit if limit == SINGLETON else f"{float(limit):g}"


def _replicates(finding: ListedSet, row: Row, directions: dict[int, str]) -> int | None:
    """1 if p < 0.05 in the direction found. None if nothing was tested, or the two directions are not of one kind."""
    if finding.direction is None or row.get("p_value") is None:
        return None
    if row["p_value"] >= SIGNIFICANT:
        return 0
    words = {finding.direction, row["direction"]}
    return 1 if len(words) == 1 else 0 if words == set(directions.values()) else None
