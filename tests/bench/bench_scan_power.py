"""Causal genes found, beside regenie's GENE_P, and how well the variants within them are told apart."""

import numpy as np
import pandas as pd

from exomes import KINDS, regenie_p_values, scan, study
from harness import each, heading, row
from studies import searched_and_scanned_p

LEVEL = 2.5e-6
SEEDS = range(101, 109)  # the prior was tuned on seeds 1 to 10
TRAITS = 8


def folder_of(seed):
    return study(instances=50000, genes=11, causal_genes=11, traits=TRAITS, prevalence=(0.02, 0.1)[seed % 2], seed=seed)


def run(seed, kind):
    """The genes with each test's p-value, and the variants of the significant ones with their truth."""
    folder, numbers = folder_of(seed), range(1, TRAITS + 1)
    result, plain = scan(folder, kind, numbers), scan(folder, kind, numbers, annotated=False).sets
    genes = result.sets[["trait", "set", "p_value"]].assign(unannotated=plain.p_value, kind=kind)
    genes = genes.merge(pd.read_csv(folder / "truth.tsv", sep="\t")).merge(regenie_p_values(folder, kind, TRAITS))
    variants = result.tables["variants"].merge(pd.read_csv(folder / "effects.tsv", sep="\t"), how="left")
    return genes, variants.merge(genes[["trait", "set", "p_value", "architecture"]]).assign(kind=kind)


def main():
    for seed in SEEDS:
        folder_of(seed)
    genes, variants = map(pd.concat, zip(*each(run, [(seed, kind) for seed in SEEDS for kind in KINDS])))
    columns = [f"{name}: {who}" for name in KINDS.values() for who in ("regenie", "rvkit", "unannotated")]
    heading(f"causal genes found at {LEVEL}", "of", *columns)
    for name, both in (("**all**", genes), *genes.groupby("architecture", sort=False)):
        cells = []
        for kind in KINDS:
            theirs, ours, unannotated = (
                both.loc[both.kind == kind, ["regenie", "p_value", "unannotated"]] < LEVEL
            ).sum()
            cells += [theirs, f"{ours} ({ours / theirs - 1:+.0%})", unannotated]
        row(name, len(both) // len(KINDS), *cells)

    variants = variants.assign(acts=variants.effect.notna()).query("p_value < @LEVEL")
    heading("`probability`", "variants", "its mean", "have an effect")
    for band, own in variants.groupby(pd.cut(variants.probability, np.linspace(0, 1, 6), include_lowest=True)):
        limits = f"{max(band.left, 0):.1f} to {band.right:.1f}"
        row(limits, f"{len(own):,}", f"{own.probability.mean():.2f}", f"{own.acts.mean():.2f}")
    listed, causal = variants.query("in_bin == 1"), variants.query("acts")
    print(f"\nListed bins: precision {listed.acts.mean():.2f}, recall {causal.in_bin.mean():.2f}.")

    heading("p < 0.05 in 200 simulations", "a search", "a scan of one set")
    for n_causal, n_variants, ratio, n in (
        (10, 50, 1.7, 2000),
        (40, 200, 1.35, 3000),
        (1, 200, 3, 3000),
        (5, 2000, 2.2, 5000),
    ):
        p = np.array(each(searched_and_scanned_p, [(n_causal, n_variants, ratio, n, seed) for seed in range(200)]))
        name = f"{n_causal} of {n_variants:,} variants at odds ratio {ratio}, {n:,} samples"
        row(name, *(f"{share:.0%}" for share in np.mean(p < 0.05, axis=0)))
