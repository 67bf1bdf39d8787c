"""The options of one score, checked before anything runs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.abstention.attempt import Command
from unearned.abstention.cases import ADVISORY, Family
from unearned.abstention.selection import CaseSource
from unearned.errors import UnearnedError, require_count, require_timeout, suggest
from unearned.system.shell import shell_words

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

    def inputs(self) -> list[Path]:
        """The user's files that a run reads, as far as they can be told."""
        named = (Path(self.folder or "", word) for word in shell_words(self.command))
        return [*self.source.paths(self.folder), *filter(os.path.isfile, named)]


class ScorePlan(NamedTuple):
    """Settings that were found valid, with the cases that they name."""

    settings: Settings
    command: Command
    families: Sequence[Family]


def _require_advisory(name: str, families: Sequence[Family]) -> None:
    """A case that is scored already will do, since other examples might make it advisory."""
    cases = [case for family in families for case in family.cases]
    eligible = [case for case in cases if case.scored or case.category == ADVISORY]
    if any(case.is_named(name) for case in eligible):
        return
    for case in cases:
        if case.is_named(name):
            raise UnearnedError(f"{name} is a {case.category}, and no advisory case. Leave it out")
    advisory = [case.name for case in cases if case.category == ADVISORY]
    fix = suggest(name, advisory) if advisory else "These families have no advisory case."
    raise UnearnedError(f"there is no case {name!r} that must be rejected. {fix}")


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
