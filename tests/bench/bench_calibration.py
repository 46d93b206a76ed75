"""False positives under the null."""

import numpy as np

from harness import each, heading, row
from studies import UNRULY, confounded_p, find_bins, missing_batch, null_p, top_bin_with_common, unruly_p

NULL_MODELS = ("plain", "adjusted", "quantitative")
KINDS = ("balanced", "1 case in 100", "common effect")


def is_named(kind, linked, seed, reversal):
    found = top_bin_with_common(kind, linked, seed, reversal)
    return found is not None and found.interacts_with != ""


def missing_batch_p(kind, seed):
    counts, trait, options = missing_batch(kind, 60, seed)
    return min(find_bins(counts.T, trait, **options).p_value, default=1)


def main():
    plain_nulls()
    harder_nulls()


def plain_nulls():
    heading("p < 0.05 in 1,000 null data sets", *KINDS)
    for scoring in ("evidence", "univariate", "relief", "relief-bin"):
        runs = (np.array(each(null_p, [(kind, scoring, seed) for seed in range(1000)])) for kind in KINDS)
        row(scoring, *(f"{np.mean(p < 0.05):.1%}" for p in runs))


def harder_nulls():
    heading("500 simulations", *NULL_MODELS)
    for name, linked, reversal in (("additive, unlinked", 0, 0), ("additive, linked", 1, 0), ("sign reverses", 0, 1.5)):
        named = (each(is_named, [(kind, linked, seed, reversal) for seed in range(500)]) for kind in NULL_MODELS)
        row(f"partner named: {name}", *(f"{np.mean(found):.1%}" for found in named))
    runs = (np.array(each(missing_batch_p, [(kind, seed) for seed in range(500)])) for kind in NULL_MODELS)
    row("p < 0.05: no effect, a batch with missing calls", *(f"{np.mean(p < 0.05):.1%}" for p in runs))
    heading("5,000 null sets and 100 searches", "p < 0.05", "p < 0.001", "a search's p < 0.05")
    for kind in UNRULY:
        scans, searches = zip(*each(unruly_p, [(kind, True, 50, seed) for seed in range(100)]))
        p = np.concatenate(scans)
        row(kind, f"{np.mean(p < 0.05):.1%}", f"{np.mean(p < 0.001):.2%}", f"{np.mean(np.array(searches) < 0.05):.0%}")
    heading("20,000 null sets in two populations", "p < 0.05", "p < 0.001")
    for kind in ("binary", "unequal variances", "skewed"):
        p = np.ravel(each(confounded_p, [(kind, 500, seed) for seed in range(40)]))
        row(kind, f"{np.mean(p < 0.05):.1%}", f"{np.mean(p < 0.001):.3%}")
