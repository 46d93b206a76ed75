"""Every option that does real work, in several shapes: at a small size, a usual one, and ten times that."""

import gzip

from bench_cohorts import as_vcf, cohort, inputs
from harness import WORK, command, heading, row, simulated

DETAILS, REPORT = ("-d", WORK / "sweep"), ("--report", WORK / "sweep.html")


def table(n, features=100, *flags):
    return "rare", "-i", simulated("--instances", n, "--features", features, "--noise", 0.2, *flags)


def landscape(n, sites=7, states=6, name="rfa"):
    return (
        name,
        "-i",
        simulated("--model", "landscape", "--sites", sites, "--states", states, "--instances", n, "--noise", 0.1),
    )


def votes(n, predictors=7, missing=0.1):
    return (
        "covira",
        "score",
        "-i",
        simulated("--model", "votes", "--predictors", predictors, "--missing", missing, "--instances", n),
    )


def long_votes(n):
    path = WORK / f"long_{n}.csv.gz"
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.writelines(
            f"i{i // 10},w{(i * 7919 + i // 10) % 2003},{int((i // 10 % 3 == 0) != (i % 7 == 0))}\n" for i in range(n)
        )
    return "covira", "score", "--long", "-i", path


def predict(n):
    command(*landscape(2000), "-d", WORK / "model", repeats=1)
    return "predict", "-m", WORK / "model/model.json", *landscape(n)[1:]


def scan(n_sets, ending=".bed"):
    stem = cohort(5000, 20 * n_sets, cutoff=0.003, per_set=20)
    if ending != ".bed":
        as_vcf(stem)
    return *inputs(stem, ending), "--sets", stem.with_suffix(".sets")


def replication(n):
    command(*table(n), "-o", WORK / "bins.tsv", repeats=1)
    return *table(n), "--start-bins", WORK / "bins.tsv", "--iterations", 0


# Each case: what grows, its usual size, and the command at a size.
CASES = [
    ("simulate, samples x 200", 20_000, lambda n: ("simulate", "--features", 200, "--instances", n)),
    ("simulate, features x 500", 5_000, lambda n: ("simulate", "--instances", 500, "--features", n)),
    (
        "simulate landscape, genotypes",
        200_000,
        lambda n: ("simulate", "--model", "landscape", "--sites", 9, "--states", 9, "--instances", n),
    ),
    ("rare, samples x 100", 20_000, table),
    ("rare -d --report, samples", 20_000, lambda n: (*table(n), *DETAILS, *REPORT)),
    ("rare, features x 1,000", 2_000, lambda n: table(1000, n)),
    ("rare, common features", 200, lambda n: inputs(cohort(5000, 200, n))),
    ("rare, 1 case in 200, samples", 20_000, lambda n: inputs(cohort(n, 300, case_share=0.005))),
    ("rare --bin-size 30, features", 500, lambda n: (*table(2000, n), "--bin-size", 30)),
    ("rare, given bins, samples", 20_000, replication),
    ("rare univariate -d, features", 500, lambda n: (*table(2000, n), "--scoring", "univariate", *DETAILS)),
    ("rare relief -d, samples", 5_000, lambda n: (*table(n), "--scoring", "relief", *DETAILS)),
    ("rare relief -d, features", 100, lambda n: (*table(2000, n), "--scoring", "relief", *DETAILS)),
    (
        "rare relief-bin, 300 generations, common features",
        10,
        lambda n: (*inputs(cohort(2000, 50, n)), "--scoring", "relief-bin", "--iterations", 300),
    ),
    ("rare --sets -d --report, sets", 1_000, lambda n: (*scan(n), "-d", WORK / f"scan{n}", *REPORT)),
    ("rare --sets from VCF, sets", 200, lambda n: scan(n, ".vcf.gz")),
    ("rfa, genotypes", 20_000, landscape),
    ("rfa-fast, genotypes", 20_000, lambda n: landscape(n, name="rfa-fast")),
    ("rfa -d --report, genotypes", 20_000, lambda n: (*landscape(n), *DETAILS, *REPORT)),
    ("rfa, 20 states, genotypes", 10_000, lambda n: landscape(n, 5, 20)),
    ("rfa --order 1, 100 sites, genotypes", 10_000, lambda n: (*landscape(n, 100, 4), "--order", 1)),
    ("rfa --order 3, 18 binary sites, genotypes", 20_000, lambda n: (*landscape(n, 18, 2), "--order", 3)),
    ("rfa --link none --lambda 0, genotypes", 20_000, lambda n: (*landscape(n), "--link", "none", "--lambda", 0)),
    ("rfa --link spline, genotypes", 10_000, lambda n: (*landscape(n), "--link", "spline")),
    ("rfa --select, genotypes", 10_000, lambda n: (*landscape(n), "--select")),
    ("rfa --ablate, genotypes", 10_000, lambda n: (*landscape(n), "--ablate", *DETAILS)),
    ("rfa --minimal 30, genotypes", 10_000, lambda n: (*landscape(n), "--minimal", 30, *DETAILS)),
    ("rfa --bootstrap 50, genotypes", 10_000, lambda n: (*landscape(n), "--bootstrap", 50)),
    ("predict, genotypes", 25_000, predict),
    ("covira -d --report, items", 200_000, lambda n: (*votes(n), *DETAILS, *REPORT)),
    ("covira dawid-skene, 60 predictors, items", 20_000, lambda n: (*votes(n, 60), "--method", "dawid-skene")),
    ("covira, predictors x 1,000", 200, lambda n: votes(1000, n)),
    ("covira --long dawid-skene, votes", 300_000, lambda n: (*long_votes(n), "--method", "dawid-skene")),
]


def main():
    heading("what grows", "usual size", "a tenth", "usual", "ten times")
    for name, usual, arguments in CASES:
        costs = [command(*arguments(size), repeats=1) for size in (usual // 10, usual, usual * 10)]
        row(name, f"{usual:,}", f"{costs[0].seconds:.1f} s", f"{costs[1].seconds:.1f} s", costs[2])
