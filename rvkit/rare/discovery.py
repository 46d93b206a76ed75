"""A search of all the variants of one cohort."""

import numpy as np

from rvkit.errors import DataError, concerning
from rvkit.notes import note
from rvkit.rare.adjustment import Adjustment
from rvkit.rare.bins import best_bins, search, with_resampling
from rvkit.rare.cohort import Classified
from rvkit.rare.listed import absent_names
from rvkit.rare.results import FoundBins
from rvkit.rare.scores.base import score_named
from rvkit.rare.study import Study
from rvkit.runtime.parallel import Map, Progress
from rvkit.wording import listing, plural


def discover(study: Study, run: Map, progress: Progress) -> FoundBins:
    """The best bins, each with a p-value that allows for the search."""
    (trait,), parameters = study.traits, study.parameters
    genotypes = study.source.read(trait.rows, None)
    variants, columns = genotypes.variants, genotypes.variants.distinct
    adjustment, eligible = Adjustment.of(study, genotypes, trait.rows), study.eligible(variants)
    if len(adjustment.columns):
        eligible = ~np.isin(np.arange(len(variants)), adjustment.columns) & (True if eligible is None else eligible)
    calls = genotypes.loader(columns)(trait.rows)
    classified = Classified.of(
        calls, parameters.maf_cutoff, parameters.max_missing, None if eligible is None else eligible[columns]
    )
    counts = _count_features(study, classified)
    study = adjustment.applied(adjustment.chromosome(columns[classified.rare]))
    (null,) = study.nulls

    given = study.start_bins(variants)
    starts = [start.renumbered(columns) for start in given]
    if not_rare := sorted({member for members in starts for member in members if not classified.rare[member]}):
        note(f"Left out of the start bins, as not rare here: {listing(variants.names_of(columns[not_rare]))}.")
    with concerning(study.source.name):
        cohort = classified.cohort(parameters.common)
    score = score_named(parameters.scoring)(cohort, null, parameters, np.random.default_rng([parameters.seed]))
    ranking = search(score, starts, run, progress)
    progress("Testing", 0, None)
    listed = min(parameters.top, int((ranking.scores > score.supported_above).sum()))
    bins = with_resampling(score, ranking, best_bins(classified, score, ranking, listed))
    figures = counts | ({"absent_variants": absent} if (absent := absent_names(given)) else {})
    return FoundBins(
        study=study.without_calls(),
        variants=variants,
        columns=columns,
        classified=classified,
        found=bins,
        figures=figures,
        score=score,
        ranking=ranking,
    )


def _count_features(study: Study, classified: Classified) -> dict[str, int]:
    """Too few rare ones for a bin are an error."""
    parameters, n_rare, n_common = study.parameters, int(classified.rare.sum()), int(classified.common.sum())
    n_dropped, n_missing = len(classified.rare) - n_rare - n_common, int(classified.too_missing.sum())
    why = f" ({n_missing:,} with more missing calls than `max_missing={parameters.max_missing:g}`)" if n_missing else ""
    note(f"Features: {n_rare:,} rare, {n_common:,} common, {n_dropped:,} dropped{why}.")
    if n_rare < parameters.fewest_features:
        remedies = [
            "raise `maf_cutoff`",
            *["raise `max_missing`"] * bool(n_missing),
            *["lower the bin size"] * bool(n_rare),
        ]
        raise DataError(
            f"{study.source.name} has {plural(n_rare, 'rare feature')} to bin (MAF above 0 and below "
            f"{parameters.maf_cutoff:g}){why}; {', or '.join(remedies)}."
        )
    return {"n_rare": n_rare, "n_common": n_common, "n_dropped": n_dropped, "n_too_missing": n_missing}
