"""What the three kinds of run share: the opened genotypes, the traits and their null models."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar

import numpy as np
from scipy import sparse

from rvkit.data.annotated import Sets
from rvkit.data.traits import Trait
from rvkit.data.variants import Variants
from rvkit.errors import UsageError, concerning
from rvkit.files.cohort.annotations import read_annotations
from rvkit.files.cohort.bins import ListedBin, read_bins
from rvkit.files.cohort.consequences import read_consequences
from rvkit.files.cohort.findings import ListedSet
from rvkit.files.cohort.kinship import read_kinship
from rvkit.files.cohort.offsets import Predictions, read_offsets
from rvkit.files.cohort.open import open_source
from rvkit.files.cohort.phenotypes import read_traits
from rvkit.files.cohort.sets import read_sets
from rvkit.files.cohort.source import Source
from rvkit.files.cohort.vcf import site_lines
from rvkit.files.frames import input_name
from rvkit.notes import note
from rvkit.rare.listed import GivenBin, resolve_bins
from rvkit.rare.null_models._mixed import Mixed
from rvkit.rare.null_models.base import NullModel, Observations, fit_null_model
from rvkit.rare.parameters import SEARCH_OPTIONS, RareParameters
from rvkit.rare.relatives.families import Families
from rvkit.rare.request import Request
from rvkit.wording import listing, plural

Listed = TypeVar("Listed", ListedBin, ListedSet)


@dataclass(frozen=True)
class Study:
    """A request whose inputs have been read, but for the calls."""

    request: Request
    source: Source
    traits: list[Trait]
    nulls: list[NullModel]  # of each trait
    predictions: list[Predictions]  # of each trait, if there are offsets; the null models are without them
    features: list[ListedBin] | None
    starts: list[ListedBin]

    @property
    def parameters(self) -> RareParameters:
        """The options."""
        return self.request.parameters

    @property
    def sets_name(self) -> str:
        """What messages call the input that defines the sets."""
        given = (self.request.sets, self.request.annotation_file)
        return next((input_name(source, "the sets") for source in given if source is not None), self.source.name)

    def read_sets(self) -> Sets:
        """With their annotations."""
        request, asked, annotated = self.request, self.parameters.annotations or (), None
        name = input_name(request.annotation_file, "the annotations")
        if request.annotation_file is not None:
            annotated = read_annotations(request.annotation_file, asked)
        elif self.parameters.annotated:
            name, files = self.source.name, self.source.variant_lists
            if not files:
                raise UsageError(f"{name} cannot hold annotations; give the annotated VCF as `annotation_file`.")
            annotated = read_consequences(((own, site_lines(path, own)) for own, path in files), asked)
        return read_sets(request.sets, annotated, name, asked)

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
        null = self.nulls[[own.label for own in self.traits].index(trait.label)]
        figures = {"n_samples": n, "n_cases": cases, "n_left_out": len(self.source.samples) - n}
        return figures | ({"heritability": null.heritability} if isinstance(null, Mixed) else {})


@contextlib.contextmanager
def open_study(request: Request) -> Iterator[Study]:
    """Read the samples and fit the null models. The genotypes can be read until the block ends."""
    inputs = request.traits
    with open_source(request.genotypes, request.parameters.separator, inputs.columns, inputs.own_label) as source:
        traits, samples = read_traits(source, inputs), source.samples
        relatedness = None if request.kinship is None else read_kinship(request.kinship, samples, inputs.id)
        predictions = [] if request.offsets is None else read_offsets(request.offsets, traits, samples, inputs.id)
        nulls = list(_null_models(request, traits, relatedness))
        features = None if request.features is None else read_bins(request.features)
        starts = [] if request.start_bins is None else read_bins(request.start_bins)
        yield Study(request, source, traits, nulls, predictions, features, of_traits(starts, traits, "start_bins"))


def _null_models(request: Request, traits: list[Trait], relatedness: sparse.csr_array | None) -> Iterator[NullModel]:
    inputs = request.traits
    holder = next((own for own in (inputs.covariate_file, inputs.phenotypes) if own is not None), request.genotypes)
    shared: dict[bytes, tuple[np.ndarray | None, Families | None]] = {}  # by traits with the same samples
    for trait in traits:
        n, cases, which = len(trait.y), int(trait.y.sum()), f" for {trait.label}" if len(traits) > 1 else ""
        if (key := trait.rows.tobytes()) not in shared:
            design = None if trait.covariates is None else trait.covariates.design(trait.rows)
            with concerning(input_name(request.kinship, "the kinship")):
                shared[key] = design, None if relatedness is None else _families(relatedness, trait.rows, which)
        design, families = shared[key]
        with concerning(input_name(holder, "the covariates")):
            null = fit_null_model(Observations(trait.y, inputs.quantitative, design, families=families))
        split = "" if inputs.quantitative else f": {plural(cases, 'case')} and {plural(n - cases, 'control')}"
        note(f"Analysing {plural(n, 'sample')}{which}{split}.")
        if isinstance(null, Mixed):
            note(f"The relatives' likeness{which} amounts to a heritability of {null.heritability:.2f}.")
        yield null


def _families(relatedness: sparse.csr_array, rows: np.ndarray, which: str) -> Families | None:
    own = relatedness[rows][:, rows]
    with_relatives = np.count_nonzero(np.diff(own.indptr))
    note(f"{with_relatives:,} of the {len(rows):,} samples{which} have a relative up to the third degree among them.")
    return Families.of(own) if with_relatives else None


def of_traits(findings: list[Listed], traits: list[Trait], option: str) -> list[Listed]:
    """From a scan of several traits, only what was found for these."""
    theirs = list(dict.fromkeys(listed.trait for listed in findings if listed.trait))
    if len(theirs) < 2:
        return findings
    labels = {trait.label.casefold() for trait in traits}
    own = [listed for listed in findings if str(listed.trait).casefold() in labels]
    if not own:
        raise UsageError(f"`{option}` has the findings of other traits ({listing(theirs)}); keep one trait's rows.")
    if len(own) < len(findings):
        note(f"Left out {plural(len(findings) - len(own), 'finding')} of other traits.")
    return own


def _closed(*_: object) -> NoReturn:
    raise UsageError("these genotypes have been closed; call the function again.")
