"""One task of a scan: a set's tests and its bin for each trait, wherever it runs."""

import zlib
from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.data.masks import Masks
from rvkit.files.cohort.source import Loader
from rvkit.rare.bins import best_bins, search
from rvkit.rare.burden.burdens import Tested
from rvkit.rare.cohort import Classified
from rvkit.rare.findings import likely_bin
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import SIGNIFICANT, RareParameters
from rvkit.rare.scores.base import score_named
from rvkit.rare.set_tests.base import Finding, GeneSet, SetTest, combine, set_tests
from rvkit.rare.shadows import given_common_variants
from rvkit.runtime.parallel import no_progress, serial


@dataclass(frozen=True)
class SampleGroup:
    """The traits that have the same samples."""

    rows: np.ndarray  # among the scan's
    nulls: dict[str, NullModel]  # by the trait's name
    conditioned: dict[str, NullModel]  # given the variants that the user named; empty if there are none


@dataclass(frozen=True)
class ScanContext:
    """What all tasks share."""

    parameters: RareParameters
    searches: bool  # whether the listed bins come from a search
    rows: np.ndarray  # the samples that any trait analyses, among those of the genotype file
    groups: list[SampleGroup]
    masks: Masks


@dataclass(frozen=True)
class SetTask:
    """Its variants are numbered as the columns of its calls."""

    name: str
    load: Loader | None  # None if no variant matched
    annotations: list[str]
    eligible: np.ndarray | None
    starts: list[np.ndarray]
    named: np.ndarray  # whether the user conditions on each variant


@dataclass(frozen=True)
class SetResult:
    """Of one trait."""

    rare_columns: np.ndarray
    carriers: np.ndarray  # of each of those
    n_too_missing: int
    p_values: dict[str, float] = field(default_factory=dict)  # by their columns' names
    sign: int | None = None
    finding: Finding | None = None
    burdens: Tested | None = None
    conditioned_on: list[int] = field(default_factory=list)  # of its own common variants


def run_set(context: ScanContext, task: SetTask) -> dict[str, SetResult]:
    """By trait. The calls are read once, and sorted out once for each group of samples."""
    if task.load is None:
        return {label: SetResult(np.zeros(0), np.zeros(0), 0) for group in context.groups for label in group.nulls}
    calls, parameters = task.load(context.rows), context.parameters
    results: dict[str, SetResult] = {}
    for group in context.groups:
        variants = Classified.of(
            calls.samples(group.rows), parameters.maf_cutoff, parameters.max_missing, task.eligible
        )
        gene = _gene_set(context, task, variants)
        others = gene
        if (task.named & variants.rare).any():
            others = _gene_set(context, task, replace(variants, rare=variants.rare & ~task.named))
        tests, cohort = _tests_of(gene), gene.cohort
        counts = cohort.rare_columns, np.diff(cohort.rare.indptr), int(variants.too_missing.sum())
        if not cohort.n_features:
            results |= dict.fromkeys(group.nulls, SetResult(*counts))
            continue
        for label, null in group.nulls.items():
            result = SetResult(*counts, *_test(context, task, gene, tests, null), gene.burdens.test(null))
            results[label] = _with_conditional_test(context, task, others, result, null, group.conditioned.get(label))
    return results


def _gene_set(context: ScanContext, task: SetTask, variants: Classified) -> GeneSet:
    cohort = variants.cohort(context.parameters.common)
    annotations = [task.annotations[column] for column in cohort.rare_columns]
    return GeneSet(variants, cohort, annotations, context.parameters, context.masks)


def _tests_of(gene: GeneSet) -> dict[str, SetTest]:
    return {name: test(gene) for name, test in set_tests().items()}


def _stream(context: ScanContext, task: SetTask) -> np.random.Generator:
    """It comes from the set's name, so neither other sets, other traits nor the sharding matter."""
    return np.random.default_rng([context.parameters.seed, zlib.crc32(task.name.encode())])


def _with_conditional_test(
    context: ScanContext, task: SetTask, gene: GeneSet, result: SetResult, null: NullModel, named: NullModel | None
) -> SetResult:
    """Given the variants that the user named, and for an associated set, its own associated common ones."""
    null, chosen = named or null, list[int]()
    if result.p_values["p_value"] < SIGNIFICANT:
        chosen, null = given_common_variants(gene.variants, null)
    if not chosen and named is None:
        return result
    p_value, rng = 1.0, _stream(context, task)
    if gene.cohort.n_features:
        p_value = combine({name: test.run(null, rng).p_value for name, test in _tests_of(gene).items()})[0]
    return replace(result, p_values=result.p_values | {"p_conditional": p_value}, conditioned_on=chosen)


def _test(
    context: ScanContext, task: SetTask, gene: GeneSet, tests: dict[str, SetTest], null: NullModel
) -> tuple[dict[str, float], int | None, Finding | None]:
    parameters, rng = context.parameters, _stream(context, task)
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
