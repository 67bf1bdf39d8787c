"""The files that a map is of: those that git tracks, in a language that defects can be put in."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from unearned.checks.isolation.copy.inventory import DEPENDENCY_NAMES
from unearned.checks.knowledge.asides import why_aside
from unearned.checks.knowledge.kinds import Role, classify
from unearned.checks.knowledge.own_tests import own_tests
from unearned.checks.knowledge.style import text_of
from unearned.checks.model.duties import LANGUAGES, Duty, family_of
from unearned.system import git
from unearned.system.paths import work_tree_of

MOST_BYTES = 1 << 20  # a larger file is not written by hand, and is left out
_HEAD_BYTES = 256
_TYPED = ("python", "typescript")  # the compilers of the others do not count as type checkers
_MARKED = [
    f":(attr:linguist-{mark}{value})"
    for mark in ("generated", "vendored", "documentation")
    for value in ("", "=true")
]


class Source(NamedTuple):
    path: str  # from the top of the work tree
    name: str  # from the folder that is mapped
    number: int  # which its defects carry, so that a check's output shows whose they were
    language: str
    duties: frozenset[Duty]  # that it can have
    aside: str  # what kind of file it is, if that is one that checks usually leave alone

    @property
    def family(self) -> str:
        return family_of(self.language)


def _all_files(root: str) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        if "pyvenv.cfg" in names:
            inner.clear()
            continue
        inner[:] = (name for name in inner if name not in DEPENDENCY_NAMES)
        yield from (os.path.relpath(os.path.join(folder, name), root) for name in names)


def _content(path: str, size: int) -> bytes | None:
    """`None` for a link, a submodule, and a file that is gone, too large or unreadable."""
    if os.path.realpath(path) != path or not os.path.isfile(path):
        return None
    if os.path.getsize(path) > MOST_BYTES or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as stream:
        return stream.read(size)


def _duties(name: str, language: str, text: str) -> frozenset[Duty]:
    duties = set() if language == "bats" else {Duty.LINT, Duty.FORMAT}
    if language in _TYPED and not name.endswith((".d.ts", ".d.mts", ".d.cts")):
        duties.add(Duty.TYPE)
    if own_tests(name, family_of(language), is_among_tests(name), text).exist:
        duties.add(Duty.TEST)
    return frozenset(duties)


def is_among_tests(name: str) -> bool:
    return classify(name, b"#!/bin/sh").role is Role.TESTS


def sources_in(root: str) -> list[Source]:
    """Outside git, every file counts but those of dependencies."""
    top, real = work_tree_of(root), os.path.realpath(root)
    is_in_git = git.is_in_git(top)
    names = sorted(set(git.listed_files(root) if is_in_git else _all_files(root)))
    marked = set(git.listed_files(root, "--", *_MARKED) if is_in_git else ())
    sources: list[Source] = []
    for name in names:
        whole = os.path.join(real, name)
        language = classify(name, _content(whole, _HEAD_BYTES) or b"").language
        content = _content(whole, -1) if language in LANGUAGES else None
        if content is None or b"\0" in content:  # a video may end in .ts too
            continue
        text = text_of(content)
        aside = "marked in .gitattributes" if name in marked else why_aside(name, text)
        path, duties = os.path.relpath(whole, top), _duties(name, language, text)
        sources.append(Source(path, name, len(sources) + 1, language, duties, aside))
    return sources
