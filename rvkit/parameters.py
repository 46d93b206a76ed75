"""What each method's class of parameters is built from.

A field holds its default and its limits. The library checks values against them, and the command line
makes its options from them, so this module and those classes import nothing heavy.
"""

import dataclasses
import functools
import importlib
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from rvkit.errors import UsageError

LONGEST_RANGE = 100_000


class Limits(NamedTuple):
    """The values that a number may take."""

    whole: bool
    low: float | None = None
    high: float | None = None
    low_excluded: bool = False

    def checked(self, name: str, value: Any) -> Any:
        """The value as a Python number."""
        is_number = isinstance(value, numbers.Integral if self.whole else numbers.Real) and math.isfinite(value)
        too_low = is_number and self.low is not None and (value <= self.low if self.low_excluded else value < self.low)
        too_high = is_number and self.high is not None and value > self.high
        if not is_number or too_low or too_high:
            low = "" if self.low is None else f" {'above' if self.low_excluded else 'from'} {self.low:,}"
            high = "" if self.high is None else f" up to {self.high:,}"
            raise UsageError(f"`{name}` must be a {'whole ' if self.whole else ''}number{low}{high}, not {value!r}.")
        return int(value) if self.whole else float(value)


class Choices(NamedTuple):
    """The words that an option may take."""

    names: tuple[str, ...]

    def checked(self, name: str, value: Any) -> Any:
        """The word in lower case."""
        if str(value).lower() not in self.names:
            raise UsageError(f"`{name}` must be one of {', '.join(self.names)}, not {value!r}.")
        return str(value).lower()


def whole(default: int | None, low: int, high: int | None = None) -> Any:
    """A field for a whole number."""
    return field(default=default, metadata={"domain": Limits(True, low, high)})


def real(default: float | None, low: float | None = None, high: float | None = None, low_excluded: bool = False) -> Any:
    """A field for a finite number."""
    return field(default=default, metadata={"domain": Limits(False, low, high, low_excluded)})


def one_of(*names: str) -> Any:
    """A field for a word. The first is the default."""
    return field(default=names[0], metadata={"domain": Choices(tuple(dict.fromkeys(names)))})


def plugin_names(package: str) -> list[str]:
    """The names of a package's modules, with hyphens for underscores, found without importing them."""
    files = os.listdir(importlib.import_module(package).__path__[0])
    modules = [name.removesuffix(".py") for name in files if name.endswith(".py") and name[0] not in "._"]
    return sorted(module.replace("_", "-") for module in modules if module != "base")


def plugin_name(kind: type) -> str:
    """The name under which `plugin_names` lists this class's module."""
    return kind.__module__.rpartition(".")[2].replace("_", "-")


@functools.cache
def load_plugin(package: str, name: str, base: type) -> Any:
    """The one subclass of `base` that the module of this name defines."""
    if name not in plugin_names(package):
        raise LookupError(f"{package} has no module for '{name}'")
    module = importlib.import_module(f"{package}.{name.replace('-', '_')}")
    own = (kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == module.__name__)
    plugins = [kind for kind in own if issubclass(kind, base)]
    if len(plugins) != 1:
        raise LookupError(f"{module.__file__} must define one {base.__name__}; start a helper file's name with _")
    return plugins[0]


def as_names(names: object) -> tuple[str, ...]:
    """From a list of names, one name, or a string of names joined by commas."""
    if names is None:
        return ()
    items = names if isinstance(names, Iterable) and not isinstance(names, str) else str(names).split(",")
    return tuple(dict.fromkeys(filter(None, (str(item).strip() for item in items))))


def as_column_names(names: object) -> tuple[str, ...]:
    """As `as_names`, where PC{1:3} stands for PC1, PC2 and PC3, as in regenie."""
    expanded: list[str] = []
    for name in as_names(names):
        if not (match := re.fullmatch(r"(.*)\{(\d+):(\d+)\}(.*)", name)):
            expanded.append(name)
            continue
        numbers = range(int(match[2]), int(match[3]) + 1)
        if not 0 < numbers.stop - numbers.start <= LONGEST_RANGE:
            raise UsageError(f"{name} must count upwards, through at most {LONGEST_RANGE:,} numbers.")
        digits = len(match[2])  # so that PC{01:10} keeps its zeros
        expanded += [f"{match[1]}{number:0{digits}}{match[4]}" for number in numbers]
    return tuple(dict.fromkeys(expanded))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Parameters:
    """The options that every method takes."""

    seed: int = whole(0, 0)
    jobs: int | None = whole(None, 1, 1024)
    given: frozenset[str] = frozenset()  # the options that the user set

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From keyword arguments, of which None stands for the default."""
        if unknown := set(options) - set(cls.names()):
            raise UsageError(f"there is no option {min(unknown)!r}; choose from {', '.join(cls.names())}.")
        given = {name: value for name, value in options.items() if value is not None}
        return cls(**given, given=frozenset(given))

    @classmethod
    def names(cls) -> list[str]:
        """Of all the options."""
        return [entry.name for entry in dataclasses.fields(cls) if entry.name != "given"]

    def __post_init__(self) -> None:
        for entry in dataclasses.fields(self):
            value = getattr(self, entry.name)
            if "domain" in entry.metadata and value is not None:
                object.__setattr__(self, entry.name, entry.metadata["domain"].checked(entry.name, value))
            elif isinstance(entry.default, bool) and value not in (True, False):
                raise UsageError(f"`{entry.name}` must be True or False, not {value!r}.")
        self.validate()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.settings()})"

    def validate(self) -> None:
        """Refuse options that contradict each other."""

    def refuse(self, reason: str, *names: str) -> None:
        """An option that would have no effect is an error, never silently ignored."""
        for name in names:
            if name in self.given:
                raise UsageError(f"`{name}` {reason}.")

    def settings(self) -> dict[str, Any]:
        """Each option's value."""
        return {name: getattr(self, name) for name in self.names()}
