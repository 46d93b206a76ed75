"""The library's sentences, as the command line shows them."""

import re

import click

SHORT_FLAGS = {"details": "-d", "input": "-i", "genotypes": "-g", "output": "-o"}  # as the manual spells them


def with_flags(text: str, command: click.Command) -> str:
    """Keyword arguments as flags: `order` is --order, `link='none'` is --link none, `common=False` is --no-common."""
    known = {parameter.name for parameter in command.params}

    def flag(match: re.Match) -> str:
        name, value = match[1], match[2]
        if name not in known:
            return match[0]
        word = name.rstrip("_").replace("_", "-")
        if value in (None, "True", "False"):
            return SHORT_FLAGS.get(name) or (f"--no-{word}" if value == "False" else f"--{word}")
        return "--" + word + " " + value.strip("'")

    return re.sub(r"`(\w+)(?:=([^`]+))?`", flag, text)


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)
