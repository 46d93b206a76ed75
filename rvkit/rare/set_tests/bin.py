"""The main test of a set: its Bayes factor, averaged over all bins."""

import numpy as np

from rvkit.rare.averaging.p_value import p_value
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.set_tests.base import Outcome, SetTest


class AllBins(SetTest):
    """See `rvkit.rare.averaging`."""

    def run(self, null: NullModel, rng: np.random.Generator) -> Outcome:
        """With at most `permutations` draws."""
        model = self.gene.bin_model
        return Outcome(p_value(model.prior, model.likelihood(null), self.gene.parameters.permutations or 0, rng))
