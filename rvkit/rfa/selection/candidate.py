"""One model that cross-validation has tried, and whether another clearly beats it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rvkit.rfa.coding.base import Coding
from rvkit.rfa.hierarchy.evidence import Learnt
from rvkit.rfa.selection.validation import ALL_ROWS, Stage, Study
from rvkit.rfa.solver.problem import Fit, predictions
from rvkit.rfa.solver.route import Route

CLEAR = 2.0  # standard errors
LEAST_GAIN = 0.01  # of the simpler model's squared error
LEAST_R2_GAIN = 5e-4


@dataclass(frozen=True, eq=False)
class Candidate:
    """A penalty, an order and limits for the bounds, fitted to every split. It has a `route` or is `learnt`."""

    coding: Coding
    study: Study
    stage: Stage
    curve: list[tuple[float, float, float]] = field(default_factory=list)  # lambda, R2 in and R2 out
    route: Route | None = None  # of the lasso
    learnt: Learnt | None = None  # from all rows, under the hierarchical penalty

    @property
    def penalty(self) -> str:
        """As the option spells it."""
        return "hierarchical" if self.learnt else "lasso"

    @property
    def fit(self) -> Fit:
        """Of all rows."""
        return self.stage.results[-1].fit

    @cached_property
    def held_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's mean prediction from the splits that test it, and its weighted squared error in them."""
        problem, (total, times, errors) = self.study.problem(ALL_ROWS), np.zeros((3, len(self.study.y)))
        for split, result in zip(self.study.splits, self.stage.results):
            predicted, (_, _, observed, weights) = predictions(problem, result.fit), self.study.sides(split)
            total += predicted * (weights > 0)
            times += weights > 0
            errors += weights * (observed - predicted) ** 2
        return total / np.where(times, times, np.nan), errors

    def with_its_own_weights(self) -> "Candidate":
        """Scored by 1 / (sigma^2 + the model's error). By 1 / sigma^2, a few exact rows would decide between models."""
        assert self.learnt
        weights = 1 / self.learnt.prior.assay_variances()
        study = replace(self.study, weights=weights / weights.mean())
        return replace(self, study=study, stage=Stage.of(study, np.nan, [result.fit for result in self.stage.results]))

    def gain_over(self, other: "Candidate", rows: np.ndarray | bool = True, power: float = 2) -> float:
        """The fall in these rows' held-out |error|^power, in standard errors across the genotypes."""
        falls = (other.held_out[1] ** (power / 2) - self.held_out[1] ** (power / 2)) * rows
        gains = np.bincount(self.coding.library.genotype, falls)
        return float(gains.mean() * np.sqrt(len(gains)) / (gains.std() or 1))

    def clearly_beats(self, simpler: "Candidate") -> bool:
        """By enough to matter, and by more than chance would give.

        Where few rows are active, they make squared errors too noisy to show a gain, so absolute ones count too.
        """
        least = max(LEAST_GAIN * (1 - simpler.stage.r2_out), LEAST_R2_GAIN)
        matters = self.stage.r2_out - simpler.stage.r2_out > least
        return matters and max(self.gain_over(simpler, power=power) for power in (1, 2)) > CLEAR
