"""From the solver's fit to a model in the user's units, with its checks."""

from dataclasses import dataclass, field

import numpy as np

from rvkit.data.landscape import Genotypes
from rvkit.rfa import safeguards
from rvkit.rfa.design import cells
from rvkit.rfa.design.space import Space
from rvkit.rfa.model import Model, zero_mean
from rvkit.rfa.selection import validation
from rvkit.rfa.selection.ablation import Ablation
from rvkit.rfa.selection.validation import Stage, Study
from rvkit.rfa.solver.problem import Fit, predictions

RUNAWAY = 3.0  # an unpenalised effect this large, with no carrier between the bounds, has no finite optimum


@dataclass
class Fitted:
    """A model, how well it fits, and what the further analyses found."""

    model: Model
    lam: float
    r2: float
    converged: bool
    scores: np.ndarray  # in input order
    carriers: np.ndarray
    determined: np.ndarray
    within_range: float
    curvature: safeguards.Curvature
    ran_away: np.ndarray  # effects, largest first
    cv_r2: float | None = None
    n_splits: int = 0
    curve: list[tuple[float, float, float]] = field(default_factory=list)
    held_out: np.ndarray | None = None  # observed and predicted x test rows
    selection: list[tuple[int, float]] = field(default_factory=list)
    ablations: list[Ablation] = field(default_factory=list)
    minimal: list[tuple[int, float]] = field(default_factory=list)
    intervals: np.ndarray | None = None


@dataclass(frozen=True)
class Scale:
    """The solver sees a phenotype from 0 to 1, so no result depends on its zero or unit."""

    low: float
    span: float
    is_scaled: bool

    @property
    def of_scores(self) -> float:
        """The user's unit of a score, in the solver's."""
        return 1.0 if self.is_scaled else self.span

    @property
    def of_lambda(self) -> float:
        """The user's unit of lambda: that of the squared error over that of an effect."""
        return self.span**2 / self.of_scores

    def shrink(self, values: np.ndarray) -> np.ndarray:
        """Phenotypes as the solver sees them."""
        return (values - self.low) / self.span

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        """Intercept and effects, along the last axis, in the user's units."""
        return values * self.of_scores + np.eye(1, values.shape[-1])[0] * (0 if self.is_scaled else self.low)


def in_users_units(
    genotypes: Genotypes,
    study: Study,
    space: Space,
    codes: np.ndarray,
    rows: np.ndarray,
    scale: Scale,
    fit: Fit,
    lam: float,
) -> Fitted:
    """The zero-mean model of a fit to all rows. `rows` has the input row of each of the study's."""
    space, shift, effects = zero_mean(space, fit.effects[study.allowed])
    intercept = fit.intercept - study.design.offset @ fit.effects + shift
    coefficients = scale.coefficients(np.concatenate([[intercept], effects]))
    bounds = (scale.low + scale.span * fit.lower, scale.span * fit.range) if scale.is_scaled else (0.0, 1.0)
    model = Model(
        genotypes.states,
        tuple(genotypes.varying),
        space,
        float(coefficients[0]),
        coefficients[1:],
        study.workflow.link,
        *bounds,
        fit.shape,
        genotypes.wild_type,
        genotypes.complete,
        genotypes.columns,
        genotypes.first_position,
    )
    scores = scale.coefficients((fit.intercept + study.design.scores(fit.effects))[:, None])[:, 0]
    predicted, observed = model.phenotypes(scores), scale.low + scale.span * study.y
    inside = safeguards.within_range(model, predicted, scale.span * np.sqrt(fit.sse / len(rows)))
    carriers, determined = cells.carriers(space, codes, inside)
    ran_away = np.flatnonzero(~determined & (carriers > 0) & (np.abs(effects) > RUNAWAY) & (lam == 0))
    in_input_order = np.empty(len(rows))
    in_input_order[rows] = scores
    return Fitted(
        model,
        lam * scale.of_lambda,
        validation.r_squared(observed, predicted, study.weights),
        fit.converged and not len(ran_away),
        in_input_order,
        carriers,
        determined,
        float(inside.mean()),
        safeguards.curvature(observed, predicted, study.weights),
        ran_away[np.argsort(-np.abs(effects[ran_away]), kind="stable")],
    )


def held_out_predictions(study: Study, stage: Stage) -> np.ndarray:
    """Observed and predicted, of as many test rows as the data have rows."""
    parts: list[np.ndarray] = []
    for split, result in zip(study.splits, stage.results):
        if sum(part.shape[1] for part in parts) < len(study.y):
            _, _, observed, weights = study.sides(split)
            parts.append(np.array([observed, predictions(study.problem(split), result.fit)])[:, weights > 0])
    return np.hstack(parts)
