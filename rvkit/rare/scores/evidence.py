"""The default score: a log Bayes factor that pays for a bin's size, and so leaves out bystanders.

The table is (bin value, capped at 3) x (genotype of one common feature, or none). It is compared with
the same table without the bin, so a partner's own effect earns nothing. For a bin of k of V features,

    evidence = log L(table) - log L(table without the bin) - log C(V, k) - log(k + 1),

less log 2M for using one of M common features. Where cells average over shifts it is also less log k.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rvkit.rare.cohort import GENOTYPES, NO_PARTNER, Cohort
from rvkit.rare.missing import among_called
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.scores.base import Ranking, Score
from rvkit.rare.search.climb import CAP, OUT_OF_LIMITS, climb, table_scores
from rvkit.rare.significance import log_bin_count
from rvkit.runtime.parallel import Map, Progress

CLIMBED_PARTNERS = 20  # of more common features, only the most promising get a local search
EVOLVED_PARTNERS = 2
POLISHED_BINS = 3
MOST_PASSES = 10_000
KEPT_MODELS = 4
BINS_AT_A_TIME = 256
Peak = tuple[float, np.ndarray]  # a local optimum's score and row


class Evidence(Score):
    """Above 0, a bin is supported."""

    adjusts = True
    own_options = ()
    supported_above = 0.0
    patience, scan_patience = 50, 10  # its local search leaves the generations little to find

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        """Without a partner."""
        return self._tables.scores(bins, NO_PARTNER)

    def listed(self, bins: np.ndarray, partner: int = NO_PARTNER) -> np.ndarray:
        """No bin at all has no evidence."""
        return np.where(bins.any(axis=1), self._tables_of_any_size.scores(bins, partner), 0)

    def gains(self, row: np.ndarray, partner: int) -> np.ndarray:
        """What the listed score gains by adding each feature that this bin lacks, or dropping each that it has."""
        changed = []
        for first in range(0, len(row), BINS_AT_A_TIME):
            bins = row ^ np.eye(min(BINS_AT_A_TIME, len(row) - first), len(row), first, np.uint8)
            changed.append(self.listed(bins, partner))
        return np.concatenate(changed) - self.listed(row[None], partner)

    def search(self, starts: Sequence[np.ndarray], run: Map, progress: Progress) -> Ranking:
        """Climb, evolve from the peaks, and climb again from the best of the last generation."""
        tables = self._tables
        progress("Climbing", 0, None)
        peaks, partners, marginal_bin = self._peaks(starts, run)
        bins, history = self.evolve([*starts, *peaks], lambda bins: tables.best(bins, partners)[0], progress)
        scores, best_partners = tables.best(bins, partners)
        leaders = np.argsort(-scores, kind="stable")[:POLISHED_BINS]
        summits = run(_climb, tables, [(np.flatnonzero(bins[b]), best_partners[b], MOST_PASSES) for b in leaders])
        bins = np.vstack([*(row for _, row in summits), self.cohort.row(peaks[0]), bins])
        return Ranking.of(bins, *tables.best(bins, partners), history, marginal_bin)

    @cached_property
    def _tables(self) -> "Tables":
        return Tables(self.cohort, among_called(self.null, self.cohort), self.size_limits)

    @cached_property
    def _tables_of_any_size(self) -> "Tables":
        return Tables(self.cohort, self._tables.null, (1, self.cohort.n_features))

    def _peaks(self, starts: Sequence[np.ndarray], run: Map) -> tuple[list[np.ndarray], list[int], np.ndarray]:
        """Local optima, best first; the partners that are worth evolving with; and the best bin without one."""
        nothing, everything = np.zeros(0, np.int64), np.argsort(-np.abs(self.chi_square.u), kind="stable")
        partners = list(range(len(self.cohort.common)))
        if len(partners) > CLIMBED_PARTNERS:
            first_steps = [score for score, _ in run(_climb, self._tables, [(nothing, p, 1) for p in partners])]
            partners = np.argsort(np.negative(first_steps), kind="stable")[:CLIMBED_PARTNERS].tolist()
        alone = [
            (start, NO_PARTNER, MOST_PASSES) for start in (nothing, *self.chi_square.best_bins(), everything, *starts)
        ]
        peaks = list(run(_climb, self._tables, alone))
        marginal_bin = np.flatnonzero(max(peaks, key=lambda peak: peak[0])[1])
        partnered = [(start, partner, MOST_PASSES) for partner in partners for start in (nothing, marginal_bin)]
        peaks += run(_climb, self._tables, partnered)

        order, tasks = np.argsort([-score for score, _ in peaks], kind="stable"), alone + partnered
        best_partners = dict.fromkeys(tasks[i][1] for i in order if tasks[i][1] != NO_PARTNER)
        supported = [peaks[i][1] for i in order if peaks[i][0] > 0 or i == order[0]]
        distinct = list({row.tobytes(): np.flatnonzero(row) for row in supported}.values())
        return (
            distinct[: self.parameters.population // 2],
            [NO_PARTNER, *list(best_partners)[:EVOLVED_PARTNERS]],
            marginal_bin,
        )


@dataclass
class Tables:
    """The kernels' view of one cohort, for each partner."""

    cohort: Cohort
    null: NullModel
    size_limits: tuple[int, int]
    _models: dict[int, tuple] = field(default_factory=dict)

    def scores(self, bins: np.ndarray, partner: int) -> np.ndarray:
        """Of each row of bins x features."""
        return table_scores(bins, *self._model(partner))

    def best(self, bins: np.ndarray, partners: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's best score among these partners, and the partner that gives it."""
        scores = np.array([self.scores(bins, partner) for partner in partners])
        return scores.max(axis=0), np.take(partners, scores.argmax(axis=0))

    def climb(self, members: np.ndarray, partner: int, most_passes: int) -> Peak:
        """Add, drop and swap features until none helps."""
        row = self.cohort.row(members[: self.size_limits[1]])
        return climb(row, most_passes, *self._model(partner)), row

    def _model(self, partner: int) -> tuple:
        """Only the latest are kept, since each holds terms for every sample."""
        if (model := self._models.get(partner)) is None:
            model = self._make_model(partner)
            self._models = dict([*self._models.items()][1 - KEPT_MODELS :]) | {partner: model}
        return model

    def _make_model(self, partner: int) -> tuple:
        cohort = self.cohort
        strata = np.zeros(cohort.n_samples, np.uint8) if partner == NO_PARTNER else cohort.common[partner]
        terms, log_gammas, counts_cases = self.null.cell_likelihood(None if partner == NO_PARTNER else strata)
        empty = np.zeros((GENOTYPES * (CAP + 1), terms.shape[1]))
        empty[:: CAP + 1] = [(strata == genotype) @ terms for genotype in range(GENOTYPES)]

        sizes = np.arange(cohort.n_features + 2)
        allowed = sizes.clip(*self.size_limits)
        log_prior = -log_bin_count(cohort.n_features, allowed) - np.log(
            (allowed + 1) * (1 if counts_cases else allowed)
        )
        partner_cost = 0.0 if partner == NO_PARTNER else math.log(2 * len(cohort.common))
        log_prior -= partner_cost + OUT_OF_LIMITS * np.abs(sizes - allowed)
        return *cohort.by_feature, terms, log_gammas, counts_cases, strata, empty, log_prior


def _climb(tables: Tables, task: tuple[np.ndarray, int, int]) -> Peak:
    return tables.climb(*task)
