"""A whole reference-free analysis, from genotypes and phenotypes to a model and its checks."""

from dataclasses import replace

import numpy as np

from rvkit.data.landscape import Landscape
from rvkit.errors import DataError
from rvkit.rfa.design.base import make_design
from rvkit.rfa.design.space import Space, of_terms, up_to_order
from rvkit.rfa.fitted import Fitted, Scale, held_out_predictions, in_users_units
from rvkit.rfa.links.base import link_named
from rvkit.rfa.parameters import LandscapeParameters
from rvkit.rfa.penalties.lasso import Lasso
from rvkit.rfa.penalties.standardised_lasso import StandardisedLasso
from rvkit.rfa.selection import ablation, bootstrap, interactions, minimal, validation
from rvkit.rfa.selection.validation import ALL_ROWS, NEGLIGIBLE, Study
from rvkit.rfa.solver.escape import best_nearby
from rvkit.rfa.solver.problem import EXACT
from rvkit.rfa.solver.route import final_effort, plan_route
from rvkit.rfa.solver.workflow import Workflow
from rvkit.runtime import machine
from rvkit.runtime.parallel import Map, Progress
from rvkit.wording import listing

FEWEST_ROWS = 3
KEY_BITS = 62
Combinations = tuple[tuple[int, ...], ...]  # of site numbers


def analyse(
    data: Landscape,
    parameters: LandscapeParameters,
    site_combinations: Combinations | None,
    run: Map,
    progress: Progress,
) -> Fitted:
    """Find the link, choose lambda, fit all rows, and make the further analyses that were asked for."""
    _require_fittable(data, parameters)
    space = _space(data, parameters, site_combinations)
    codes = data.genotypes.codes[[len(states) > 1 for states in data.genotypes.states.values()]]
    rows, genotype = _sorted_rows(codes, data.phenotypes)
    codes = codes.take(rows, axis=1)
    scale = Scale(float(data.phenotypes.min()), float(np.ptp(data.phenotypes)), link_named(parameters.link).is_scaled)
    study = _study(data, parameters, space, codes, rows, genotype, scale)

    progress("Finding the link", 0, None)
    route = plan_route(study.workflow, study.problem(ALL_ROWS), space.orders[space.term_of], run)
    study = replace(study, workflow=replace(study.workflow, anchor=route.pilot))
    lambdas = {lam / scale.of_lambda: lam for lam in parameters.lambdas}
    stage, curve = validation.search_lambda(study, route, list(lambdas), run, progress)
    selection: list[tuple[int, float]] = []
    if parameters.select:
        stage, allowed, selection = interactions.select(study, space, stage, run, progress)
        study = replace(study, allowed=allowed)
    fit = stage.results[-1].fit
    progress("Fitting", 0, None)
    fit = study.workflow.fit(study.problem(ALL_ROWS), fit, stage.lam, EXACT if lambdas else final_effort(fit))
    if lambdas and study.workflow.joint and scale.is_scaled and final_effort(fit) is EXACT:
        fit = best_nearby(study.problem(ALL_ROWS), fit, stage.lam)

    kept = of_terms(space.n_states, [space.terms[t] for t in np.unique(space.term_of[study.allowed])], space.binary)
    result = in_users_units(data.genotypes, study, kept, codes, rows, scale, fit, stage.lam)
    result.selection = selection
    result.lam = lambdas[stage.lam] if lambdas else result.lam
    if study.splits:
        result.cv_r2, result.n_splits = stage.r2_out, len(study.splits)
        result.curve = [(lam * scale.of_lambda, r2_in, r2_out) for lam, r2_in, r2_out in curve]
        result.held_out = scale.low + scale.span * held_out_predictions(study, stage)
    if parameters.ablate:
        result.ablations = ablation.ablate(study, space, stage, run, progress)
    if parameters.minimal:
        progress("Minimal models", 0, None)
        model = result.model
        result.minimal = minimal.minimal_models(
            study, codes, model.space, model.effects, parameters.minimal, route, stage.lam, run
        )
    if parameters.bootstrap:
        lam = NEGLIGIBLE * route.start
        ends = bootstrap.intervals(study, kept, fit, lam, parameters.bootstrap, parameters.seed, run, progress)
        result.intervals = scale.coefficients(ends)
    return result


def _require_fittable(data: Landscape, parameters: LandscapeParameters) -> None:
    if len(data.phenotypes) < FEWEST_ROWS or not data.genotypes.varying:
        raise DataError(f"a fit needs at least {FEWEST_ROWS} rows with a phenotype, and genotypes that differ.")
    if np.ptp(data.phenotypes) == 0:
        raise DataError("every genotype has the same phenotype; check the phenotype column.")
    if parameters.lower is not None:
        lower, upper = parameters.lower, parameters.lower + (parameters.range or np.inf)
        if data.phenotypes.max() <= lower or data.phenotypes.min() >= upper:
            extremes = f"{data.phenotypes.min():g} to {data.phenotypes.max():g}"
            raise DataError(f"the phenotypes ({extremes}) all lie outside the bounds; check `lower` and `range`.")


def _space(data: Landscape, parameters: LandscapeParameters, site_combinations: Combinations | None) -> Space:
    varying = data.genotypes.varying
    n_states = [len(states) for states in varying.values()]
    if parameters.encoding == "binary" and max(n_states) > 2:
        many = listing(site for site, states in varying.items() if len(states) > 2)
        raise DataError(f"`encoding='binary'` needs two states at each site, but site {many} has more; use full.")
    binary = max(n_states) == 2 and parameters.encoding != "full"
    if site_combinations is None:
        return up_to_order(n_states, parameters.order, binary)
    index = {site: i for i, site in enumerate(varying)}
    return of_terms(n_states, [tuple(sorted(index[s] for s in sites)) for sites in site_combinations], binary)


def _sorted_rows(codes: np.ndarray, phenotypes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that the file's own does not affect, and along it the number of each distinct genotype."""
    keys, room = [np.zeros(codes.shape[1], np.int64)], KEY_BITS
    for line in codes:
        bits = int(line.max()).bit_length()
        if bits > room:
            keys, room = [*keys, np.zeros_like(keys[0])], KEY_BITS
        keys[-1] <<= bits
        keys[-1] += line
        room -= bits
    rows = np.lexsort([phenotypes, *reversed(keys)])
    return rows, np.cumsum(np.any([np.diff(key[rows], prepend=-1) != 0 for key in keys], axis=0)) - 1


def _study(
    data: Landscape,
    parameters: LandscapeParameters,
    space: Space,
    codes: np.ndarray,
    rows: np.ndarray,
    genotype: np.ndarray,
    scale: Scale,
) -> Study:
    workflow = Workflow(
        link=link_named(parameters.link),
        penalty=StandardisedLasso if parameters.fast else Lasso,
        joint=not parameters.fast,
        refine=bool(parameters.refine),
        lower=None if parameters.lower is None else (parameters.lower - scale.low) / scale.span,
        range=None if parameters.range is None else parameters.range / scale.span,
        glmnet=parameters.engine == "glmnet",
    )
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows] / data.weights.mean()
    design = make_design(space, codes, min(parameters.jobs or machine.default_jobs(), parameters.folds + 1))
    study = Study(workflow, design, scale.shrink(data.phenotypes[rows]), weights, np.ones(space.size, bool))
    if data.replicates is not None:
        study, count = replace(study, replicates=scale.shrink(data.replicates[:, rows])), len(data.replicates)
    elif parameters.cross_validates:
        folds = validation.deal_folds(genotype, parameters.folds, parameters.repeats, parameters.seed)
        study, count = replace(study, folds=folds), parameters.folds * parameters.repeats
    else:
        return study
    return replace(study, splits=validation.usable_splits(study, count))
