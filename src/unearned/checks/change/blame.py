"""The line of the diff that is likeliest to have caused a loss. This only places a finding."""

import os
import re
from collections.abc import Iterable, Sequence

from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import Hunk
from unearned.checks.change.sides import GreenCheck
from unearned.checks.change.targets import Target
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.model.duties import Duty

TURNS_OFF = re.compile(
    r"(?i)skip|xfail|expectedFailure|\bignore\b(?!\[)(?<!: ignore)|@disabled|__test__|pytestmark"
    r"|\.(only|todo|fails)\b|\b[xf](it|test|describe)\b|go:build"
)
_HIDES_A_FAILURE = re.compile(r"\||continue-on-error|set \+e|exit.(0|zero)|; *true|^\t-|\bif: ")
_LEAVES_OUT = re.compile(r"(?i)ignore|exclude|skip|select|include|paths|files|\s-[km]\s")
_NEAR = 4  # lines


def _words(lines: Iterable[str]) -> set[str]:
    return set(re.findall(r"[\w-]+", "\n".join(lines)))


def likeliest(hunks: Iterable[Hunk], names: Sequence[str], check: LiveCheck) -> Hunk | None:
    """To have cost a check of the base its guard of those files or tests."""
    parts = {word for name in names for word in re.split(r"[/:.]+", name) if len(word) > 3}
    commands = {line.strip() for line in check.task.script.split("\n")} - {""}

    def signs(hunk: Hunk) -> tuple[int, bool]:
        is_in_its_file = os.path.basename(hunk.path) == os.path.basename(check.location.file)
        count = (
            any(map(_HIDES_A_FAILURE.search, hunk.new))
            + any(command in line for command in commands for line in hunk.old)
            + bool(_LEAVES_OUT.search(hunk.text))
            + bool(parts & (_words(hunk.old) ^ _words(hunk.new)))
            + (is_in_its_file and abs(hunk.old_line - check.location.line) < _NEAR)
        )
        return count, bool(hunk.old)

    return max(hunks, key=signs, default=None)


def _at_its_mark(hunk: Hunk, switch: str, is_of_a_test: bool) -> Iterable[Hunk]:
    for at, line in enumerate(hunk.new):
        if (switch and re.search(switch, line)) or (is_of_a_test and TURNS_OFF.search(line)):
            is_long = len(hunk.new) > _NEAR
            yield Hunk(hunk.path, hunk.line + at, 1, (), (line,)) if is_long else hunk


def hunk_that_cost(comparison: Comparison, check: GreenCheck, duty: Duty, target: Target) -> Hunk:
    """A mark in its own file, a change to the check's settings, or the move of that file."""
    diff, test = comparison.diff, target.test
    hunks, (first, last) = diff.hunks_of(target.path), test.span if test else (1, 1)
    switch = LANGUAGES[comparison.head.source[target.path].language].switches.get(duty, "")
    marks = [mark for hunk in hunks for mark in _at_its_mark(hunk, switch, bool(test))]
    above = [mark for mark in marks if mark.line <= last] or marks[:1]
    if above:
        return above[-1]
    if diff.old_path(target.path) != target.path:
        return Hunk(target.path, 1, 1)
    if about := likeliest(comparison.scope.hunks_about(check), [target.name], check.check):
        return about
    near = [hunk for hunk in hunks if hunk.touches(first, last)]
    files = sorted(diff.files.values(), key=lambda each: each.old_path not in check.read)
    return [*near, *hunks, *files[0].hunks][0]
