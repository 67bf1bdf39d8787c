"""Reads what a step wrote to GITHUB_ENV or GITHUB_OUTPUT."""

import re
from itertools import takewhile

_ASSIGNED = re.compile(r"""(?m)(?:^\s*|["']|\becho +)(\w+)(?:=|<<)""")


def names_set_by(script: str) -> set[str]:
    """The variables that it may hand to later steps, going by its words."""
    return set(_ASSIGNED.findall(script)) if "GITHUB_ENV" in script else set()


def pairs_in(text: str) -> dict[str, str]:
    """Each is `NAME=VALUE`, or `NAME<<END` and then the lines before one that is `END`."""
    pairs = {}
    lines = iter(text.replace("\0", "").split("\n"))
    for line in lines:
        name, equals, value = line.partition("=")
        if "<<" in name:
            name, _, end = line.partition("<<")
            pairs[name] = "\n".join(takewhile(end.__ne__, lines))
        elif equals:
            pairs[name] = value
    pairs.pop("", None)
    return pairs
