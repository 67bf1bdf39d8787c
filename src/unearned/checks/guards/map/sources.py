"""The files that a map is of: those that git tracks, in a language that defects can be put in."""

import os
from collections.abc import Iterable, Iterator

from unearned.checks.isolation.copy.inventory import DEPENDENCY_NAMES
from unearned.checks.knowledge.asides import why_aside
from unearned.checks.knowledge.kinds import classify, is_among_tests
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.knowledge.languages.language import text_of
from unearned.checks.knowledge.planting import Planter, Source
from unearned.system import git
from unearned.system.paths import work_tree_of

MOST_BYTES = 1 << 20  # a larger file is not written by hand, and is left out
_HEAD_BYTES = 256
_MANIFESTS = {name for language in LANGUAGES.values() for name in language.manifests.split()}
_MARKED = [
    f":(attr:linguist-{mark}{value})"
    for mark in ("generated", "vendored", "documentation")
    for value in ("", "=true")
]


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


def _sample_projects(names: Iterable[str]) -> tuple[str, ...]:
    """The folders among the tests that have a manifest of their own."""
    folders = {os.path.dirname(name) for name in names if os.path.basename(name) in _MANIFESTS}
    return tuple(f"{each}/" for each in folders if is_among_tests(f"{os.path.dirname(each)}/_"))


def sources_in(root: str, with_untracked: bool = False) -> list[Source]:
    """Outside git, every file counts but those of dependencies."""
    top, real = work_tree_of(root), os.path.realpath(root)
    is_in_git = git.is_in_git(top)
    more = ("--cached", "--others", "--exclude-standard") if with_untracked else ()
    names = sorted(set(git.listed_files(root, *more) if is_in_git else _all_files(root)))
    marked = set(git.listed_files(root, *more, "--", *_MARKED) if is_in_git else ())
    samples = _sample_projects(names)
    sources: list[Source] = []
    for name in names:
        whole = os.path.join(real, name)
        language = classify(name, _content(whole, _HEAD_BYTES) or b"").language
        content = _content(whole, -1) if language in LANGUAGES else None
        if content is None or b"\0" in content:  # a video may end in .ts too
            continue
        source = Source(os.path.relpath(whole, top), name, len(sources) + 1, language)
        planter = Planter(source, content)
        holds_tests = planter.has_named_tests() and not name.startswith(samples)
        aside = why_aside(name, text_of(content), holds_tests)
        aside = "marked in .gitattributes" if name in marked else aside
        sources.append(source._replace(duties=frozenset(planter.duties()), aside=aside))
    return sources
