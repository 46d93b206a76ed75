"""From dosages to calls, by plink2's rule, so that a file gives the same calls before and after conversion."""

import numpy as np

from rvkit.notes import note

MOST_DISTANCE = 0.1
ROUNDING = 1e-6  # so that a dosage written as 0.9 is near enough


def hard_calls(dosages: np.ndarray) -> np.ndarray:
    """The nearest whole number of alleles; or -1 if none is near enough, or the dosage is NaN."""
    nearest = np.rint(dosages)
    is_near = (np.abs(dosages - nearest) <= MOST_DISTANCE + ROUNDING) & (nearest <= 2)
    return np.where(is_near, nearest, -1).astype(np.int8)


def note_rule() -> None:
    """For the summary."""
    note(
        f"A dosage within {MOST_DISTANCE} of 0, 1 or 2 is that call, and any other is a missing call, "
        "so uncertain carriers are left out."
    )
