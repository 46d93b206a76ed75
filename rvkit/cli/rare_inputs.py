"""What the three kinds of `rare` run share: the settings, the samples and the expert's lists."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from rvkit.cli.run import Options, Run
from rvkit.errors import DataError, listing, plural
from rvkit.files.cohort.bins import ListedBin, read_bins
from rvkit.files.cohort.phenotypes import Flags, Phenotypes, read_phenotypes
from rvkit.files.cohort.source import Source
from rvkit.files.cohort.variants import Variants
from rvkit.files.text import display_name
from rvkit.rare.analysis import GivenBin
from rvkit.rare.evolve import Evolution
from rvkit.rare.search import Settings
from rvkit.rare.trait import Trait, fit_trait

PATIENCE, SCAN_PATIENCE = 50, 10  # for `evidence`, whose local search leaves the generations little to find
PERMUTATIONS, SCAN_PERMUTATIONS = 10_000, 2_000_000  # a set's p_value can reach 4 / (1 + permutations)
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Inputs:
    source: Source
    phenotypes: Phenotypes
    trait: Trait
    settings: Settings
    features: list[ListedBin] | None
    starts: list[ListedBin]


def phenotype_flags(options: Options) -> Flags:
    return Flags(**{field.name: vars(options)[field.name] for field in dataclasses.fields(Flags)})


def read_inputs(run: Run, source: Source) -> Inputs:
    options = run.options
    phenotypes = read_phenotypes(source, phenotype_flags(options))
    try:
        trait = fit_trait(phenotypes.y, options.quantitative, phenotypes.covariates)
    except DataError as error:
        raise DataError(
            f"{display_name(options.covariate_file or options.phenotypes or options.input)}: {error}"
        ) from None
    n, cases = len(trait.y), None if options.quantitative else int(trait.y.sum())
    run.results |= {"n_samples": n, "n_cases": cases, "n_left_out": len(source.samples) - n}
    split = "" if cases is None else f": {plural(cases, 'case')} and {plural(n - cases, 'control')}"
    run.note(f"Analysing {plural(n, 'sample')}{split}.")
    features = read_bins(options.features) if options.features else None
    starts = read_bins(options.start_bins) if options.start_bins else []
    return Inputs(source, phenotypes, trait, _settings(options), features, starts)


def _settings(options: Options) -> Settings:
    """Defaults that depend on other options are filled in, so that summary.json has them."""
    if options.patience is None:
        options.patience = 0 if options.scoring != "evidence" else SCAN_PATIENCE if options.sets else PATIENCE
    if options.permutations is None:
        options.permutations = SCAN_PERMUTATIONS if options.sets else PERMUTATIONS

    def own(kind: type) -> dict:
        return {f.name: vars(options)[f.name] for f in dataclasses.fields(kind) if f.name in vars(options)}

    least, most = options.bin_size or options.min_bin_size, options.bin_size or options.max_bin_size
    evolution = Evolution(**own(Evolution), min_size=least, max_size=most)
    skrebate, show_null = options.engine == "skrebate", bool(options.report)
    return Settings(**own(Settings), evolution=evolution, skrebate=skrebate, show_null=show_null)


def resolve_bins(run: Run, path: str, listed: list[ListedBin], variants: Variants) -> list[GivenBin]:
    resolved = [bin_.resolve(variants) for bin_ in listed]
    absent = list(dict.fromkeys(name for _, names in resolved for name in names))
    if listed and not any(len(bin_.members) for bin_, _ in resolved):
        raise DataError(
            f"nothing in {display_name(path)} ({listing(absent, 2)}) is among the variants "
            f"({listing(variants.names, 2)}); check their names and alleles."
        )
    if absent:
        run.results.setdefault("absent_variants", []).extend(absent)
        run.note(f"From {display_name(path)}, absent here or with other alleles: {listing(absent)}.")
    return [bin_ for bin_, _ in resolved]


def eligible_variants(run: Run, inputs: Inputs, variants: Variants) -> np.ndarray | None:
    if inputs.features is None:
        return None
    eligible = np.zeros(len(variants.ids), bool)
    for bin_ in resolve_bins(run, run.options.features, inputs.features, variants):
        eligible[bin_.members] = True
    return eligible
