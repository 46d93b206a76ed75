"""The options of a consensus."""

from dataclasses import dataclass

from rvkit.parameters import Parameters, as_names, one_of, real


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ConsensusParameters(Parameters):
    """See `rvkit.consensus`."""

    long: bool = False
    id: tuple[str, ...] | None = None
    predictors: tuple[str, ...] | None = None
    classes: tuple[str, ...] | None = None
    positive: tuple[str, ...] | None = None
    negative: tuple[str, ...] | None = None
    separator: str | None = None
    method: str = one_of("agreement", "dawid-skene")
    threshold: float | None = real(None)
    ranking: bool = False

    def validate(self) -> None:
        """Names and labels may come as one string, or as numbers."""
        for name in ("id", "predictors", "classes", "positive", "negative"):
            object.__setattr__(self, name, as_names(getattr(self, name)) or None)
        if self.classes:
            self.refuse("makes the votes yes and no, and contradicts `classes`", "positive", "negative")
