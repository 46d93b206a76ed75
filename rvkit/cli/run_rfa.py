"""`rvkit rfa` and `rfa-fast`: from files to the effects and the further tables."""

import itertools

import numpy as np

from rvkit import machine
from rvkit.cli.options import given
from rvkit.cli.rfa_summary import summarise_fit, summarise_refits, summarise_safeguards
from rvkit.cli.run import Options, Run
from rvkit.cli.run_predict import read_genotypes
from rvkit.errors import DataError
from rvkit.files.landscape import model as model_files
from rvkit.files.landscape.phenotypes import read_landscape, read_site_combinations
from rvkit.files.writer import Columns, rounded
from rvkit.rfa.analysis import Landscape, Settings, analyse
from rvkit.rfa.model import term_shares, variance_shares
from rvkit.rfa.result import Result

DETAILS = ("model.json", "model.txt", "predictions.tsv", "cv.tsv", "variance.tsv")
EFFECT_DIGITS = 10


def run_rfa(options: Options, joint: bool) -> None:
    if not joint and options.engine == "glmnet":
        from rvkit.rfa.glmnet import require_glmnet

        require_glmnet()
    with Run(options, DETAILS) as run:
        with run.progress() as progress:
            table, layout, flags = read_genotypes(options, not options.phenotypes and not options.replicates)
            data, labels = read_landscape(table, layout, flags, options.phenotypes, options.replicates)
            name, settings = table.name, _settings(options, joint, data)
            del table
            try:
                result = analyse(data, settings, run.workers(), progress)
            except DataError as error:
                raise DataError(f"{name}: {error}") from None
        run.main_table(_effects(result, len(data.phenotypes)))
        if options.details:
            predicted = result.model.phenotypes(result.scores)
            columns = {"genotype": labels, "observed": data.phenotypes, "score": result.scores}
            run.detail_table("predictions.tsv", {**columns, "predicted": predicted})
            _write_details(run, result)
        summarise_fit(run, data, result)
        summarise_safeguards(run, result)
        summarise_refits(run, result)
        if options.report:
            from rvkit.report.rfa import plots

            run.report("Reference-free analysis", plots(data, result))


def _settings(options: Options, joint: bool, data: Landscape) -> Settings:
    lambdas = None if options.lambda_ == "cv" else options.lambda_
    combinations = options.site_combinations and read_site_combinations(options.site_combinations, data.genotypes)
    shared = ("order", "link", "encoding", "folds", "repeats", "select", "ablate", "minimal", "bootstrap", "seed")
    return Settings(
        joint=joint,
        site_combinations=combinations,
        lambdas=lambdas,
        validate=len(lambdas or ()) != 1 or bool(given("folds", "repeats", "select", "ablate", "minimal")),
        glmnet=not joint and options.engine == "glmnet",
        jobs=options.jobs or machine.default_jobs(),
        **{name: vars(options)[name] for name in (*shared, *(() if joint else ("lower", "range", "refine")))},
    )


def _effects(result: Result, n_rows: int) -> Columns:
    model, space = result.model, result.model.space
    sites = [model.site_numbers(term) for term in space.terms]
    cells = (itertools.product(*model.term_states(term)) for term in space.terms)
    determined = np.concatenate([[result.within_range > 0], result.determined])
    columns = {
        "order": np.concatenate([[0], space.orders[space.term_of]]),
        "sites": ["", *(sites[term] for term in space.term_of.tolist())],
        "states": ["", *map(",".join, itertools.chain.from_iterable(cells))],
        "effect": rounded([model.intercept, *model.effects.tolist()], EFFECT_DIGITS),
        "variance_fraction": rounded([0, *variance_shares(space, model.effects).tolist()], EFFECT_DIGITS),
        "n": np.concatenate([[n_rows], result.carriers]),
        "determined": determined,
    }
    if result.intervals is not None:
        columns["ci_low"], columns["ci_high"] = map(rounded, np.where(determined, result.intervals, np.nan))
    return columns


def _write_details(run: Run, result: Result) -> None:
    def write(name: str, header: str, rows: list[tuple]) -> None:
        columns = [[row[index] for row in rows] for index in range(len(header.split()))]
        cells = [rounded(column, 8) if column and isinstance(column[0], float) else column for column in columns]
        run.detail_table(name, dict(zip(header.split(), cells)))

    model = result.model
    run.detail_text("model.json", model_files.to_json(model))
    if model.link.name in model_files.R_LINKS:
        run.detail_text("model.txt", model_files.to_r(model))
    write("cv.tsv", "lambda r2_in r2_out", result.curve)
    shares = zip(model.space.terms, term_shares(model.space, model.effects))
    write("variance.tsv", "order sites variance_fraction", [(len(t), model.site_numbers(t), s) for t, s in shares])
    if result.selection:
        write("selection.tsv", "interactions r2_out", result.selection)
    if result.minimal:
        rows = [(df, model.effect_name(column), r2) for df, (column, r2) in enumerate(result.minimal, 1)]
        write("minimal.tsv", "df effect r2_out", rows)
    if result.ablations and result.cv_r2 is not None:
        ablations = [
            (a.order, model.site_numbers(a.term) or "all", a.r2_in, a.r2_out, result.cv_r2 - a.r2_out)
            for a in result.ablations
        ]
        write("ablation.tsv", "order sites r2_in r2_out r2_lost", ablations)
