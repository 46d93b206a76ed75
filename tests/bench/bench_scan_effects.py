"""The effects in burden.tsv: against regenie's on the same masks, and against planted ones."""

import shutil

import bed_reader
import numpy as np
import pandas as pd
from scipy import sparse

from exomes import BURDEN, KINDS, MASK_OPTIONS, labels, masks_file, run_regenie, scan_arguments, study
from harness import command, heading, row

TRAITS, CAUSAL_GENES = 60, 30
PLANTED = {"level": 0.5, "disease": 1.2}  # the SD of the planted effects
LEVELS = (0.05, 1e-3, 1e-4)
CARRIERS = (0, 10, 50, 200, np.inf)


def burdens(folder, kind, count):
    details = folder / "burdens"
    shutil.rmtree(details, ignore_errors=True)  # or the scan would resume
    masks = "--masks", masks_file(folder), *MASK_OPTIONS
    command(*scan_arguments(folder, kind, count), *masks, "-d", details, repeats=1)
    return pd.read_table(details / "burden.tsv", dtype={"maf_bin": str})


def regenie_burdens(folder, kind, *flags):
    run_regenie(folder, kind, tests=(*BURDEN, "--pThresh", 0.9999, *flags), rank_normal=False)
    table = pd.read_csv(folder / f"burden_{kind}_1.regenie", sep=" ", comment="#")
    table[["set", "mask", "maf_bin"]] = table.ID.str.split(".", n=2, expand=True)
    return table


def agreement():
    folder = study(instances=50_000, genes=200, traits=1, prevalence=0.1, seed=202)
    heading("against regenie", "masks", "beta, in SEs", "se", "log10 p", "log10 p where p < 0.001")
    for kind, name in KINDS.items():
        ours = burdens(folder, kind, 1)
        for rule in ("sum", "max"):
            both = ours.merge(regenie_burdens(folder, kind, "--build-mask", rule)).dropna(subset=["beta", "BETA"])
            log_p = -np.log10(both.p_value) - both.LOG10P
            gaps = (
                (both.beta - both.BETA) / both.SE,
                both.se / both.SE - 1,
                log_p,
                (log_p / both.LOG10P)[both.LOG10P > 3],
            )
            cells = ("{:.2g}, {:.2g}".format(*gap.abs().quantile([0.5, 0.99])) for gap in gaps)
            row(f"{name}, --build-mask {rule} (median, 99th percentile)", f"{len(both):,}", *cells)


def plant(folder, kind, rng):
    """Traits in which each allele of some genes' mask M2 has one effect. Returns those effects."""
    annotations = pd.read_table(folder / "annotations.txt", header=None, names=["variant", "set", "label"])
    in_mask = annotations[annotations.label.isin(["LoF", "damaging_missense"])]
    with bed_reader.open_bed(folder / "exome.bed") as bed:
        genotypes = sparse.csc_array(bed.read(np.s_[:, in_mask.index], "int8"))
    codes, genes = pd.factorize(in_mask.set)
    counts = genotypes @ sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    people, truth = pd.read_table(folder / "covariates.tsv"), []
    traits, background = people[["FID", "IID"]].copy(), 0.3 * (people.age - 55) / 8 + 0.3 * people.sex
    for label in labels(kind, TRAITS).split(","):
        causal, effects = rng.permutation(len(genes))[:CAUSAL_GENES], rng.normal(0, PLANTED[kind], CAUSAL_GENES)
        values = background + counts[:, causal] @ effects
        if kind == "level":
            traits[label] = values + rng.normal(size=len(values))
        else:
            traits[label] = (values + rng.logistic(size=len(values)) > 3).astype(int)
        truth.append(pd.DataFrame({"trait": label, "set": genes[causal], "planted": effects}))
    traits.to_csv(folder / "traits.tsv", sep="\t", index=False)
    return pd.concat(truth)


def coverage():
    heading("intervals that cover the effect", "all", *(f"over {n} carriers" for n in CARRIERS[:-1]), "none")
    for kind, name in KINDS.items():
        folder = study(instances=20_000, genes=100, variants=80, causal_genes=0, seed=203 + (kind == "level"))
        truth = plant(folder, kind, np.random.default_rng(1))
        table = burdens(folder, kind, TRAITS).query("mask in ('M1', 'M2')").merge(truth)
        given = table.dropna(subset="beta")
        covers = given.planted.between(given.ci_low, given.ci_high)
        groups = [covers, *(own for _, own in covers.groupby(pd.cut(given.carriers, CARRIERS), observed=False))]
        row(name, *(f"{own.mean():.1%} of {len(own):,}" for own in groups), f"{len(table) - len(given):,}")


def null_rates():
    folder = study(
        instances=20_000, genes=500, causal_genes=0, traits=20, prevalence=0.02, populations=2, skew=2, seed=205
    )
    heading("no effect", "masks", *(f"p < {level}" for level in LEVELS))
    for kind, name in KINDS.items():
        p = burdens(folder, kind, 20).p_value
        row(name, f"{len(p):,}", *(f"{(p < level).mean():.3%}" for level in LEVELS))


def main():
    agreement()
    coverage()
    null_rates()
