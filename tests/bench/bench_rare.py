"""MultiSURF and whole searches, beside scikit-rebate and fast-select."""

import fast_select
import numpy as np
import skrebate

from rvkit.rare.multisurf import multisurf
from rvkit.simulate import variants

from harness import command, heading, row, seconds, simulated
from studies import PAPER_EPISTATIC, PAPER_UNIVARIATE, Plan


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def main():
    rng = np.random.default_rng(0)
    data = variants.univariate(Plan(instances=500), rng)
    values = ((rng.random((50, 50)) < 0.2) @ data.counts.astype(int)).astype(np.int32)
    table, labels = values.T.astype(float), data.cases.astype(int)
    ours = seconds(lambda: multisurf(values, data.cases, 50, False), 200)
    fast = seconds(lambda: fast_select.MultiSURF(backend="cpu", n_jobs=1).fit(table, labels), 10)
    slow = seconds(lambda: skrebate.MultiSURF().fit(table, labels))
    heading("one MultiSURF, 500 samples x 50 bins, one thread", "time", "times rvkit's")
    for name, time in (("rvkit", ours), ("fast-select", fast), ("scikit-rebate", slow)):
        row(name, f"{time * 1e3:.2f} ms", f"{time / ours:,.0f}")

    univariate = simulated("--model", "univariate")
    epistatic = simulated("--model", "epistatic", "--features", 15, "--bin-size", 5)
    heading("whole command", "cost", "in scikit-rebate fits")
    for name, arguments in (
        ("default, 1,000 x 50", (univariate,)),
        ("experiment 1, 3,000 generations", (univariate, "--scoring", "relief", *flags(PAPER_UNIVARIATE))),
        ("experiment 9, 3,000 generations", (epistatic, "--scoring", "relief-bin", *flags(PAPER_EPISTATIC))),
    ):
        cost = command("rare", "-i", *arguments)
        row(name, cost, f"{cost.seconds / slow:.1f}")
