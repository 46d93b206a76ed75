"""Binary spaces: X e, X'r and the whole Gram matrix each come from one Walsh-Hadamard transform."""

from dataclasses import dataclass, replace

import numpy as np

from rvkit.rfa.design.space import Space
from rvkit.rfa.solver.lasso import Gram
from rvkit.runtime.jit import kernel


@kernel("void(f8[::1])")
def _transform(values: np.ndarray) -> None:
    """In place, two levels at a time."""
    n, span = len(values), 1
    if n >= 4:
        for i in range(0, n, 4):
            a, b = values[i] + values[i + 1], values[i] - values[i + 1]
            c, d = values[i + 2] + values[i + 3], values[i + 2] - values[i + 3]
            values[i], values[i + 1], values[i + 2], values[i + 3] = a + c, b + d, a - c, b - d
        span = 4
    while 4 * span <= n:
        for start in range(0, n, 4 * span):
            p, q = values[start : start + span], values[start + span : start + 2 * span]
            r, s = values[start + 2 * span : start + 3 * span], values[start + 3 * span : start + 4 * span]
            for i in range(span):
                a, b, c, d = p[i] + q[i], p[i] - q[i], r[i] + s[i], r[i] - s[i]
                p[i], q[i], r[i], s[i] = a + c, b + d, a - c, b - d
        span *= 4
    if span < n:
        p, q = values[:span], values[span:]
        for i in range(span):
            p[i], q[i] = p[i] + q[i], p[i] - q[i]


@kernel("void(f8[::1], u4[::1], f8[:, ::1])")
def _gather_gram(spectrum: np.ndarray, masks: np.ndarray, gram: np.ndarray) -> None:
    for j in range(len(masks)):
        for k in range(len(masks)):
            gram[j, k] = spectrum[masks[j] ^ masks[k]]


@dataclass(frozen=True, eq=False)
class WalshDesign:
    """Column S is (-1)^|S & corner|, so the product of two columns is column S xor T (Fino and Algazi 1976)."""

    n_corners: int
    corners: np.ndarray  # of each genotype: a bit for each site that has its first state
    masks: np.ndarray  # of each column: a bit for each of its sites

    @classmethod
    def of(cls, space: Space, genotypes: np.ndarray) -> "WalshDesign":
        """For sites x rows of 0 and 1."""
        corners = np.zeros(genotypes.shape[1], np.intp)
        for states in genotypes:
            corners = 2 * corners + (states == 0)
        masks = [sum(1 << (len(genotypes) - 1 - site) for site in term) for term in space.terms]
        return cls(1 << len(genotypes), corners, np.array(masks, np.uint32))

    @property
    def offset(self) -> np.ndarray:
        """No column has a constant taken out."""
        return np.zeros(len(self.masks))

    def scores(self, effects: np.ndarray) -> np.ndarray:
        """X effects."""
        values = np.zeros(self.n_corners)
        values[self.masks] = effects
        _transform(values)
        return values.take(self.corners)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """X' values."""
        return self._spectrum(values)[self.masks]

    def squares(self, weights: np.ndarray) -> np.ndarray:
        """Every entry of X is 1 or -1."""
        return np.full(len(self.masks), weights.sum())

    def curvature(self, weights: np.ndarray, others: np.ndarray, columns: np.ndarray, most_gram: int) -> Gram:
        """Gram[S, T] is the transform of the weights at S xor T."""
        masks, gram = self.masks[columns], np.empty((len(columns), len(columns)))
        _gather_gram(self._spectrum(weights), masks, gram)
        return Gram(gram, np.array([self._spectrum(other)[masks] for other in others]))

    def subset(self, columns: np.ndarray) -> "WalshDesign":
        """Only these columns."""
        return replace(self, masks=self.masks[columns])

    def _spectrum(self, values: np.ndarray) -> np.ndarray:
        spectrum = np.bincount(self.corners, values, self.n_corners)
        _transform(spectrum)
        return spectrum
