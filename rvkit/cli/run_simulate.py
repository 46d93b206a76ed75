"""`rvkit simulate`: from options to tables."""

import dataclasses
import secrets

import numpy as np

from rvkit.cli.run import Options, Run
from rvkit.errors import UsageError, plural
from rvkit.files import arrow, writer
from rvkit.simulate import landscape, variants, votes

MOST_CELLS = 4_000_000_000


def run_simulate(options: Options) -> None:
    if options.seed is None:
        options.seed = secrets.randbelow(1_000_000_000)
    width = next(vars(options)[name] for name in ("features", "sites", "predictors") if name in vars(options))
    if options.instances * width > MOST_CELLS:
        raise UsageError(f"that is more than the limit of {MOST_CELLS:,} values; lower --instances.")
    write = {"landscape": _landscape, "votes": _votes}.get(options.model, _variants)
    with Run(options) as run:
        made = write(run, options, np.random.default_rng(options.seed))
        run.finding = f"Simulated {made} with --seed {options.seed}."


def _variants(run: Run, options: Options, rng: np.random.Generator) -> str:
    if options.noise > 1:
        raise UsageError("--noise is the chance that a class flips; give 0 to 1.")
    names = {field.name for field in dataclasses.fields(variants.Plan)}
    plan = variants.Plan(**{name: value for name, value in vars(options).items() if name in names})
    data = (variants.epistatic if options.model == "epistatic" else variants.univariate)(plan, rng)
    run.main_table({**dict(zip(data.names, data.counts)), "Class": data.cases})
    run.detail_text("bin.txt", ",".join(data.names[: plan.bin_size]) + "\n")
    run.results["cases"] = data.cases.sum()
    if options.model == "epistatic":
        rows = variants.penetrances(data)
        genotypes, frequency, penetrance = zip(*rows)
        run.detail_table(
            "penetrance.tsv",
            {"genotype": genotypes, "frequency": writer.rounded(frequency), "penetrance": writer.rounded(penetrance)},
        )
        if options.summary:
            figures = [[name, f"{share:.3f}", f"{risk:.3f}"] for name, share, risk in rows[:-1]]
            run.note_table(["genotype", "frequency", "penetrance"], figures)
            run.note(f"The prevalence is {penetrance[-1]:.3f}.")
    return f"{plural(plan.instances, 'sample')} ({plural(data.cases.sum(), 'case')})"


def _landscape(run: Run, options: Options, rng: np.random.Generator) -> str:
    names = ("instances", "sites", "states", "order", "density", "link", "noise")
    data = landscape.landscape(rng, **{name: vars(options)[name] for name in names})
    letters = np.frombuffer(data.alphabet.encode(), np.uint8)[data.genotypes.T]
    run.main_table({"sequence": arrow.from_letters(letters), "phenotype": data.phenotypes})
    rows = [
        (
            len(term),
            ",".join(str(site + 1) for site in term),
            ",".join(data.alphabet[state] for state in states),
            effect,
        )
        for term, effects in (data.effects.items() if options.details else ())
        for states, effect in np.ndenumerate(effects)
    ]
    run.detail_table("truth.tsv", dict(zip(("order", "sites", "states", "effect"), zip((0, "", "", 0), *rows))))
    return plural(len(data.phenotypes), "genotype")


def _votes(run: Run, options: Options, rng: np.random.Generator) -> str:
    data = votes.votes(rng, options.instances, options.predictors, options.prevalence, options.missing)
    numbers = writer.cells(np.arange(1, options.instances + 1), "")
    items = writer.join_cells([arrow.scalar("item"), numbers], "_")
    names = [f"predictor_{i + 1}" if options.header else str(i + 1) for i in range(options.predictors)]
    spelt = arrow.texts(["0", "1", "NA"])
    columns = {name: arrow.take(spelt, row) if options.missing else row for name, row in zip(names, data.votes)}
    run.main_table({"item": items, **columns}, options.header)
    run.detail_table("truth.tsv", {"item": items, "truth": data.truth})
    run.detail_table(
        "predictors.tsv", {"predictor": names, "sensitivity": data.sensitivity, "specificity": data.specificity}
    )
    return f"{plural(options.predictors, 'predictor')} on {plural(options.instances, 'item')}"
