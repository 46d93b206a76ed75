"""Whether the bulk of a scan's p-values is too small, as it is where relatives or ancestry are not accounted for."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, chdtri

FEWEST_SETS = 10
TOLERATED = 1.2
FALSE_ALARMS = 0.005  # the chance of one in a whole scan


class Inflation(NamedTuple):
    """Of one trait."""

    factor: float
    is_inflated: bool


def inflation(p_values: np.ndarray, n_traits: int) -> Inflation:
    """Lambda is the median of the p-values' chi-squares over its null expectation (Devlin and Roeder 1999).

    It counts as inflated where it is above `TOLERATED`, and a sign test finds too many p-values below one half.
    """
    tested = p_values[~np.isnan(p_values)]
    if not len(tested):
        return Inflation(np.nan, False)
    factor = float(chdtri(1, np.median(tested)) / chdtri(1, 0.5))
    chance = bdtrc(np.count_nonzero(tested < 0.5) - 1, len(tested), 0.5)
    return Inflation(
        factor, bool(len(tested) >= FEWEST_SETS and factor > TOLERATED and chance < FALSE_ALARMS / n_traits)
    )
