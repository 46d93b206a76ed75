"""Groups of predictors that agree more than the class explains, such as tools trained on the same data.

No truth is needed. If u, v, a and b err independently, the class is all that they share, and their
covariances obey C_uv = C_ub C_ab^-1 C_av. So other predictors, in two camps a and b, say how much u and v
should agree, and any excess is shared error. The candidates are the clusters of predictors that agree most,
from the tightest up. Compare Jaffe et al. 2016, Unsupervised ensemble learning with dependent classifiers.

Votes alone cannot tell a group of copies and a few good predictors from the reverse. The tighter cluster is
taken for the copies, since it is tested first.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from rvkit.covira.dawid_skene import NOTHING, abstentions
from rvkit.data import arrow
from rvkit.data.votes import Ballot, dense

MOST_PREDICTORS = 60  # the busiest are examined
LEAST_COVERAGE = 0.5  # of the items; members of a crowd meet too seldom to be tested, or to outvote anybody
MOST_CELLS, FEWEST_SAMPLED = 200_000, 2000  # items x predictors x classes
FEWEST_SHARED = 50  # items
WEAK, STRONG = 2.0, 8.0  # standard errors of the camps' correlation: the least that serves, and all that is needed
CLEAR, CLEAR_FOR_COPIES = 4.0, 3.0  # standard errors
COPIES = 0.9  # the correlation of their errors
LEAST_CORRELATION = 0.2  # of the errors
MOST_STRETCH = 2.0  # of the regressions, to reach the null hypothesis
SINGULAR = 1e-6
Cluster = frozenset[int]


@dataclass(frozen=True)
class Related:
    """The groups, and what each predictor's vote is worth."""

    groups: list[list[int]]
    say: np.ndarray  # 1 / (1 + the sum over its group's others of correlation x coverage): copies add up to one


@dataclass(frozen=True)
class _Sample:
    """Some predictors' votes on some items."""

    votes: np.ndarray  # predictors x patterns x classes, less each predictor's mean; 0 where it abstains
    voted: np.ndarray  # predictors x patterns
    counts: np.ndarray


def find_related(ballot: Ballot) -> Related:
    """The order of neither items nor predictors affects it."""
    votes = ballot.votes.once_each
    coverage = np.where(abstentions(votes) == NOTHING, votes.given.sum(axis=0) / len(votes.pattern), 1)
    examined, say = votes.busiest(MOST_PREDICTORS), np.ones(votes.n_predictors)
    examined = examined[coverage[examined] >= LEAST_COVERAGE]
    if len(examined) < 4:
        return Related([], say)
    sample = _sample(ballot, examined)
    similarity, shared = _similarity(sample)
    merges, clearness = _merges(similarity), similarity * np.sqrt(shared)
    groups: list[Cluster] = []
    correlations = np.zeros(similarity.shape)  # of two predictors' errors
    for done, (left, right) in enumerate(merges, 1):
        members = left | right
        camps = _camps(members, merges[done:], groups, clearness)
        if camps and (correlation := _shared_error(sample, left, right, *camps)):
            cells = np.ix_(sorted(members), sorted(members))
            correlations[cells] = np.maximum(correlations[cells], correlation)
            groups = [*(group for group in groups if not group <= members), members]
    np.fill_diagonal(correlations, 0)
    say[examined] /= 1 + correlations @ coverage[examined]
    return Related(sorted(examined[sorted(group)].tolist() for group in groups), say)


def _sample(ballot: Ballot, examined: np.ndarray) -> _Sample:
    """Of too many patterns, those of the items whose names come first when read backwards."""
    votes, counts = ballot.votes, ballot.votes.counts
    most = max(MOST_CELLS // (len(examined) * votes.n_classes), FEWEST_SAMPLED)
    if len(counts) > most:
        items = arrow.to_numpy(pc.bottom_k_unstable(pc.utf8_reverse(ballot.items), most))
        counts = np.bincount(votes.pattern[items], minlength=len(counts)) * 1.0
    patterns = np.flatnonzero(counts)
    marks = dense(votes.among(examined, patterns)).reshape(len(patterns), votes.n_classes, -1).transpose(2, 0, 1).copy()
    for own, abstention in zip(marks, abstentions(votes)[examined]):
        if abstention != NOTHING:
            own[:, abstention] = ~own.any(axis=1)
    n_votes, counts = marks.sum(axis=2, keepdims=True), counts[patterns]
    marks /= np.maximum(n_votes, 1)
    voted = n_votes[:, :, 0] > 0
    means = (counts @ marks) / np.maximum(voted @ counts, 1)[:, None]
    return _Sample((marks - means[:, None]) * voted[:, :, None], voted, counts)


def _similarity(sample: _Sample) -> tuple[np.ndarray, np.ndarray]:
    """The correlation of each pair's votes, on the items that both voted on, or 0 if they are few; and their number."""
    weighted = (sample.votes * np.sqrt(sample.counts)[:, None]).reshape(len(sample.votes), -1)
    shared = (sample.voted * sample.counts) @ sample.voted.T
    covariance = np.where(shared >= FEWEST_SHARED, weighted @ weighted.T / np.maximum(shared, 1), 0)
    deviations = np.sqrt(covariance.diagonal()) + SINGULAR
    return covariance / np.outer(deviations, deviations), shared


def _merges(similarity: np.ndarray) -> list[tuple[Cluster, Cluster]]:
    """Average linkage. SciPy's takes longer to import than a whole consensus takes."""
    clusters, sizes = [frozenset([j]) for j in range(len(similarity))], np.ones(len(similarity))
    between, merges = np.where(np.eye(len(sizes)), -np.inf, similarity), []
    for _ in clusters[1:]:
        kept, gone = np.unravel_index(between.argmax(), between.shape)
        merges.append((clusters[kept], clusters[gone]))
        between[kept] = between[:, kept] = np.average(between[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        between[gone] = between[:, gone] = -np.inf
        clusters[kept] |= clusters[gone]
        sizes[kept] += sizes[gone]
    return merges


def _camps(
    members: Cluster, looser: list[tuple[Cluster, Cluster]], groups: list[Cluster], clearness: np.ndarray
) -> tuple[Cluster, Cluster] | None:
    """Two clusters of other predictors that clearly agree, and yet as little as may be, lest they be related."""
    splits = [(a - members, b - members) for a, b in reversed(looser) if a - members and b - members]
    splits = [(a, b) for a, b in splits if not any(a | b <= group for group in groups)]
    strengths = [clearness[np.ix_(sorted(a), sorted(b))].mean() for a, b in splits]
    enough = min(STRONG, max(strengths, default=0))
    return next((split for split, strength in zip(splits, strengths) if strength >= max(enough, WEAK)), None)


def _shared_error(sample: _Sample, *clusters: Cluster) -> float:
    """The correlation of errors between members of the first two clusters, or 0 unless it is clear and matters.

    With the other camp as instrument, u is regressed on a and v on b; the camps then change roles. The mean
    product of the residuals is C_uv - C_ub C_ab^-1 C_av. Weak camps can make both it and its standard error
    wrong, so that error is taken where the null hypothesis would put the regressions.
    """
    n_voters = np.array([sample.voted[list(cluster)].sum(axis=0) for cluster in clusters])
    counts = sample.counts * n_voters.all(axis=0)
    if counts.sum() < FEWEST_SHARED:
        return 0.0
    shares = counts / counts.sum()
    u, v, a, b = (sample.votes[sorted(own)].sum(axis=0) / n.clip(min=1)[:, None] for own, n in zip(clusters, n_voters))

    def explained(votes: np.ndarray) -> np.ndarray:
        """Both roles x patterns x classes."""
        roles = (a, b.T * shares), (b, a.T * shares)
        return np.array([camp @ np.linalg.lstsq(other @ camp, other @ votes, SINGULAR)[0] for camp, other in roles])

    def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("rik,rik->i", *np.broadcast_arrays(first, second)) / 2

    def error_variance(side: int, mean: np.ndarray, part: np.ndarray) -> float:
        """Of a single member: that of its votes, less what the camps explain."""
        squares = (sample.votes[sorted(clusters[side])] ** 2).sum(axis=(0, 2)) / n_voters[side].clip(min=1)
        return shares @ (squares - products(part, mean))

    of_u, of_v = explained(u), explained(v)[::-1]
    excess, whole = shares @ products(u - of_u, v - of_v), shares @ np.einsum("ik,ik->i", u, v)
    if excess <= 0 or whole <= 0:
        return 0.0
    stretch = np.sqrt(whole / max(whole - excess, whole / MOST_STRETCH**2))
    under_null = products(u - stretch * of_u, v - stretch * of_v)
    error = np.sqrt(shares @ (under_null - shares @ under_null) ** 2 / counts.sum())
    correlation = excess / np.sqrt(max(error_variance(0, u, of_u) * error_variance(1, v, of_v), excess**2))
    is_clear = excess > (CLEAR_FOR_COPIES if correlation >= COPIES else CLEAR) * error
    return float(correlation) if is_clear and correlation >= LEAST_CORRELATION else 0.0
