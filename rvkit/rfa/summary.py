"""A reference-free analysis in plain words, and in summary.json."""

import math

import numpy as np

from rvkit.data.landscape import Landscape
from rvkit.results import Summary
from rvkit.rfa.accuracy import HeldOut, spearman
from rvkit.rfa.fitted import Fitted
from rvkit.rfa.safeguards import Curvature
from rvkit.wording import listing, plural

OVERFIT_GAP = 0.05  # between R2 in and out of sample
USELESS = 0.05  # R2 out of sample
NARROW_RANGE = 0.1  # of the genotypes between the bounds


def describe_fit(summary: Summary, data: Landscape, fitted: Fitted) -> None:
    """The model's size and link, and the variance by order."""
    model, space = fitted.model, fitted.model.space
    linked = model.link.is_scaled
    by_order, n_effects = dict.fromkeys(fitted.r2_by_order, 0.0) | fitted.shares.by_order, len(model.all_effects)
    summary.figures |= {
        "r2": fitted.r2,
        "cv_r2": fitted.cv_r2,
        "cv_spearman": None if fitted.held_out is None else spearman(*fitted.held_out),
        "order": model.order,
        "penalty": fitted.penalty,
        "lambda": fitted.lam,
        "lower": model.lower if linked else None,
        "range": model.range if linked else None,
        "converged": fitted.converged,
        "n_genotypes": len(data.phenotypes),
        "n_effects": n_effects,
        "encoding": "binary" if space.binary else "full",
        "variance_by_order": by_order,
        "variance_over": "measured" if fitted.shares.over_measured else "all",
    }
    constant = len(model.states) - len(model.sites)
    summary.notes.append(
        f"{plural(len(data.phenotypes), 'genotype')}, {plural(len(model.sites), 'site')}"
        f"{f' ({constant:,} constant left out)' if constant else ''}, "
        f"{plural(n_effects, 'effect')} ({summary.figures['encoding']} encoding)."
    )
    bounds = f", lower {model.lower:.4g}, range {model.range:.4g}" if linked else ""
    penalty = "hierarchical penalty" if fitted.lam is None else f"lasso, lambda {fitted.lam:.3g}"
    summary.notes.append(f"Link {model.link.name}{bounds}; {penalty}.")
    if model.order > 1:
        shares = ", ".join(f"order {order} {share:.1%}" for order, share in fitted.shares.by_order.items())
        over = " over the measured genotypes, since they are few of all" if fitted.shares.over_measured else ""
        summary.notes.append(f"Variance of the score{over}: {shares}.")
    if len(fitted.ran_away):
        summary.figures["ran_away"] = names = [model.effect_name(column) for column in fitted.ran_away]
        summary.notes.append(
            f"Warning: there is no finite optimum, and these effects ran away: {listing(names)}. Use a lambda."
        )
    elif not fitted.converged:
        remedies = [*["a larger lambda"] * (fitted.lam is not None), *["a lower order"] * (model.order > 1)]
        summary.notes.append(f"Warning: the fit did not converge; try {' or '.join(remedies) or 'another `link`'}.")
    held_out = "" if fitted.cv_r2 is None else f" ({fitted.cv_r2:.1%} out of sample)"
    summary.finding = f"Effects up to order {model.order} explain {fitted.r2:.1%} of the variance{held_out}."


def describe_choice(summary: Summary, fitted: Fitted) -> None:
    """The orders and penalties that were tried."""
    summary.figures |= {"cv_r2_by_order": fitted.r2_by_order, "cv_r2_by_penalty": fitted.r2_by_penalty}
    if len(fitted.r2_by_order) > 1:
        tried = ", ".join(f"order {order} {r2:.4f}" for order, r2 in fitted.r2_by_order.items())
        verdict = (
            "clearly predict better" if fitted.model.order > 1 else "do not clearly predict better, and are left out"
        )
        summary.notes.append(f"R2 out of sample: {tried}. Pairs {verdict}.")
        if fitted.model.beyond_doubles:
            summary.notes.append("No row tests them beyond doubles, so higher mutants are predicted by order 1.")
    elif fitted.pairs_too_many:
        summary.notes.append("Pairs were not tried: there are more than the limit.")


def describe_safeguards(summary: Summary, data: Landscape, fitted: Fitted) -> None:
    """Overfitting, link misfit and dynamic range."""
    if fitted.cv_r2 is None:
        summary.notes.append("Overfitting: not checked; add `folds=5`.")
    else:
        splits = plural(fitted.n_splits, "fold" if data.replicates is None else "replicate")
        splits += "" if data.replicates is None else " of the same genotypes"
        verdict = _verdict(fitted, fitted.cv_r2)
        summary.notes.append(
            f"Overfitting: R2 is {fitted.r2:.3f} in and {fitted.cv_r2:.3f} out of sample "
            f"({splits}), with Spearman {summary.figures['cv_spearman']:.3f}; it {verdict}."
        )
    _describe_curvature(summary, fitted)
    undetermined = int((~fitted.determined).sum())
    summary.figures |= {"within_range": fitted.within_range, "n_not_determined": undetermined}
    percent = f"{fitted.within_range:.{1 if fitted.within_range > 0.001 else 3}%}"
    share = f"{percent} of genotypes lie between the bounds" if any(fitted.model.link.levels_off) else "no bounds"
    narrow = " So few carry the information that effects are rough." if fitted.within_range < NARROW_RANGE else ""
    summary.notes.append(f"Dynamic range: {share}; {plural(undetermined, 'effect')} not determined.{narrow}")


def _describe_curvature(summary: Summary, fitted: Fitted) -> None:
    curvature = fitted.curvature or Curvature(math.nan, math.nan)
    summary.figures["link_misfit"] = {"found": curvature.misfit, "p_value": curvature.p_value, "share": curvature.share}
    if curvature.misfit:
        others = " or ".join(
            name for name in ("spline", "softplus", "sigmoid", "none") if name != fitted.model.link.name
        )
        summary.notes.append(
            f"Link misfit: observed against predicted is curved (p = {max(curvature.p_value, 1e-300):.1g}, "
            f"{curvature.share:.0%} of the residual variance); try `link` {others}."
        )
    elif fitted.curvature:
        summary.notes.append("Link misfit: no curvature that matters in observed against predicted.")
    else:
        summary.notes.append("Link misfit: not checked, for want of genotypes for each state.")


def _verdict(fitted: Fitted, cv_r2: float) -> str:
    if cv_r2 < USELESS:
        return "predicts next to nothing"
    if fitted.r2 - cv_r2 <= OVERFIT_GAP:
        return "holds"
    if fitted.model.order == 1 or len(fitted.r2_by_order) > 1:  # then a lower order is not there, or did worse
        return "overfits, for want of rows for each effect, so go by the second figure"
    return "overfits; try a lower order"


def describe_test(summary: Summary, tested: HeldOut) -> None:
    """The rows that the user held out."""
    (r2, correlation), n, unseen = tested.accuracy(), len(tested.observed), int(np.isnan(tested.predicted).sum())
    summary.figures |= {"test_r2": r2, "test_spearman": correlation, "n_test": n, "n_test_unseen": unseen}
    if unseen:
        summary.notes.append(f"The mean stands in for {plural(unseen, 'test row')} that the model cannot predict.")
    summary.finding += f" On {plural(n, 'test row')}, R2 is {r2:.3f} and Spearman {correlation:.3f}."


def describe_refits(summary: Summary, fitted: Fitted) -> None:
    """Selection, ablation and minimal models, where they were asked for."""
    model = fitted.model
    if fitted.selection:
        summary.figures["selected"] = kept = [model.site_numbers(term) for term in model.space.terms if len(term) > 1]
        listed = f": {' '.join(kept[:12])}{' ...' * (len(kept) > 12)}" if kept else ""
        summary.notes.append(f"Selected {len(kept):,} of {plural(fitted.selection[-1][0], 'interaction')}{listed}.")
    without = [(a.order, a.r2_out) for a in fitted.ablations if not a.term]
    if without and fitted.cv_r2 is not None:
        gains = np.diff([*(r2 for _, r2 in without), fitted.cv_r2])
        summary.notes.append(
            f"R2 out of sample gained by order: {', '.join(f'{o}: {g:+.3f}' for (o, _), g in zip(without, gains))}."
        )
    if fitted.minimal:
        summary.notes.append(
            f"The minimal model of {plural(len(fitted.minimal), 'effect')} reaches R2 {fitted.minimal[-1][1]:.3f}."
        )
