"""`rvkit rfa` and `rfa-fast`: from files to effects, further tables and a summary."""

import itertools

import numpy as np

from rvkit import machine
from rvkit.cli.options import given
from rvkit.cli.run import Options, Run
from rvkit.cli.run_predict import read_genotypes
from rvkit.errors import DataError, listing, plural
from rvkit.files.landscape import model as model_files
from rvkit.files.landscape.phenotypes import read_landscape, read_site_combinations
from rvkit.files.writer import Columns, rounded
from rvkit.rfa.analysis import Landscape, Result, Settings, analyse
from rvkit.rfa.links import Identity, Spline
from rvkit.rfa.model import term_shares, variance_shares

DETAILS = ("model.json", "model.txt", "predictions.tsv", "cv.tsv", "variance.tsv")
EFFECT_DIGITS = 10
OVERFIT_GAP = 0.05  # between R2 in and out of sample
NARROW_RANGE = 0.1  # of the genotypes between the bounds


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
        _summarise(run, data, result)
        _summarise_safeguards(run, result)
        _summarise_refits(run, result)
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


def _summarise(run: Run, data: Landscape, result: Result) -> None:
    model, space = result.model, result.model.space
    linked = not isinstance(model.link, Identity)
    by_order = np.bincount(space.orders, term_shares(model.space, model.effects))
    run.results |= {
        "r2": result.r2,
        "cv_r2": result.cv_r2,
        "lambda": result.lam,
        "lower": model.lower if linked else None,
        "range": model.range if linked else None,
        "converged": result.converged,
        "n_genotypes": len(data.phenotypes),
        "n_effects": space.size,
        "encoding": "binary" if space.binary else "full",
        "variance_by_order": {int(order): by_order[order] for order in np.unique(space.orders)},
    }
    constant = len(model.states) - len(model.sites)
    run.note(
        f"{plural(len(data.phenotypes), 'genotype')}, {plural(len(model.sites), 'site')}"
        f"{f' ({constant:,} constant left out)' if constant else ''}, "
        f"{plural(space.size, 'effect')} ({run.results['encoding']} encoding)."
    )
    bounds = f", lower {model.lower:.4g}, range {model.range:.4g}" if linked else ""
    run.note(f"Link {model.link.name}{bounds}; lambda {result.lam:.3g}.")
    shares = ", ".join(f"order {order} {share:.1%}" for order, share in run.results["variance_by_order"].items())
    run.note(f"Variance of the score: {shares}.")
    if len(result.ran_away):
        run.results["ran_away"] = names = [model.effect_name(column) for column in result.ran_away]
        run.note(f"Warning: there is no finite optimum, and these effects ran away: {listing(names)}. Use a lambda.")
    elif not result.converged:
        run.note("Warning: the fit did not converge; a larger lambda or a lower order will help.")
    held_out = "" if result.cv_r2 is None else f" ({result.cv_r2:.1%} out of sample)"
    run.finding = f"Effects up to order {space.orders.max()} explain {result.r2:.1%} of the variance{held_out}."


def _summarise_safeguards(run: Run, result: Result) -> None:
    if result.cv_r2 is None:
        run.note("Overfitting: not checked; add --folds 5.")
    else:
        splits = plural(result.n_splits, "replicate" if run.options.replicates else "fold")
        verdict = "overfits; try a lower order or --select" if result.r2 - result.cv_r2 > OVERFIT_GAP else "holds"
        run.note(
            f"Overfitting: R2 is {result.r2:.3f} in and {result.cv_r2:.3f} out of sample ({splits}); it {verdict}."
        )
    curvature = result.curvature
    run.results["link_misfit"] = {"found": curvature.misfit, "p_value": curvature.p_value, "share": curvature.share}
    if curvature.misfit:
        remedy = "a higher --order" if isinstance(result.model.link, Spline) else "--link spline or softplus"
        run.note(
            f"Link misfit: observed against predicted is curved (p = {max(curvature.p_value, 1e-300):.1g}, "
            f"{curvature.share:.0%} of the residual variance); try {remedy}."
        )
    else:
        run.note("Link misfit: no curvature that matters in observed against predicted.")
    undetermined = int((~result.determined).sum())
    run.results |= {"within_range": result.within_range, "n_not_determined": undetermined}
    percent = f"{result.within_range:.{1 if result.within_range > 0.001 else 3}%}"
    share = f"{percent} of genotypes lie between the bounds" if any(result.model.link.bounds) else "no bounds"
    narrow = " So few carry the information that effects are rough." * (result.within_range < NARROW_RANGE)
    run.note(f"Dynamic range: {share}; {plural(undetermined, 'effect')} not determined.{narrow}")


def _summarise_refits(run: Run, result: Result) -> None:
    model = result.model
    if result.selection:
        run.results["selected"] = kept = [model.site_numbers(term) for term in model.space.terms if len(term) > 1]
        listed = f": {' '.join(kept[:12])}{' ...' * (len(kept) > 12)}" if kept else ""
        run.note(f"Selected {len(kept):,} of {plural(result.selection[-1][0], 'interaction')}{listed}.")
    without = [(a.order, a.r2_out) for a in result.ablations if not a.term]
    if without and result.cv_r2 is not None:
        gains = np.diff([*(r2 for _, r2 in without), result.cv_r2])
        run.note(
            f"R2 out of sample gained by order: {', '.join(f'{o}: {g:+.3f}' for (o, _), g in zip(without, gains))}."
        )
    if result.minimal:
        run.note(
            f"The minimal model of {plural(len(result.minimal), 'effect')} reaches R2 {result.minimal[-1][1]:.3f}."
        )
