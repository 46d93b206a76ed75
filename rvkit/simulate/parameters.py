"""The options of a simulation."""

from dataclasses import dataclass
from typing import Any

from rvkit.errors import UsageError
from rvkit.parameters import Parameters, as_names, one_of, real, whole

MOST_VALUES = 4_000_000_000
BIN_OPTIONS = ("features", "bin_size", "maf_cutoff", "cutoff", "noise")
# What each model uses. The first is the width of its table.
OWN_OPTIONS = {
    "univariate": BIN_OPTIONS,
    "epistatic": (*BIN_OPTIONS, "genotype_frequencies", "disease_genotypes", "summary"),
    "landscape": ("sites", "states", "order", "density", "link", "noise"),
    "votes": ("predictors", "prevalence", "missing", "header"),
    "exome": (
        *("genes", "variants", "common_variants", "traits", "causal_genes", "architectures", "prevalence"),
        *("populations", "ld", "family_size", "skew", "missing"),
    ),
}
ARCHITECTURES = (
    *("lof", "graded", "few", "fifth", "both-ways", "one", "loss-gain", "all", "rarest"),
    *("mild", "synonymous"),
)
CAUSAL_SHARE = 0.09  # of the genes
MOST_EXOME_CALLS, MOST_EXOME_VARIANTS = 400_000_000_000, 10_000_000  # a .bed of 100 GB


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

    genes: int = whole(100, 1)
    variants: int = whole(210, 1, 100_000)
    common_variants: int = whole(1, 0, 100)
    traits: int = whole(1, 1, 1000)
    causal_genes: int | None = whole(None, 0)
    architectures: tuple[str, ...] = ARCHITECTURES
    populations: int = whole(1, 1, 9)
    ld: float = real(0.0, 0, 1)
    family_size: int = whole(1, 1, 100)
    skew: float = real(0.0, 0, 10)

    @property
    def n_causal_genes(self) -> int:
        """Of each trait."""
        return round(CAUSAL_SHARE * self.genes) if self.causal_genes is None else self.causal_genes

    def validate(self) -> None:
        """Refuse another model's options, and a table past the limit."""
        self.refuse(f"does not apply to `model='{self.model}'`", *self._unused())
        if self.model != "exome" and self.instances * getattr(self, OWN_OPTIONS[self.model][0]) > MOST_VALUES:
            raise UsageError(f"that is more than the limit of {MOST_VALUES:,} values; lower `instances`.")
        if self.model != "landscape" and self.noise > 1:
            raise UsageError("`noise` is the chance that a class flips; give 0 to 1.")
        if self.model == "exome":
            self._validate_exome()

    def _validate_exome(self) -> None:
        object.__setattr__(self, "architectures", tuple(name.lower() for name in as_names(self.architectures)))
        if not self.architectures or set(self.architectures) - set(ARCHITECTURES):
            raise UsageError(f"`architectures` must be some of {', '.join(ARCHITECTURES)}.")
        if self.n_causal_genes > self.genes:
            raise UsageError("`causal_genes` is more than `genes`; lower it.")
        if not 0 < self.prevalence < 1:
            raise UsageError("a disease needs cases and controls; give a `prevalence` between 0 and 1.")
        n_variants = self.genes * (self.variants + self.common_variants)
        if n_variants > MOST_EXOME_VARIANTS or n_variants * self.instances > MOST_EXOME_CALLS:
            limits = f"{MOST_EXOME_VARIANTS:,} variants or {MOST_EXOME_CALLS:,} calls"
            raise UsageError(f"that is more than the limit of {limits}; lower `genes` or `instances`.")

    def settings(self) -> dict[str, Any]:
        """Without the other models' options."""
        unused = self._unused()
        return {name: value for name, value in super().settings().items() if name not in unused}

    def _unused(self) -> list[str]:
        return sorted({name for names in OWN_OPTIONS.values() for name in names} - set(OWN_OPTIONS[self.model]))
