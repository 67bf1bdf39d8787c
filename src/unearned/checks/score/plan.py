"""The options of one score, checked before anything runs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.checks.model.cases import ADVISORY, NEGATIVE, Case, Family
from unearned.checks.score.launcher import Command
from unearned.checks.score.selection import CaseSource
from unearned.errors import UnearnedError, require_count, require_timeout, suggest
from unearned.system.shell.syntax import files_named

TIMEOUT = 60.0


class Settings(NamedTuple):
    """The options of `score`, which are also the keys of a check in an audit."""

    name: str
    command: str
    source: CaseSource
    allow_empty: bool = False
    pass_pattern: str | None = None
    fail_pattern: str | None = None
    repeat: int = 1
    strict: bool = False
    must_reject: tuple[str, ...] = ()
    fail_undecided: bool = False
    timeout: float = TIMEOUT
    jobs: int = 0
    folder: str | None = None
    sandbox: bool = True  # what it writes goes to a private layer, where the kernel allows one

    def named_files(self) -> list[Path]:
        return files_named(self.command, self.folder or "")

    def inputs(self) -> list[Path]:
        """The user's files that a run reads, as far as they can be told."""
        return [*self.source.paths(self.folder), *self.named_files()]


class ScorePlan(NamedTuple):
    """Settings that were found valid, with the cases that they name."""

    settings: Settings
    command: Command
    families: Sequence[Family]


def _may_be_advisory(case: Case, family: Family) -> bool:
    """A scored case may be, with other examples, or if it passes in only one shape."""
    in_shapes = case.category == NEGATIVE and len(family.shapes()) > 1
    return case.scored or case.category == ADVISORY or in_shapes


def _require_advisory(name: str, families: Sequence[Family]) -> None:
    eligible = [c for family in families for c in family.cases if _may_be_advisory(c, family)]
    if any(case.is_named(name) for case in eligible):
        return
    for case in (case for family in families for case in family.cases):
        if case.is_named(name):
            raise UnearnedError(f"{name} is a {case.category}, not an advisory case. Leave it out")
    names = dict.fromkeys(case.name for case in eligible)
    raise UnearnedError(f"there is no case {name!r} to be rejected. {suggest(name, names)}")


def prepare(settings: Settings) -> ScorePlan:
    line = settings.command
    if not isinstance(line, str) or not line.strip() or "\0" in line:
        raise UnearnedError("the subject must be a shell line, such as 'python3 check.py {input}'")
    require_timeout(settings.timeout)
    require_count("repeat", settings.repeat, 1)
    require_count("jobs", settings.jobs, 0)
    if settings.pass_pattern is not None and settings.pass_pattern == settings.fail_pattern:
        raise UnearnedError("the pass pattern and the fail pattern are the same. Drop one")
    patterns = {}
    for pattern, wanted in ((settings.pass_pattern, True), (settings.fail_pattern, False)):
        try:
            if pattern is not None:
                patterns[re.compile(pattern, re.MULTILINE)] = wanted
        except (re.error, OverflowError, TypeError) as error:
            raise UnearnedError(f"{pattern!r} is not a regular expression: {error}") from None
    command = Command(line, settings.timeout, patterns, settings.folder)
    families = settings.source.load(settings.folder)
    for name in settings.must_reject:
        _require_advisory(name, families)
    return ScorePlan(settings, command, families)
