"""From the solver's fit to a model in the user's units, with its checks."""

from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.rfa import safeguards, uncertainty
from rvkit.rfa.coding.base import Terms
from rvkit.rfa.coding.wild_type import WildTypeCoding
from rvkit.rfa.design import cells
from rvkit.rfa.design.latent import LatentDesign
from rvkit.rfa.library import Library
from rvkit.rfa.model import Model, Uncertainty
from rvkit.rfa.mutation_table import Mutations
from rvkit.rfa.selection import validation
from rvkit.rfa.selection.ablation import Ablation
from rvkit.rfa.selection.candidate import Candidate
from rvkit.rfa.selection.validation import ALL_ROWS
from rvkit.rfa.solver.problem import predictions
from rvkit.rfa.variance import Shares
from rvkit.runtime.parallel import Map, Progress

RUNAWAY = 3.0  # an unpenalised effect this large, with no carrier between the bounds, has no finite optimum


@dataclass
class Fitted:
    """A model, how well it fits, and what the further analyses found."""

    model: Model
    penalty: str
    lam: float | None  # of the lasso
    r2: float
    converged: bool
    scores: np.ndarray  # in input order
    carriers: np.ndarray
    determined: np.ndarray  # these two follow `model.all_effects`
    shares: Shares
    mutations: Mutations | None  # where there is a wild type
    within_range: float
    curvature: safeguards.Curvature | None
    ran_away: np.ndarray  # effects, largest first
    cv_r2: float | None = None
    n_splits: int = 0
    curve: list[tuple[float, float, float]] = field(default_factory=list)
    held_out: np.ndarray | None = None  # observed and predicted x test rows
    held_out_means: np.ndarray | None = None  # each row's prediction, in input order
    r2_by_order: dict[int, float] = field(default_factory=dict)
    r2_by_penalty: dict[str, float] = field(default_factory=dict)  # both out of sample, of the models that were tried
    pairs_too_many: bool = False  # to be tried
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

    def restore(self, values: np.ndarray) -> np.ndarray:
        """The reverse of `shrink`."""
        return self.low + self.span * values

    def uncertainty(self, known: Uncertainty) -> Uncertainty:
        """In the user's units."""
        squared = self.of_scores**2
        scaled = known.guesses * self.of_scores, known.variances * squared, known.assay * self.span**2
        return Uncertainty(known.alphabet, *scaled, known.of_score * squared, known.of_pair * squared)

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        """Intercept and effects, along the last axis, in the user's units."""
        return values * self.of_scores + np.eye(1, values.shape[-1])[0] * (0 if self.is_scaled else self.low)


def in_users_units(chosen: Candidate, scale: Scale, seed: int, run: Map, progress: Progress) -> Fitted:
    """The zero-mean model of the fit to all rows, and its checks."""
    study, fit, coding, library = chosen.study, chosen.fit, chosen.coding, chosen.coding.library
    design = study.design
    effects = design.loadings @ fit.effects if isinstance(design, LatentDesign) else fit.effects[study.allowed]
    terms = coding.terms(effects)
    model, mutations, known = _model(chosen, terms, scale), None, None
    if library.wild_type:
        progress("Standard errors", 0, None)
        draws = uncertainty.draw_mutation_effects(chosen, seed, run)
        estimates, errors = coding.mutation_effects(effects), np.sqrt((draws**2).mean(axis=0))
        mutations = Mutations.of(model, library, scale.of_scores * estimates, scale.of_scores * errors)
        if isinstance(coding, WildTypeCoding):
            known = uncertainty.of_scan(chosen, effects, draws)
    model = replace(model, uncertainty=scale.uncertainty(known or uncertainty.of_cells(chosen, terms)))

    scores = scale.coefficients((fit.intercept + study.design.scores(fit.effects))[:, None])[:, 0]
    predicted, observed = model.phenotypes(scores), scale.restore(study.y)
    noise = np.sqrt(np.average((observed - predicted) ** 2, weights=study.weights))
    inside = safeguards.within_range(model, predicted, noise)
    carriers, determined = _carriers(model, library, inside)
    is_free = (~determined & (carriers > 0))[: model.space.size] & (chosen.stage.lam == 0)
    ran_away = np.flatnonzero(is_free & (np.abs(terms.effects) > RUNAWAY))
    result = Fitted(
        model,
        chosen.penalty,
        chosen.stage.lam * scale.of_lambda if chosen.route else None,
        validation.r_squared(observed, predicted, study.weights),
        fit.converged and not len(ran_away),
        library.in_input_order(scores),
        carriers,
        determined,
        Shares.of(model, library, scores, carriers),
        mutations,
        float(inside.mean()),
        safeguards.curvature(observed, predicted, study.weights, library),
        ran_away[np.argsort(-np.abs(terms.effects[ran_away]), kind="stable")],
    )
    if study.splits:
        stage = chosen.stage
        result.cv_r2, result.n_splits = stage.r2_out, len(study.splits)
        curve = chosen.curve or [(np.nan, stage.r2_in, stage.r2_out)]
        result.curve = [(lam * scale.of_lambda, r2_in, r2_out) for lam, r2_in, r2_out in curve]
        result.held_out = scale.restore(_held_out_pairs(chosen))
        result.held_out_means = library.in_input_order(scale.restore(chosen.held_out[0]))
    return result


def _model(chosen: Candidate, terms: Terms, scale: Scale) -> Model:
    study, fit, library = chosen.study, chosen.fit, chosen.coding.library
    genotypes = library.genotypes
    intercept = fit.intercept - study.design.offset @ fit.effects + terms.shift
    coefficients = scale.coefficients(np.concatenate([[intercept], terms.effects]))
    bounds = (scale.low + scale.span * fit.lower, scale.span * fit.range) if scale.is_scaled else (0.0, 1.0)
    return Model(
        genotypes.states,
        tuple(genotypes.varying),
        terms.space,
        float(coefficients[0]),
        coefficients[1:],
        study.workflow.link,
        *bounds,
        fit.shape,
        library.wild_type,
        genotypes.complete,
        genotypes.columns,
        genotypes.first_position,
        genotypes.offset,
        terms.pairs and replace(terms.pairs, effects=terms.pairs.effects * scale.of_scores),
    )


def _carriers(model: Model, library: Library, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many rows carry each effect, and whether one of them lies between the bounds."""
    carriers, determined = cells.carriers(model.space, library.codes, inside)
    if not model.pairs:
        return carriers, determined
    rows, places = model.pairs.entries(library.mutants)
    return np.append(carriers, np.bincount(places)), np.append(determined, np.bincount(places, inside[rows]) > 0)


def _held_out_pairs(chosen: Candidate) -> np.ndarray:
    """Observed and predicted, of as many test rows as the data have rows."""
    study, problem, parts = chosen.study, chosen.study.problem(ALL_ROWS), []
    for split, result in zip(study.splits, chosen.stage.results):
        _, _, observed, weights = study.sides(split)
        parts.append(np.array([observed, predictions(problem, result.fit)])[:, weights > 0])
        if sum(part.shape[1] for part in parts) >= len(study.y):
            break
    return np.hstack(parts)
