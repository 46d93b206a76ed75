"""The score test of a sample's count of rare alleles. It adds them up where samples carry several."""

import numpy as np

from rvkit.rare.burden.burdens import BURDEN_COLUMNS
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.set_tests.base import Outcome, SetTest


class Burden(SetTest):
    """See `rvkit.rare.burden`."""

    def run(self, null: NullModel, rng: np.random.Generator) -> Outcome:
        """Of the set's first burden, which has all its rare variants."""
        figures, signs = self.gene.burdens.test(null)
        return Outcome(float(figures[0, BURDEN_COLUMNS.index("p_value")]), int(signs[0]))
