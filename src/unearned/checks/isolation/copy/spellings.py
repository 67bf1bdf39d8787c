"""Finds the checkout's path in a text, in each of the ways that people write it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from unearned.checks.isolation.copy.inventory import Inventory
from unearned.system.paths import is_within

_HOME_WORDS = ("~", "$HOME", "${HOME}", '"$HOME"', '"${HOME}"', "$(HOME)")
_PATH = re.compile(r"""/(?:\\.|[^\s'"`;:|&<>()$\\])+""")
# With the checkout at /srv, each of these only ends as its path does: a/srv, ${TOP}/srv,
# "$TOP"/srv, */srv and http://srv. But -I/srv is the path.
_AT_A_START = rb"""(?:(?<![\w.})*~])(?<![\w})]["'])(?<!:/)|(?<=[\s"'=]-[A-Za-z]))"""
_AT_AN_END = rb"(?![\w.+@~-])"


def _paths_in(text: str, home: str) -> Iterator[str]:
    """A variable's whole value may be a path with spaces in it."""
    for word in _HOME_WORDS:
        text = text.replace(f"{word}/", f"{home}/")
    yield from (part for part in text.split(":") if part.startswith("/") and "\n" not in part)
    yield from re.findall(r"""(?<=["'])/[^"'\n]+""", text)
    yield from (re.sub(r"\\(.)", r"\1", path) for path in _PATH.findall(text))


def _spellings(inventory: Inventory, texts: Iterable[str], home: str) -> dict[str, str]:
    """The original that each one names. The texts show which links are used to reach them."""
    found = {original: original for original in inventory.places}
    for path in {path for text in texts for path in _paths_in(text, home)}:
        for start in (path[: name.end()] for name in re.finditer("[^/]+", path)):
            if not os.path.exists(start):
                break
            if inventory.place_of(real := os.path.realpath(start)):
                found[start] = real
                break
    for home_path in (home, os.path.realpath(home)):
        for spelling, original in list(found.items()):
            if is_within(spelling, home_path):
                found |= {word + spelling.removeprefix(home_path): original for word in _HOME_WORDS}
    return found


def _pattern_of(spelling: str) -> bytes:
    """A shell may have a backslash before a space or any other mark."""
    parts: list[bytes] = re.findall(rb"(?s)[A-Za-z0-9]+|.", os.fsencode(spelling))
    rest = (part if part.isalnum() else rb"\\?" + re.escape(part) for part in parts[1:])
    return b"(" + re.escape(parts[0]) + b"".join(rest) + b")"


def replacer(
    inventory: Inventory, texts: Iterable[str], home: str, moved: Callable[[str], bytes]
) -> Callable[[bytes], bytes]:
    """A function that puts `moved(original)` in the place of each spelling of an original."""
    found = _spellings(inventory, texts, home)
    longest_first = sorted(found, key=len, reverse=True)
    choices = b"|".join(map(_pattern_of, longest_first))
    pattern = re.compile(_AT_A_START + b"(?:" + choices + b")" + _AT_AN_END)

    def replacement(match: re.Match[bytes]) -> bytes:
        return moved(found[longest_first[(match.lastindex or 1) - 1]])

    return lambda content: pattern.sub(replacement, content)
