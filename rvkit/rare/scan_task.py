"""One task of a scan: a set's tests and its bin for each trait, wherever it runs."""

import zlib
from dataclasses import dataclass

import numpy as np

from rvkit.files.cohort.source import Loader
from rvkit.rare.bins import Bin, best_bins, search
from rvkit.rare.cohort import Classified
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import RareParameters
from rvkit.rare.scores.base import score_named
from rvkit.rare.set_tests.base import set_p_values
from rvkit.runtime.parallel import no_progress, serial


@dataclass(frozen=True)
class ScanContext:
    """What all tasks share."""

    parameters: RareParameters
    rows: np.ndarray  # the samples that any trait analyses, among those of the genotype file
    trait_rows: list[np.ndarray]  # each trait's, among those
    nulls: list[NullModel]


@dataclass(frozen=True)
class SetTask:
    """Its variants are numbered as the columns of its calls."""

    name: str
    load: Loader | None  # None if no variant matched
    eligible: np.ndarray | None
    starts: list[np.ndarray]


@dataclass(frozen=True)
class SetResult:
    """Of one trait."""

    n_rare: int = 0
    n_too_missing: int = 0
    p_values: dict[str, float] | None = None
    sign: int = 0
    best: Bin | None = None


def run_set(context: ScanContext, task: SetTask) -> list[SetResult]:
    """Its random stream comes from its name, so neither the other sets nor the sharding matter."""
    if task.load is None:
        return [SetResult()] * len(context.nulls)
    calls, parameters, results = task.load(context.rows), context.parameters, []
    for rows, null in zip(context.trait_rows, context.nulls):
        variants = Classified.of(calls.samples(rows), parameters.maf_cutoff, parameters.max_missing, task.eligible)
        counts = int(variants.rare.sum()), int(variants.too_missing.sum())
        if not counts[0]:
            results.append(SetResult(*counts))
            continue
        rng = np.random.default_rng([parameters.seed, zlib.crc32(task.name.encode())])
        score = score_named(parameters.scoring)(variants.cohort(parameters.common), null, parameters, rng)
        best = None
        if counts[0] >= parameters.fewest_features:
            (best,) = best_bins(variants, score, search(score, task.starts, serial, no_progress), 1)
        p_burden, p_bin, sign = set_p_values(score, best.p_value if best else 1.0)
        best = best if best and best.score > score.supported_above else None
        p_values = {"p_value": min(1.0, 2 * p_burden, 2 * p_bin), "p_burden": p_burden, "p_bin": p_bin}
        results.append(SetResult(*counts, p_values, best.direction if best and p_bin <= p_burden else sign, best))
    return results
