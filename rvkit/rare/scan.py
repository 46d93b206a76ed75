"""A scan of gene sets: in shards or at once, and resumable."""

import contextlib
import functools
import itertools
from collections.abc import Iterator

import numpy as np

from rvkit.data import arrow
from rvkit.data.annotations import SEVERITY_NAMES, severity
from rvkit.data.sets import SetMatch, VariantSets
from rvkit.data.variants import Variants, Wanted
from rvkit.errors import DataError
from rvkit.files.frames import input_name
from rvkit.notes import note
from rvkit.rare.scan_results import Scan
from rvkit.rare.scan_rows import set_row
from rvkit.rare.scan_store import fingerprint, is_earlier, migrated
from rvkit.rare.scan_task import SampleGroup, ScanContext, SetTask, run_set
from rvkit.rare.study import Study
from rvkit.results import Row
from rvkit.runtime.checkpoint import Checkpoint
from rvkit.runtime.parallel import Map, Progress, workers
from rvkit.wording import listing, plural


def scan(study: Study, details: str | None, progress: Progress) -> Scan:
    """Compute the rows of this shard that the checkpoint in `details` lacks."""
    parameters, labels = study.parameters, [trait.label for trait in study.traits]
    sets = study.request.read_sets()
    part, parts = parameters.shard or (1, 1)
    own = range(part - 1, len(sets.names), parts)
    checkpoint = None if details is None else Checkpoint(details, fingerprint(study, sets))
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
            new_rows = _compute(study, sets, pending, run)
            first = next(new_rows)  # a mistake in the inputs shows before they are recorded
            record = stack.enter_context(checkpoint.recording()) if checkpoint else lambda _: None
            for done, row in enumerate(itertools.chain([first], new_rows)):
                progress("Scanning", done // len(labels), len(pending))
                record(row)
                rows[row["trait"], row["set"]] = row
    by_trait = {label: [rows[label, sets.names[index]] | {"trait": label} for index in own] for label in labels}
    figures = {trait.label: study.sample_figures(trait) for trait in study.traits}
    return Scan(parameters=parameters, rows=by_trait, sample_figures=figures)


def _compute(study: Study, sets: VariantSets, pending: list[int], run: Map) -> Iterator[Row]:
    samples = functools.reduce(np.union1d, (trait.rows for trait in study.traits))
    genotypes = study.source.read(samples, lambda: Wanted(arrow.take(sets.variants, sets.entries(pending))))
    variants = genotypes.variants
    matches = sets.match(pending, variants)
    if not any(len(match.columns) for match in matches):
        source = study.request.annotation_file if study.request.sets is None else study.request.sets
        _require_a_match(sets, input_name(source, "the sets"), variants, study.source.name)
    eligible, starts = study.eligible(variants), study.start_bins(variants)

    def task(index: int, match: SetMatch) -> SetTask:
        name, columns = sets.names[index], match.columns
        return SetTask(
            name=name,
            load=genotypes.loader(columns) if len(columns) else None,
            annotations=match.labels,
            eligible=None if eligible is None else eligible[columns],
            starts=[start.renumbered(columns) for start in starts if start.listed.set in (None, name)],
        )

    context = ScanContext(study.parameters, study.searches_sets, samples, _sample_groups(study, samples))
    for index, match, results in zip(pending, matches, run(run_set, context, map(task, pending, matches))):
        for trait, null in zip(study.traits, study.nulls):
            row = set_row(results[trait.label], match, variants, null)
            yield {"set": sets.names[index], "trait": trait.label} | row


def _sample_groups(study: Study, samples: np.ndarray) -> list[SampleGroup]:
    groups: dict[bytes, SampleGroup] = {}
    for trait, null in zip(study.traits, study.nulls):
        group = groups.setdefault(trait.rows.tobytes(), SampleGroup(np.searchsorted(samples, trait.rows), {}))
        group.nulls[trait.label] = null
    return list(groups.values())


def _note_annotations(sets: VariantSets) -> None:
    """Which severity each label was taken for."""
    labels: dict[int, list[str]] = {}
    for code in np.unique(sets.annotations).tolist():
        if label := sets.labels[code]:
            labels.setdefault(severity(label), []).append(label)
    if labels:
        parts = (f"{SEVERITY_NAMES[kind]} ({listing(labels[kind], 40)})" for kind in sorted(labels))
        note(f"Annotations: {'; '.join(parts)}.")


def _require_a_match(sets: VariantSets, name: str, variants: Variants, source: str) -> None:
    """One shard's sets may all be absent, but not every set."""
    if not len(variants.match(sets.variants)[0]):
        first = variants.distinct[:1]
        listed, own = sets.variants[:1].to_pylist(), variants.names_of(first)
        own += variants.loci.take(first).spelt().to_pylist() if variants.loci else []
        raise DataError(
            f"no variant of {name} (such as {''.join(listed)}) is in {source} (such as {' at '.join(own)}); "
            "list them by ID or as chr:pos:ref:alt, in the same genome build."
        )
