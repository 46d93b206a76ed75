"""`rvkit rare` on one cohort: a search, or the test of given bins."""

from dataclasses import replace

import numpy as np

from rvkit.cli.rare_details import write_matrix, write_variants
from rvkit.cli.rare_inputs import SIGNIFICANT, Inputs, eligible_variants, phenotype_flags, read_inputs, resolve_bins
from rvkit.cli.run import Options, Run
from rvkit.errors import DataError, import_extra, listing, plural
from rvkit.files.cohort.bins import COLUMNS, bin_row
from rvkit.files.cohort.open import open_source
from rvkit.files.cohort.plink import companions
from rvkit.files.cohort.variants import Variants, Wanted
from rvkit.parallel import Progress
from rvkit.rare.analysis import MINOR, Analysis, classify, find_bins, replicate

DETAILS = ("variants.tsv", "matrix.tsv", "history.tsv")
Rows = list[dict[str, str]]


def run_rare(options: Options) -> None:
    if options.engine == "skrebate":
        import_extra("skrebate", "reference", "--engine skrebate")
    given = bool(options.start_bins) and options.iterations == 0
    run = Run(options, DETAILS, companions(options.input))
    if options.shard:
        run.summary_name = "summary-{}-of-{}.json".format(*options.shard)
    with run, open_source(options.input, options.separator, phenotype_flags(options)) as source:
        inputs = read_inputs(run, source)
        if options.sets and not given:
            from rvkit.cli.run_scan import run_scan

            return run_scan(run, inputs)
        with run.progress() as progress:
            variants, columns, analysis = _test_given(run, inputs) if given else _search(run, inputs, progress)
        rows = [bin_row(i + 1, found, variants, columns, options.quantitative) for i, found in enumerate(analysis.bins)]
        table = {name: [row[name] for row in rows] for name in COLUMNS}
        if given and (options.sets or any(listed.set for listed in inputs.starts)):
            table = {"set": [listed.set or "NA" for listed in inputs.starts], **table}
        run.main_table(table)
        if options.details:
            write_variants(run, inputs, variants, columns, analysis)
            write_matrix(run, inputs, variants, columns, analysis)
        _summarise(run, analysis, rows, given)
        if options.report:
            from rvkit.report.rare import plots

            run.report("RARE", plots(analysis, [variants.names[column] for column in columns], inputs.phenotypes.y))


def _search(run: Run, inputs: Inputs, progress: Progress) -> tuple[Variants, np.ndarray, Analysis]:
    rows, settings, name = inputs.phenotypes.rows, inputs.settings, inputs.source.name
    genotypes = inputs.source.read(rows, None)
    variants, columns = genotypes.variants, genotypes.variants.distinct
    eligible = eligible_variants(run, inputs, variants)
    analysis = classify(
        genotypes.loader(columns)(rows), settings.maf_cutoff, None if eligible is None else eligible[columns]
    )
    counts = {"rare": analysis.rare.sum(), "common": analysis.common.sum()}
    counts["dropped"] = len(columns) - sum(counts.values())
    run.results |= {f"n_{kind}": count for kind, count in counts.items()}
    run.note(f"Features: {', '.join(f'{count:,} {kind}' for kind, count in counts.items())}.")
    if counts["rare"] < settings.evolution.min_size:
        raise DataError(
            f"{name} has {plural(counts['rare'], 'rare feature')} to bin (MAF above 0 and below "
            f"{settings.maf_cutoff:g}); raise --maf-cutoff{', or lower the bin size' * bool(counts['rare'])}."
        )
    starts = [start.among(columns) for start in resolve_bins(run, run.options.start_bins, inputs.starts, variants)]
    if not_rare := sorted({member for start in starts for member in start.members if not analysis.rare[member]}):
        run.note(
            f"Left out of the start bins, as not rare here: {listing(variants.names[m] for m in columns[not_rare])}."
        )
    try:
        find_bins(analysis, inputs.trait, settings, starts, run.workers(), progress, bool(run.options.details))
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    return variants, columns, analysis


def _test_given(run: Run, inputs: Inputs) -> tuple[Variants, np.ndarray, Analysis]:
    """Only the bins' own variants are read, unless a bin may interact with any common feature."""
    rows, settings = inputs.phenotypes.rows, inputs.settings
    anywhere = settings.common and not run.options.sets and any(b.interacts_with is None for b in inputs.starts)
    genotypes = inputs.source.read(rows, None if anywhere else Wanted(n for b in inputs.starts for n in b.names))
    variants = genotypes.variants
    given = resolve_bins(run, run.options.start_bins, inputs.starts, variants)
    if not given:
        raise DataError(f"{run.options.start_bins} lists no bin, so there is nothing to test.")
    needed = [column for bin_ in given for column in (*bin_.members, bin_.context) if column >= 0]
    columns = variants.distinct if anywhere else np.unique(needed)
    if any(listed.alleles and MINOR in bin_.flipped for listed, bin_ in zip(inputs.starts, given)):
        run.note("Only one of the two files names its alleles, so the minor alleles of this cohort are counted.")
    analysis = classify(genotypes.loader(columns)(rows), settings.maf_cutoff, None)
    replicate(analysis, inputs.trait, replace(settings, common=anywhere), [bin_.among(columns) for bin_ in given])
    return variants, columns, analysis


def _summarise(run: Run, analysis: Analysis, rows: Rows, given: bool) -> None:
    significant = sum(found.p_value < SIGNIFICANT for found in analysis.bins)
    run.results |= {"found": significant > 0, "n_bins": len(rows), "top_bin": rows[0] if rows else None}
    if given:
        run.finding = (
            f"{significant:,} of {plural(len(rows), 'given bin')} tested at p < {SIGNIFICANT}, each on its own."
        )
        return
    run.results["generations"] = len(analysis.history) - 1
    if not rows:
        run.finding = "Nothing found: no bin is supported by these data."
        return
    top, row = analysis.bins[0], rows[0]
    cases = "" if run.options.quantitative else f" ({plural(top.case_carriers, 'case')})"
    run.note(f"Top bin: {listing(row['features'].split(','), 15)}.")
    run.note(
        f"Its {run.options.scoring} score is {top.score:.4g}, and it has {plural(top.carriers, 'carrier')}{cases}."
    )
    if top.p_value >= SIGNIFICANT:
        run.finding = f"Nothing found: the best bin could be chance (p = {top.p_value:.2g}, allowing for the search)."
        return
    effect = {
        "harmful": "raises the risk",
        "protective": "lowers the risk",
        "higher": "raises the trait",
        "lower": "lowers the trait",
    }
    does = [effect[row["direction"]]] if top.direction else []
    does += [f"interacts with {row['interacts_with']}"] if row["interacts_with"] else []
    run.finding = (
        f"Found a bin of {plural(len(top.members), 'feature')} that {' and '.join(does)} "
        f"(p = {top.p_value:.2g}, allowing for the search)."
    )
