"""Matches the tests of the base with those of the change, which may have moved or been renamed."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path

from unearned.checks.change.comparison import Comparison
from unearned.checks.change.sides import Side
from unearned.checks.change.targets import Target
from unearned.checks.knowledge.planting import Planter
from unearned.checks.model.duties import Duty

_LAYOUT = re.compile(r"""(?m)(^|\s)(#|//) .*|[\s"'`,;()]""")


def without_layout(text: str) -> str:
    """Equal before and after a formatter's work, or a change to a comment."""
    return _LAYOUT.sub("", text)


def _title(target: Target) -> str:
    return target.name.partition("::")[2]


def body_of(target: Target) -> str:
    return without_layout(target.test.text.replace(target.own_name, "", 1)) if target.test else ""


def can_run(target: Target) -> bool:
    return bool(target.test and target.test.spot and not target.test.is_off)


@cache
def tests_in(side: Side, path: str) -> list[Target]:
    source = side.source.get(path)
    if source is None or Duty.TEST not in source.duties:
        return []
    tests = Planter(source, Path(side.top, path).read_bytes()).tests()
    return [Target(path, place, test) for place, test in enumerate(tests)]


def _paired(
    old: Iterable[Target], new: Iterable[Target], key: Callable[[Target], object]
) -> dict[Target, Target]:
    """Those that share a key go in their order, if there are as many on both sides."""
    old, new = list(old), list(new)
    waiting: dict[object, list[Target]] = {}
    for target in new:
        waiting.setdefault(key(target), []).append(target)
    counts = Counter(map(key, old))
    fitting = [target for target in old if len(waiting.get(key(target), ())) == counts[key(target)]]
    return {target: waiting[key(target)].pop(0) for target in fitting}


class Tests:
    def __init__(self, comparison: Comparison) -> None:
        self._base, self._head, self._diff = comparison.base, comparison.head, comparison.diff
        files = self._diff.files.values()
        self._old = [test for each in files for test in tests_in(self._base, each.old_path)]
        self._new = [test for each in files for test in tests_in(self._head, each.path)]

    def _file(self, target: Target) -> str:
        """As the change has it."""
        return self._diff.new_path(target.path) or target.path

    @cached_property
    def pairs(self) -> dict[Target, Target]:
        """Of the changed files: each test of the base, and what it has become."""
        keys: list[Callable[[Target], object]] = [
            lambda each: (self._file(each), _title(each), body_of(each)),
            lambda each: (self._file(each), _title(each)),
            body_of,
            lambda each: (os.path.splitext(each.path)[1], _title(each)),
        ]
        found: dict[Target, Target] = {}
        for key in keys:
            taken = set(found.values())
            old = (each for each in self._old if each not in found)
            found |= _paired(old, (each for each in self._new if each not in taken), key)
        return found

    def successor(self, of_base: Target) -> Target | None:
        is_changed = self._diff.new_path(of_base.path) != of_base.path or self._diff.hunks_of(
            of_base.path
        )
        return self.pairs.get(of_base) if is_changed else of_base

    @cached_property
    def added(self) -> list[Target]:
        taken = set(self.pairs.values())
        return [target for target in self._new if target not in taken]

    @cached_property
    def removed(self) -> list[Target]:
        return [target for target in self._old if target not in self.pairs]

    @cached_property
    def edited(self) -> dict[Target, Target]:
        return {old: new for old, new in self.pairs.items() if body_of(old) != body_of(new)}
