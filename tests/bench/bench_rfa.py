"""Cross-validated fits, beside glmnet on the same folds and grid."""

from harness import WORK, command, heading, row, simulated
from helpers import pair, shared, summary

GLMNET_SECONDS = 75


def data_sets():
    replicates = shared("data/rfa/CR9114-B/Phenotype-replicates.txt")
    return {
        "avGFP": pair("avGFP"),
        "ParD3-ParE3": pair("ParD3-ParE3"),
        "Omicron": ("-i", shared("data/rfa/Moulana2022_ACE2.csv")),
        "Lite ParD3": ("-i", shared("data/rfa/Lite2020_ParD3.csv")),
        "CR9114-B": pair("CR9114-B"),
        "CR9114-B, across replicates": (*pair("CR9114-B")[:2], "--replicates", replicates),
        "GB1": ("-i", shared("data/rfa/Wu2016_GB1.csv")),
        "GFP": ("-i", shared("data/rfa/amino_acid_genotypes_to_brightness.tsv"), "--phenotype", "medianBrightness"),
    }


def fit(*arguments, **options):
    """The cost, and the R2 out of sample."""
    return command(*arguments, "-j", 2, "-d", WORK / "fit", **options), summary(WORK / "fit")["cv_r2"]


def main():
    data = data_sets()
    heading("5 folds, 2 jobs", "`rfa`", "`rfa-fast`", "`--engine glmnet`", "glmnet over `rfa-fast`")
    for name, order in [
        ("avGFP", 2),
        ("ParD3-ParE3", 2),
        ("Omicron", 3),
        ("CR9114-B", 3),
        ("GFP", 1),
        ("GB1", 2),
        ("GB1", 3),
    ]:
        arguments = *data[name], "--order", order, "--penalty", "lasso"
        fits = [fit("rfa", *arguments), fit("rfa-fast", *arguments)]
        try:
            fits.append(fit("rfa-fast", *arguments, "--engine", "glmnet", repeats=1, patience=GLMNET_SECONDS))
            ratio = [f"{fits[2][0].seconds / fits[1][0].seconds:.1f}"]
        except TimeoutError:
            ratio = [f"stopped at {GLMNET_SECONDS} s", f"over {GLMNET_SECONDS / fits[1][0].seconds:.0f}"]
        row(f"{name}, order {order}", *(f"{cost}, R2 {r2:.4f}" for cost, r2 in fits), *ratio)

    heading("simulated, order 2, `rfa`", "genotypes", "cost")
    for name, sites, states, sizes in (
        ("6 sites x 10 states", 6, 10, (100_000, 1_000_000)),
        ("40 binary sites", 40, 2, (20_000, 200_000)),
    ):
        for size in sizes:
            path = simulated(
                "--model", "landscape", "--sites", sites, "--states", states, "--instances", size, "--noise", 0.05
            )
            row(name, f"{size:,}", fit("rfa", "-i", path, "--order", 2, repeats=1)[0])
