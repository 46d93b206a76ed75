"""Start-up, and the one-time compile."""

import os
import tempfile

from harness import command, heading, row
from helpers import TEST_DATA


def main():
    heading("command", "first run", "later runs")
    for arguments in (
        ("--help",),
        ("simulate",),
        ("covira", "score", "-i", TEST_DATA / "votes.tsv"),
        ("rare", "-i", TEST_DATA / "univariate.tsv"),
        ("rare", "-i", TEST_DATA / "epistatic.tsv", "--scoring", "relief-bin", "--iterations", 10),
        ("rfa", "-i", TEST_DATA / "landscape.tsv"),
    ):
        with tempfile.TemporaryDirectory() as cache:
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            cold, warm = command(*arguments, env=env, repeats=1), command(*arguments, env=env)
        row(" ".join(getattr(a, "name", str(a)) for a in arguments), f"{cold.seconds:.2f} s", f"{warm.seconds:.2f} s")
