"""The options of a simulation."""

from dataclasses import dataclass
from typing import Any

from rvkit.errors import UsageError
from rvkit.parameters import Parameters, one_of, real, whole

MOST_VALUES = 4_000_000_000
BIN_OPTIONS = ("features", "bin_size", "maf_cutoff", "cutoff", "noise")
# What each model uses. The first is the width of its table.
OWN_OPTIONS = {
    "univariate": BIN_OPTIONS,
    "epistatic": (*BIN_OPTIONS, "genotype_frequencies", "disease_genotypes", "summary"),
    "landscape": ("sites", "states", "order", "density", "link", "noise"),
    "votes": ("predictors", "prevalence", "missing", "header"),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SimulationParameters(Parameters):
    """See `rvkit.simulate_data`."""

    model: str = one_of(*OWN_OPTIONS)
    instances: int = whole(1000, 1)
    noise: float = real(0.0, 0)

    features: int = whole(50, 1)
    bin_size: int = whole(10, 1)
    maf_cutoff: float = real(0.05, 0, 0.5, low_excluded=True)
    cutoff: str = one_of("mean", "median")
    genotype_frequencies: tuple[float, ...] = (0.25, 0.5, 0.25)
    disease_genotypes: tuple[str, ...] = ("AABB", "aaBB", "AaBb", "AAbb", "aabb")
    summary: bool = False

    sites: int = whole(5, 1)
    states: int = whole(4, 2, 20)
    order: int = whole(2, 1)
    density: float = real(0.3, 0, 1)
    link: str = one_of("sigmoid", "none")

    predictors: int = whole(5, 1)
    prevalence: float = real(0.3, 0, 1)
    missing: float = real(0.0, 0, 1)
    header: bool = False

    def validate(self) -> None:
        """Refuse another model's options, and a table past the limit."""
        self.refuse(f"does not apply to `model='{self.model}'`", *self._unused())
        if self.instances * getattr(self, OWN_OPTIONS[self.model][0]) > MOST_VALUES:
            raise UsageError(f"that is more than the limit of {MOST_VALUES:,} values; lower `instances`.")
        if self.model != "landscape" and self.noise > 1:
            raise UsageError("`noise` is the chance that a class flips; give 0 to 1.")

    def settings(self) -> dict[str, Any]:
        """Without the other models' options."""
        unused = self._unused()
        return {name: value for name, value in super().settings().items() if name not in unused}

    def _unused(self) -> list[str]:
        return sorted({name for names in OWN_OPTIONS.values() for name in names} - set(OWN_OPTIONS[self.model]))
