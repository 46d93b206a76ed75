"""Rare-variant bins, reference-free analysis and consensus voting.

Each public function is imported when it is first used, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rvkit.errors import DataError, UsageError

if TYPE_CHECKING:
    from rvkit.covira.api import consensus
    from rvkit.rare.api import find_bins, scan_sets
    from rvkit.rfa.api import fit_landscape, predict
    from rvkit.simulate.api import simulate_data

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "UsageError",
    "consensus",
    "find_bins",
    "fit_landscape",
    "predict",
    "scan_sets",
    "simulate_data",
]
_MODULES = {
    "consensus": "rvkit.covira.api",
    "find_bins": "rvkit.rare.api",
    "scan_sets": "rvkit.rare.api",
    "fit_landscape": "rvkit.rfa.api",
    "predict": "rvkit.rfa.api",
    "simulate_data": "rvkit.simulate.api",
}


def __getattr__(name: str) -> Any:
    if name == "estimators":
        return importlib.import_module("rvkit.estimators")
    if name not in _MODULES:
        raise AttributeError(f"module 'rvkit' has no attribute '{name}'")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
