"""A set's variants as the average over all bins sees them, whatever the trait."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from rvkit.data.annotations import annotation_classes
from rvkit.rare.averaging.likelihood import Carriers, Likelihood
from rvkit.rare.averaging.posterior import Posterior
from rvkit.rare.averaging.prior import Prior
from rvkit.rare.cohort import Cohort
from rvkit.rare.null_models.base import NullModel

CHANCE_LEAD = 5.0  # in log Bayes factor, that samples who carry two unlinked variants can give either order


@dataclass(frozen=True)
class BinModel:
    """A sample that carries several variants is given to the severest, and among those to the rarest."""

    cohort: Cohort
    carriers: Carriers
    prior: Prior

    @classmethod
    def of(cls, cohort: Cohort, annotations: Sequence[str]) -> "BinModel":
        """With a label for each of the cohort's features, which is empty where it has none."""
        (classes, severities), counts = annotation_classes(annotations), np.diff(cohort.rare.indptr)
        order = np.lexsort((counts, classes))
        return cls(cohort, Carriers.of(cohort, order), Prior.of(classes[order], severities, counts[order]))

    def likelihood(self, null: NullModel) -> Likelihood:
        """For this trait."""
        return Likelihood.of(self.carriers, self.cohort, null)

    def posterior(self, null: NullModel) -> Posterior:
        """For the features in the cohort's order.

        A variant whose carriers went to a linked one would seem idle, and the other certain. So the
        probabilities are averaged with those where samples go to the last variant, by their Bayes factors.
        """
        features = self.carriers.features
        first = Posterior.of(self.prior, self.likelihood(null))
        last = Posterior.of(self.prior, Likelihood.of(Carriers.of(self.cohort, features, True), self.cohort, null))
        lead = first.log_bayes_factor - last.log_bayes_factor
        weight, places = expit(np.sign(lead) * max(abs(lead) - CHANCE_LEAD, 0)), np.argsort(features)
        up, down = weight * first.up + (1 - weight) * last.up, weight * first.down + (1 - weight) * last.down
        twins = self._twins
        up, down = ((np.bincount(twins, own) / np.bincount(twins))[twins] for own in (up, down))
        return Posterior(first.log_bayes_factor, up[places], down[places])

    @cached_property
    def _twins(self) -> np.ndarray:
        """A number for each variant; those of one class with the same carriers share it."""
        indptr, rows, _ = self.cohort.by_feature
        numbers: dict[tuple[int, bytes], int] = {}
        variants = zip(self.prior.classes.tolist(), self.carriers.features.tolist())
        keys = ((kind, rows[indptr[feature] : indptr[feature + 1]].tobytes()) for kind, feature in variants)
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
