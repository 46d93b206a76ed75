"""From genotypes and a trait to bins, or to a table of gene sets."""

import os
from typing import Any

from rvkit import notes
from rvkit.errors import UsageError
from rvkit.files.frames import Input
from rvkit.rare.discovery import discover
from rvkit.rare.parameters import EVOLUTION_OPTIONS, SIZE_OPTIONS
from rvkit.rare.replication import replicate
from rvkit.rare.request import Request
from rvkit.rare.results import Bins
from rvkit.rare.scan import scan
from rvkit.rare.scan_results import Scan
from rvkit.rare.study import open_study
from rvkit.runtime.parallel import Progress, no_progress, one_blas_thread, workers


def find_bins(
    genotypes: Input, trait: Input = None, *, sets: Input = None, progress: Progress = no_progress, **options: Any
) -> Bins:
    """Find the bins of rare variants that associate with a trait, or test given ones.

    The search is RARE's (Dasariraju and Urbanowicz 2021, doi:10.1145/3449726.3463174).

    Parameters
    ----------
    genotypes : DataFrame, array or path
        Samples x variants of 0, 1, 2 and NaN, or any file that `rvkit rare -i` takes, or a list of such files.
    trait : array, Series, DataFrame, column name or path, optional
        A value for each sample. Values that name their samples are matched by name. By default it is the
        genotypes' column `Class`.
    sets : mapping, DataFrame or path, optional
        Only where given bins are tested: each is kept to its set.
    progress : callable, optional
        Is called with the stage, its steps done, and its steps in all or None.
    **options
        The flags of `rvkit rare`, with underscores. `covariates` may be names or values, and `start_bins`
        lists of names or an earlier result's table. With `iterations=0`, the start bins are only tested.

    Returns
    -------
    Bins
        With the DataFrame `bins`.

    Examples
    --------
    >>> import rvkit
    >>> cohort = rvkit.simulate_data(features=20, bin_size=3, seed=1).data
    >>> find_bins(cohort, "Class").bins["features"][0]
    'P_1,P_2,P_3'
    """
    request = Request.of(genotypes, trait, options | {"sets": sets}, is_scan=False)
    parameters = request.parameters
    if len(parameters.label or ()) > 1:
        raise UsageError("only a scan of `sets` takes several traits; give one `label`.")
    if request.only_tests:
        reason = "has no effect where given bins are only tested; leave it out"
        parameters.refuse(reason, "shard", "scheduler", "top", "permutations", *EVOLUTION_OPTIONS, *SIZE_OPTIONS)
        if request.features is not None:
            raise UsageError(f"`features` {reason}.")
    elif request.has_sets:
        raise UsageError("`sets` goes with `start_bins` and `iterations=0` here; to search each set, use scan_sets.")
    if not request.has_sets:
        parameters.refuse("needs `sets`", "annotations", "shard", "scheduler")
    if "maf_bins" in parameters.given or request.masks is not None or request.replicate is not None:
        raise UsageError("`masks`, `maf_bins` and `replicate` are for a scan of `sets`, without `iterations=0`.")

    with notes.collecting() as reading_notes, one_blas_thread(), open_study(request) as study:
        if request.only_tests:
            result: Bins = replicate(study, study.read_sets() if request.has_sets else None)
        else:
            with workers(parameters.jobs) as run:
                result = discover(study, run, progress)
    result.reading_notes = reading_notes
    return result


def scan_sets(
    genotypes: Input,
    traits: Input = None,
    sets: Input = None,
    *,
    details: str | os.PathLike | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Scan:
    """Test each set of variants, such as each gene, and list the bin within it.

    Parameters
    ----------
    genotypes : DataFrame, array or path
        As for `find_bins`.
    traits : array, Series, DataFrame, column names or path, optional
        As for `find_bins`. Several are the columns of a DataFrame, a list of names, or `label` in a file.
    sets : mapping, DataFrame or path, optional
        From each set's name to its variants; or a table of set, variant and optionally annotation.
        Without it, `annotation_file` defines the sets.
    details : path, optional
        A folder that records each finished set, so that the same call resumes, and shards can be joined.
    progress : callable, optional
        As for `find_bins`.
    **options
        The flags of `rvkit rare --sets`, with underscores. `masks` may map each name to its annotations, `kinship`
        may be a matrix, and `replicate` an earlier result's `sets` or `tables["burden"]`.

    Returns
    -------
    Scan
        With the DataFrame `sets`, and each mask's burden in `tables["burden"]`.

    Examples
    --------
    >>> import rvkit
    >>> cohort = rvkit.simulate_data(features=20, bin_size=3, seed=1).data
    >>> genes = {"A": ["P_1", "P_2", "R_1"], "B": ["R_2", "R_3"]}
    >>> scan_sets(cohort, "Class", genes).sets.query("q_value < 0.01")["set"].tolist()
    ['A']
    """
    request = Request.of(genotypes, traits, options | {"sets": sets}, is_scan=True)
    parameters = request.parameters
    if not request.has_sets:
        raise UsageError("a scan needs `sets`, `annotation_file` or `annotated`.")
    if request.only_tests:
        raise UsageError("`start_bins` with `iterations=0` are only tested; use find_bins.")
    parameters.refuse("has no effect in a scan, which lists one bin for each set; leave it out", "top")
    if request.replicate is not None:
        parameters.refuse("is not for `replicate`, which tests few sets; leave it out", "shard")
    if parameters.shard and details is None:
        raise UsageError("`shard` needs `details`, the folder that all shards share.")
    with notes.collecting() as reading_notes, one_blas_thread(), open_study(request) as study:
        result = scan(study, None if details is None else os.fspath(details), progress)
    result.reading_notes = reading_notes
    return result
