"""The further tables of a search or a replication."""

import itertools
from collections.abc import Iterable

import numpy as np

from rvkit.data import arrow
from rvkit.data.calls import MISSING
from rvkit.data.variants import Variants
from rvkit.files.cohort.phenotypes import TRAIT
from rvkit.files.cohort.samples import FAMILY
from rvkit.rare.bins import Bin
from rvkit.rare.chisquare import ChiSquare
from rvkit.rare.cohort import Classified, Cohort, common_genotypes
from rvkit.rare.missing import among_called
from rvkit.rare.study import Study
from rvkit.rare.tails import as_p
from rvkit.results import USUAL_DIGITS, ResultTable

MOST_MATRIX_BINS = 1000
VARIANT_DIGITS = {"chi2": 9} | dict.fromkeys(("maf", "score_loss", "p_value"), USUAL_DIGITS)


def variants_table(
    study: Study,
    variants: Variants,
    columns: np.ndarray,
    classified: Classified,
    top: Bin | None,
    losses: np.ndarray | None,
) -> ResultTable:
    """What became of each variant. The top bin's members also have their `losses` and their own p-values."""
    calls, (null,), parameters = classified.calls, study.nulls, study.parameters
    cohort = Cohort.of(calls, np.arange(len(columns)))
    statistic = ChiSquare.of(cohort, null)
    score_loss, p_values = np.full((2, len(columns)), np.nan)
    if top is not None:
        test = among_called(null, cohort, top.members).carrier_test()
        carriers = (cohort.rare.indices[slice(*cohort.rare.indptr[m : m + 2])] for m in top.members)
        score_loss[top.members], p_values[top.members] = losses, [as_p(test(rows).log_p) for rows in carriers]
    kinds = [
        (classified.rare, "rare", f"MAF below {parameters.maf_cutoff:g}"),
        (classified.common, "common", f"MAF of {parameters.maf_cutoff:g} or more"),
        (calls.count(MISSING) == calls.n_samples, "dropped", "no calls"),
        (classified.too_missing, "dropped", f"more than {parameters.max_missing:g} of calls missing"),
        (classified.frequencies == 0, "dropped", "no carriers"),
        (
            np.ones(len(columns), bool),
            "dropped",
            "conditioned on, or not in --features" if parameters.condition else "not in --features",
        ),
    ]
    kind = np.argmax([applies for applies, _, _ in kinds], axis=0)
    table = {
        "feature": variants.names_of(columns),
        "maf": classified.frequencies,
        "status": [kinds[k][1] for k in kind],
        "reason": [kinds[k][2] for k in kind],
        "allele": variants.alleles_of(columns, calls.flipped),
        "allele_count": calls.allele_counts(),
        "carriers": calls.carriers(),
        "missing": calls.count(MISSING),
        "chi2": statistic.u**2 / np.where(statistic.w > 0, statistic.w, np.nan),
        "score_loss": score_loss,
        "p_value": p_values,
    }
    return ResultTable(table, VARIANT_DIGITS)


def history_table(history: list[tuple[float, float]]) -> ResultTable:
    """Each generation's best and mean score."""
    best, mean = np.reshape(history, (-1, 2)).T
    columns = {"generation": np.arange(len(best)), "best": best, "mean": mean}
    return ResultTable(columns, {"best": USUAL_DIGITS, "mean": USUAL_DIGITS})


def matrix_table(
    study: Study, variants: Variants, columns: np.ndarray, classified: Classified, bin_values: Iterable[np.ndarray]
) -> ResultTable:
    """Each sample's identifiers, its value of each bin, its common features and its trait."""
    samples, (trait,), inputs = study.source.samples, study.traits, study.request.traits
    if study.source.plink:
        identifiers = [column for name in (FAMILY, "IID") if (column := samples.find(name)) is not None]
    else:
        values = set(map(samples.find, (trait.label, *TRAIT.all_names, *inputs.covariates, *inputs.categorical)))
        identifiers = [column for column in range(samples.width) if column not in values]
    table = {samples.header[c] or "sample": arrow.take(samples.column(c), trait.rows) for c in identifiers}
    table |= {f"bin_{rank}": own for rank, own in enumerate(itertools.islice(bin_values, MOST_MATRIX_BINS), 1)}
    common = np.flatnonzero(classified.common & study.parameters.common)
    table |= zip(variants.names_of(columns[common]), common_genotypes(classified.calls, common))
    return ResultTable(table | {trait.label: trait.y})
