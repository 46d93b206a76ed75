"""A whole reference-free analysis, from genotypes and phenotypes to a model and its checks."""

from dataclasses import replace

import numpy as np

from rvkit.data.landscape import Landscape, Site
from rvkit.errors import DataError
from rvkit.rfa.coding.cells import CellCoding
from rvkit.rfa.design.space import Space, of_terms
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.fitted import Fitted, Scale, in_users_units
from rvkit.rfa.library import Library
from rvkit.rfa.links.base import link_named
from rvkit.rfa.parameters import LandscapeParameters
from rvkit.rfa.penalties.lasso import Lasso
from rvkit.rfa.penalties.standardised_lasso import StandardisedLasso
from rvkit.rfa.selection import ablation, bootstrap, interactions, minimal, validation
from rvkit.rfa.selection.candidate import Candidate
from rvkit.rfa.selection.choice import Contest
from rvkit.rfa.selection.validation import ALL_ROWS, NEGLIGIBLE, Stage, Study
from rvkit.rfa.solver.bounds import Limits
from rvkit.rfa.solver.escape import best_nearby
from rvkit.rfa.solver.problem import EXACT
from rvkit.rfa.solver.route import final_effort
from rvkit.rfa.solver.workflow import Workflow
from rvkit.runtime.parallel import Map, Progress
from rvkit.wording import listing

FEWEST_ROWS = 3
Combinations = tuple[tuple[Site, ...], ...]


def analyse(
    data: Landscape,
    parameters: LandscapeParameters,
    site_combinations: Combinations | None,
    run: Map,
    progress: Progress,
) -> Fitted:
    """Choose the model, fit all rows, and make the further analyses that were asked for."""
    _require_fittable(data, parameters)
    library = Library.of(data.genotypes, data.phenotypes)
    binary = max(library.n_states) == 2 and parameters.encoding != "full"
    listed = None if site_combinations is None else _listed_space(library, site_combinations, binary)
    scale = Scale(float(data.phenotypes.min()), float(np.ptp(data.phenotypes)), link_named(parameters.link).is_scaled)
    lambdas = {lam / scale.of_lambda: lam for lam in parameters.lambdas}
    study = _study(data, parameters, library, scale)
    choice = Contest(library, study, parameters, binary, listed, list(lambdas), run, progress).choose()
    if choice.chosen.route:
        result = _finish_lasso(choice.chosen, parameters, scale, run, progress)
        result.lam = lambdas.get(choice.chosen.stage.lam, result.lam)
    else:
        result = in_users_units(choice.chosen, scale, parameters.seed, run, progress)
    if choice.chosen is not choice.by_order[0] and library.ends_at_doubles:
        additive = in_users_units(choice.by_order[0], scale, parameters.seed, run, progress)
        result.model = replace(result.model, beyond_doubles=additive.model)
    if study.splits:
        result.r2_by_order = {tried.coding.order: tried.stage.r2_out for tried in choice.by_order}
        result.r2_by_penalty = {tried.penalty: tried.stage.r2_out for tried in choice.rivals}
    result.pairs_too_many = choice.pairs_too_many
    return result


def _finish_lasso(
    chosen: Candidate, parameters: LandscapeParameters, scale: Scale, run: Map, progress: Progress
) -> Fitted:
    """Select terms, fit all rows closely, and refit as was asked."""
    study, stage, route, coding = chosen.study, chosen.stage, chosen.route, chosen.coding
    assert route and isinstance(coding, CellCoding)
    space, library = coding.space, coding.library
    selection: list[tuple[int, float]] = []
    if parameters.select:
        stage, allowed, selection = interactions.select(study, space, stage, run, progress)
        study = replace(study, allowed=allowed)
    progress("Fitting", 0, None)
    problem, fit, is_given = study.problem(ALL_ROWS), stage.results[-1].fit, bool(parameters.lambdas)
    fit = study.workflow.fit(problem, fit, stage.lam, EXACT if is_given else final_effort(fit))
    if is_given and study.workflow.joint and scale.is_scaled and final_effort(fit) is EXACT:
        fit = best_nearby(problem, fit, stage.lam)

    kept = of_terms(space.n_states, [space.terms[t] for t in np.unique(space.term_of[study.allowed])], space.binary)
    finished = Stage(stage.lam, [*stage.results[:-1], study.scored(ALL_ROWS, problem, fit)])
    chosen = replace(chosen, coding=CellCoding(library, kept), study=study, stage=finished)
    result = in_users_units(chosen, scale, parameters.seed, run, progress)
    result.selection = selection
    if parameters.ablate:
        result.ablations = ablation.ablate(study, space, stage, run, progress)
    if parameters.minimal:
        progress("Minimal models", 0, None)
        model = result.model
        result.minimal = minimal.minimal_models(
            study, library.codes, model.space, model.effects, parameters.minimal, route, stage.lam, run
        )
    if parameters.bootstrap:
        lam = NEGLIGIBLE * route.start
        ends = bootstrap.intervals(study, kept, fit, lam, parameters.bootstrap, parameters.seed, run, progress)
        result.intervals = scale.coefficients(ends)
    return result


def _require_fittable(data: Landscape, parameters: LandscapeParameters) -> None:
    varying = data.genotypes.varying
    if len(data.phenotypes) < FEWEST_ROWS or not varying:
        raise DataError(f"a fit needs at least {FEWEST_ROWS} rows with a phenotype, and genotypes that differ.")
    if np.ptp(data.phenotypes) == 0:
        raise DataError("every genotype has the same phenotype; check the phenotype column.")
    if parameters.lower is not None:
        lower, upper = parameters.lower, parameters.lower + (parameters.range or np.inf)
        if data.phenotypes.max() <= lower or data.phenotypes.min() >= upper:
            extremes = f"{data.phenotypes.min():g} to {data.phenotypes.max():g}"
            raise DataError(f"the phenotypes ({extremes}) all lie outside the bounds; check `lower` and `range`.")
    if parameters.encoding == "binary" and (many := [site for site, states in varying.items() if len(states) > 2]):
        raise DataError(
            f"`encoding='binary'` needs two states at each site, but site {listing(many)} has more; use full."
        )


def _listed_space(library: Library, site_combinations: Combinations, binary: bool) -> Space:
    index = {site: i for i, site in enumerate(library.genotypes.varying)}
    return of_terms(library.n_states, [tuple(sorted(index[s] for s in sites)) for sites in site_combinations], binary)


def _study(data: Landscape, parameters: LandscapeParameters, library: Library, scale: Scale) -> Study:
    """The rows and their splits, under a model without effects."""
    lower = None if parameters.lower is None else (parameters.lower - scale.low) / scale.span
    height = None if parameters.range is None else parameters.range / scale.span
    workflow = Workflow(
        link=link_named(parameters.link),
        penalty=StandardisedLasso if parameters.fast else Lasso,
        joint=not parameters.fast,
        refine=bool(parameters.refine),
        lower=lower,
        range=height,
        limits=Limits() if parameters.fast else Limits(lower, height),  # `rfa-fast` refines from them
        glmnet=parameters.engine == "glmnet",
    )
    rows = library.rows
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows] / data.weights.mean()
    study = Study(
        workflow, SparseDesign.empty(len(rows)), scale.shrink(data.phenotypes[rows]), weights, np.ones(0, bool)
    )
    if data.replicates is not None:
        study, count = replace(study, replicates=scale.shrink(data.replicates[:, rows])), len(data.replicates)
    elif parameters.cross_validates:
        folds = validation.deal_folds(library.genotype, parameters.folds, parameters.repeats, parameters.seed)
        study, count = replace(study, folds=folds), parameters.folds * parameters.repeats
    else:
        return study
    return replace(study, splits=validation.usable_splits(study, count))
