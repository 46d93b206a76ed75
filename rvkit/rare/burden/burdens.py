"""Several burdens of one cohort, each of some of its features."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rvkit.rare.burden.effects import EFFECT_COLUMNS, burden_effects
from rvkit.rare.burden.p_values import burden_p_values
from rvkit.rare.burden.sums import COLUMN_ARRAYS, BurdenSums
from rvkit.rare.cohort import SPARSE_ARRAYS, Cohort, kernel_arrays
from rvkit.rare.null_models.base import NullModel
from rvkit.runtime.jit import helper, kernel

COUNT_COLUMNS = ("rare_variants", "allele_count", "carriers", "case_carriers", "control_carriers")
BURDEN_COLUMNS = (*COUNT_COLUMNS, *EFFECT_COLUMNS, "p_value")


class Tested(NamedTuple):
    """For one trait."""

    figures: np.ndarray  # burdens x `BURDEN_COLUMNS`
    signs: np.ndarray


class Burdens:
    """Made once for all traits with the same samples. A missing call counts as its variant's mean."""

    def __init__(self, cohort: Cohort, members: np.ndarray, allele_counts: np.ndarray) -> None:
        """From burdens x features of truth values, and each feature's copies of its allele."""
        self._sizes = members.sum(axis=1), members @ allele_counts
        distinct: dict[bytes, int] = {}
        self._twins = np.array([distinct.setdefault(own.tobytes(), len(distinct)) for own in members])
        members = members[np.unique(self._twins, return_index=True)[1]]
        means = cohort.mean_counts if cohort.missing.nnz else np.zeros(cohort.n_features)
        indptr, rows, counts, self._n_carriers = _add_up(
            *cohort.by_feature, *kernel_arrays(cohort.missing), means, members, cohort.n_samples
        )
        self._counts = sparse.csc_array((counts, rows, indptr), (cohort.n_samples, len(members)))
        self._last: tuple[NullModel, Tested] | None = None

    def test(self, null: NullModel) -> Tested:
        """The last trait's answer is kept, since both a set's test and its row ask for it."""
        if self._last is None or self._last[0] is not null:
            sums, carriers, cases = BurdenSums.of(null, self._counts), self._n_carriers, self._case_carriers(null)
            figures = np.column_stack([carriers, cases, carriers - cases, burden_effects(sums), burden_p_values(sums)])
            signs = np.where(sums.excess > 0, 1, -1)
            self._last = null, Tested(np.column_stack([*self._sizes, figures[self._twins]]), signs[self._twins])
        return self._last[1]

    def _case_carriers(self, null: NullModel) -> np.ndarray:
        if null.observations.quantitative:
            return np.full(len(self._n_carriers), np.nan)
        so_far, starts = np.append(0, null.y[self._counts.indices].cumsum()), self._counts.indptr[:-1]
        return so_far[starts + self._n_carriers] - so_far[starts]


@helper
def _add(totals: np.ndarray, row: int, count: float, rows: np.ndarray, filled: int) -> int:
    """List the row if it is new."""
    rows[filled] = row
    filled += totals[row] == 0 and count > 0
    totals[row] += count
    return filled


@kernel(f"Tuple(({COLUMN_ARRAYS}, i8[::1]))({SPARSE_ARRAYS}, {SPARSE_ARRAYS}, f8[::1], b1[:, ::1], i8)")
def _add_up(
    indptr: np.ndarray,
    carriers: np.ndarray,
    alleles: np.ndarray,
    missing_indptr: np.ndarray,
    missing: np.ndarray,
    _: np.ndarray,
    means: np.ndarray,
    members: np.ndarray,
    n_samples: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each burden as a sparse column, and how many of its first entries are samples known to carry an allele."""
    most = len(members) * min(len(carriers) + len(missing), n_samples) + 1  # only what is written takes memory
    rows, counts, totals = np.empty(most, np.int64), np.empty(most), np.zeros(n_samples)
    starts, n_carriers, filled = np.zeros(len(members) + 1, np.int64), np.zeros(len(members), np.int64), 0
    for index in range(len(members)):
        for feature in range(members.shape[1]):
            if members[index, feature]:
                for k in range(indptr[feature], indptr[feature + 1]):
                    filled = _add(totals, carriers[k], alleles[k], rows, filled)
        n_carriers[index] = filled - starts[index]
        for feature in range(members.shape[1]):
            if members[index, feature]:
                for k in range(missing_indptr[feature], missing_indptr[feature + 1]):
                    filled = _add(totals, missing[k], means[feature], rows, filled)
        for k in range(starts[index], filled):
            counts[k], totals[rows[k]] = totals[rows[k]], 0
        starts[index + 1] = filled
    return starts, rows[:filled], counts[:filled], n_carriers
