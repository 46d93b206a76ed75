"""Timing the installed command and its peers, and printing tables."""

import atexit
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from helpers import RVKIT

if "RVKIT_BENCH" not in os.environ:
    os.environ["RVKIT_BENCH"] = tempfile.mkdtemp(prefix="rvkit-bench-")
    atexit.register(shutil.rmtree, os.environ["RVKIT_BENCH"])
WORK = Path(os.environ["RVKIT_BENCH"])
WORK.mkdir(exist_ok=True)
# A child's peak memory starts at its parent's, so a small process in between does the measuring.
MEASURE = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), status)"""


@dataclass
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def process(*arguments, repeats=3, env=None, patience=None):
    """The quickest of a few runs; one that takes over four seconds is not repeated."""
    arguments = ("timeout", patience, *arguments) if patience else arguments
    costs = []
    while len(costs) < repeats and not (costs and costs[-1].seconds > 4):
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, *map(str, arguments)], capture_output=True, text=True, env=env
        )
        *cost, status = map(float, done.stdout.split())
        if patience and cost[0] >= patience:
            raise TimeoutError
        if status:
            sys.exit(f"{arguments} failed:\n{done.stderr}")
        costs.append(Cost(*cost))
    return min(costs, key=lambda cost: cost.seconds)


def command(*arguments, **options):
    return process(RVKIT, *arguments, **options)


def seconds(function, repeats=3):
    """The quickest of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def simulated(*flags):
    path = WORK / ("_".join(str(flag).lstrip("-") for flag in flags) + ".tsv")
    if not path.exists():
        command("simulate", "--seed", 11, *flags, "-o", path, repeats=1)
    return path


def each(function, argument_lists):
    """`function(*arguments)` for each, on all cores."""
    with multiprocessing.get_context("spawn").Pool() as pool:
        return pool.starmap(function, argument_lists, chunksize=1)


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
