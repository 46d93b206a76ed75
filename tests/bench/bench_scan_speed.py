"""Whole scans on one core, beside regenie."""

import itertools
import os
import shutil

from exomes import BURDEN, GENE_P, KINDS, MASK_OPTIONS, masks_file, run_regenie, scan_arguments, study
from harness import command, heading, process, row

GENES, FURTHER_TRAITS = 500, 3
GENE_P_GENES = 50  # it takes too long for all, so its time is scaled up from these


def exome(instances=50_000, genes=GENES, **options):
    return study(instances=instances, genes=genes, **{"traits": 1} | options, prevalence=0.1, seed=201)


def cost(folder, kind, count=1, *flags, **files):
    """With regenie's masks, and burden.tsv."""
    shutil.rmtree(folder / "details", ignore_errors=True)
    masks = "--masks", masks_file(folder), *MASK_OPTIONS, "-d", folder / "details"
    arguments = *scan_arguments(folder, kind, count, **files), *masks, *flags
    return command(*arguments, "-j", 1, "-o", folder / "scan.tsv", repeats=1)


def best_cost(*arguments, **files):
    return min((cost(*arguments, **files) for _ in range(2)), key=lambda own: own.seconds)


def uncached_cost(folder, kind, genotypes):
    with open(folder / genotypes) as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return cost(folder, kind, genotypes=genotypes)


def formats():
    conversions = {"pgen": ["--make-pgen"], "bgen": ["--export", "bgen-1.2", "bits=8", "ref-first"]}
    heading("a disease, by format", "in the page cache", "from the disk")
    for samples, endings in {50_000: ("bed", "pgen", "bgen"), 500_000: ("bed", "pgen")}.items():
        folder = exome(samples, traits=1 + FURTHER_TRAITS * (samples == 50_000))
        for ending in endings:
            if not (folder / (name := f"exome.{ending}")).exists():
                process("plink2", "--bfile", folder / "exome", *conversions[ending], "--out", folder / "exome")
            uncached = uncached_cost(folder, "disease", name)
            row(f"{samples:,} samples, .{ending}", best_cost(folder, "disease", genotypes=name), uncached)


def relatives():
    """Only a third of the sibships are declared. With one gene, the time is that of reading and fitting."""
    heading("100,000 samples, a third with relatives", *KINDS.values())
    for genes in (1, GENES):
        folder = exome(100_000, genes, family_size=3)
        pairs = (folder / "kinship.kin0").read_text().splitlines(keepends=True)
        (folder / "third.kin0").write_text("".join(pairs[: len(pairs) // 3]))
        for name, flags in {"--kinship": ("--kinship", folder / "third.kin0"), "without it": ()}.items():
            row(f"{genes} genes, {name}", *(cost(folder, kind, 1, *flags) for kind in KINDS))


def main():
    folder = exome(traits=1 + FURTHER_TRAITS)
    with open(folder / "sets.txt") as sets:
        (folder / "some_sets.txt").write_text("".join(itertools.islice(sets, GENE_P_GENES)))
    heading("500 genes x 50,000 samples", "rvkit", "each further trait", "regenie, burden", "regenie, GENE_P")
    for kind, name in KINDS.items():
        cost(exome(1000, 20), kind)  # compiles
        ours = best_cost(folder, kind)
        further = (cost(folder, kind, 1 + FURTHER_TRAITS).seconds - ours.seconds) / FURTHER_TRAITS
        burden = run_regenie(folder, kind, tests=BURDEN).seconds
        gene_p = run_regenie(folder, kind, tests=GENE_P, sets="some_sets.txt").seconds * GENES / GENE_P_GENES
        row(name, ours, f"{further:.2f} s", *(f"{s:.0f} s ({s / ours.seconds:.0f} times)" for s in (burden, gene_p)))

    formats()
    relatives()
    heading("as the study grows", *KINDS.values())
    for name, options in {
        "2,000 genes x 50,000 samples, 45 causal": {"genes": 2000, "causal_genes": 45},
        "500 genes x 150,000 samples": {"instances": 150_000},
        "500 genes x 500,000 samples": {"instances": 500_000},
        "1 causal gene of 20,000 variants x 50,000 samples": {"genes": 1, "causal_genes": 1, "variants": 20_000},
    }.items():
        row(name, *(cost(exome(**options), kind) for kind in KINDS))
