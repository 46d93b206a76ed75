"""A search under each scoring: from a cohort to its ranked bins."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.parallel import Map, Progress, serial
from rvkit.rare.chisquare import ChiSquare
from rvkit.rare.cohort import Cohort
from rvkit.rare.evidence import NO_CONTEXT, Evidence
from rvkit.rare.evolve import Evolution, Scorer, evolve, first_population
from rvkit.rare.relief import Relief
from rvkit.rare.trait import Trait

LISTING_SAMPLES = 5000  # the listed Relief scores use all samples up to this many
CLIMBED_CONTEXTS = 20  # of more common features, only the most promising get a local search
EVOLVED_CONTEXTS = 2
POLISHED_BINS = 3


@dataclass(frozen=True)
class Settings:
    scoring: str = "evidence"
    evolution: Evolution = field(default_factory=lambda: Evolution(patience=50))
    maf_cutoff: float = 0.05
    common: bool = True
    sample_size: int = 500
    skrebate: bool = False
    top: int = 10
    permutations: int = 10_000
    seed: int = 0
    show_null: bool = False


@dataclass(frozen=True)
class Ranking:
    bins: np.ndarray  # best first, all different
    scores: np.ndarray
    contexts: np.ndarray  # the common feature that `evidence` scored each with
    history: list[tuple[float, float]]


@dataclass(frozen=True)
class Scoring:
    """One scoring of one cohort."""

    cohort: Cohort
    trait: Trait
    settings: Settings
    statistic: ChiSquare
    rng: np.random.Generator

    def search(self, starts: Sequence[np.ndarray], run: Map = serial, progress: Progress = lambda *_: None) -> Ranking:
        if self.settings.scoring == "evidence":
            return self._search_evidence(starts, run, progress)
        if self.settings.scoring == "univariate":
            bins, history = self._evolve(starts, self.statistic, progress)
            optimum, (least, most) = self.statistic.best_bins()[0], self._limits
            if least <= len(optimum) <= most and not starts:
                bins = np.vstack([self._row(optimum), bins])
        else:
            bins, history = self._evolve(starts, self._relief(self.settings.sample_size), progress)
        return _ranked(bins, self.listed_scores(bins), np.full(len(bins), NO_CONTEXT), history)

    def listed_scores(self, bins: np.ndarray, context: int = NO_CONTEXT, samples: int = LISTING_SAMPLES) -> np.ndarray:
        """Whatever their sizes. Under `relief`, the bins are each other's context."""
        if self.settings.scoring == "evidence":
            scores = Evidence(self.cohort, self.trait, (1, self.cohort.n_features)).scores(bins, context)
            return np.where(bins.any(axis=1), scores, 0)
        if self.settings.scoring == "univariate":
            return self.statistic(bins)
        size = self.settings.sample_size
        relief = self._relief(size and max(size, samples))
        return replace(relief, rng=np.random.default_rng(self.settings.seed))(bins)  # always the same samples

    def losses(self, bins: np.ndarray, context: int) -> np.ndarray:
        """What the first bin's score loses without each of its features."""
        members = np.flatnonzero(bins[0])
        smaller = np.repeat(bins[:1], len(members) + 1, axis=0)
        smaller[np.arange(len(members)), members] = 0
        samples = int(LISTING_SAMPLES * min(1, 10 / len(members)) ** 0.5)  # a Relief score costs their square
        if self.settings.scoring == "relief":
            scores = np.array([self.listed_scores(np.vstack([row, bins[1:]]), context, samples)[0] for row in smaller])
        else:
            scores = self.listed_scores(smaller, context, samples)
        return scores[-1] - scores[:-1]

    @property
    def _limits(self) -> tuple[int, int]:
        return self.settings.evolution.limits(self.cohort.n_features)

    def _row(self, members: np.ndarray) -> np.ndarray:
        return np.isin(np.arange(self.cohort.n_features), members).astype(np.uint8)

    def _evolve(self, given: Sequence[np.ndarray], score: Scorer, progress: Progress) -> tuple[np.ndarray, list]:
        plan, rescore = self.settings.evolution, isinstance(score, Relief)
        bins = first_population(plan, self.cohort.n_features, given, self.rng)
        return evolve(plan, bins, score, self.rng, rescore, lambda done: progress("Evolving", done, plan.iterations))

    def _search_evidence(self, starts: Sequence[np.ndarray], run: Map, progress: Progress) -> Ranking:
        """Climb, evolve from the peaks, and climb again from the best of the last generation."""
        evidence = Evidence(self.cohort, self.trait, self._limits)
        progress("Climbing", 0, None)
        peaks, contexts = self._peaks(evidence, starts, run)
        bins, history = self._evolve([*starts, *peaks], lambda b: _best_context(evidence, b, contexts)[0], progress)
        scores, best = _best_context(evidence, bins, contexts)
        leaders = np.argsort(-scores, kind="stable")[:POLISHED_BINS]
        summits = [row for _, row in run(_climb, evidence, [(np.flatnonzero(bins[b]), best[b], None) for b in leaders])]
        bins = np.vstack([*summits, self._row(peaks[0]), bins])
        return _ranked(bins, *_best_context(evidence, bins, contexts), history)

    def _relief(self, sample_size: int) -> Relief:
        alone = self.settings.scoring == "relief-bin"
        return Relief(self.cohort, self.trait.y == 1, alone, self.settings.skrebate, sample_size, self.rng)

    def _peaks(self, evidence: Evidence, starts: Sequence[np.ndarray], run: Map) -> tuple[list[np.ndarray], list[int]]:
        """Local optima, best first, and the contexts that are worth evolving in."""
        nothing, everything = np.zeros(0, np.int64), np.argsort(-np.abs(self.statistic.u), kind="stable")
        contexts = list(range(len(self.cohort.common)))
        if len(contexts) > CLIMBED_CONTEXTS:
            glances = [score for score, _ in run(_climb, evidence, [(nothing, c, 1) for c in contexts])]
            contexts = np.argsort(np.negative(glances), kind="stable")[:CLIMBED_CONTEXTS].tolist()
        tasks = [(start, NO_CONTEXT, None) for start in (nothing, *self.statistic.best_bins(), everything, *starts)]
        peaks = list(run(_climb, evidence, tasks))
        plain = np.flatnonzero(max(peaks, key=lambda peak: peak[0])[1])
        within = [(start, context, None) for context in contexts for start in (nothing, plain)]
        peaks += run(_climb, evidence, within)
        order = np.argsort([-score for score, _ in peaks], kind="stable")
        best_contexts = dict.fromkeys(c for i in order if (c := (tasks + within)[i][1]) != NO_CONTEXT)
        distinct = {
            peaks[i][1].tobytes(): np.flatnonzero(peaks[i][1]) for i in order if peaks[i][0] > 0 or i == order[0]
        }
        most = self.settings.evolution.population // 2
        return list(distinct.values())[:most], [NO_CONTEXT, *list(best_contexts)[:EVOLVED_CONTEXTS]]


def _climb(evidence: Evidence, task: tuple[np.ndarray, int, int | None]) -> tuple[float, np.ndarray]:
    members, context, passes = task
    return evidence.climb(members, context, passes or 10_000)


def _best_context(evidence: Evidence, bins: np.ndarray, contexts: list[int]) -> tuple[np.ndarray, np.ndarray]:
    scores = np.array([evidence.scores(bins, context) for context in contexts])
    return scores.max(axis=0), np.take(contexts, scores.argmax(axis=0))


def _ranked(bins: np.ndarray, scores: np.ndarray, contexts: np.ndarray, history: list) -> Ranking:
    first: dict[bytes, int] = {}
    for index in np.argsort(-scores.round(10), kind="stable"):
        first.setdefault(bins[index].tobytes(), index)
    order = list(first.values())
    return Ranking(bins[order], scores[order], contexts[order], history)
