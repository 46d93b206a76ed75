"""Scans of sibships: false positives with and without the kinship, and power against one sibling of each."""

import pandas as pd

from exomes import KINDS, scan_arguments, study
from harness import command, each, heading, row

GENES, TRAITS = 500, 40
NULLS = {
    "500 sibships of 8": {"instances": 4000, "family_size": 8},
    "5,000 pairs, 5% cases": {"instances": 10_000, "family_size": 2, "prevalence": 0.05},
    "1,000 sibships of 8, skew": {"instances": 8000, "family_size": 8, "skew": 2, "prevalence": 0.02},
    "2,000 sibships of 4, two populations, skew, LD, missing calls": {
        **{"instances": 8000, "family_size": 4, "prevalence": 0.1},
        **{"populations": 2, "skew": 2, "ld": 0.3, "missing": 0.01},
    },
}


def scanned(folder, kind, count, name, *flags):
    output = folder / f"{kind}_{name}.tsv"
    command(*scan_arguments(folder, kind, count, traits=f"{name}.tsv"), *flags, "-j", 1, "-o", output, repeats=1)
    return pd.read_table(output, low_memory=False).dropna(subset="p_value")


def null_row(name, kind):
    folder = study(genes=GENES, variants=50, causal_genes=0, traits=TRAITS, **NULLS[name], seed=301)
    without = scanned(folder, kind, 4, "traits").p_value
    p = scanned(folder, kind, TRAITS, "traits", "--kinship", folder / "kinship.kin0").p_value
    shares = f"{(without < 0.05).mean():.1%}", f"{(p < 0.05).mean():.1%}", f"{(p < 0.001).mean():.3%}"
    return f"{name}: {KINDS[kind]}", f"{len(p):,}", *shares, (p < 1e-4).sum()


def power_row(folder, kind, count):
    truth = pd.read_table(folder / "truth.tsv").query(f"trait.str.startswith('{kind}')")
    mixed = scanned(folder, kind, count, "traits", "--kinship", folder / "kinship.kin0")
    found = (table.query("p_value < 1e-4") for table in (mixed, scanned(folder, kind, count, "one_each")))
    return KINDS[kind], len(truth), *(len(table.merge(truth, on=["set", "trait"])) for table in found)


def main():
    for options in NULLS.values():
        study(genes=GENES, variants=50, causal_genes=0, traits=TRAITS, **options, seed=301)
    heading("no effect", "tests", "p < 0.05 without --kinship", "with it", "p < 0.001", "p < 0.0001")
    for cells in each(null_row, [(name, kind) for name in NULLS for kind in KINDS]):
        row(*cells)

    folder = study(instances=20_000, family_size=4, genes=200, variants=100, traits=10, prevalence=0.1, seed=302)
    pd.read_table(folder / "traits.tsv").drop_duplicates("FID").to_csv(folder / "one_each.tsv", sep="\t", index=False)
    heading("5,000 sibships of 4: p < 0.0001", "causal genes", "--kinship", "one of each sibship")
    for cells in each(power_row, [(folder, kind, 10) for kind in KINDS]):
        row(*cells)
