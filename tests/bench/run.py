"""All benchmarks: `python tests/bench/run.py [NAME ...]`, with the `bench` extra installed.

Each prints Markdown tables. Inputs are simulated into RVKIT_BENCH (default: a temporary folder),
or come from RVKIT_SHARED.
"""

import importlib
import os
import sys
from pathlib import Path

NAMES = (
    "start",
    "rare",
    "cohorts",
    "rfa",
    "scans",
    "covira",
    "sweep",
    "paper_rfa",
    "paper_rare",
    "recovery",
    "calibration",
    "scan_power",
    "scan_null",
    "scan_sampling",
    "scan_effects",
    "scan_relatives",
    "scan_speed",
)

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", NUMBA_NUM_THREADS="1")
sys.path.append(str(Path(__file__).resolve().parent.parent))

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"{__doc__}\nNames: {' '.join(NAMES)}")
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        importlib.import_module(f"bench_{name}").main()
