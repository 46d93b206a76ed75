"""The options of a search for bins, of a replication, and of a scan of gene sets."""

import re
from dataclasses import dataclass
from typing import Any

from rvkit.errors import UsageError
from rvkit.parameters import Parameters, as_column_names, as_names, one_of, plugin_names, real, whole

SIGNIFICANT = 0.05
FEWEST_RELIEF_SAMPLES = 4
PERMUTATIONS, SCAN_PERMUTATIONS = 10_000, 2_000_000
EVOLUTION_OPTIONS = ("patience", "population", "crossover", "mutation", "elitism", "max_bins_per_feature")
SIZE_OPTIONS = ("min_bin_size", "max_bin_size", "bin_size")
SEARCH_OPTIONS = ("iterations", *EVOLUTION_OPTIONS, *SIZE_OPTIONS)
NAME_LISTS = ("label", "categorical", "annotations")
ADDED_OPTIONS = ("annotated", "maf_bins", "condition")
# These change no row of a scan, or enter its fingerprint through the data that they select.
NOT_IN_FINGERPRINT = (*NAME_LISTS, "id", "separator", "top", "shard", "scheduler", "jobs", *ADDED_OPTIONS)
MAF_BINS = (0.001, 0.0001)
MOST_MAF_BINS, MOST_CONDITIONS = 20, 200


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RareParameters(Parameters):
    """See `rvkit.find_bins` and `rvkit.scan_sets`."""

    label: tuple[str, ...] | None = None
    id: str | None = None
    quantitative: bool = False
    categorical: tuple[str, ...] | None = None
    condition: tuple[str, ...] | None = None
    maf_cutoff: float = real(0.05, 0, 1, low_excluded=True)
    max_missing: float = real(0.1, 0, 1)
    separator: str | None = None

    scoring: str = one_of("evidence", *plugin_names("rvkit.rare.scores"))
    common: bool = True
    sample_size: int = whole(500, 0)
    engine: str = one_of("rvkit", "skrebate")
    permutations: int | None = whole(None, 0, 1_000_000_000)
    top: int = whole(10, 1)

    iterations: int = whole(3000, 0)
    patience: int | None = whole(None, 0)
    population: int = whole(50, 2, 10_000)
    crossover: float = real(0.8, 0, 1)
    mutation: float = real(0.1, 0, 1)
    elitism: float = real(0.4, 0, 1)
    min_bin_size: int = whole(1, 1)
    max_bin_size: int | None = whole(None, 1)
    bin_size: int | None = whole(None, 1)
    max_bins_per_feature: int = whole(25, 1)

    annotations: tuple[str, ...] | None = None
    annotated: bool = False
    maf_bins: tuple[float, ...] = MAF_BINS
    shard: tuple[int, int] | None = None
    scheduler: str | None = None

    def validate(self) -> None:
        """Lists may come as one string, and a shard as 'K/N'."""
        for name in NAME_LISTS:
            object.__setattr__(self, name, as_column_names(getattr(self, name)) or None)
        object.__setattr__(self, "condition", as_names(self.condition) or None)
        if len(self.condition or ()) > MOST_CONDITIONS:
            raise UsageError(f"`condition` takes at most {MOST_CONDITIONS} variants; give those near the sets.")
        object.__setattr__(self, "maf_bins", self._checked_maf_bins())
        if self.shard is not None:
            object.__setattr__(self, "shard", _checked_shard(self.shard))
        if self.bin_size:
            self.refuse("contradicts `bin_size`; give one of them", "min_bin_size", "max_bin_size")
        if self.max_bin_size and self.max_bin_size < self.min_bin_size:
            raise UsageError("`max_bin_size` is below `min_bin_size`; swap them.")
        if 0 < self.sample_size < FEWEST_RELIEF_SAMPLES:
            raise UsageError(f"`sample_size` must be at least {FEWEST_RELIEF_SAMPLES}, or 0 for all samples.")

    def _checked_maf_bins(self) -> tuple[float, ...]:
        """Falling, and below the cutoff."""
        try:
            limits = sorted(set(map(float, as_names(self.maf_bins))), reverse=True)
        except ValueError:
            raise UsageError(f"`maf_bins` must be frequencies, such as 0.001,0.0001, not {self.maf_bins!r}.") from None
        if len(limits) > MOST_MAF_BINS or not all(limit > 0 for limit in limits):
            raise UsageError(f"`maf_bins` takes up to {MOST_MAF_BINS} frequencies above 0.")
        if "maf_bins" in self.given and limits and limits[0] > self.maf_cutoff:
            raise UsageError(f"`maf_bins` has {limits[0]:g}, which is above `maf_cutoff`; raise that too.")
        return tuple(limit for limit in limits if limit < self.maf_cutoff)

    @property
    def fewest_features(self) -> int:
        """In a bin."""
        return self.bin_size or self.min_bin_size

    def size_limits(self, n_features: int) -> tuple[int, int]:
        """The fewest and the most features of a bin, where there are so many to choose from."""
        return self.fewest_features, min(self.bin_size or self.max_bin_size or n_features, n_features)

    def fingerprint(self) -> dict[str, Any]:
        """The options that can change a row of a scan, under the names that a checkpoint stores."""
        names = (name for name in self.names() if name not in NOT_IN_FINGERPRINT)
        return {"--" + name.replace("_", "-"): getattr(self, name) for name in names}


def _checked_shard(shard: Any) -> tuple[int, int]:
    text = "/".join(map(str, shard)) if isinstance(shard, tuple | list) else str(shard)
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)) or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError("`shard` takes K/N with K from 1 to N, such as 3/20.")
    return int(match[1]), int(match[2])
