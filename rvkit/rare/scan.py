"""A scan of gene sets: in shards or at once, and resumable."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rvkit import notes
from rvkit.data import arrow
from rvkit.data.annotated import Sets
from rvkit.data.annotations import SEVERITY_NAMES, severity
from rvkit.data.masks import Masks
from rvkit.data.wanted import Wanted
from rvkit.errors import DataError
from rvkit.files.cohort.masks import read_masks
from rvkit.notes import note
from rvkit.rare.adjustment import Adjustment
from rvkit.rare.scan_results import Scan
from rvkit.rare.scan_rows import set_row
from rvkit.rare.scan_store import additions, fingerprint, is_earlier, migrated
from rvkit.rare.scan_task import SampleGroup, ScanContext, SetTask, run_set
from rvkit.rare.set_replication import ReplicatedSets, listed_findings, listed_frequencies, require_masks
from rvkit.rare.study import Study
from rvkit.results import Row
from rvkit.runtime.checkpoint import Checkpoint
from rvkit.runtime.parallel import Map, Progress, workers
from rvkit.wording import listing, plural


def scan(study: Study, details: str | None, progress: Progress) -> Scan:
    """This shard's sets; or with `replicate`, those that an earlier scan found."""
    parameters, request, sets = study.parameters, study.request, study.read_sets()
    listed = [] if request.replicate is None else listed_findings(study, sets)
    frequencies = {parameters.maf_cutoff, *parameters.maf_bins, *listed_frequencies(listed, parameters.maf_cutoff)}
    masks = read_masks(request.masks, sets.used_labels, tuple(sorted(frequencies, reverse=True)))
    require_masks(listed, masks)
    part, parts = parameters.shard or (1, 1)
    named = {finding.set for finding in listed}
    own = [index for index in range(part - 1, len(sets.names), parts) if not named or sets.names[index] in named]
    fields: dict[str, Any] = {
        "parameters": parameters,
        "rows": _rows(study, sets, masks, own, details, progress),
        "sample_figures": {trait.label: study.sample_figures(trait) for trait in study.traits},
        "masks": masks,
        "directions": study.nulls[0].directions,
    }
    return ReplicatedSets(**fields, listed=listed) if listed else Scan(**fields)


def _rows(
    study: Study, sets: Sets, masks: Masks, own: list[int], details: str | None, progress: Progress
) -> dict[str, list[Row]]:
    """Of these sets, by trait. Only those are computed that the checkpoint in `details` lacks."""
    parameters, labels = study.parameters, [trait.label for trait in study.traits]
    checkpoint = None if details is None else Checkpoint(details, fingerprint(study, sets), additions(study, masks))
    stored = (
        migrated(row, labels[0]) if is_earlier(row) else row for row in (checkpoint.finished() if checkpoint else ())
    )
    rows = {(labels[0] if len(labels) == 1 else row["trait"], row["set"]): row for row in stored}
    pending = [index for index in own if any((label, sets.names[index]) not in rows for label in labels)]
    if len(pending) < len(own):
        note(f"Took {plural(len(own) - len(pending), 'finished set')} from {details}.")

    if pending:
        _note_annotations(sets)
        with contextlib.ExitStack() as stack:
            run = stack.enter_context(workers(parameters.jobs, parameters.scheduler, many_short=True))
            new_rows = _compute(study, sets, masks, pending, run)
            first = next(new_rows)  # a mistake in the inputs shows before they are recorded
            record = stack.enter_context(checkpoint.recording()) if checkpoint else lambda _: None
            for done, row in enumerate(itertools.chain([first], new_rows)):
                progress("Scanning", done // len(labels), len(pending))
                record(row)
                rows[row["trait"], row["set"]] = row
    return {label: [rows[label, sets.names[index]] | {"trait": label} for index in own] for label in labels}


def _compute(study: Study, sets: Sets, masks: Masks, pending: list[int], run: Map) -> Iterator[Row]:
    """With offsets, each chromosome has null models of its own, so its sets are done together."""
    samples = functools.reduce(np.union1d, (trait.rows for trait in study.traits))
    genotypes = study.source.read(samples, lambda: sets.wanted(pending, study.parameters.condition or ()))
    variants = genotypes.variants
    matches = dict(zip(pending, sets.match(pending, variants)))
    if not any(len(match.columns) for match in matches.values()):
        _require_a_match(study, sets, samples)
    eligible, starts = study.eligible(variants), study.start_bins(variants)
    adjustment = Adjustment.of(study, genotypes, samples)

    def task(index: int) -> SetTask:
        name, columns = sets.names[index], matches[index].columns
        return SetTask(
            name=name,
            load=genotypes.loader(columns) if len(columns) else None,
            annotations=matches[index].labels,
            eligible=None if eligible is None else eligible[columns],
            starts=[start.renumbered(columns) for start in starts if start.listed.set in (None, name)],
            named=np.isin(columns, adjustment.columns),
        )

    by_chromosome: dict[str | None, list[int]] = {}
    for index, match in matches.items():
        by_chromosome.setdefault(adjustment.chromosome(match.columns), []).append(index)
    for chromosome, indices in by_chromosome.items():
        groups = _sample_groups(adjustment, chromosome)
        context = ScanContext(study.parameters, study.searches_sets, samples, groups, masks)
        for index, results in zip(indices, run(run_set, context, map(task, indices)), strict=True):
            for trait, null in zip(study.traits, study.nulls):
                row = set_row(results[trait.label], matches[index], variants, null, adjustment.columns)
                yield {"set": sets.names[index], "trait": trait.label} | row


def _sample_groups(adjustment: Adjustment, chromosome: str | None) -> list[SampleGroup]:
    groups: dict[bytes, SampleGroup] = {}
    nulls = adjustment.with_offsets(chromosome)
    for trait, null, conditioned in zip(adjustment.study.traits, nulls, adjustment.conditioned(nulls)):
        rows = np.searchsorted(adjustment.samples, trait.rows)
        group = groups.setdefault(trait.rows.tobytes(), SampleGroup(rows, {}, {}))
        group.nulls[trait.label] = null
        if len(adjustment.columns):
            group.conditioned[trait.label] = conditioned
    return list(groups.values())


def _note_annotations(sets: Sets) -> None:
    """Which severity each label was taken for."""
    labels: dict[int, list[str]] = {}
    for label in filter(None, sets.used_labels):
        labels.setdefault(severity(label), []).append(label)
    if labels:
        parts = (f"{SEVERITY_NAMES[kind]} ({listing(labels[kind], 40)})" for kind in sorted(labels))
        note(f"Annotations: {'; '.join(parts)}.")


def _require_a_match(study: Study, sets: Sets, samples: np.ndarray) -> None:
    """One shard's sets may all be absent, but not every set."""
    everything = range(len(sets.names))
    with notes.collecting():
        variants = study.source.read(samples[:1], lambda: Wanted(arrow.texts([]))).variants
    if not any(len(match.columns) for match in sets.match(everything, variants)):
        first = variants.distinct[:1]
        own = variants.names_of(first) + (variants.loci.take(first).spelt().to_pylist() if variants.loci else [])
        raise DataError(
            f"no variant of {study.sets_name} (such as {sets.example}) is in {study.source.name} (such as "
            f"{' at '.join(dict.fromkeys(own))}); list them by ID or as chr:pos:ref:alt, in the same genome build."
        )
