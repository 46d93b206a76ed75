"""A trait and its covariates, for the samples that have them all."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Covariates:
    """Shared by all traits. A covariate of words has a column for each level."""

    values: np.ndarray  # genotyped samples x columns, NaN where missing
    are_groups: np.ndarray  # the columns whose numbers are only labels

    def design(self, rows: np.ndarray) -> np.ndarray:
        """These samples x columns to adjust for, with a column for each numbered group."""
        columns = []
        for values, is_groups in zip(self.values[rows].T, self.are_groups):
            columns += [values == level for level in np.unique(values)] if is_groups else [values]
        return np.column_stack(columns).astype(float)


@dataclass(frozen=True)
class Trait:
    """Cases and controls are 1 and 0."""

    label: str
    rows: np.ndarray  # the analysed samples among the genotyped ones, rising
    y: np.ndarray
    covariates: Covariates | None
