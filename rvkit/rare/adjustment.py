"""The covariates that depend on the genotypes: the offsets of a chromosome, and the variants to condition on."""

from dataclasses import dataclass, replace

import numpy as np

from rvkit.data.calls import MISSING, Calls
from rvkit.data.variants import Variants
from rvkit.errors import DataError
from rvkit.files.cohort.source import Genotypes
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.study import Study
from rvkit.wording import listing


@dataclass(frozen=True)
class Adjustment:
    """Of one study."""

    study: Study
    variants: Variants
    columns: np.ndarray  # of the variants that `condition` names
    counts: np.ndarray  # samples x those variants
    samples: np.ndarray  # among the genotyped ones

    @classmethod
    def of(cls, study: Study, genotypes: Genotypes, samples: np.ndarray) -> "Adjustment":
        """These samples include every trait's."""
        variants, names = genotypes.variants, study.parameters.condition
        found = variants.find(names) if names else {}
        if absent := [name for name, columns in found.items() if not columns]:
            raise DataError(
                f"`condition` names what {study.source.name} lacks ({listing(absent)}); give IDs or chr:pos:ref:alt, "
                "and add the file that has them."
            )
        columns = np.array(sorted(set().union(*found.values())), np.int64)
        counts = imputed_counts(genotypes.loader(columns)(samples)) if names else np.zeros((len(samples), 0))
        return cls(study, variants, columns, counts, samples)

    def chromosome(self, columns: np.ndarray) -> str | None:
        """The one that the offsets of these variants leave out; None where it makes no difference."""
        return self.variants.places.start(columns)[0] if self.study.predictions else None

    def with_offsets(self, chromosome: str | None) -> list[NullModel]:
        """Each trait's model. A prediction is a covariate, so neither its scale nor its transformation matters."""
        pairs = zip(self.study.nulls, self.study.predictions)
        return [null.refitted(own.without(chromosome)[:, None]) for null, own in pairs] or self.study.nulls

    def conditioned(self, nulls: list[NullModel]) -> list[NullModel]:
        """Each trait's model, with the variants too."""
        if not len(self.columns):
            return nulls
        rows = (np.searchsorted(self.samples, trait.rows) for trait in self.study.traits)
        return [null.refitted(self.counts[own]) for null, own in zip(nulls, rows)]

    def applied(self, chromosome: str | None) -> Study:
        """The study with both in its models."""
        return replace(self.study, nulls=self.conditioned(self.with_offsets(chromosome)), predictions=[])


def imputed_counts(calls: Calls) -> np.ndarray:
    """Samples x variants, where a missing call is its variant's mean."""
    counts = calls.matrix.toarray().astype(float)
    is_called = counts != MISSING
    means = counts.sum(axis=0, where=is_called) / np.maximum(is_called.sum(axis=0), 1)
    return np.where(is_called, counts, means)
