"""A reference-free analysis in plain words, and in summary.json."""

import numpy as np

from rvkit.cli.run import Run
from rvkit.errors import listing, plural
from rvkit.rfa.analysis import Landscape
from rvkit.rfa.links import Identity, Spline
from rvkit.rfa.model import term_shares
from rvkit.rfa.result import Result

OVERFIT_GAP = 0.05  # between R2 in and out of sample
NARROW_RANGE = 0.1  # of the genotypes between the bounds


def summarise_fit(run: Run, data: Landscape, result: Result) -> None:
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


def summarise_safeguards(run: Run, result: Result) -> None:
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


def summarise_refits(run: Run, result: Result) -> None:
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
