"""Large cohorts: one search of 100,000 samples, and a scan of 2,000 sets."""

import subprocess
import sys
import time
from pathlib import Path

import bed_reader
import cyvcf2
import numpy as np

from rvkit.files.cohort.open import open_source
from rvkit.simulate.variants import rare_counts

from harness import WORK, command, heading, row, seconds


def cohort(n, n_rare, n_common=0, cutoff=0.01, case_share=0.3, per_set=50):
    """PLINK files with a sets file and phenotypes. In every 500th set, ten variants have odds ratio 3."""
    stem = WORK / f"cohort_{n}_{n_rare}_{n_common}_{cutoff}_{case_share}_{per_set}".replace(".", "")
    if stem.with_suffix(".pheno").exists():
        return stem
    rng, burden = np.random.default_rng(1), np.zeros(n)
    with bed_reader.create_bed(stem.with_suffix(".bed"), iid_count=n, sid_count=n_rare + n_common) as bed:
        for first in range(0, n_rare, per_set):
            counts = rare_counts(rng, n, min(per_set, n_rare - first), cutoff)
            burden += counts[:10].sum(axis=0) * (first % (500 * per_set) == 0)
            for variant in counts:
                bed.write(variant)
        for _ in range(n_common):
            bed.write(rng.binomial(2, 0.3, n).astype(np.int8))
    stem.with_suffix(".sets").write_text("".join(f"S{i // per_set} sid{i + 1}\n" for i in range(n_rare)))
    covariates = rng.normal(size=(n, 5))
    odds = case_share / (1 - case_share) * 3**burden
    traits = rng.random(n) < odds / (1 + odds), 0.5 * burden + covariates[:, 0] + rng.normal(size=n)
    lines = (
        f"iid{i + 1} {case:d} {' '.join(map(str, rest))}\n"
        for i, (case, *rest) in enumerate(zip(traits[0].tolist(), traits[1], *covariates.T))
    )
    stem.with_suffix(".pheno").write_text("IID Class level c1 c2 c3 c4 c5\n" + "".join(lines))
    return stem


def inputs(stem, ending=".bed"):
    return "rare", "-i", stem.with_suffix(ending), "--phenotypes", stem.with_suffix(".pheno")


def as_vcf(stem):
    path = stem.with_suffix(".vcf.gz")
    if not path.exists():
        subprocess.run(
            ["plink2", "--bfile", stem, "--export", "vcf", "bgz", "id-paste=iid", "--out", stem, "--silent"],
            check=True,
            capture_output=True,
        )
    return path


def read_with_rvkit(path, step):
    with open_source(str(path), None, [], None) as source:
        rows = np.arange(len(source.samples))
        genotypes = source.read(rows, None)
        for columns in np.arange(len(genotypes.variants.ids)).reshape(-1, step):
            genotypes.loader(columns)(rows)


def read_bed(path):
    with bed_reader.open_bed(path, num_threads=1) as bed:
        for first in range(0, bed.sid_count, 50):
            bed.read(np.s_[:, first : first + 50], "int8")


def read_vcf(path):
    for record in cyvcf2.VCF(path):
        record.genotype.array()


def on_dask(arguments, n_workers):
    dask, address = Path(sys.executable).with_name("dask"), "tcp://127.0.0.1:18786"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "18786", *local]] + [
        ["worker", address, "--nthreads", "1", "--no-nanny", *local]
    ] * n_workers
    processes = [subprocess.Popen([dask, *line], stderr=subprocess.DEVNULL) for line in commands]
    try:
        time.sleep(6)
        return command(*arguments, "--scheduler", address, repeats=1)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def main():
    heading("100,000 samples x 2,000 rare and 20 common features, from .bed", "cost")
    large = inputs(cohort(100_000, 2000, 20))
    row("cases and controls", command(*large))
    row(
        "quantitative, 5 covariates",
        command(*large, "--label", "level", "--quantitative", "--covariates", "c1,c2,c3,c4,c5"),
    )

    small, exome = cohort(50_000, 10_000), cohort(50_000, 100_000)
    heading("scan: sets of 50 variants x 50,000 samples, from .bed", "cost")
    scan = *inputs(exome), "--sets", exome.with_suffix(".sets")
    row("200 sets, `-j 2`", command(*inputs(small), "--sets", small.with_suffix(".sets"), "-j", 2))
    for jobs in (2, 1):
        row(f"2,000 sets, `-j {jobs}`", command(*scan, "-j", jobs))
    for workers in (2, 1):
        row(f"2,000 sets, Dask workers: {workers}", f"{on_dask(scan, workers).seconds:.2f} s")
    row("2,000 sets, 5 covariates, `-j 2`", command(*scan, "-j", 2, "--covariates", "c1,c2,c3,c4,c5"))

    heading("reading 50,000 samples", "rvkit", "the library alone", "ratio")
    bed, vcf = exome.with_suffix(".bed"), as_vcf(cohort(50_000, 2000))
    for name, path, library in (("100,000 variants, .bed", bed, read_bed), ("2,000 variants, .vcf.gz", vcf, read_vcf)):
        ours, alone = (seconds(lambda p=path: read_with_rvkit(p, 50), 2), seconds(lambda p=path, f=library: f(p), 2))
        row(name, f"{ours:.2f} s", f"{alone:.2f} s", f"{ours / alone:.2f}")
