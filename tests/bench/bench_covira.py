"""CoVIRA beside pandas' plain reading and writing, and Dawid-Skene beside crowd-kit's."""

import sys

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene as CrowdKit

from rvkit.covira.methods import DawidSkene
from rvkit.data.votes import from_table
from rvkit.simulate.votes import votes

from harness import WORK, command, heading, process, row, seconds, simulated
from helpers import shared, summary

COPY = """import pandas, sys
pandas.read_table(sys.argv[1], header=None).to_csv(sys.argv[2], sep="\\t", index=False)"""


def main():
    million, ten_million = (simulated("--model", "votes", "--predictors", 10, "--instances", n) for n in (10**6, 10**7))
    copy = process(sys.executable, "-c", COPY, million, WORK / "out")
    heading("10 predictors", "cost", "over pandas")
    row("pandas reading and writing 1,000,000 items", copy, 1)
    for arguments in (("weights",), ("score",), ("score", "-r", "--method", "dawid-skene")):
        cost = command("covira", *arguments, "-i", million, "-o", WORK / "out")
        row(f"`{' '.join(arguments)}`, 1,000,000 items", cost, f"{cost.seconds / copy.seconds:.2f}")
    row(
        "`score -r`, 10,000,000 items",
        command("covira", "score", "-r", "-i", ten_million, "-o", WORK / "out", repeats=1),
        "",
    )

    table = votes(np.random.default_rng(0), 100_000, 10, 0.3, 0).votes.T
    task, worker = np.indices(table.shape).reshape(2, -1)
    frame = pd.DataFrame({"task": task, "worker": worker, "label": table.ravel()})
    ours, theirs = (seconds(lambda: DawidSkene.fit(from_table(table))), seconds(lambda: CrowdKit().fit(frame), 2))
    print(f"\nDawid-Skene on 100,000 x 10: {ours * 1e3:.1f} ms; crowd-kit {theirs / ours:,.0f} times that.")

    heading("accuracy", "majority", "agreement", "Dawid-Skene", "crowd-kit")
    for name in ("bluebird", "rte"):
        labels, truth = (shared(f"data/votes/{name}/{file}.csv") for file in ("label", "truth"))
        found = []
        for method in ("agreement", "dawid-skene"):
            command(
                "covira",
                "score",
                "--long",
                "-i",
                labels,
                "--truth",
                truth,
                "--method",
                method,
                "-d",
                WORK / "votes",
                repeats=1,
            )
            found.append(summary(WORK / "votes")["accuracy"])
        calls = CrowdKit().fit_predict(pd.read_csv(labels).rename(columns={"item": "task"}))
        peer = (calls.sort_index() == pd.read_csv(truth, index_col=0)["truth"].sort_index()).mean()
        row(name, *(f"{x:.3f}" for x in (found[0]["majority"], found[0]["consensus"], found[1]["consensus"], peer)))
