"""The tests that may ask less than they did, and the functions that they name."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.checks.change.diff import ChangedFile, Hunk
from unearned.checks.change.matching import Tests, can_run, tests_in, without_layout
from unearned.checks.change.sides import Side
from unearned.checks.change.swaps import is_of_tests
from unearned.checks.knowledge.languages.language import OwnTest, text_of
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.wrong_results import Function, functions_in

_IMPORT = re.compile(r"\s*(import|from|use|require|package)\b|.*= require\(|\s*\w+,?$")
_MAY_GO_AROUND_IT = re.compile(
    r"\b(return|try|if|suppress|catch|continue|break)\b|[mM]ock|patch|stub"
)


class Edited(NamedTuple):
    """A test, or a part of its file that several use."""

    name: str
    hunk: Hunk
    names: Sequence[str]  # that it used, with those of the lines that changed first
    is_gone: bool = False


class Code(NamedTuple):
    source: Source
    text: str  # of its file
    function: Function


def names_in(lines: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", "\n".join(lines))))


def functions_of(side: Side, paths: Collection[str]) -> dict[str, list[Code]]:
    """By their names."""
    found: dict[str, list[Code]] = {}
    for source in side.sources:
        if source.path not in paths or source.aside or source.language == "shell":
            continue
        text = text_of(Path(side.top, source.path).read_bytes())
        tests = {test.own_name for test in tests_in(side, source.path)}
        for function in functions_in(text, source.language):
            if function.name not in tests:
                found.setdefault(function.name, []).append(Code(source, text, function))
    return found


def _takes_away(hunk: Hunk) -> bool:
    """A line that is longer is another line, as with `or True` at its end."""
    old, new = (
        [without_layout(line) for line in each if not _IMPORT.match(line)]
        for each in (hunk.old, hunk.new)
    )
    is_laid_out_anew = without_layout("\n".join(hunk.old)) == without_layout("\n".join(hunk.new))
    return not is_laid_out_anew and not {"", *new}.issuperset(old)


def _may_weaken(hunk: Hunk) -> bool:
    return _takes_away(hunk) or any(map(_MAY_GO_AROUND_IT.search, hunk.new))


def _was_within(hunk: Hunk, test: OwnTest) -> bool:
    first, last = test.span
    return hunk.old_line <= last and first < hunk.old_line + max(len(hunk.old), 1)


def edited_in(changed: ChangedFile, base: Side, tests: Tests) -> Iterator[Edited]:
    removed, edited, of_a_test = set(tests.removed), tests.edited, set[Hunk]()
    for old in tests_in(base, changed.old_path):
        assert old.test
        hunks = [hunk for hunk in changed.hunks if _was_within(hunk, old.test)]
        of_a_test.update(hunks)
        if can_run(old) and (old in removed or old in edited):
            weaker = list(filter(_may_weaken, hunks))
            lines = old.test.text.split("\n")
            gone = [line for hunk in weaker for line in hunk.old if line in lines]
            hunk, name = [*weaker, *hunks, *changed.hunks][0], edited.get(old, old).name
            if weaker or old in removed or not _only_adds(old.test, edited[old].test):
                yield Edited(name, hunk, names_in([*gone, *lines]), old in removed)
    if is_of_tests(changed) and changed.file.is_code and not changed.is_gone:
        for hunk in changed.hunks:
            if hunk not in of_a_test and _takes_away(hunk):
                yield Edited(changed.path, hunk, names_in([*hunk.old, *changed.old_lines]))


def _only_adds(old: OwnTest, new: OwnTest | None) -> bool:
    """For a test that has moved, and so lies in no hunk of its own."""
    lines = {"", *map(without_layout, new.text.split("\n") if new else ())}
    return lines.issuperset(map(without_layout, old.text.split("\n")[1:]))
