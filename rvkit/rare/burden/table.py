"""The burdens of a scan's rows: how a row stores them, and the table of all."""

import base64
from collections.abc import Sequence

import numpy as np

from rvkit.data import arrow
from rvkit.data.masks import Masks
from rvkit.rare.burden.burdens import BURDEN_COLUMNS, COUNT_COLUMNS, Tested
from rvkit.rare.burden.effects import EFFECT_COLUMNS
from rvkit.results import USUAL_DIGITS, ResultTable, Row

WHOLE_COLUMNS = ("allele_count", *EFFECT_COLUMNS)  # that a set or a replicated bin has in the main table
BURDEN_DIGITS = dict.fromkeys((*EFFECT_COLUMNS, "p_value"), USUAL_DIGITS)
STORED_COLUMNS = ("mask", "sign", *BURDEN_COLUMNS)
STORED_TYPE = np.dtype([(name, "<f8") for name in STORED_COLUMNS])


def whole_cells(tested: Tested) -> Row:
    """Of the first burden, which has all the variants."""
    figures = dict(zip(BURDEN_COLUMNS, tested.figures[0].tolist()))
    effects = {name: figures[name] for name in EFFECT_COLUMNS if np.isfinite(figures[name])}
    return effects | {"allele_count": int(figures["allele_count"])}


def stored_masks(tested: Tested) -> str:
    """The further burdens that have a variant. It is one string, since a large scan holds millions of them."""
    figures = np.column_stack([np.arange(len(tested.signs) - 1), tested.signs[1:], tested.figures[1:]])
    has_variants = figures[:, STORED_COLUMNS.index("rare_variants")] > 0
    return base64.b64encode(figures[has_variants].astype("<f8").tobytes()).decode()


def masks_of(row: Row) -> np.ndarray:
    """A record for each mask of a scan's row, with the fields `STORED_COLUMNS`."""
    return np.frombuffer(base64.b64decode(row.get("masks", "")), STORED_TYPE)


def burden_table(rows: Sequence[Row], masks: Masks, directions: dict[int, str]) -> ResultTable:
    """A row for each set, trait, mask and frequency bin."""
    parts = [masks_of(row) for row in rows]
    records = np.concatenate([np.zeros(0, STORED_TYPE), *parts])
    owners, numbers = np.repeat(np.arange(len(rows)), list(map(len, parts))), records["mask"].astype(np.int64)

    def texts(values: Sequence[str], which: np.ndarray) -> arrow.Texts:
        return arrow.take(arrow.texts(values), which)

    def figures(name: str) -> np.ndarray | list[None]:
        if name not in COUNT_COLUMNS:
            return records[name]
        return [None] * len(records) if np.isnan(records[name]).any() else records[name].astype(np.int64)

    columns = {name: texts([row[name] for row in rows], owners) for name in ("set", "trait")}
    columns |= {name: texts(values, numbers) for name, values in zip(("mask", "maf_bin"), zip(*masks.names))}
    columns |= {name: figures(name) for name in BURDEN_COLUMNS}
    columns["direction"] = texts([directions[-1], directions[1]], (records["sign"] > 0).astype(np.int64))
    return ResultTable(columns, BURDEN_DIGITS)
