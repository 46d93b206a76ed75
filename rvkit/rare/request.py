"""A call's arguments, checked against each other before anything is read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from rvkit.errors import UsageError, import_extra
from rvkit.files.cohort.phenotypes import TraitInputs
from rvkit.files.frames import Input, as_frame, as_path, as_paths, in_order_of
from rvkit.files.text import content_lines, read_text, words
from rvkit.parameters import as_column_names
from rvkit.rare.parameters import PERMUTATIONS, SCAN_PERMUTATIONS, RareParameters
from rvkit.rare.scores.base import Score, score_named

SCORE_OPTIONS = ("max_bins_per_feature", "sample_size", "engine")  # that only some scores use
# The options that hold data.
TRAIT_INPUTS = ("phenotypes", "covariates", "covariate_file")
OTHER_INPUTS = ("kinship", "offsets", "features", "start_bins", "sets", "annotation_file", "masks", "replicate")
INPUTS = (*TRAIT_INPUTS, *OTHER_INPUTS)


@dataclass(frozen=True)
class Request:
    """A call's arguments: the parameters, and the inputs that are still to be read."""

    parameters: RareParameters
    genotypes: Input
    traits: TraitInputs
    kinship: Input
    offsets: Input
    features: Input
    start_bins: Input
    sets: Input
    annotation_file: Input
    masks: Input
    replicate: Input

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

        options["condition"] = _listed_variants(options.get("condition"))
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
        _require_usable(parameters, score, traits, inputs)
        if parameters.annotated and inputs["annotation_file"] is not None:
            raise UsageError("`annotated` and `annotation_file` both give annotations; keep one.")
        defaults: dict[str, Any] = {
            "patience": score.scan_patience if is_scan else score.patience,
            "permutations": SCAN_PERMUTATIONS if is_scan else PERMUTATIONS,
        }
        parameters = replace(parameters, **{k: v for k, v in defaults.items() if getattr(parameters, k) is None})
        return cls(parameters, genotypes, traits, **{name: inputs[name] for name in OTHER_INPUTS})

    @property
    def has_sets(self) -> bool:
        """From a list of sets, or from the annotations."""
        return self.sets is not None or self.annotation_file is not None or self.parameters.annotated

    @property
    def only_tests(self) -> bool:
        """Whether given bins are tested as they are, without a search."""
        return self.start_bins is not None and self.parameters.iterations == 0


def _are_names(value: Input) -> bool:
    """Whether this names columns, rather than holding values or naming a file."""
    if isinstance(value, str):
        return value != "-" and not os.path.isfile(value)
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return is_list and len(set(value)) == len(value)


def _listed_variants(given: Input) -> Input:
    """Names; or those in the one file that is given, as for regenie's --condition-list."""
    paths = as_paths(given)
    if len(paths) != 1 or not os.path.isfile(paths[0]):
        return given
    return [name for _, line in content_lines(read_text(paths[0]), paths[0]) for name in words(line)]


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


def _require_usable(
    parameters: RareParameters, score: type[Score], traits: TraitInputs, inputs: Mapping[str, Input]
) -> None:
    reason = f"cannot be used by `scoring='{parameters.scoring}'`"
    adjustments = {
        "quantitative": traits.quantitative,
        "covariates": traits.covariates,
        "categorical": traits.categorical,
        "covariate_file": traits.covariate_file is not None,
        "kinship": inputs["kinship"] is not None,
        "offsets": inputs["offsets"] is not None,
        "condition": parameters.condition,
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
