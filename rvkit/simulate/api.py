"""From options to simulated tables."""

import secrets
from typing import Any

import numpy as np

from rvkit.data import arrow
from rvkit.data.votes import ABSENT
from rvkit.results import USUAL_DIGITS, Content, ResultTable
from rvkit.simulate import landscape, variants, votes
from rvkit.simulate.exome.study import ExomeStudy
from rvkit.simulate.parameters import OWN_OPTIONS, SimulationParameters
from rvkit.simulate.results import Simulation
from rvkit.wording import aligned_rows, plural

DRAWN_SEEDS = 1_000_000_000


def simulate_data(**options: Any) -> Simulation:
    """Make data with a planted truth.

    Parameters
    ----------
    **options
        The flags of `rvkit simulate`, with underscores. `model` chooses what to make, and without a
        `seed` one is drawn.

    Returns
    -------
    Simulation
        With the DataFrame `data`, and the truth in `tables`. `save` writes an exome study's files.

    Examples
    --------
    >>> simulate_data(model="univariate", features=20, seed=1).data.shape
    (1000, 21)
    """
    seed = secrets.randbelow(DRAWN_SEEDS) if options.get("seed") is None else options["seed"]
    parameters = SimulationParameters.of(options | {"seed": seed})
    make = {"univariate": _variants, "epistatic": _variants, "landscape": _landscape, "votes": _votes, "exome": _exome}
    return make[parameters.model](parameters, np.random.default_rng(parameters.seed))


def _variants(parameters: SimulationParameters, rng: np.random.Generator) -> Simulation:
    data = (variants.epistatic if parameters.model == "epistatic" else variants.univariate)(parameters, rng)
    truth: dict[str, Content] = {"bin.txt": ",".join(data.names[: parameters.bin_size]) + "\n"}
    notes = []
    if parameters.model == "epistatic":
        rows = variants.penetrances(data)
        names = ("genotype", "frequency", "penetrance")
        truth["penetrance.tsv"] = ResultTable(dict(zip(names, zip(*rows))), dict.fromkeys(names[1:], USUAL_DIGITS))
        if parameters.summary:
            *genotypes, (_, _, prevalence) = rows
            notes = aligned_rows(names, [[name, f"{share:.3f}", f"{risk:.3f}"] for name, share, risk in genotypes])
            notes.append(f"The prevalence is {prevalence:.3f}.")
    return Simulation(
        parameters=parameters,
        table=ResultTable({**dict(zip(data.names, data.counts)), "Class": data.cases.view(np.int8)}),
        truth=lambda: truth,
        what=f"{plural(parameters.instances, 'sample')} ({plural(data.cases.sum(), 'case')})",
        figures={"cases": data.cases.sum()},
        reading_notes=notes,
    )


def _exome(parameters: SimulationParameters, _: np.random.Generator) -> Simulation:
    """Its genes and traits have random streams of their own."""
    study = ExomeStudy(parameters)
    genes = f"{plural(parameters.genes, 'gene')} ({plural(study.n_variants, 'variant')})"
    return Simulation(
        parameters=parameters,
        table=study.planted,
        truth=study.files,
        what=f"{genes} in {plural(parameters.instances, 'sample')}",
    )


def _landscape(parameters: SimulationParameters, rng: np.random.Generator) -> Simulation:
    own = {name: getattr(parameters, name) for name in OWN_OPTIONS["landscape"]}
    data = landscape.landscape(rng, parameters.instances, **own)

    def truth() -> dict[str, Content]:
        rows: list[tuple] = [(0, "", "", 0)]
        for term, effects in data.effects.items():
            sites = ",".join(str(site + 1) for site in term)
            for states, effect in np.ndenumerate(effects):
                rows.append((len(term), sites, ",".join(data.alphabet[state] for state in states), effect))
        return {"truth.tsv": ResultTable(dict(zip(("order", "sites", "states", "effect"), zip(*rows))))}

    letters = np.frombuffer(data.alphabet.encode(), np.uint8)[data.genotypes.T]
    table = ResultTable({"sequence": arrow.from_letters(letters), "phenotype": data.phenotypes})
    return Simulation(parameters=parameters, table=table, truth=truth, what=plural(len(letters), "genotype"))


def _votes(parameters: SimulationParameters, rng: np.random.Generator) -> Simulation:
    n_items, n_predictors = parameters.instances, parameters.predictors
    data = votes.votes(rng, n_items, n_predictors, parameters.prevalence, parameters.missing)
    items = arrow.join([arrow.scalar("item"), arrow.from_integers(np.arange(1, n_items + 1))], "_")
    names = [f"predictor_{i + 1}" if parameters.header else str(i + 1) for i in range(n_predictors)]
    columns = {
        name: arrow.with_nulls(row, row == ABSENT) if parameters.missing else row
        for name, row in zip(names, data.votes)
    }
    rates = {"predictor": names, "sensitivity": data.sensitivity, "specificity": data.specificity}
    return Simulation(
        parameters=parameters,
        table=ResultTable({"item": items, **columns}, header=parameters.header),
        truth=lambda: {
            "truth.tsv": ResultTable({"item": items, "truth": data.truth.view(np.int8)}),
            "predictors.tsv": ResultTable(rates),
        },
        what=f"{plural(n_predictors, 'predictor')} on {plural(n_items, 'item')}",
    )
