"""One task of a scan: a set's tests and its bin for each trait, wherever it runs."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from rvkit.files.cohort.source import Loader
from rvkit.rare.bins import best_bins, search
from rvkit.rare.cohort import Classified
from rvkit.rare.findings import likely_bin
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import SIGNIFICANT, RareParameters
from rvkit.rare.scores.base import score_named
from rvkit.rare.set_tests.base import Finding, GeneSet, SetTest, combine, set_tests
from rvkit.runtime.parallel import no_progress, serial


@dataclass(frozen=True)
class SampleGroup:
    """The traits that have the same samples."""

    rows: np.ndarray  # among the scan's
    nulls: dict[str, NullModel]  # by the trait's name


@dataclass(frozen=True)
class ScanContext:
    """What all tasks share."""

    parameters: RareParameters
    searches: bool  # whether the listed bins come from a search
    rows: np.ndarray  # the samples that any trait analyses, among those of the genotype file
    groups: list[SampleGroup]


@dataclass(frozen=True)
class SetTask:
    """Its variants are numbered as the columns of its calls."""

    name: str
    load: Loader | None  # None if no variant matched
    annotations: list[str]
    eligible: np.ndarray | None
    starts: list[np.ndarray]


@dataclass(frozen=True)
class SetResult:
    """Of one trait."""

    rare_columns: np.ndarray
    carriers: np.ndarray  # of each of those
    n_too_missing: int
    p_values: dict[str, float] = field(default_factory=dict)  # by their columns' names
    sign: int | None = None
    finding: Finding | None = None


def run_set(context: ScanContext, task: SetTask) -> dict[str, SetResult]:
    """By trait. The calls are read once, and sorted out once for each group of samples."""
    if task.load is None:
        return {label: SetResult(np.zeros(0), np.zeros(0), 0) for group in context.groups for label in group.nulls}
    calls, parameters, results = task.load(context.rows), context.parameters, {}
    for group in context.groups:
        variants = Classified.of(
            calls.samples(group.rows), parameters.maf_cutoff, parameters.max_missing, task.eligible
        )
        cohort = variants.cohort(parameters.common)
        gene = GeneSet(variants, cohort, [task.annotations[column] for column in cohort.rare_columns], parameters)
        tests = {name: test(gene) for name, test in set_tests().items()}
        counts = cohort.rare_columns, np.diff(cohort.rare.indptr), int(variants.too_missing.sum())
        for label, null in group.nulls.items():
            outcome = _test(context, task, gene, tests, null) if cohort.n_features else ()
            results[label] = SetResult(*counts, *outcome)
    return results


def _test(
    context: ScanContext, task: SetTask, gene: GeneSet, tests: dict[str, SetTest], null: NullModel
) -> tuple[dict[str, float], int | None, Finding | None]:
    """The random stream comes from the set's name, so neither other sets, other traits nor the sharding matter."""
    parameters = context.parameters
    rng = np.random.default_rng([parameters.seed, zlib.crc32(task.name.encode())])
    outcomes = {name: test.run(null, rng) for name, test in tests.items()}
    p_values = {name: outcome.p_value for name, outcome in outcomes.items()}
    p_values["p_value"], decisive = combine(p_values)
    is_associated = p_values["p_value"] < SIGNIFICANT
    if not is_associated and not context.searches:
        return p_values, None, None

    score = score_named(parameters.scoring)(gene.cohort, null, parameters, rng)
    finding = outcomes[decisive].finding or likely_bin(gene, score)
    sign = finding.bin.direction if outcomes[decisive].sign is None else outcomes[decisive].sign
    if not context.searches:
        return p_values, sign, finding
    if gene.cohort.n_features < parameters.fewest_features:
        return p_values, sign, None
    (best,) = best_bins(gene.variants, score, search(score, task.starts, serial, no_progress), 1)
    return p_values, sign, finding._replace(bin=best) if is_associated or best.score > score.supported_above else None
