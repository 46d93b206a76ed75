"""A set's result as the row that a scan stores and prints."""

import math

import numpy as np

from rvkit.data.sets import SetMatch
from rvkit.data.variants import Variants
from rvkit.files.cohort.bins import joined, split
from rvkit.rare.burden.table import stored_masks, whole_cells
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import SIGNIFICANT
from rvkit.rare.rows import NO_BIN, bin_row, direction_word
from rvkit.rare.scan_task import SetResult
from rvkit.rare.set_tests.base import Finding
from rvkit.results import Row

VARIANT_COLUMNS = {
    "variant": str,
    "annotation": str,
    "carriers": int,
    "probability": float,
    "direction": str,
    "in_bin": int,
}
PROBABILITY_DIGITS = 4


def set_row(result: SetResult, match: SetMatch, variants: Variants, null: NullModel, named: np.ndarray) -> Row:
    """With the variants of any set that may turn out significant, which only all the sets together can tell.

    `named` has the variants that the user conditions on.
    """
    row = bin_row(1, result.finding.bin, variants, match.columns, null) if result.finding else dict(NO_BIN)
    row |= {name: None if math.isnan(p) else p for name, p in result.p_values.items()}
    if result.finding and result.p_values["p_value"] < SIGNIFICANT:
        row["variants"] = _variant_lists(result, result.finding, match, variants, null)
    if result.burdens is not None:
        row |= whole_cells(result.burdens) | {"masks": stored_masks(result.burdens)}
    if "p_conditional" in row:
        row["conditioned_on"] = joined(variants.names_of(np.append(named, match.columns[result.conditioned_on])))
    chromosome, position = variants.places.start(match.columns)
    return row | {
        "chrom": chromosome,
        "pos": position,
        "direction": None if result.sign is None else direction_word(result.sign, null),
        "rare_variants": len(result.rare_columns),
        "too_missing": result.n_too_missing,
        "matched": len(match.columns),
        "absent": match.absent,
    }


def listed_variants(row: Row) -> dict[str, list]:
    """The columns of a row's variants. A position is None where it is not known."""
    columns = {name: list(map(kind, split(row["variants"][name]))) for name, kind in VARIANT_COLUMNS.items()}
    positions = split(row["variants"].get("pos", "")) or ["0"] * row["rare_variants"]
    return columns | {"pos": [int(position) or None for position in positions]}


def _variant_lists(
    result: SetResult, finding: Finding, match: SetMatch, variants: Variants, null: NullModel
) -> dict[str, str]:
    """The set's part of variants.tsv. Each column is one string, since a large scan holds millions of these cells."""
    columns = result.rare_columns
    cells = {
        "variant": variants.names_of(match.columns[columns]),
        "annotation": [match.labels[column] for column in columns.tolist()],
        "carriers": map(str, result.carriers.tolist()),
        "probability": (f"{p:.{PROBABILITY_DIGITS}g}" for p in finding.probabilities.tolist()),
        "direction": (direction_word(sign, null) for sign in finding.signs.tolist()),
        "in_bin": map(str, np.isin(columns, finding.bin.members).astype(int).tolist()),
        "pos": map(str, variants.places.positions[match.columns[columns]].tolist()),
    }
    return {name: joined(column) for name, column in cells.items()}
