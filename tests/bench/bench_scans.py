"""`rfa` with default settings on mutational scans and small libraries: accuracy, honesty and cost."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from libraries import Protein
from scans import marked, mutation_counts, public

from harness import WORK, command, heading, row
from helpers import summary

FIT = WORK / "scan-fit"
Z = 1.96


def fit(path, *flags, **options):
    cost = command("rfa", "-i", path, *flags, "-j", 2, "-d", FIT, "-o", FIT / "effects.tsv", **{"repeats": 1} | options)
    return cost, summary(FIT)


def table(name):
    return pd.read_csv(FIT / name, sep="\t", keep_default_na=False, na_values="NA")


def covered(test):
    return (abs(test["observed"] - test["predicted"]) <= Z * test["sd"]).mean()


def held_out():
    heading("data", "rows fitted", "model", "test R2", "`--order 1 --penalty lasso`", "within 1.96 `sd`", "cost")
    splits = [(name, lambda i: i % 5 == 0) for name in ("PSD95 binding", "PSD95 abundance", "Pab1", "Delta spike")]
    splits += [("BA.1 spike", lambda i: i % 5 == 0), ("GFP", lambda i: i % 5 == 0)]
    splits += [("GB1", lambda i: i % 389 != 0), ("GB1", lambda i: i % 73 != 0)]
    for name, is_test in splits:
        frame = public(name)
        path = marked(frame, is_test(np.arange(len(frame))), name)
        lasso = fit(path, "--split", "split", "--order", 1, "--penalty", "lasso")[1]["test_r2"]
        cost, found = fit(path, "--split", "split")
        assert not found["n_test_unseen"]
        model, r2 = f"order {found['order']}, {found['penalty']}", found["test_r2"]
        row(
            name,
            f"{found['n_genotypes']:,}",
            model,
            f"{r2:.3f}",
            f"{lasso:.3f}",
            f"{covered(table('test.tsv')):.1%}",
            cost,
        )

    frame, errors = public("Khan"), []
    for left_out in range(len(frame)):
        cost, _ = fit(marked(frame, np.arange(len(frame)) == left_out, "Khan"), "--split", "split", "--seed", left_out)
        errors.append(table("test.tsv").eval("observed - predicted").item())
    row(
        "Khan, each left out in turn",
        31,
        "",
        f"{1 - np.mean(np.square(errors)) / np.var(frame['fitness']):.3f}",
        "",
        "",
        cost,
    )


def beyond_doubles():
    heading("fitted to singles and doubles", "order chosen", "R2 of higher mutants", "`--order 1`", "`--order 2`")
    for name in ("GFP", "Delta spike", "BA.1 spike", "GB1", "Omicron", "Lite ParD3"):
        frame = public(name)
        path = marked(frame, mutation_counts(name, frame) > 2, name)
        fits = [fit(path, "--split", "split", "--order", order)[1] for order in ("auto", 1, 2)]
        row(name, fits[0]["order"], *(f"{found['test_r2']:.3f}" for found in fits))


DESIGNS = {  # sites, states, whether the phenotype is linear, noise, and the library beside the singles
    "10 sites x 4 states, 300 doubles": (10, 4, False, 0.05, lambda rng: [2] * 300),
    "40 x 20, 4,000 doubles": (40, 20, False, 0.05, lambda rng: [2] * 4000),
    "40 x 20, 4,000 doubles, noise 0.2": (40, 20, False, 0.2, lambda rng: [2] * 4000),
    "40 x 20, 4,000 doubles, no bounds": (40, 20, True, 0.05, lambda rng: [2] * 4000),
    "60 x 20, 5,000 of 3 mutations on average": (60, 20, False, 0.05, lambda rng: rng.poisson(3, 5000)),
    "30 x 20, 8,000 of 8 on average; few are active": (30, 20, False, 0.02, lambda rng: rng.poisson(8, 8000)),
}


def simulated_library(design, seed, n_pairs):
    n_sites, n_states, is_linear, noise, counts = DESIGNS[design]
    protein = Protein.of(seed, n_sites, n_states, n_pairs, is_linear=is_linear)
    fitted, test = protein.singles() + protein.mutants(counts(protein.rng)), protein.mutants(counts(protein.rng))
    frame = protein.measure(fitted + test, noise)
    return protein, marked(frame, np.arange(len(frame)) >= len(fitted), "simulated")


def simulations(n_seeds=5):
    names = "additive: pairs kept", "order 2's share with `--order 2`, at most", "`se` covers", "`sd` covers"
    heading(f"simulated, {n_seeds} each", *names, "3 planted pairs of sites lead `variance.tsv`", "with `--order 2`")
    for design, (_, _, is_linear, *_) in DESIGNS.items():
        kept, shares, of_effects, of_rows, found = 0, [], [], [], {"auto": 0, 2: 0}
        for seed in range(n_seeds):
            protein, path = simulated_library(design, seed, 0)
            shares.append(fit(path, "--split", "split", "--order", 2)[1]["variance_by_order"]["2"])
            kept += fit(path, "--split", "split")[1]["order"] == 2
            of_rows.append(covered(table("test.tsv")))
            if is_linear:
                fit(path, "--split", "split", "--link", "none")
            mutations = table("mutations.tsv").set_index("mutation")
            truth = protein.true_effects()[mutations.index] / (6 if is_linear else 1)
            of_effects.append((abs(mutations["effect"] - truth) <= Z * mutations["se"]).mean())

            protein, path = simulated_library(design, seed, 3)
            for order in found:
                fit(path, "--split", "split", "--order", order)
                leading = table("variance.tsv").query("order == 2").nlargest(3, "variance_fraction")["sites"]
                found[order] += len(set(leading) & {f"{one + 1},{other + 1}" for one, other in protein.pairs})
        coverages = (f"{np.mean(each):.1%}" for each in (of_effects, of_rows))
        row(design, kept, f"{max(shares):.1%}", *coverages, *(f"{count} of {3 * n_seeds}" for count in found.values()))


def large():
    heading(
        "1,000 sites x 20 states, 3 mutations on average", "cost", "`predict` of them", "`--top 100 --max-mutations 3`"
    )
    for size in (30_000, 100_000, 300_000):
        protein, path = Protein.of(1, 1000), WORK / "large.tsv"
        protein.measure(protein.mutants(protein.rng.poisson(3, size))).to_csv(path, sep="\t", index=False)
        cost, model = fit(path)[0], ("predict", "-m", FIT / "model.json")
        row(
            f"{size:,} variants", cost, command(*model, "-i", path), command(*model, "--top", 100, "--max-mutations", 3)
        )


def mavenn():
    """MAVENN_PYTHON names a Python that has it."""
    frame = public("Pab1")
    path = marked(frame, np.arange(len(frame)) % 5 == 0, "Pab1")
    heading("Pab1, two cores", "test R2", "seconds")
    for flags in (), ("--order", 1):
        cost, found = fit(path, "--split", "split", *flags, repeats=3)
        row(" ".join(map(str, ["rvkit rfa", *flags])), f"{found['test_r2']:.3f}", f"{cost.seconds:.1f}")
    start, script = time.perf_counter(), Path(__file__).with_name("peer_mavenn.py")
    done = subprocess.run([os.environ["MAVENN_PYTHON"], script, path], capture_output=True, text=True, check=True)
    row("MAVE-NN", done.stdout.splitlines()[-1], f"{time.perf_counter() - start:.1f}")


def main():
    held_out()
    beyond_doubles()
    simulations()
    large()
    if "MAVENN_PYTHON" in os.environ:
        mavenn()
