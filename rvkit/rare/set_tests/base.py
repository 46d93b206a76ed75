"""The burden test and the best bin's, from the same resamples."""

import numpy as np

from rvkit.rare.missing import among_called
from rvkit.rare.resampling import Resampler
from rvkit.rare.scores.base import Score
from rvkit.rare.significance import ENOUGH_HITS, TIE, union_p
from rvkit.rare.tails import as_p

SETTLED_DRAWS = 10_000


def set_p_values(score: Score, union: float) -> tuple[float, float, int]:
    """p_burden, p_bin and the burden's sign. `union` is the searched bin's bound."""
    cohort, statistic, most = score.cohort, score.chi_square, score.parameters.permutations or 0
    everything, best = np.arange(cohort.n_features), statistic.best_bins()[0]
    test, cost = among_called(score.null, cohort).carrier_test(), np.log(2) if len(cohort.common) else 0
    tests = [min(0, test(np.flatnonzero(cohort.values(m))).log_p + cost) for m in (best, everything)]
    union = min(union, *(union_p(cohort.n_features, len(m), log_p) for m, log_p in zip((best, everything), tests)))
    settled = union <= 1 / (1 + most)
    most = min(most, SETTLED_DRAWS) if settled else most
    observed = TIE * np.array([statistic.of_bin(best), statistic.of_bin(everything)])
    resampler, hits, drawn, done = Resampler(cohort, score.null, statistic, score.rng), np.zeros(2), np.zeros(2), 0
    while done < most and (undecided := (hits < ENOUGH_HITS) & [(1 + hits[0]) / (1 + most) < union, True]).any():
        draws = resampler.draw(resampler.batch_size(done, most), observed[0] if undecided[0] else np.inf)
        hits += undecided * (draws >= observed[:, None]).sum(axis=1)
        done += draws.shape[1]
        drawn[undecided] = done
    p_best, p_burden = (1 + hits) / (1 + drawn)
    if settled and not hits[1]:
        p_burden = min(p_burden, as_p(tests[1]))
    return float(p_burden), float(min(1, 2 * min(p_best, union))), 1 if statistic.u.sum() > 0 else -1
