"""`rvkit rare --sets`: a search for each gene set, in shards or at once, and resumable."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from rvkit.cli.rare_inputs import SIGNIFICANT, Inputs, eligible_variants, resolve_bins
from rvkit.cli.run import Run
from rvkit.errors import DataError, listing, plural
from rvkit.files.cohort.bins import COLUMNS, NO_BIN, bin_row
from rvkit.files.cohort.checkpoint import Checkpoint, Row, digest, file_samples
from rvkit.files.cohort.sets import read_sets
from rvkit.files.cohort.variants import Variants, Wanted
from rvkit.files.text import display_name
from rvkit.files.writer import rounded
from rvkit.rare.scan import Scan, SetResult, SetTask, run_set
from rvkit.rare.significance import q_values

SET_COLUMNS = ("set", *COLUMNS, "rare_variants", "p_burden", "p_bin")
# The options that can change a set's row. Checkpoints store them by these names.
DECISIVE = (
    *("quantitative", "maf_cutoff", "scoring", "common", "sample_size", "engine", "permutations", "seed"),
    *("iterations", "patience", "population", "crossover", "mutation", "elitism"),
    *("min_bin_size", "max_bin_size", "bin_size", "max_bins_per_feature"),
)


def run_scan(run: Run, inputs: Inputs) -> None:
    options = run.options
    sets = read_sets(options.sets, options.annotations)
    part, parts = options.shard or (1, 1)
    names = list(sets)[part - 1 :: parts]
    checkpoint = Checkpoint(options.details, _fingerprint(run, inputs, sets)) if options.details else None
    rows = checkpoint.finished() if checkpoint else {}
    pending = {name: sets[name] for name in names if name not in rows}
    if len(pending) < len(names):
        run.note(f"Took {plural(len(names) - len(pending), 'finished set')} from {options.details}.")
    if pending:
        new_rows = _scan(run, inputs, sets, pending)
        first = next(new_rows)  # a mistake in the inputs shows before they are recorded
        recording = checkpoint.recording() if checkpoint else contextlib.nullcontext(lambda _: None)
        with recording as record, run.progress() as progress:
            for done, row in enumerate(itertools.chain([first], new_rows)):
                progress("Scanning", done, len(pending))
                record(row)
                rows[row["set"]] = row

    table = {column: [rows[name][column] for name in names] for column in SET_COLUMNS}
    p_values = np.array([float(p.replace("NA", "nan")) for p in table["p_value"]])
    q = q_values(p_values)
    run.main_table(table if options.shard else {**table, "q_value": rounded(q)})
    _summarise(run, [rows[name] for name in names], p_values, q)
    if options.report:
        from rvkit.report.rare import scan_plots

        run.report("RARE scan", scan_plots(names, p_values, q))


def _fingerprint(run: Run, inputs: Inputs, sets: dict[str, list[str]]) -> dict[str, Any]:
    phenotypes, lists = (
        inputs.phenotypes,
        [[vars(b) for b in bins or ()] for bins in (inputs.features, inputs.starts)],
    )
    return {
        "the genotypes": digest(piece for path in inputs.source.files for piece in file_samples(path)),
        "the samples or the trait": digest(
            [phenotypes.rows.astype("<i8").tobytes(), phenotypes.y.astype("<f8").tobytes()]
        ),
        "the covariates": None
        if phenotypes.covariates is None
        else digest([phenotypes.covariates.astype("<f8").tobytes()]),
        "the sets": digest([json.dumps(sets).encode()]),
        "--features or --start-bins": digest([json.dumps(lists).encode()]),
        **{f"--{name.replace('_', '-')}": vars(run.options)[name] for name in DECISIVE},
    }


def _scan(run: Run, inputs: Inputs, sets: dict[str, list[str]], pending: dict[str, list[str]]) -> Iterator[Row]:
    rows = inputs.phenotypes.rows
    genotypes = inputs.source.read(rows, Wanted(itertools.chain.from_iterable(pending.values())))
    variants = genotypes.variants
    _require_a_match(display_name(run.options.sets), sets, variants, inputs.source.name)
    eligible = eligible_variants(run, inputs, variants)
    starts = list(zip(inputs.starts, resolve_bins(run, run.options.start_bins, inputs.starts, variants)))
    matches = {name: variants.find_all(members) for name, members in pending.items()}

    def task(name: str) -> SetTask:
        columns = matches[name][0]
        own = [start.among(columns) for listed, start in starts if listed.set in (None, name)]
        load = genotypes.loader(columns) if len(columns) else None
        return SetTask(name, load, None if eligible is None else eligible[columns], own)

    results = run.workers(many_short=True)(run_set, Scan(inputs.trait, inputs.settings, rows), map(task, pending))
    for (name, (columns, absent)), result in zip(matches.items(), results):
        row = _row(result, variants, columns, inputs.trait.quantitative)
        yield {"set": name, **row, "matched": str(len(columns)), "absent": ",".join(absent)}


def _require_a_match(name: str, sets: dict[str, list[str]], variants: Variants, source: str) -> None:
    listed = list(itertools.chain.from_iterable(sets.values()))
    if not any(map(variants.find, listed)):
        spelt = variants.names[0] + (f" at {variants.coordinates(0)}" if variants.chromosomes else "")
        raise DataError(
            f"no variant of {name} (such as {listed[0]}) is in {source} (such as {spelt}); "
            "list them by ID or as chr:pos:ref:alt, in the same genome build."
        )


def _row(result: SetResult, variants: Variants, columns: np.ndarray, quantitative: bool) -> Row:
    test = result.test
    p_values = rounded([test.p_value, test.p_burden, test.p_bin] if test else [np.nan] * 3)
    return {
        **(bin_row(1, result.best, variants, columns, quantitative) if result.best else NO_BIN),
        "rare_variants": str(result.n_rare),
        **dict(zip(("p_value", "p_burden", "p_bin"), p_values)),
    }


def _summarise(run: Run, rows: list[Row], p_values: np.ndarray, q: np.ndarray) -> None:
    unmatched = [row["set"] for row in rows if row["matched"] == "0"]
    without_rare = [row["set"] for row in rows if row["matched"] != "0" and row["rare_variants"] == "0"]
    absent = [(row["set"], variant) for row in rows for variant in row["absent"].split(",") if variant]
    for sets, reason in ((unmatched, "no variant matches"), (without_rare, "no rare variant")):
        if sets:
            run.note(f"{plural(len(sets), 'set')} not tested ({reason}): {listing(sets)}.")
    if absent:
        run.note(f"{plural(len(absent), 'listed variant')} not in the genotypes: {listing((v for _, v in absent), 3)}.")
    tested = int((~np.isnan(p_values)).sum())
    run.results |= {"n_sets": len(rows), "n_tested": tested, "unmatched_sets": unmatched}
    if run.options.shard:
        part, parts = run.options.shard
        run.finding = f"Shard {part} of {parts} has done {plural(len(rows), 'set')}; run without --shard to join."
        return
    run.detail_table("absent.tsv", {"set": [name for name, _ in absent], "variant": [v for _, v in absent]})
    best, found = np.argsort(p_values, kind="stable")[: min(tested, 5)], int((q < SIGNIFICANT).sum())
    if tested:
        run.note_table(
            ["set", "size", "p_value", "q_value"],
            [[rows[i]["set"], rows[i]["size"], f"{p_values[i]:.2g}", f"{q[i]:.2g}"] for i in best],
        )
    run.results |= {"found": found > 0, "n_significant": found}
    count = f"Found {found:,}" if found else "Nothing found: none"
    run.finding = f"{count} of {plural(tested, 'tested set')} at a false-discovery rate of {SIGNIFICANT:.0%}."
