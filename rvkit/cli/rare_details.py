"""The further tables of a search or a replication."""

import numpy as np

from rvkit.cli.rare_inputs import Inputs
from rvkit.cli.run import Run
from rvkit.files import arrow
from rvkit.files.cohort.samples import FAMILY, ID_NAMES
from rvkit.files.cohort.variants import Variants
from rvkit.files.writer import rounded
from rvkit.rare.analysis import Analysis, own_p_values
from rvkit.rare.calls import MISSING
from rvkit.rare.chisquare import ChiSquare
from rvkit.rare.cohort import Cohort

MOST_MATRIX_BINS = 1000


def write_variants(run: Run, inputs: Inputs, variants: Variants, columns: np.ndarray, analysis: Analysis) -> None:
    calls, cutoff = analysis.calls, inputs.settings.maf_cutoff
    counts = Cohort.of(calls, np.arange(len(columns)), np.zeros(0, int)).rare
    statistic = ChiSquare.of(counts, inputs.trait)
    losses, p_values = np.full((2, len(columns)), np.nan)
    if analysis.losses is not None:
        members = analysis.bins[0].members
        losses[members], p_values[members] = (analysis.losses, own_p_values(calls.variants(members), inputs.trait))
    missing = calls.count(MISSING)
    kinds = [
        (analysis.rare, "rare", f"MAF below {cutoff:g}"),
        (analysis.common, "common", f"MAF of {cutoff:g} or more"),
        (missing == counts.shape[0], "dropped", "no calls"),
        (analysis.frequencies == 0, "dropped", "no carriers"),
        (np.ones(len(columns), bool), "dropped", "not in --features"),
    ]
    kind = np.argmax([which for which, _, _ in kinds], axis=0)
    table = {
        "feature": [variants.names[column] for column in columns],
        "maf": rounded(analysis.frequencies),
        "status": [kinds[k][1] for k in kind],
        "reason": [kinds[k][2] for k in kind],
        "allele": [variants.allele(column, flipped) for column, flipped in zip(columns, calls.flipped)],
        "allele_count": np.diff(counts.indptr) + calls.count(2),
        "carriers": np.diff(counts.indptr),
        "missing": missing,
        "chi2": rounded(statistic.u**2 / np.where(statistic.w > 0, statistic.w, np.nan), 9),
        "score_loss": rounded(losses),
        "p_value": rounded(p_values),
    }
    run.detail_table("variants.tsv", table)
    best, mean = np.reshape(analysis.history, (-1, 2)).T
    run.detail_table("history.tsv", {"generation": np.arange(len(best)), "best": rounded(best), "mean": rounded(mean)})


def write_matrix(run: Run, inputs: Inputs, variants: Variants, columns: np.ndarray, analysis: Analysis) -> None:
    samples, phenotypes = inputs.source.samples, inputs.phenotypes
    others = {samples.find(name) for name in (phenotypes.label, "Class", *(run.options.covariates or ()))}
    identifiers = [samples.find(FAMILY), samples.find(*ID_NAMES)] if inputs.source.plink else range(samples.width)
    table = {
        samples.header[column] or "sample": arrow.take(samples.column(column), phenotypes.rows)
        for column in identifiers
        if column is not None and column not in others
    }
    for rank, found in enumerate(analysis.bins[:MOST_MATRIX_BINS], 1):
        table[f"bin_{rank}"] = analysis.values(found)
    common = np.flatnonzero(analysis.common & inputs.settings.common)
    for column, genotypes in zip(common, Cohort.of(analysis.calls, common[:0], common).common):
        table[variants.names[columns[column]]] = genotypes
    run.detail_table("matrix.tsv", {**table, phenotypes.label: phenotypes.y})
