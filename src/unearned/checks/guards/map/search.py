"""Sorts files into those that a check guards and those that it misses, in few runs.

A green run with a defect in every file of a set shows that the check guards none of them. After a
red run, the files that it names are taken out, and the rest are tried again or halved.
"""

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from unearned.checks.guards.planting import Named
from unearned.checks.knowledge.planting import FIRST, SECOND
from unearned.checks.model.attempt import AttemptOutcome

# Each follows the name of a check.
RAN_OUT = "ran out of runs"
TIMED_OUT = "timed out"
DID_NOT_RECUR = "failed once, and not when that was repeated"
OTHER_REASON = "rejected the defects for another reason"
NO_ANSWERS = (RAN_OUT, TIMED_OUT, DID_NOT_RECUR)
_MOST_TIMEOUTS = 2
_TO_CONFIRM = 2  # runs that the first defect leaves to the second

Group = Sequence[str]


class Answer(NamedTuple):
    outcome: AttemptOutcome
    named: Named = Named()
    went_on: bool = False  # after a command had failed, so what that one names proves nothing


class Questions(NamedTuple):
    """What a search may ask of a check. The first two cost a run."""

    with_defect: Callable[[Group, int], Answer]
    passes_a_harmless_edit: Callable[[Group], bool]
    kind_of: Callable[[str], Hashable]  # files of one kind are likely to fare alike
    is_the_only_duty: bool  # so a file that it names at all is named for this one
    is_its_duty: bool  # so a red with no word of why may be for this one
    trusts_names: bool = False  # or else a first one is tried by itself


class Sorted(NamedTuple):
    guarded: set[str]
    missed: set[str]
    unknown: dict[str, str]  # with the reason
    runs: int


def halves(group: Group) -> list[Group]:
    """Cut between two folders if it can be, since checks mostly take or leave whole ones."""

    def cost(at: int) -> tuple[int, int]:
        shared = os.path.commonpath([f"/{group[at - 1]}", f"/{group[at]}"]).rstrip("/")
        return shared.count("/"), abs(2 * at - len(group))

    cut = min(range(1, len(group)), key=cost, default=0)
    return [part for part in (group[:cut], group[cut:]) if part]


class _Search:
    def __init__(self, questions: Questions, limit: int) -> None:
        self._questions, self._limit = questions, limit
        self.runs = self._timeouts = 0
        self.guarded: set[str] = set()
        self.unknown: dict[str, str] = {}
        self._disturbed: list[str] = []  # rejected, but not for the defect that was meant
        self._minds_any_edit: bool | None = None
        self._trusts_names: bool | None = questions.trusts_names or None
        self._went_on = False  # in the latest run of a group

    def _ask(self, group: Group, defect: int) -> Answer:
        self.runs += 1
        return self._questions.with_defect(group, defect)

    def _parts(self, group: Group) -> list[Group]:
        kinds: dict[Hashable, list[str]] = {}
        for path in group:
            kinds.setdefault(self._questions.kind_of(path), []).append(path)
        return list(kinds.values()) if len(kinds) > 1 else halves(group)

    def _is_red_for_any_edit(self, group: Group) -> bool:
        if self._minds_any_edit is None:
            self.runs += 1
            self._minds_any_edit = not self._questions.passes_a_harmless_edit(group)
        return self._minds_any_edit

    def _can_be_believed(self, named: Group, group: Group, defect: int) -> bool:
        """In `lint a || true; lint b`, a red run names files that cannot turn it red.

        Those come first in the output, so the first file is tried by itself.
        """
        if self._trusts_names or len(group) == 1:
            return True
        is_red = self._ask(named[:1], defect).outcome is AttemptOutcome.REJECTED
        if self._trusts_names is None:
            self._trusts_names = is_red
        return is_red

    def _after_names(self, named: Group, group: Group, defect: int, is_first: bool) -> list[Group]:
        taken = set(named)
        rest = [path for path in group if path not in taken]
        if (self._went_on and len(group) > 1) or not self._can_be_believed(named, group, defect):
            middle = (len(named) + 1) // 2
            return [part for part in (named[:middle], named[middle:], rest) if part]
        self.guarded |= taken
        if not rest:
            return []
        # A check that stops at its first error, or after so many, would need a run for each.
        is_mixed = len(set(map(self._questions.kind_of, rest))) > 1
        return [rest] if is_first or (len(named) > 1 and not is_mixed) else self._parts(rest)

    def _after_red(self, group: Group, defect: int, named: Named, reds: list[Group]) -> list[Group]:
        """The groups to try next. `reds` are those that were red before."""
        questions = self._questions
        if named.diagnosed:
            return self._after_names(named.diagnosed, group, defect, is_first=not reds)
        may_be_meant = questions.is_the_only_duty if named.mentioned else questions.is_its_duty
        is_meant = may_be_meant and not self._is_red_for_any_edit(group)
        if named.mentioned and is_meant:
            return self._after_names(named.mentioned, group, defect, is_first=not reds)
        if named.mentioned or (len(group) == 1 and not is_meant):
            disturbed = dict.fromkeys(named.mentioned or group)
            self._disturbed += disturbed
            rest = [path for path in group if path not in disturbed]
            return [rest] if rest else []
        if len(group) > 1:
            return self._parts(group)
        if group not in reds:
            return [group]
        self.guarded.add(group[0])
        return []

    def _leave(self, paths: Iterable[str], reason: str) -> None:
        self.unknown |= dict.fromkeys(paths, reason)

    def passed(self, files: Group, defect: int, kept_back: int = 0) -> tuple[set[str], set[str]]:
        """Those that were in a green run, and those that were rejected for another reason."""
        groups = deque([files] if files else [])
        green: set[str] = set()
        reds: list[Group] = []
        self._disturbed = []
        while groups and self.runs < self._limit - kept_back and self._timeouts < _MOST_TIMEOUTS:
            group = list(groups.popleft())
            outcome, named, self._went_on = self._ask(group, defect)
            if outcome is AttemptOutcome.PASSED:
                green.update(group)
            elif outcome is AttemptOutcome.REJECTED:
                groups += self._after_red(group, defect, named, reds)
                reds.append(group)
            else:
                self._timeouts += 1
                groups += self._parts(group)
        for left in groups:
            self._leave(left, TIMED_OUT if self._timeouts >= _MOST_TIMEOUTS else RAN_OUT)
        for red in [red for red in reds if green.issuperset(red)]:
            self._leave(red, DID_NOT_RECUR)
        return green - self.unknown.keys(), set(self._disturbed)


def sort_once(files: Group, questions: Questions, limit: int) -> Sorted:
    """With the first defect alone. What is missed has yet to be confirmed."""
    search = _Search(questions, limit)
    green, _ = search.passed(files, FIRST)
    return Sorted(search.guarded, green, search.unknown, search.runs)


def sort_files(files: Group, questions: Questions, limit: int) -> Sorted:
    """A file is missed only if it was in two green runs."""
    search = _Search(questions, limit)
    green, disturbed = search.passed(files, FIRST, kept_back=_TO_CONFIRM)
    confirmed, _ = search.passed(sorted(green | disturbed), SECOND)
    repeated, _ = search.passed(sorted(confirmed - green), SECOND)
    missed = (confirmed & green) | repeated
    settled = search.guarded | missed
    unknown = {
        path: search.unknown.get(path, OTHER_REASON) for path in files if path not in settled
    }
    return Sorted(search.guarded, missed, unknown, search.runs)
