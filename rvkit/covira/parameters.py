"""The options of a consensus."""

from dataclasses import dataclass

from rvkit.parameters import Parameters, as_names, one_of, real


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ConsensusParameters(Parameters):
    """See `rvkit.consensus`."""

    long: bool = False
    positive: tuple[str, ...] | None = None
    negative: tuple[str, ...] | None = None
    separator: str | None = None
    method: str = one_of("agreement", "dawid-skene")
    threshold: float = real(0.5)
    ranking: bool = False

    def validate(self) -> None:
        """Labels may come as one string, or as numbers."""
        for name in ("positive", "negative"):
            object.__setattr__(self, name, as_names(getattr(self, name)) or None)
