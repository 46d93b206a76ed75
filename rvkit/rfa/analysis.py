"""A whole reference-free analysis, from genotypes and phenotypes to a model and its checks."""

from dataclasses import dataclass, replace

import numpy as np

from rvkit.errors import DataError, listing
from rvkit.parallel import Map, Progress, serial
from rvkit.rfa import bootstrap, refits, validation
from rvkit.rfa.design import make_design
from rvkit.rfa.escape import best_nearby
from rvkit.rfa.links import LINKS, Identity
from rvkit.rfa.model import Genotypes
from rvkit.rfa.result import Result, Scale, describe_fit, held_out_predictions
from rvkit.rfa.route import final_effort, plan_route
from rvkit.rfa.solver import EXACT
from rvkit.rfa.space import Space, of_terms, up_to_order
from rvkit.rfa.validation import ALL_ROWS, NEGLIGIBLE, Study
from rvkit.rfa.workflow import Workflow

FEWEST_ROWS = 3


@dataclass(frozen=True)
class Landscape:
    genotypes: Genotypes
    phenotypes: np.ndarray
    weights: np.ndarray | None = None
    replicates: np.ndarray | None = None  # replicates x rows


@dataclass(frozen=True)
class Settings:
    joint: bool = True
    order: int = 2
    site_combinations: tuple[tuple[int, ...], ...] | None = None  # by site number
    link: str = "sigmoid"
    encoding: str = "auto"
    lambdas: tuple[float, ...] | None = None  # None is the automatic grid
    validate: bool = True  # one lambda needs no cross-validation
    folds: int = 5
    repeats: int = 1
    lower: float | None = None
    range: float | None = None
    refine: bool = True
    glmnet: bool = False
    select: bool = False
    ablate: bool = False
    minimal: int | None = None
    bootstrap: int | None = None
    seed: int = 0
    jobs: int = 1  # only to estimate the memory


def analyse(data: Landscape, settings: Settings, run: Map = serial, progress: Progress = lambda *_: None) -> Result:
    space = _space(data, settings)
    codes = data.genotypes.codes[[len(states) > 1 for states in data.genotypes.states.values()]]
    rows, genotype = _sorted_rows(codes, data.phenotypes)
    codes = codes.take(rows, axis=1)
    scale = Scale(float(data.phenotypes.min()), float(np.ptp(data.phenotypes)), settings.link != Identity.name)
    study = _study(data, settings, space, codes, rows, genotype, scale)

    progress("Finding the link", 0, None)
    route = plan_route(study.workflow, study.problem(ALL_ROWS), space.orders[space.term_of], run)
    study = replace(study, workflow=replace(study.workflow, anchor=route.pilot))
    lambdas = {lam / scale.of_lambda: lam for lam in settings.lambdas or ()}
    stage, curve = validation.search_lambda(study, route, list(lambdas), run, progress)
    selection: list[tuple[int, float]] = []
    if settings.select:
        stage, allowed, selection = refits.select(study, space, stage, run, progress)
        study = replace(study, allowed=allowed)
    fit = stage.results[-1].fit
    progress("Fitting", 0, None)
    fit = study.workflow.fit(study.problem(ALL_ROWS), fit, stage.lam, EXACT if lambdas else final_effort(fit))
    if lambdas and settings.joint and scale.linked and final_effort(fit) is EXACT:
        fit = best_nearby(study.problem(ALL_ROWS), fit, stage.lam)

    kept = of_terms(space.n_states, [space.terms[t] for t in np.unique(space.term_of[study.allowed])], space.binary)
    result = describe_fit(data.genotypes, study, kept, codes, rows, scale, fit, stage.lam)
    result.selection = selection
    result.lam = lambdas[stage.lam] if lambdas else result.lam
    if study.splits:
        result.cv_r2, result.n_splits = stage.r2_out, len(study.splits)
        result.curve = [(lam * scale.of_lambda, r2_in, r2_out) for lam, r2_in, r2_out in curve]
        result.held_out = scale.low + scale.span * held_out_predictions(study, stage)
    if settings.ablate:
        result.ablations = refits.ablate(study, space, stage, run, progress)
    if settings.minimal:
        progress("Minimal models", 0, None)
        model = result.model
        result.minimal = refits.minimal_models(
            study, codes, model.space, model.effects, settings.minimal, route, stage.lam, run
        )
    if settings.bootstrap:
        lam = NEGLIGIBLE * route.start
        ends = bootstrap.intervals(study, kept, fit, lam, settings.bootstrap, settings.seed, run, progress)
        result.intervals = scale.coefficients(ends)
    return result


def _space(data: Landscape, settings: Settings) -> Space:
    varying = data.genotypes.varying
    if len(data.phenotypes) < FEWEST_ROWS or not varying:
        raise DataError(f"a fit needs at least {FEWEST_ROWS} rows with a phenotype, and genotypes that differ.")
    if np.ptp(data.phenotypes) == 0:
        raise DataError("every genotype has the same phenotype; check the phenotype column.")
    if settings.lower is not None:
        lower, upper = settings.lower, settings.lower + (settings.range or np.inf)
        if data.phenotypes.max() <= lower or data.phenotypes.min() >= upper:
            extremes = f"{data.phenotypes.min():g} to {data.phenotypes.max():g}"
            raise DataError(f"the phenotypes ({extremes}) all lie outside the bounds; check --lower and --range.")
    n_states = [len(states) for states in varying.values()]
    if settings.encoding == "binary" and max(n_states) > 2:
        many = listing(site for site, states in varying.items() if len(states) > 2)
        raise DataError(f"--encoding binary needs two states at each site, but site {many} has more; use full.")
    binary = max(n_states) == 2 and settings.encoding != "full"
    if settings.site_combinations is None:
        return up_to_order(n_states, settings.order, binary)
    index = {site: i for i, site in enumerate(varying)}
    return of_terms(n_states, [tuple(sorted(index[s] for s in sites)) for sites in settings.site_combinations], binary)


def _sorted_rows(codes: np.ndarray, phenotypes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that the file's own does not affect, and along it the number of each distinct genotype."""
    keys, room = [np.zeros(codes.shape[1], np.int64)], 62
    for line in codes:
        bits = int(line.max()).bit_length()
        if bits > room:
            keys, room = [*keys, np.zeros_like(keys[0])], 62
        keys[-1] <<= bits
        keys[-1] += line
        room -= bits
    rows = np.lexsort([phenotypes, *reversed(keys)])
    return rows, np.cumsum(np.any([np.diff(key[rows], prepend=-1) != 0 for key in keys], axis=0)) - 1


def _study(
    data: Landscape,
    settings: Settings,
    space: Space,
    codes: np.ndarray,
    rows: np.ndarray,
    genotype: np.ndarray,
    scale: Scale,
) -> Study:
    workflow = Workflow(
        LINKS[settings.link],
        settings.joint,
        settings.refine,
        None if settings.lower is None else (settings.lower - scale.low) / scale.span,
        None if settings.range is None else settings.range / scale.span,
        settings.glmnet,
    )
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows] / data.weights.mean()
    design = make_design(space, codes, min(settings.jobs, settings.folds + 1))
    study = Study(workflow, design, scale.shrink(data.phenotypes[rows]), weights, np.ones(space.size, bool))
    if data.replicates is not None:
        study, count = replace(study, replicates=scale.shrink(data.replicates[:, rows])), len(data.replicates)
    elif settings.validate:
        folds = validation.deal_folds(genotype, settings.folds, settings.repeats, settings.seed)
        study, count = replace(study, folds=folds), settings.folds * settings.repeats
    else:
        return study
    return replace(study, splits=validation.usable_splits(study, count))
