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
MOST_CELLS, FEWEST_SAMPLED = 400_000, 2000  # items x predictors x classes
FEWEST_SHARED = 50  # items
LEAST_SIMILARITY = 3.0  # standard errors, with some other predictor in the camps
CLEAR = 4.0  # standard errors
LEAST_CORRELATION = 0.2  # of the errors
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
    votes = ballot.votes
    coverage = np.where(abstentions(votes) == NOTHING, votes.given.sum(axis=0) / len(votes.pattern), 1).clip(max=1)
    examined, say = votes.busiest(MOST_PREDICTORS), np.ones(votes.n_predictors)
    examined = examined[coverage[examined] >= LEAST_COVERAGE]
    if len(examined) < 4:
        return Related([], say)
    sample = _sample(ballot, examined)
    similarity, shared = _similarity(sample)
    merges, are_alike = _merges(similarity), similarity * np.sqrt(shared) > LEAST_SIMILARITY
    groups: list[Cluster] = []
    correlations = np.zeros(similarity.shape)  # of two predictors' errors
    for left, right in merges:
        members = left | right
        camps = _camps(members, merges, groups, are_alike)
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
    members: Cluster, merges: list[tuple[Cluster, Cluster]], groups: list[Cluster], are_alike: np.ndarray
) -> tuple[Cluster, Cluster] | None:
    """The other predictors, parted where they are least alike, so that related ones stay in one camp. Noise stays out."""
    outside = [j for j in range(len(are_alike)) if j not in members]
    others = frozenset(j for j in outside if np.count_nonzero(are_alike[j, outside]) > 1)
    if any(others <= group for group in groups):
        return None
    return next(((a & others, b & others) for a, b in reversed(merges) if a & others and b & others), None)


def _shared_error(sample: _Sample, *clusters: Cluster) -> float:
    """The correlation of errors between members of the first two clusters, or 0 unless it is clear and matters.

    With the other camp as instrument, u is regressed on a and v on b. The mean product of the residuals is
    C_uv - C_ub C_ab^-1 C_av, and their spread gives its standard error. The camps take both roles in turn.
    """
    n_voters = np.array([sample.voted[list(cluster)].sum(axis=0) for cluster in clusters])
    counts = sample.counts * n_voters.all(axis=0)
    n_items = counts.sum()
    if n_items < FEWEST_SHARED:
        return 0.0
    u, v, a, b = (sample.votes[sorted(own)].sum(axis=0) / n.clip(min=1)[:, None] for own, n in zip(clusters, n_voters))

    def residuals(votes: np.ndarray, camp: np.ndarray, instrument: np.ndarray) -> np.ndarray:
        weighted = instrument.T * counts
        return votes - camp @ np.linalg.lstsq(weighted @ camp, weighted @ votes, rcond=SINGULAR)[0]

    def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ik,ik->i", first, second)

    both_ways = [(residuals(u, one, other), residuals(v, other, one)) for one, other in ((a, b), (b, a))]
    products = np.mean([dot(of_u, of_v) for of_u, of_v in both_ways], axis=0)
    excess = counts @ products / n_items
    error = np.sqrt(counts @ (products - excess) ** 2) / n_items

    def error_variance(side: int, mean: np.ndarray) -> float:
        """Of a single member: that of its votes, less the part that the camps explain."""
        squares = (sample.votes[sorted(clusters[side])] ** 2).sum(axis=(0, 2)) / n_voters[side].clip(min=1)
        return counts @ (squares - np.mean([dot(mean - way[side], mean) for way in both_ways], axis=0)) / n_items

    correlation = excess / np.sqrt(max(error_variance(0, u) * error_variance(1, v), excess**2, SINGULAR**2))
    return float(correlation) if excess > CLEAR * error and correlation >= LEAST_CORRELATION else 0.0
