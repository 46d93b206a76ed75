"""One task of a scan: a gene set's search and tests, wherever it runs."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rvkit.rare.analysis import Bin, GivenBin, classify, scan_set
from rvkit.rare.calls import Calls
from rvkit.rare.search import Settings
from rvkit.rare.significance import SetTest
from rvkit.rare.trait import Trait


@dataclass(frozen=True)
class Scan:
    trait: Trait
    settings: Settings
    rows: np.ndarray  # the analysed samples, among those of the genotype file


@dataclass(frozen=True)
class SetTask:
    name: str
    load: Callable[[np.ndarray], Calls] | None  # of the rows; None if no variant matched
    eligible: np.ndarray | None
    starts: list[GivenBin]


@dataclass(frozen=True)
class SetResult:
    n_rare: int = 0
    best: Bin | None = None
    test: SetTest | None = None


def run_set(scan: Scan, task: SetTask) -> SetResult:
    """Its random stream comes from its name, so neither the other sets nor the sharding matter."""
    if task.load is None:
        return SetResult()
    analysis = classify(task.load(scan.rows), scan.settings.maf_cutoff, task.eligible)
    if analysis.rare.any():
        scan_set(analysis, scan.trait, scan.settings, task.starts, zlib.crc32(task.name.encode()))
    return SetResult(int(analysis.rare.sum()), analysis.bins[0] if analysis.bins else None, analysis.set_test)
