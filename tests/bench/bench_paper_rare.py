"""The nine experiments of Dasariraju and Urbanowicz, 30 simulations each."""

import time

import numpy as np

from harness import each, heading, row
from studies import EPISTATIC, PAPER_EPISTATIC, PAPER_UNIVARIATE, Plan, recovery

RELIEF = {"scoring": "relief", **PAPER_UNIVARIATE}
EXPERIMENTS = [
    *((f"noise {noise}", Plan(noise=noise), RELIEF) for noise in (0, 0.05, 0.1, 0.5)),
    ("chi-square", Plan(), {"scoring": "univariate", **PAPER_UNIVARIATE}),
    ("constant size", Plan(), {"scoring": "relief", "bin_size": 10}),
    ("expert bins", Plan(), RELIEF),
    ("epistatic", EPISTATIC, {"scoring": "univariate", **PAPER_EPISTATIC}),
    ("epistatic", EPISTATIC, {"scoring": "relief-bin", **PAPER_EPISTATIC}),
]


def timed(*arguments):
    start = time.perf_counter()
    return *recovery(*arguments), time.perf_counter() - start


def main():
    heading("experiment", "scoring", "recall", "bystanders", "p < 0.05", "seconds")
    for number, (name, plan, published) in enumerate(EXPERIMENTS, 1):
        for options in (published, {"scoring": "evidence", "bin_size": published.get("bin_size")}):
            runs = np.array(each(timed, [(plan, 100 * number + seed, options, number == 7) for seed in range(30)]))
            _, recall, bystanders, significant, _ = runs.mean(axis=0)
            row(
                f"{number}, {name}",
                options["scoring"],
                f"{recall:.2f}",
                f"{bystanders:.2f}",
                f"{significant:.0%}",
                f"{np.median(runs[:, -1]):.2f}",
            )
