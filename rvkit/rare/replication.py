"""Testing given bins as they were found: the same variants, alleles and partner, whatever their frequencies here."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rvkit.data import arrow
from rvkit.data.annotated import Sets
from rvkit.data.variants import MINOR, Variants
from rvkit.data.wanted import Wanted
from rvkit.errors import DataError
from rvkit.files.frames import input_name
from rvkit.notes import note
from rvkit.rare.adjustment import Adjustment
from rvkit.rare.bins import DEPENDS, Bin, describe_bin
from rvkit.rare.burden.burdens import Burdens
from rvkit.rare.burden.table import whole_cells
from rvkit.rare.cohort import NO_PARTNER, Classified, Cohort
from rvkit.rare.interaction import find_interactions
from rvkit.rare.listed import ANY_PARTNER, REF_IF_MINOR, GivenBin, absent_names
from rvkit.rare.parameters import SIGNIFICANT
from rvkit.rare.results import ReplicatedBins
from rvkit.rare.rows import SIGN_OF_WORD
from rvkit.rare.scores.base import Score, score_named
from rvkit.rare.significance import carrier_tests
from rvkit.rare.study import Study
from rvkit.rare.tails import as_p
from rvkit.results import Row
from rvkit.wording import listing, plural


class _Tested(NamedTuple):
    found: Bin
    score: Score | None  # that it was scored by
    partner: int  # that it was scored with
    effect: Row


def replicate(study: Study, sets: Sets | None) -> ReplicatedBins:
    """With `sets`, a bin is tested only within its set, and a bin without one within each set that it overlaps.

    Only the variants that are needed are read, unless a bin may interact with any common feature.
    """
    (trait,), parameters = study.traits, study.parameters
    if not study.starts:
        raise DataError(
            f"{input_name(study.request.start_bins, '`start_bins`')} lists no bin, so there is nothing to test."
        )
    names = [name for listed in study.starts for name in listed.names] + list(parameters.condition or ())
    seeks_partners = parameters.common and any(listed.interacts_with is None for listed in study.starts)

    def wanted() -> Wanted:
        return sets.wanted(range(len(sets.names)), names) if sets else Wanted(arrow.texts(names))

    genotypes = study.source.read(trait.rows, None if seeks_partners and not sets else wanted)
    variants, given = genotypes.variants, study.start_bins(genotypes.variants)
    absent = absent_names(given)
    if any(entry.listed.alleles and MINOR in entry.flips for entry in given):
        note("Only one of the two files names its alleles, so the minor alleles of this cohort are counted.")

    tasks = [(entry, variants.distinct) for entry in given] if sets is None else _within_sets(given, sets, variants)
    tasks = [(entry, _candidates(entry, scope, parameters.common)) for entry, scope in tasks]
    columns = np.unique(np.concatenate([part for entry, candidates in tasks for part in (entry.members, candidates)]))
    classified = Classified.of(genotypes.loader(columns)(trait.rows), parameters.maf_cutoff, parameters.max_missing)
    _note_left_out(classified, [entry for entry, _ in tasks], variants, columns)

    adjustment = Adjustment.of(study, genotypes, trait.rows)
    adjusted = functools.cache(adjustment.applied)
    studies = [adjusted(adjustment.chromosome(entry.members)) for entry, _ in tasks]
    tested = [_test(own, classified, columns, *task) for own, task in zip(studies, tasks)]
    bins = [own.found for own in tested]
    return ReplicatedBins(
        study=studies[0].without_calls(),
        variants=variants,
        columns=columns,
        classified=classified,
        found=bins,
        figures={"absent_variants": absent} if absent else {},
        score=tested[0].score,
        scored_with=tested[0].partner,
        effects=[own.effect for own in tested],
        given=[entry.listed for entry, _ in tasks],
        replicated=[_replicates(entry, found, variants) for (entry, _), found in zip(tasks, bins)],
    )


def _within_sets(given: Sequence[GivenBin], sets: Sets, variants: Variants) -> list[tuple[GivenBin, np.ndarray]]:
    """Each bin's part in a set, and that set's columns."""
    named = {entry.listed.set for entry in given}
    indices = [index for index, name in enumerate(sets.names) if name in named or None in named]
    columns = {sets.names[index]: match.columns for index, match in zip(indices, sets.match(indices, variants))}
    tasks, outside = [], 0
    for entry in given:
        if entry.listed.set is None:
            own = [name for name, members in columns.items() if np.isin(entry.members, members).any()]
        else:
            own = [entry.listed.set] if entry.listed.set in columns else []
        outside += not own
        for name in own:
            part = replace(entry.within(columns[name]), listed=replace(entry.listed, set=name))
            tasks.append((part, columns[name]))
    if not tasks:
        raise DataError(f"none of the given bins is in one of the sets ({listing(sets.names)}); check `sets`.")
    if outside:
        note(f"Left out {plural(outside, 'given bin')} outside the sets.")
    if any(
        not np.isin(entry.members, columns[entry.listed.set]).all() for entry in given if entry.listed.set in columns
    ):
        note("Some bins have variants that their sets lack, which were left out.")
    return tasks


def _candidates(entry: GivenBin, scope: np.ndarray, with_common: bool) -> np.ndarray:
    """The columns that may be its partner."""
    if not with_common or entry.partner == NO_PARTNER:
        return scope[:0]
    return np.setdiff1d(scope, entry.members) if entry.partner == ANY_PARTNER else np.array([entry.partner])


def _usable(classified: Classified, places: np.ndarray, entry: GivenBin) -> np.ndarray:
    opposite_indel = (entry.flips == REF_IF_MINOR) & ~classified.calls.flipped[places]
    return ~classified.too_missing[places] & ~opposite_indel


def _note_left_out(classified: Classified, given: Sequence[GivenBin], variants: Variants, columns: np.ndarray) -> None:
    lost = [entry.members[~_usable(classified, entry.renumbered(columns), entry)] for entry in given]
    if len(left_out := np.unique(np.concatenate(lost))):
        note(
            f"Left out {plural(len(left_out), 'variant')} with more missing calls than `max_missing`, or of which "
            f"this file has the opposite indel: {listing(variants.names_of(left_out))}."
        )


def _test(
    study: Study, classified: Classified, columns: np.ndarray, entry: GivenBin, candidates: np.ndarray
) -> _Tested:
    (null,), parameters, places = study.nulls, study.parameters, entry.renumbered(columns)
    usable = _usable(classified, places, entry)
    places, flips = places[usable], entry.flips[usable]
    if not len(places):
        return _Tested(Bin(places, np.zeros(0, bool)), None, NO_PARTNER, {})
    partners = np.searchsorted(columns, candidates)
    if entry.partner == ANY_PARTNER:
        partners = partners[classified.common[partners]]

    own = np.concatenate([places, partners])
    calls, members = classified.calls.variants(own), np.arange(len(places))
    other_allele = np.isin(flips, (0, 1)) & (calls.flipped[members] != flips)
    calls = calls.flip(np.concatenate([other_allele, np.zeros(len(partners), bool)]))
    cohort = replace(
        Cohort.of(calls, members, np.arange(len(places), len(own))), rare_columns=places, common_columns=partners
    )
    flipped = np.zeros(len(columns), bool)
    flipped[own] = calls.flipped

    score = score_named(parameters.scoring)(cohort, null, parameters, np.random.default_rng(parameters.seed))
    (test,) = carrier_tests(cohort, null, [members])
    partner = 0 if entry.partner >= 0 and len(partners) else test.partner
    (interaction,) = find_interactions(cohort, null, [members], [0.0], [partner])
    value = score.listed(cohort.row(members)[None], partner)[0]
    found = describe_bin(score, flipped, members, value, as_p(test.log_p), test.sign, interaction)
    burden = Burdens(cohort, np.ones((1, len(members)), bool), calls.allele_counts()[members])
    return _Tested(found, score, partner, whole_cells(burden.test(null)))


def _replicates(entry: GivenBin, found: Bin, variants: Variants) -> int | None:
    """1 if p < 0.05 in the direction found; None if that is not known, or nothing could be tested.

    Where it depended on a partner, the interaction must be there again, no genotype may clearly go the other
    way, and one must clearly go the same way.
    """
    listed = entry.listed
    sign = SIGN_OF_WORD.get((listed.direction or "").lower())
    if sign is None or not len(found.members) or (sign == DEPENDS and not listed.partner_directions):
        return None
    if sign != DEPENDS:
        return int(found.p_value < SIGNIFICANT and found.sign == sign)
    if not found.p_value < SIGNIFICANT or not found.interaction.signs:
        return 0
    before = [SIGN_OF_WORD.get(word, 0) for word in str(listed.partner_directions).lower().split(",")]
    flip = variants.flip_for(entry.partner, listed.partner_allele) if listed.partner_allele else MINOR
    if flip != MINOR and flip != found.partner_flipped:
        before.reverse()
    agreement = [then * now for then, now in zip(before, found.interaction.signs)]
    return int(max(agreement) > 0 and min(agreement) >= 0)
