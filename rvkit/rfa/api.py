"""From genotypes and phenotypes to a fitted landscape, and from a model to predictions."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit import notes
from rvkit.data import arrow
from rvkit.data.landscape import Landscape
from rvkit.errors import UsageError, concerning, import_extra
from rvkit.files.frames import Input, in_order_of
from rvkit.files.landscape.genotype_table import read_genotype_table
from rvkit.files.landscape.model import read_model, with_states_from
from rvkit.rfa.fingerprints import fingerprints
from rvkit.rfa.model import Model
from rvkit.rfa.parameters import GenotypeParameters, LandscapeParameters, PredictionParameters
from rvkit.rfa.predictions import Predictions, predict_table, require_ranks
from rvkit.rfa.proposals import propose
from rvkit.runtime.parallel import Map, Progress, no_progress, one_blas_thread, workers

if TYPE_CHECKING:
    from rvkit.rfa.groups import LandscapeFits
    from rvkit.rfa.results import LandscapeFit


def fit_landscape(
    genotypes: Input,
    phenotypes: Input = None,
    *,
    replicates: Input = None,
    site_combinations: Input = None,
    progress: Progress = no_progress,
    **options: Any,
) -> "LandscapeFit | LandscapeFits":
    """Fit reference-free effects to a genotype-phenotype map.

    The method is that of Park, Metzger and Thornton 2024, doi:10.1038/s41467-024-51895-5.

    Parameters
    ----------
    genotypes : DataFrame, array, list or path
        Sequences, mutation lists, or a column for each site. A table may also hold the phenotype.
    phenotypes : array, Series, column name or path, optional
        A value for each genotype. NaN leaves the row out.
    replicates : DataFrame, array, path or list of column names, optional
        A column for each replicate, to validate across these instead of folds.
    site_combinations : list of tuples or path, optional
        The only terms to model, with sites counted from 1.
    progress : callable, optional
        Is called with the stage, its steps done, and its steps in all or None.
    **options
        The flags of `rvkit rfa`, with underscores; `--lambda` is `lambda_`. With `fast=True`, those of
        `rvkit rfa-fast`.

    Returns
    -------
    LandscapeFit
        With the DataFrame `effects`, and the methods `predict` and `save`. With `by`, a
        `LandscapeFits`, whose `fits` has one of these for each group.

    Examples
    --------
    >>> fit = fit_landscape(["AA", "AC", "CA", "CC"], [0, 1, 2, 3], order=1, link="none", lambda_=0)
    >>> fit.effects["effect"].round(6).tolist()
    [1.5, 1.0, 0.5]
    """
    from rvkit.files.landscape.phenotypes import is_column_list, read_landscapes
    from rvkit.rfa.groups import LandscapeFits  # the compiler is slow to import, and `predict` does without it

    if isinstance(phenotypes, str) and phenotypes != "-" and not os.path.exists(phenotypes):
        options, phenotypes = {"phenotype": phenotypes, **options}, None
    parameters = LandscapeParameters.of(options)
    if phenotypes is not None:
        parameters.refuse("contradicts `phenotypes`; give one of them", "phenotype")
    if site_combinations is not None:
        parameters.refuse("contradicts `site_combinations`; give one of them", "order")
    if replicates is not None:
        parameters.refuse("does not apply: `replicates` leaves out one replicate at a time", "folds", "repeats")
    has_phenotype = phenotypes is None and replicates is None
    if parameters.all_sites and has_phenotype:
        raise UsageError("`genotypes` needs the phenotypes: add `phenotypes` or `replicates`.")
    if parameters.engine == "glmnet":
        import_extra("glmnet", "reference", "`engine='glmnet'`")

    own_replicates = replicates if is_column_list(replicates) else ()
    other_names = parameters.phenotype, parameters.sigma, parameters.split, parameters.by, *own_replicates
    with notes.collecting() as reading_notes:
        table = read_genotype_table(genotypes, parameters, other_names, has_phenotype)
        beside = in_order_of(genotypes, phenotypes), own_replicates or in_order_of(genotypes, replicates)
        landscapes, name = read_landscapes(table, parameters, *beside), table.name
        del table  # its cells take more memory than the fit
        fits = {}
        with one_blas_thread(), workers(parameters.jobs, parameters.scheduler) as run:
            for group, (data, labels) in landscapes.items():
                own_name = f"{name}, {parameters.by} {group}" if group else name
                fits[group] = _fit_one(own_name, data, labels, parameters, site_combinations, run, progress)
    result = fits[""] if parameters.by is None else LandscapeFits(fits=fits)
    result.reading_notes = reading_notes
    return result


def _fit_one(
    name: str,
    data: Landscape,
    labels: arrow.Texts,
    parameters: LandscapeParameters,
    site_combinations: Input,
    run: Map,
    progress: Progress,
) -> "LandscapeFit":
    """Fit the rows that are not marked as test, and predict those that are."""
    from rvkit.files.landscape.site_combinations import read_site_combinations
    from rvkit.rfa.accuracy import HeldOut
    from rvkit.rfa.analysis import analyse
    from rvkit.rfa.results import LandscapeFit

    all_genotypes, test = data.genotypes, None
    if data.is_test is not None:
        fitted_rows, test_rows = np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test)
        test = data.rows(test_rows), arrow.take(labels, test_rows)
        data, labels = data.rows(fitted_rows), arrow.take(labels, fitted_rows)
    terms = None if site_combinations is None else read_site_combinations(site_combinations, data.genotypes)
    with concerning(name):
        fitted = analyse(data, parameters, terms, run, progress)
    fitted.model = replace(fitted.model, measured=fingerprints(all_genotypes, fitted.model.wild_type))
    tested = test and HeldOut.of(fitted.model, *test, float(data.phenotypes.mean()))
    return LandscapeFit(parameters=parameters, data=data, labels=labels, fitted=fitted, tested=tested)


def predict(
    model: Model | str | os.PathLike, genotypes: Input = None, *, states_from: Input = None, **options: Any
) -> Predictions:
    """Predict phenotypes from a fitted model, or with `top`, propose the best genotypes that were not measured.

    Parameters
    ----------
    model : Model or path
        A fit's `model`, a model.json, or the R scripts' model file.
    genotypes : DataFrame, array, list or path, optional
        In any form that `fit_landscape` takes. Named site columns are matched by name.
    states_from : DataFrame, array, list or path, optional
        The training genotypes of an R model, which knows its states only by rank.
    **options
        The flags of `rvkit predict`, with underscores.

    Returns
    -------
    Predictions
        With the DataFrame `predictions`.

    Examples
    --------
    >>> fit = fit_landscape(["AA", "AC", "CA"], [0, 1, 2], order=1, link="none", lambda_=0)
    >>> predict(fit.model, ["CC"]).predictions["predicted"].round(6).tolist()
    [3.0]
    """
    parameters = PredictionParameters.of(options)
    if (genotypes is None) == (parameters.top is None):
        raise UsageError("give either the genotypes to predict, or `top` for proposals.")
    with notes.collecting() as reading_notes:
        model, by_rank = (model, False) if isinstance(model, Model) else read_model(os.fspath(model))
        if parameters.top:
            return propose(model, parameters)
        table = read_genotype_table(genotypes, parameters, model_columns=model.columns)
        if states_from is not None:
            if not by_rank:
                raise UsageError("`states_from` is for the R scripts' models; model.json knows its states.")
            alike: GenotypeParameters = parameters if table.form == "mutations" else GenotypeParameters()
            training = read_genotype_table(states_from, alike)
            model = with_states_from(model, training.genotypes(alike), training.name)
        found = table.genotypes(parameters, model)
        result = predict_table(model, table, found, parameters)
        if by_rank and states_from is None:
            require_ranks(table.name, found, result)
    result.reading_notes = reading_notes
    return result
