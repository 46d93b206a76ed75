"""Whole scans on one core, beside regenie."""

import itertools

from exomes import BURDEN, GENE_P, KINDS, run_regenie, scan_arguments, study
from harness import command, heading, row

GENES, FURTHER_TRAITS = 500, 3
GENE_P_GENES = 50  # it takes too long for all, so its time is scaled up from these


def exome(instances=50_000, genes=GENES, **options):
    return study(instances=instances, genes=genes, **{"traits": 1} | options, prevalence=0.1, seed=201)


def cost(folder, kind, count=1):
    return command(*scan_arguments(folder, kind, count), "-j", 1, "-o", folder / "scan.tsv")


def main():
    folder = exome(traits=1 + FURTHER_TRAITS)
    with open(folder / "sets.txt") as sets:
        (folder / "some_sets.txt").write_text("".join(itertools.islice(sets, GENE_P_GENES)))
    heading("500 genes x 50,000 samples", "rvkit", "each further trait", "regenie, burden", "regenie, GENE_P")
    for kind, name in KINDS.items():
        cost(exome(1000, 20), kind)  # compiles
        ours = min((cost(folder, kind) for _ in range(2)), key=lambda own: own.seconds)
        further = (cost(folder, kind, 1 + FURTHER_TRAITS).seconds - ours.seconds) / FURTHER_TRAITS
        burden = run_regenie(folder, kind, tests=BURDEN).seconds
        gene_p = run_regenie(folder, kind, tests=GENE_P, sets="some_sets.txt").seconds * GENES / GENE_P_GENES
        row(name, ours, f"{further:.2f} s", *(f"{s:.0f} s ({s / ours.seconds:.0f} times)" for s in (burden, gene_p)))

    heading("as the study grows", *KINDS.values())
    for name, options in {
        "2,000 genes x 50,000 samples, 45 causal": {"genes": 2000, "causal_genes": 45},
        "500 genes x 150,000 samples": {"instances": 150_000},
        "500 genes x 500,000 samples": {"instances": 500_000},
        "1 causal gene of 20,000 variants x 50,000 samples": {"genes": 1, "causal_genes": 1, "variants": 20_000},
    }.items():
        row(name, *(cost(exome(**options), kind) for kind in KINDS))
