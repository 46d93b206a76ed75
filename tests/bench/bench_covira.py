"""CoVIRA beside pandas' plain reading and writing, and Dawid-Skene beside crowd-kit's."""

import dataclasses
import functools
import itertools
import subprocess
import sys
import time

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene as CrowdKit
from panels import panel

import rvkit
from rvkit.covira.dawid_skene import DawidSkene
from rvkit.covira.related import find_related
from rvkit.data.votes import from_table

from harness import WORK, command, heading, process, row, seconds, simulated
from helpers import RVKIT, shared, summary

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

    beside_crowd_kit()
    many_predictors()
    accuracy()
    grouping()


def beside_crowd_kit():
    heading(
        "Dawid-Skene on 100,000 x 10, from a DataFrame",
        "crowd-kit",
        "`consensus`",
        "ratio",
        "without reading the table",
        "ratio",
    )
    for n_classes in (2, 5):
        table = panel(0, n_classes, 100_000, np.linspace(0.6, 0.9, 10), missing=0)[0]
        long = table.reset_index(drop=True).set_axis(range(10), axis=1).stack()
        long = long.rename_axis(["task", "worker"]).rename("label").reset_index()
        ours = seconds(lambda table=table: rvkit.consensus(table, method="dawid-skene").calls)
        theirs = seconds(lambda long=long: CrowdKit().fit(long), 2)
        ballot, codes = rvkit.consensus(table).ballot, table.to_numpy(np.uint8)
        fitting = seconds(functools.partial(fit, ballot, codes, n_classes), 5)
        ratios = (cell for own in (ours, fitting) for cell in (f"{own * 1e3:.0f} ms", f"{theirs / own:.0f}"))
        row(f"{n_classes} classes", f"{theirs * 1e3:,.0f} ms", *ratios)


def fit(ballot, codes, n_classes):
    ballot = dataclasses.replace(ballot, votes=from_table(codes, n_classes))
    return DawidSkene.fit(ballot.votes, find_related(ballot).say)


def many_predictors():
    rng, path = np.random.default_rng(0), WORK / "crowd.tsv"
    item = np.arange(20_000).repeat(50)
    vote = (item % 2) ^ (rng.random(len(item)) < 0.25)
    pd.DataFrame({"item": item, "worker": rng.integers(5000, size=len(item)), "vote": vote}).to_csv(
        path, sep="\t", index=False
    )
    score = "covira", "score", "--long", "-i", path
    heading("5,000 predictors, 1,000,000 votes, `--long`", "cost")
    for flags in ("-q",), (), ("--method", "dawid-skene"), ("-d", WORK / "crowd"):
        row(" ".join(map(str, flags[:1] if "-d" in flags else flags)) or "with the summary", command(*score, *flags))
    waits = []
    for delay in (0.5, 1, 2, 3, 4):
        running = subprocess.Popen(
            [RVKIT, *score, "-q", "-d", WORK / "crowd"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        time.sleep(delay)
        waits.append(seconds(lambda running=running: (running.terminate(), running.wait()), 1))
    print(f"\nSIGTERM ends the last within {max(waits):.1f} s.")


def accuracy():
    heading("accuracy", "classes", "majority", "agreement", "Dawid-Skene", "crowd-kit")
    for name in ("bluebird", "rte", "zencrowd", "dog", "web", "music"):
        labels, truth = (shared(f"data/votes/{name}/{file}.csv") for file in ("label", "truth"))
        found = []
        for method in ("agreement", "dawid-skene"):
            flags = "--long", "-i", labels, "--truth", truth, "--method", method, "-d", WORK / "votes"
            command("covira", "score", *flags, repeats=1)
            found.append(summary(WORK / "votes")["accuracy"])
        calls = CrowdKit().fit_predict(pd.read_csv(labels).rename(columns={"item": "task"}))
        known = pd.read_csv(truth, index_col=0)["truth"]
        figures = (
            found[0]["majority"],
            found[0]["consensus"],
            found[1]["consensus"],
            (calls[known.index] == known).mean(),
        )
        row(name, known.nunique(), *(f"{figure:.3f}" for figure in figures))


def grouping(n_panels=200):
    heading(
        f"{n_panels} simulated panels each",
        "independent, yet grouped",
        "3 copies found exactly",
        "majority",
        "Dawid-Skene",
    )
    for n_classes, n_items in itertools.product((2, 5), (300, 3000)):
        false, found, right = 0, 0, []
        for seed in range(n_panels):
            accuracies = np.random.default_rng(seed).uniform(0.6, 0.95, 3 + seed % 8)
            false += bool(rvkit.consensus(panel(seed, n_classes, n_items, accuracies)[0]).related.groups)
            table, truth = panel(seed, n_classes, n_items, accuracies, n_copies=3)
            result = rvkit.consensus(table, truth=truth, method="dawid-skene")
            found += result.related.groups == [list(range(len(accuracies), len(accuracies) + 3))]
            right.append([result.accuracy.majority, result.accuracy.consensus])
        row(f"{n_classes} classes, {n_items:,} items", false, found, *(f"{x:.3f}" for x in np.mean(right, axis=0)))
