"""A whole analysis of one cohort or one gene set: classify the variants, search, describe and test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.parallel import Map, Progress, serial
from rvkit.rare import significance
from rvkit.rare.calls import Calls
from rvkit.rare.carriers import CarrierTest
from rvkit.rare.chisquare import ChiSquare, Resampler
from rvkit.rare.cohort import Cohort
from rvkit.rare.evidence import NO_CONTEXT
from rvkit.rare.search import Ranking, Scoring, Settings
from rvkit.rare.trait import Trait

CLEAR_Z = 2  # at which an effect within one genotype has a direction
MINOR = -1  # in place of a flip: count whichever allele is the minor one here
UNNAMED = -2  # a given bin that does not say which common feature it interacts with


@dataclass(frozen=True)
class GivenBin:
    """Variants are columns of the calls."""

    members: np.ndarray
    flipped: np.ndarray  # which allele of each member it counts: 0, 1 or MINOR
    context: int = UNNAMED

    def among(self, columns: np.ndarray) -> "GivenBin":
        """The part of it in these rising columns, numbered as they are."""
        kept = np.isin(self.members, columns)
        context = int(np.searchsorted(columns, self.context)) if self.context >= 0 else self.context
        return GivenBin(np.searchsorted(columns, self.members[kept]), self.flipped[kept], context)


@dataclass(frozen=True)
class Bin:
    members: np.ndarray
    flipped: np.ndarray
    context: int
    score: float
    chi2: float
    carriers: int
    case_carriers: int
    direction: int  # +1 if carriers have more of the trait, -1 if less, 0 if that depends on the context
    p_value: float


@dataclass
class Analysis:
    calls: Calls  # counting minor alleles
    frequencies: np.ndarray
    rare: np.ndarray  # whether each variant could be binned
    common: np.ndarray
    bins: list[Bin] = field(default_factory=list)
    history: list[tuple[float, float]] = field(default_factory=list)
    null: np.ndarray = field(default_factory=lambda: np.zeros(0))
    best_chi2: float = 0.0  # of all bins; `null` has its values under resampling
    losses: np.ndarray | None = None  # of the top bin's features
    set_test: significance.SetTest | None = None

    def values(self, found: Bin) -> np.ndarray:
        """Each sample's value of a bin."""
        calls, members = self.calls.variants(found.members), np.arange(len(found.members))
        return Cohort.of(calls.flip(calls.flipped != found.flipped), members, members[:0]).values(members)


def classify(calls: Calls, cutoff: float, eligible: np.ndarray | None) -> Analysis:
    calls = calls.minor()
    frequencies = calls.frequencies()
    rare = (frequencies > 0) & (frequencies < cutoff)
    return Analysis(calls, frequencies, rare if eligible is None else rare & eligible, frequencies >= cutoff)


def find_bins(
    analysis: Analysis,
    trait: Trait,
    settings: Settings,
    starts: Sequence[GivenBin] = (),
    run: Map = serial,
    progress: Progress = lambda *_: None,
    with_losses: bool = False,
) -> None:
    """Search, and give each listed bin a p-value that allows for the search."""
    scoring = _scoring(analysis, trait, settings, [settings.seed])
    ranking = scoring.search(_start_bins(scoring.cohort, starts), run, progress)
    listed = min(settings.top, int((ranking.scores > 0).sum()) if settings.scoring == "evidence" else settings.top)
    progress("Testing", 0, None)
    bins = _searched_bins(analysis, scoring, ranking, listed)
    chi2, unions = np.array([found.chi2 for found in bins]), np.array([found.p_value for found in bins])
    resampler = Resampler(scoring.cohort, trait, scoring.statistic, scoring.rng)
    p_values, analysis.null = significance.bin_p_values(
        resampler, chi2, unions, settings.permutations, settings.show_null
    )
    analysis.bins = [replace(found, p_value=float(p)) for found, p in zip(bins, p_values)]
    analysis.history, analysis.best_chi2 = (ranking.history, scoring.statistic.of_bin(scoring.statistic.best_bins()[0]))
    if bins and with_losses:
        analysis.losses = scoring.losses(ranking.bins, ranking.contexts[0])


def scan_set(analysis: Analysis, trait: Trait, settings: Settings, starts: Sequence[GivenBin], stream: int) -> None:
    """The set's best bin, if one is supported, and in any case the set's p-values."""
    scoring = _scoring(analysis, trait, settings, [settings.seed, stream])
    bins = []
    if scoring.cohort.n_features >= settings.evolution.min_size:
        bins = _searched_bins(analysis, scoring, scoring.search(_start_bins(scoring.cohort, starts)), 1)
    union = bins[0].p_value if bins else 1.0
    analysis.set_test = significance.set_p_values(
        scoring.cohort, trait, scoring.statistic, union, settings.permutations, scoring.rng
    )
    analysis.bins = [found for found in bins if found.score > 0 or settings.scoring != "evidence"]


def replicate(analysis: Analysis, trait: Trait, settings: Settings, given: Sequence[GivenBin]) -> None:
    """Test bins as they were found, whatever their variants' frequencies are in this cohort."""
    common = np.flatnonzero(analysis.common & settings.common)
    for bin_ in given:
        if not len(bin_.members):
            analysis.bins.append(Bin(bin_.members, np.zeros(0, bool), NO_CONTEXT, np.nan, np.nan, 0, 0, 0, np.nan))
            continue
        calls = analysis.calls.variants(bin_.members)
        calls = calls.flip((bin_.flipped != MINOR) & (calls.flipped != bin_.flipped))
        contexts = np.setdiff1d(common, bin_.members) if bin_.context == UNNAMED else np.array([bin_.context])
        contexts = contexts[contexts >= 0]
        columns = np.arange(len(bin_.members) + len(contexts))
        both = Calls.side_by_side([calls, analysis.calls.variants(contexts)])
        members = columns[: len(bin_.members)]
        cohort = replace(
            Cohort.of(both, members, columns[len(members) :]), rare_columns=bin_.members, common_columns=contexts
        )
        scoring = Scoring(
            cohort, trait, settings, ChiSquare.of(cohort.rare, trait), np.random.default_rng(settings.seed)
        )
        ((log_p, context),) = significance.carrier_tests(cohort, trait, [members], range(len(contexts)), len(contexts))
        context = 0 if bin_.context >= 0 else context
        row = np.ones((1, len(members)), np.uint8)
        score = scoring.listed_scores(row, context)[0]
        analysis.bins.append(_describe(scoring, members, calls.flipped, context, score, significance.as_p(log_p)))
        if len(analysis.bins) == 1:
            analysis.losses = scoring.losses(row, context)


def own_p_values(calls: Calls, trait: Trait) -> list[float]:
    """Of each variant's carriers alone."""
    cohort, test = Cohort.of(calls, np.arange(calls.matrix.shape[1]), np.zeros(0, int)), CarrierTest(trait)
    return [significance.as_p(test.log_p(rows)) for rows in np.split(cohort.rare.indices, cohort.rare.indptr[1:-1])]


def _scoring(analysis: Analysis, trait: Trait, settings: Settings, seed: list[int]) -> Scoring:
    cohort = Cohort.of(analysis.calls, np.flatnonzero(analysis.rare), np.flatnonzero(analysis.common & settings.common))
    return Scoring(cohort, trait, settings, ChiSquare.of(cohort.rare, trait), np.random.default_rng(seed))


def _start_bins(cohort: Cohort, starts: Sequence[GivenBin]) -> list[np.ndarray]:
    bins = (np.flatnonzero(np.isin(cohort.rare_columns, start.members)) for start in starts)
    return [members for members in bins if len(members)]


def _searched_bins(analysis: Analysis, scoring: Scoring, ranking: Ranking, count: int) -> list[Bin]:
    """The best bins, each with its union bound for a p-value."""
    cohort, bins = scoring.cohort, [np.flatnonzero(row) for row in ranking.bins[:count]]
    n_contexts = len(cohort.common) if bins else 0
    tests = significance.carrier_tests(cohort, scoring.trait, bins, range(n_contexts), n_contexts)
    return [
        _describe(
            scoring,
            members,
            analysis.calls.flipped[cohort.rare_columns[members]],
            scored_in if scoring.settings.scoring == "evidence" else tested_in,
            score,
            significance.union_p(cohort.n_features, len(members), log_p),
        )
        for members, score, scored_in, (log_p, tested_in) in zip(bins, ranking.scores, ranking.contexts, tests)
    ]


def _direction(trait: Trait, carriers: np.ndarray, genotypes: np.ndarray | None) -> int:
    residuals = trait.y - trait.mean
    if genotypes is None:
        return 1 if residuals[carriers].sum() > 0 else -1
    own = genotypes[carriers]
    means = np.bincount(genotypes, residuals) / np.maximum(np.bincount(genotypes), 1)
    excess = np.bincount(own, residuals[carriers] - means[own], 3)
    clear = excess[excess**2 > CLEAR_Z**2 * np.bincount(own, trait.variance[carriers], 3)]
    return 0 if clear.min(initial=0) < 0 < clear.max(initial=0) else 1 if excess.sum() > 0 else -1


def _describe(scoring: Scoring, members: np.ndarray, flipped: np.ndarray, context: int, score: float, p: float) -> Bin:
    cohort, trait = scoring.cohort, scoring.trait
    carriers = np.flatnonzero(cohort.values(members))
    return Bin(
        cohort.rare_columns[members],
        flipped,
        NO_CONTEXT if context == NO_CONTEXT else int(cohort.common_columns[context]),
        float(score),
        scoring.statistic.of_bin(members),
        len(carriers),
        int((trait.y[carriers] == 1).sum()),
        _direction(trait, carriers, None if context == NO_CONTEXT else cohort.common[context]),
        p,
    )
