"""Standard errors of the mutations' effects, and what a model needs to say how sure a prediction is."""

from dataclasses import replace

import numpy as np

from rvkit.rfa.chemistry import NO_RESIDUE
from rvkit.rfa.coding.base import Coding, Terms
from rvkit.rfa.coding.cells import CellCoding
from rvkit.rfa.coding.wild_type import WildTypeCoding
from rvkit.rfa.design.latent import LatentDesign
from rvkit.rfa.hierarchy.posterior import Posterior
from rvkit.rfa.hierarchy.prior import OF_SCORE, noise_sources
from rvkit.rfa.library import Library
from rvkit.rfa.model import Uncertainty
from rvkit.rfa.penalties.hierarchical import Hierarchical
from rvkit.rfa.selection.candidate import Candidate
from rvkit.rfa.selection.validation import ALL_ROWS
from rvkit.rfa.solver.problem import Fit, Problem, predictions
from rvkit.runtime.parallel import Map

DRAWN_ENTRIES, FEWEST_DRAWS, MOST_DRAWS = 2_000_000, 40, 400  # the design's entries x draws
DRAWS_PER_TASK = 10
NOISE_ROUNDS = 30
TINY = 1e-12


def draw_mutation_effects(chosen: Candidate, seed: int, run: Map) -> np.ndarray:
    """Draws x sites x alphabet: errors of `mutation_effects`, from the posterior. The bounds' error is in them."""
    problem, fit = (chosen.learnt.problem, chosen.fit) if chosen.learnt else _normal_stand_in(chosen)
    assert isinstance(problem.design, LatentDesign)
    posterior = Posterior(problem, fit, chosen.study.workflow.finds_link)
    count = np.clip(DRAWN_ENTRIES // len(problem.design.arrays[0]), FEWEST_DRAWS, MOST_DRAWS)
    shared = posterior, problem.design, chosen.coding, seed
    return np.concatenate(list(run(_draw, shared, range(count // DRAWS_PER_TASK))))


def _draw(shared: tuple[Posterior, LatentDesign, Coding, int], task: int) -> np.ndarray:
    posterior, design, coding, seed = shared
    rng = np.random.default_rng([seed, 3, task])
    return np.array([coding.mutation_effects(design.loadings @ posterior.draw(rng)) for _ in range(DRAWS_PER_TASK)])


def _normal_stand_in(chosen: Candidate) -> tuple[Problem, Fit]:
    """For a lasso fit: a normal prior with each order's mean squared effect as its variance."""
    study, coding, fit = chosen.study, chosen.coding, chosen.fit
    assert isinstance(coding, CellCoding)
    design, effects = LatentDesign.without_sharing(coding.design), fit.effects[study.allowed]
    orders = coding.space.orders[coding.space.term_of]
    variances = np.bincount(orders, effects**2)[orders] / np.bincount(orders)[orders]
    penalty = Hierarchical(1 / np.maximum(variances, TINY))
    weights = study.weights / (_noise_terms(chosen, held_out=False) @ noise_sources(study.problem(ALL_ROWS), fit))
    intercept = fit.intercept - study.design.offset @ fit.effects + design.offset @ effects
    problem = replace(study.problem(ALL_ROWS), design=design, weights=weights, penalty=penalty)
    return problem, replace(fit, effects=effects, intercept=intercept)


def of_scan(chosen: Candidate, effects: np.ndarray, draws: np.ndarray) -> Uncertainty:
    """Under the wild-type coding, in the solver's units.

    A draw's error in the mean and in the scale of all mutations is offset by the intercept and the bounds,
    so it hardly moves a prediction, and is taken out.
    """
    assert isinstance(chosen.coding, WildTypeCoding) and chosen.learnt
    coding, library, prior = chosen.coding, chosen.coding.library, chosen.learnt.prior
    grid = coding.mutation_effects(effects)
    is_mutation = np.arange(grid.shape[1]) != coding.wild_letters[:, None]
    common = np.array([is_mutation.ravel(), grid.ravel()]).T
    carried = np.unique(library.mutants.mutations)
    errors = draws.reshape(len(draws), -1).T
    errors = errors - common @ np.linalg.lstsq(common[carried], errors[carried], rcond=None)[0]
    site_means = [row[letters].mean() for row, letters in zip(grid, library.letters)]
    guesses = grid - np.pad(site_means, (0, grid.shape[1]))[:, None]
    guesses[:, _are_no_residues(library) & ~np.isin(np.arange(grid.shape[1]), carried % grid.shape[1])] = np.nan
    return Uncertainty(
        library.alphabet,
        guesses,
        (errors**2).mean(axis=1).reshape(grid.shape),
        float(np.mean(prior.assay_variances())),
        float(prior.noise[OF_SCORE]),
        float(prior.variances[-1]) if coding.pairs else 0.0,
    )


def of_cells(chosen: Candidate, terms: Terms) -> Uncertainty:
    """Under the reference-free coding, in the solver's units: the errors of the held-out rows, whatever their cause.

    An unmeasured state gets its site's mean, give or take the spread of the site's states.
    """
    library, n_letters = chosen.coding.library, len(chosen.coding.library.alphabet)
    guesses, variances = np.zeros((2, len(library.states) + n_letters, n_letters))
    guesses[len(library.states) :] = np.nan
    guesses[:, _are_no_residues(library)] = np.nan
    for term, block in terms.space.blocks(terms.effects):
        for site in term:
            count = library.n_states[site]
            variances[site] += np.mean(block**2) * (count + 1) / (count - 1)
    for row, letters in zip(variances, library.letters):
        row[letters] = 0
    assay, of_score = _noise_terms(chosen, held_out=bool(chosen.study.splits)).tolist()
    return Uncertainty(library.alphabet, guesses, variances, assay, of_score, 0.0)


def _are_no_residues(library: Library) -> np.ndarray:
    """Stops and gaps, about which a site's other states say nothing."""
    return np.isin(library.alphabet, list(NO_RESIDUE))


def _noise_terms(chosen: Candidate, held_out: bool) -> np.ndarray:
    """a and b of the variance a + b slope^2 that makes the rows' errors most likely.

    In sample, the squared residuals are raised by rows / (rows - effects that are not 0).
    """
    study, fit, n_rows = chosen.study, chosen.fit, len(chosen.study.y)
    problem = study.problem(ALL_ROWS)
    if held_out:
        squares = study.weights * np.nan_to_num(study.y - chosen.held_out[0]) ** 2
    else:
        left = max(n_rows - np.count_nonzero(fit.effects) - 1, 1)
        squares = study.weights * (study.y - predictions(problem, fit)) ** 2 * n_rows / left
    sources, squares = noise_sources(problem, fit), squares + TINY
    terms = squares.mean() / (2 * sources.mean(axis=1) + TINY)
    for _ in range(NOISE_ROUNDS):
        weights = 1 / (terms @ sources)
        terms *= (sources @ (squares * weights**2)) / (sources @ weights + TINY)
    return terms
