"""False positives under the null."""

import numpy as np

from harness import each, heading, row
from studies import confounded_p, null_p

KINDS = ("balanced", "1 case in 100", "common effect")


def main():
    heading("p < 0.05 in 1,000 null data sets", *KINDS)
    for scoring in ("evidence", "univariate", "relief", "relief-bin"):
        runs = (np.array(each(null_p, [(kind, scoring, seed) for seed in range(1000)])) for kind in KINDS)
        row(scoring, *(f"{np.mean(p < 0.05):.1%}" for p in runs))
    heading("20,000 null sets in two populations", "p < 0.05", "p < 0.001")
    for kind in ("binary", "unequal variances", "skewed"):
        p = np.ravel(each(confounded_p, [(kind, 500, seed) for seed in range(40)]))
        row(kind, f"{np.mean(p < 0.05):.1%}", f"{np.mean(p < 0.001):.3%}")
