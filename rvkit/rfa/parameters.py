"""The options of a reference-free analysis, and of reading its genotypes."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

from rvkit.errors import UsageError
from rvkit.parameters import Parameters, as_names, one_of, plugin_names, real, whole

FAST_OPTIONS = ("refine", "engine")
FURTHER_ANALYSES = ("select", "ablate", "minimal", "bootstrap")
MOST_PROPOSALS = 100_000
PUBLISHED_ORDER = 2


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GenotypeParameters(Parameters):
    """Where a table has its genotypes."""

    sequence: str | None = None
    sites: tuple[str, ...] | None = None
    mutations: str | None = None
    all_sites: bool = False  # every column is a site, as in the R scripts' genotype file
    first_position: int | None = whole(None, 0, 1)
    wild_type: str | None = None
    offset: int | None = whole(None, -(10**9), 10**9)
    separator: str | None = None

    def validate(self) -> None:
        """The genotypes have one form."""
        forms = [name for name in ("sequence", "sites", "mutations") if getattr(self, name) is not None]
        if len(forms) > 1:
            raise UsageError(f"`{forms[0]}` and `{forms[1]}` both name the genotype; give one of them.")
        if self.sites is not None:
            if not isinstance(self.sites, str) and len(as_names(self.sites)) < len(self.sites):
                raise UsageError("`sites` names a column twice; name each once.")
            object.__setattr__(self, "sites", as_names(self.sites))
        if self.all_sites:
            self.refuse("names a column of `input`, not of `genotypes`", *forms, "phenotype", "sigma", "split", "by")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PredictionParameters(GenotypeParameters):
    """See `rvkit.predict`."""

    top: int | None = whole(None, 1, MOST_PROPOSALS)
    max_mutations: int | None = whole(None, 1)

    def validate(self) -> None:
        """Proposals come from the model, not from a table."""
        super().validate()
        if self.top is None:
            self.refuse("limits the proposals; add `top`", "max_mutations")
        else:
            of_table = "sequence", "sites", "mutations", "first_position", "offset", "separator"
            self.refuse("describes a table of genotypes, and `top` takes none", *of_table)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LandscapeParameters(GenotypeParameters):
    """See `rvkit.fit_landscape`."""

    phenotype: str | None = None
    sigma: str | None = None
    split: str | None = None
    by: str | None = None

    fast: bool = False  # `rfa-fast` rather than `rfa`
    order: Any = "auto"  # or a number
    penalty: str = one_of("auto", "lasso", "hierarchical")
    link: str = one_of("sigmoid", *plugin_names("rvkit.rfa.links"))
    encoding: str = one_of("auto", "full", "binary")
    lambda_: Any = "cv"  # or one or more numbers
    folds: int = whole(5, 2, 1000)
    repeats: int = whole(1, 1, 100)

    lower: float | None = real(None)
    range: float | None = real(None, 0, low_excluded=True)
    refine: bool | None = None
    engine: str = one_of("rvkit", "glmnet")

    select: bool = False
    ablate: bool = False
    minimal: int | None = whole(None, 1)
    bootstrap: int | None = whole(None, 10)
    scheduler: str | None = None

    def validate(self) -> None:
        """Also settles the lambdas, and whether to refine."""
        super().validate()
        object.__setattr__(self, "lambda_", _checked_lambdas(self.lambda_))
        object.__setattr__(self, "order", _checked_order(self.order))
        if self.penalty == "hierarchical" and self.needs_lasso:
            self.refuse("needs `penalty='lasso'`", *self._lasso_options)
        if not self.fast:
            self.refuse("belongs to `fast=True`", *FAST_OPTIONS)
        if self.link == "none":
            self.refuse("has no meaning with `link='none'`", "lower", "range", *["refine"] * bool(self.refine))
        if self.engine == "glmnet" and self.link not in ("none", "sigmoid"):
            raise UsageError("`engine='glmnet'` fits only `link='sigmoid'` and none.")
        if self.refine is None:
            object.__setattr__(self, "refine", self.lower is None or self.range is None)

    @property
    def lambdas(self) -> tuple[float, ...]:
        """Those that the user gave; none stands for the automatic grid."""
        return () if self.lambda_ == "cv" else self.lambda_

    @property
    def cross_validates(self) -> bool:
        """One lambda needs no cross-validation, unless folds or an analysis that uses them are asked for."""
        asked = self.given & {"folds", "repeats"} or self.select or self.ablate or self.minimal
        return len(self.lambdas) != 1 or bool(asked) or self.chooses_order

    @property
    def needs_lasso(self) -> bool:
        """Whether an option is given that only the lasso has."""
        return bool(self._lasso_options)

    @property
    def _lasso_options(self) -> list[str]:
        further = [name for name in FURTHER_ANALYSES if getattr(self, name)]
        return [*further, *["lambda_"] * bool(self.lambdas), *["engine"] * (self.engine == "glmnet")]

    @property
    def chooses_order(self) -> bool:
        """A given lambda and the analyses of interactions take pairs, unless `auto` is asked for."""
        wants_pairs = self.lambdas or self.select or self.ablate or self.minimal
        return self.order == "auto" and ("order" in self.given or not wants_pairs)

    @property
    def fixed_order(self) -> int:
        """Where it is not chosen."""
        return PUBLISHED_ORDER if self.order == "auto" else self.order

    def settings(self) -> dict[str, Any]:
        """Without the options of the other command."""
        return {name: value for name, value in super().settings().items() if self.fast or name not in FAST_OPTIONS}


def _checked_order(value: Any) -> str | int:
    if isinstance(value, str) and value.lower() == "auto":
        return "auto"
    if not isinstance(value, numbers.Integral) or value < 1:
        raise UsageError(f"`order` must be 'auto', or a whole number from 1, not {value!r}.")
    return int(value)


def _checked_lambdas(value: Any) -> str | tuple[float, ...]:
    if isinstance(value, str) and value.lower() == "cv":
        return "cv"
    values = tuple(value) if hasattr(value, "__iter__") else (value,)
    if not values or not all(isinstance(lam, numbers.Real) and 0 <= float(lam) < math.inf for lam in values):
        raise UsageError(f"`lambda_` must be 'cv', or one or more numbers from 0, not {value!r}.")
    return tuple(map(float, values))
