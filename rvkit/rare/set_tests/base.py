"""What a test of a whole set must provide, and how the tests' p-values are combined.

A test's column is `p_` and its module's name.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rvkit.data.masks import Masks
from rvkit.parameters import load_plugin, plugin_names
from rvkit.rare.averaging.model import BinModel
from rvkit.rare.bins import Bin
from rvkit.rare.burden.burdens import Burdens
from rvkit.rare.cohort import Classified, Cohort
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import RareParameters

MAIN_TEST = "p_bin"  # it has the share of the error rate that the others leave
SHARED_UP_TO = 0.02  # at higher error rates, the others' parts grow no further


@dataclass(frozen=True)
class GeneSet:
    """One set in the samples of one or more traits."""

    variants: Classified
    cohort: Cohort
    annotations: list[str]  # of the cohort's features; empty where there is none
    parameters: RareParameters
    masks: Masks

    @functools.cached_property
    def burdens(self) -> Burdens:
        """Of all its rare variants, and then of each mask."""
        columns = self.cohort.rare_columns
        allele_counts = self.variants.calls.allele_counts()[columns]
        members = self.masks.members(self.annotations, self.variants.frequencies[columns], allele_counts)
        return Burdens(self.cohort, np.vstack([np.ones(len(columns), bool), members]), allele_counts)

    @functools.cached_property
    def bin_model(self) -> BinModel:
        """For the average over all bins."""
        return BinModel.of(self.cohort, self.annotations)


class Finding(NamedTuple):
    """What explains an association."""

    bin: Bin
    probabilities: np.ndarray  # that each of the cohort's features has an effect
    signs: np.ndarray  # of that effect


class Outcome(NamedTuple):
    """Of one test. What it leaves out is taken from the average over all bins."""

    p_value: float  # NaN where the set has nothing for it to test
    sign: int | None = None
    finding: Finding | None = None


@dataclass(frozen=True)
class SetTest(ABC):
    """Made once for a set, so that what it caches serves every trait with the same samples."""

    share: ClassVar[float] = 0.05  # of the error rate
    gene: GeneSet

    @abstractmethod
    def run(self, null: NullModel, rng: np.random.Generator) -> Outcome:
        """For one trait."""


@functools.cache
def set_tests() -> dict[str, type[SetTest]]:
    """By their columns' names."""
    package = "rvkit.rare.set_tests"
    return {f"p_{name.replace('-', '_')}": load_plugin(package, name, SetTest) for name in plugin_names(package)}


def combine(p_values: Mapping[str, float]) -> tuple[float, str]:
    """The least error rate at which some test rejects, and that test.

    At the rate a, a further test with the share w gets w min(a, 0.02), and the main test gets the rest.
    That is Bonferroni's rule, so it holds under any dependence. Large p-values are the main test's, moved
    by at most 0.02 sum w, so under the null they stay nearly uniform.
    """
    shares = {name: set_tests()[name].share for name, p in p_values.items() if name != MAIN_TEST and not math.isnan(p)}
    given_away, main = sum(shares.values()), p_values[MAIN_TEST]
    rates = {MAIN_TEST: min(main / (1 - given_away), main + given_away * SHARED_UP_TO, 1)}
    rates |= {name: rate for name, share in shares.items() if (rate := p_values[name] / share) <= SHARED_UP_TO}
    return min((rate, name) for name, rate in rates.items())
