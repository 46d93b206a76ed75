"""A million scan tests without any effect, amid LD, two populations, 1% cases, skew and uneven missing calls."""

import bed_reader
import numpy as np
import pandas as pd

from rvkit.rare.inflation import inflation

from exomes import KINDS, scan, study
from harness import each, heading, row

GENES, TRAITS, TRAITS_PER_RUN = 2000, 125, 25
LEVELS = (0.05, 1e-3, 1e-5)
ENOUGH_CARRIERS = 20
HARDSHIPS = {"populations": 2, "ld": 0.3, "prevalence": 0.01, "skew": 2, "missing": 0.01}


def folder_of(variants):
    return study(
        instances=20000, genes=GENES, variants=variants, causal_genes=0, traits=TRAITS, **HARDSHIPS, seed=variants
    )


def carriers(folder):
    """Of each gene's rare variants. The last variant is the common one."""
    sizes = pd.read_csv(folder / "annotations.txt", sep="\t", header=None).groupby(1, sort=False).size()
    with bed_reader.open_bed(folder / "exome.bed") as bed:
        ends = sizes.cumsum()
        counts = [
            (bed.read(np.s_[:, end - size : end - 1], "int8") > 0).any(axis=1).sum() for size, end in zip(sizes, ends)
        ]
    return pd.Series(counts, sizes.index)


def run(variants, kind, first):
    table = scan(folder_of(variants), kind, range(first, first + TRAITS_PER_RUN)).sets
    return table[["set", "p_value", "p_bin", "p_burden", "p_epistasis"]].dropna(subset="p_value")


def main():
    heading("null", "tests", *(f"p < {level}" for level in LEVELS), f"lambda, {ENOUGH_CARRIERS} carriers or more")
    for variants in (10, 50):
        counts = carriers(folder_of(variants))
        for kind, name in KINDS.items():
            table = pd.concat(each(run, [(variants, kind, first) for first in range(1, TRAITS, TRAITS_PER_RUN)]))
            enough = table.p_value[table.set.map(counts) >= ENOUGH_CARRIERS].to_numpy()
            found = (f"{(table.p_value < level).sum():,}" for level in LEVELS)
            row(f"{name}, {variants} variants", f"{len(table):,}", *found, f"{inflation(enough, 1).factor:.3f}")
