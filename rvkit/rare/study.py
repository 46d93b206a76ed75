"""What the three kinds of run share: checked options, the opened genotypes, the traits and their null models."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from rvkit.data.sets import VariantSets
from rvkit.data.traits import Trait
from rvkit.data.variants import Variants
from rvkit.errors import UsageError, concerning, import_extra
from rvkit.files.cohort.bins import ListedBin, read_bins
from rvkit.files.cohort.open import open_source
from rvkit.files.cohort.phenotypes import TraitInputs, read_traits
from rvkit.files.cohort.sets import read_sets
from rvkit.files.cohort.source import Source
from rvkit.files.frames import Input, as_frame, as_path, in_order_of, input_name
from rvkit.notes import note
from rvkit.parameters import as_column_names
from rvkit.rare.listed import GivenBin, resolve_bins
from rvkit.rare.null_models.base import NullModel, Observations, fit_null_model
from rvkit.rare.parameters import PERMUTATIONS, SCAN_PERMUTATIONS, SEARCH_OPTIONS, RareParameters
from rvkit.rare.scores.base import Score, score_named
from rvkit.wording import listing, plural

SCORE_OPTIONS = ("max_bins_per_feature", "sample_size", "engine")  # that only some scores use
# The options that hold data.
INPUTS = ("phenotypes", "covariates", "covariate_file", "features", "start_bins", "sets", "annotation_file")


@dataclass(frozen=True)
class Request:
    """A call's arguments: the parameters, and the inputs that are still to be read."""

    parameters: RareParameters
    genotypes: Input
    traits: TraitInputs
    features: Input
    start_bins: Input
    sets: Input
    annotation_file: Input

    @classmethod
    def of(cls, genotypes: Input, trait: Input, options: Mapping[str, Any], is_scan: bool) -> "Request":
        """Defaults that depend on other options are filled in."""
        inputs = {name: options.get(name) for name in INPUTS}
        options = {name: value for name, value in options.items() if name not in INPUTS}
        if trait is not None:
            keyword = "label" if _are_names(trait) else "phenotypes"
            if options.get(keyword) is not None or inputs.get(keyword) is not None:
                raise UsageError(f"the trait is given twice; leave out `{keyword}`.")
            (options if keyword == "label" else inputs)[keyword] = trait
        if inputs["covariates"] is not None and not _are_names(inputs["covariates"]):
            if inputs["covariate_file"] is not None:
                raise UsageError("the covariates are given twice; leave out `covariate_file`.")
            inputs["covariate_file"], inputs["covariates"] = inputs["covariates"], None

        parameters = RareParameters.of(options)
        traits = TraitInputs(
            labels=parameters.label or (),
            id=parameters.id,
            phenotypes=_beside(genotypes, inputs["phenotypes"], "trait"),
            quantitative=parameters.quantitative,
            covariates=as_column_names(inputs["covariates"]),
            categorical=parameters.categorical or (),
            covariate_file=_beside(genotypes, inputs["covariate_file"], "covariate"),
            every_column=is_scan and trait is not None and not _are_names(trait) and as_path(trait) is None,
        )
        score = score_named(parameters.scoring)
        _require_usable(parameters, score, traits)
        defaults: dict[str, Any] = {
            "patience": score.scan_patience if is_scan else score.patience,
            "permutations": SCAN_PERMUTATIONS if is_scan else PERMUTATIONS,
        }
        parameters = replace(parameters, **{k: v for k, v in defaults.items() if getattr(parameters, k) is None})
        return cls(
            parameters,
            genotypes,
            traits,
            inputs["features"],
            inputs["start_bins"],
            inputs["sets"],
            inputs["annotation_file"],
        )

    @property
    def has_sets(self) -> bool:
        """From a list of sets, or from the annotations."""
        return self.sets is not None or self.annotation_file is not None

    def read_sets(self) -> VariantSets:
        """With their annotations."""
        return read_sets(self.sets, self.annotation_file, self.parameters.annotations or ())

    @property
    def only_tests(self) -> bool:
        """Whether given bins are tested as they are, without a search."""
        return self.start_bins is not None and self.parameters.iterations == 0


@dataclass(frozen=True)
class Study:
    """A request whose inputs have been read, but for the calls."""

    request: Request
    source: Source
    traits: list[Trait]
    nulls: list[NullModel]  # of each trait
    features: list[ListedBin] | None
    starts: list[ListedBin]

    @property
    def parameters(self) -> RareParameters:
        """The options."""
        return self.request.parameters

    def start_bins(self, variants: Variants) -> list[GivenBin]:
        """Among these variants."""
        return resolve_bins(self.starts, variants, input_name(self.request.start_bins, "`start_bins`"))

    def eligible(self, variants: Variants) -> np.ndarray | None:
        """Which variants `features` lists, if it was given."""
        if self.features is None:
            return None
        eligible = np.zeros(len(variants), bool)
        for listed in resolve_bins(self.features, variants, input_name(self.request.features, "`features`")):
            eligible[listed.members] = True
        return eligible

    @property
    def searches_sets(self) -> bool:
        """Whether a scan lists searched bins: only if the score or the search has been chosen."""
        parameters = self.parameters
        return parameters.scoring != "evidence" or bool(self.starts or parameters.given & set(SEARCH_OPTIONS))

    def without_calls(self) -> "Study":
        """What a result keeps: nothing that reads genotypes, so that it is small and can be pickled."""
        return replace(self, request=replace(self.request, genotypes=None), source=replace(self.source, read=_closed))

    def sample_figures(self, trait: Trait) -> dict[str, Any]:
        """For summary.json."""
        n, cases = len(trait.y), None if self.parameters.quantitative else int(trait.y.sum())
        return {"n_samples": n, "n_cases": cases, "n_left_out": len(self.source.samples) - n}


@contextlib.contextmanager
def open_study(request: Request) -> Iterator[Study]:
    """Read the samples and fit the null models. The genotypes can be read until the block ends."""
    inputs = request.traits
    with open_source(request.genotypes, request.parameters.separator, inputs.columns, inputs.own_label) as source:
        traits, nulls = read_traits(source, inputs), []
        holder = next(
            (given for given in (inputs.covariate_file, inputs.phenotypes) if given is not None), request.genotypes
        )
        designs: dict[bytes, np.ndarray] = {}  # traits with the same samples share one
        for trait in traits:
            if trait.covariates is not None and trait.rows.tobytes() not in designs:
                designs[trait.rows.tobytes()] = trait.covariates.design(trait.rows)
            design = designs.get(trait.rows.tobytes())
            with concerning(input_name(holder, "the covariates")):
                nulls.append(fit_null_model(Observations(trait.y, inputs.quantitative, design)))
            n, cases = len(trait.y), int(trait.y.sum())
            split = "" if inputs.quantitative else f": {plural(cases, 'case')} and {plural(n - cases, 'control')}"
            note(f"Analysing {plural(n, 'sample')}{f' for {trait.label}' if len(traits) > 1 else ''}{split}.")
        features = None if request.features is None else read_bins(request.features)
        starts = [] if request.start_bins is None else _of_traits(read_bins(request.start_bins), traits)
        yield Study(request, source, traits, nulls, features, starts)


def _of_traits(bins: list[ListedBin], traits: list[Trait]) -> list[ListedBin]:
    """From a scan of several traits, only the bins that were found for these."""
    theirs = list(dict.fromkeys(listed.trait for listed in bins if listed.trait))
    if len(theirs) < 2:
        return bins
    labels = {trait.label.casefold() for trait in traits}
    own = [listed for listed in bins if str(listed.trait).casefold() in labels]
    if not own:
        raise UsageError(f"`start_bins` has the bins of other traits ({listing(theirs)}); keep one trait's rows.")
    note(f"Left out {plural(len(bins) - len(own), 'given bin')} of other traits.")
    return own


def _closed(*_: object) -> NoReturn:
    raise UsageError("these genotypes have been closed; call the function again.")


def _are_names(value: Input) -> bool:
    """Whether this names columns, rather than holding values or naming a file."""
    if isinstance(value, str):
        return value != "-" and not os.path.isfile(value)
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return is_list and len(set(value)) == len(value)


def _beside(genotypes: Input, values: Input, noun: str) -> Input:
    """Values in memory as a table. Those that share the genotypes' index go row by row with them."""
    if values is None or as_path(values) is not None:
        return values
    frame = as_frame(values, f"the {noun}s")
    if list(frame.columns) == list(range(frame.shape[1])):
        frame = frame.set_axis([f"{noun}_{column + 1}" for column in frame.columns], axis=1)
    if hasattr(genotypes, "iloc") and hasattr(values, "iloc"):
        same_rows = frame.index.equals(genotypes.index)
        if same_rows or (
            frame.index.dtype.kind in "iu" and frame.index.is_unique and genotypes.index.isin(frame.index).all()
        ):
            return in_order_of(genotypes, frame)
    return frame


def _require_usable(parameters: RareParameters, score: type[Score], traits: TraitInputs) -> None:
    reason = f"cannot be used by `scoring='{parameters.scoring}'`"
    adjustments = {
        "quantitative": traits.quantitative,
        "covariates": traits.covariates,
        "categorical": traits.categorical,
        "covariate_file": traits.covariate_file is not None,
    }
    for name, is_used in adjustments.items():
        if is_used and not score.adjusts:
            raise UsageError(f"`{name}` {reason}; use `scoring='evidence'`.")
    unused = [name for name in SCORE_OPTIONS if name not in score.own_options]
    if parameters.engine == "rvkit" and "engine" in unused:
        unused.remove("engine")
    parameters.refuse(f"{reason}; leave it out, or choose another `scoring`", *unused)
    if parameters.engine == "skrebate":
        import_extra("skrebate", "reference", "`engine='skrebate'`")
