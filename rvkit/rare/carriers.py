"""Two-sided tests of whether some samples, such as a bin's carriers, differ in the trait. All give log p."""

import math

import numpy as np

from rvkit.rare.trait import Trait, normal_scores


class CarrierTest:
    """Within all samples, or within those that share one genotype of a common feature."""

    def __init__(self, trait: Trait, within: np.ndarray | None = None) -> None:
        self._trait, self._within = trait, within
        rows = slice(None) if within is None else within
        self._n = len(trait.y) if within is None else int(np.count_nonzero(within))
        if trait.quantitative:
            self._values = trait.ranked
            if within is not None and self._n:
                self._values = np.zeros(len(trait.y))
                self._values[rows] = normal_scores(trait.standardised[rows])
            return
        self._cases, self._values = int(trait.y[rows].sum()), trait.mean
        if not trait.plain and within is not None and 0 < self._cases < self._n:  # the genotype's own effect
            self._values = _tilted(trait.mean, _saddlepoint(trait.mean[rows], self._cases))

    def log_p(self, carriers: np.ndarray) -> float:
        if self._within is not None:
            carriers = carriers[self._within[carriers]]
        count, trait = len(carriers), self._trait
        if count in (0, self._n) or (not trait.quantitative and self._cases in (0, self._n)):
            return 0.0
        if trait.quantitative:
            spread = math.sqrt(count * (self._n - count) / (self._n - 1))
            return math.log(2) + _log_normal_tail(abs(self._values[carriers].sum()) / spread)
        cases = int(trait.y[carriers].sum())
        if trait.plain:
            return _log_fisher(trait.log_gammas[1], self._n, self._cases, count, cases)
        chances = self._values[carriers]
        if cases < chances.sum():
            chances, cases = 1 - chances, count - cases
        return min(0.0, math.log(2) + _log_upper_tail(chances, cases))


def _log_fisher(factorials: np.ndarray, n: int, all_cases: int, carriers: int, cases: int) -> float:
    """Fisher's exact test: the chance of all tables no likelier than this one."""
    k = np.arange(max(0, carriers + all_cases - n), min(carriers, all_cases) + 1)
    logs = -(
        factorials[k] + factorials[all_cases - k] + factorials[carriers - k] + factorials[n - all_cases - carriers + k]
    )
    own, top = logs[cases - k[0]], logs.max()
    return min(0.0, own - top + math.log(np.exp(logs[logs <= own + 1e-7] - own).sum() / np.exp(logs - top).sum()))


def _log_upper_tail(chances: np.ndarray, cases: int) -> float:
    """That independent samples with these chances hold at least this many cases (Barndorff-Nielsen's form).

    It leaves out that the null model was fitted to the same samples, which errs on the safe side.
    """
    if cases == len(chances):
        return float(np.log(chances).sum())
    if cases - 0.5 <= chances.sum() + 1e-3:
        return math.log(0.5)
    tilt = _saddlepoint(chances, cases - 0.5)
    tilted = _tilted(chances, tilt)
    root = math.sqrt(max(2 * (tilt * (cases - 0.5) - np.log1p(chances * math.expm1(tilt)).sum()), 1e-12))
    wald = 2 * math.sinh(tilt / 2) * math.sqrt(tilted @ (1 - tilted))
    return _log_normal_tail(root + math.log(wald / root) / root)


def _saddlepoint(chances: np.ndarray, total: float) -> float:
    """The shift of the log-odds at which the chances sum to `total`."""
    tilt, reach = 0.0, 2.0
    for _ in range(100):
        tilted = _tilted(chances, tilt)
        step = (total - tilted.sum()) / (tilted @ (1 - tilted))
        tilt, reach = tilt + max(-reach, min(step, reach)), 0.95 * reach
        if abs(step) < 1e-9:
            break
    return tilt


def _tilted(chances: np.ndarray, tilt: float) -> np.ndarray:
    return chances * math.exp(tilt) / (1 + chances * math.expm1(tilt))


def _log_normal_tail(z: float) -> float:
    return math.log(math.erfc(z / math.sqrt(2)) / 2) if z < 30 else -z * z / 2 - math.log(z * math.sqrt(2 * math.pi))
