"""What one check's own run shows of why it missed a file."""

import re
import shlex
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from unearned.checks.model.duties import Duty
from unearned.checks.model.known_tools import Tool
from unearned.checks.probe.kinds import Role
from unearned.checks.probe.map import asides
from unearned.checks.probe.map.exclusions import Exclusion, deselected_marks, excludes, exclusions
from unearned.checks.probe.map.sources import Source
from unearned.checks.probe.observation import Observation

_EXCLUDED = "excluded by the check's settings"
_SKIPS = re.compile(r"(?i)skip|\bx(it|test|describe)\(")


class Miss(NamedTuple):
    reproduce: str
    aside: str  # why it is meant, if it is
    was_read: bool
    is_skipped: bool  # the runner loaded it, and its tests skipped


class MissReader:
    def __init__(self, seen: Observation, step: str, tools: Collection[Tool], skips: bool) -> None:
        """`skips` says that the healthy run told of skipped tests."""
        self._seen, self._tools, self._skips = seen, tools, skips
        self._read = {file.path for file in seen.read}
        scripts = (file for file in seen.read if file.role in (Role.SCRIPT, Role.BUILD))
        texts = [seen.text_of(file.path) for file in scripts if file.language != "json"]
        calls = (shlex.join((call.name, *call.arguments)) for call in seen.run.calls)
        self._commands = "\n".join([step, *calls, *texts])
        self._settings = [
            file.path
            for file in seen.read
            if file.role in (Role.CONFIG, Role.BUILD) or file.path.endswith("conftest.py")
        ]
        self._marks = deselected_marks([self._commands, *map(seen.text_of, self._settings)])
        self._exclusions = cache(self._exclusions_of)

    def _exclusions_of(self, duty: Duty) -> list[Exclusion]:
        names = "|".join(tool.settings for tool in self._tools if tool.duty is duty)
        return exclusions(names, self._commands, self._settings, self._seen.text_of)

    def miss(self, source: Source, duty: Duty, reproduce: str) -> Miss:
        text, was_read = self._seen.text_of(source.path), source.path in self._read
        is_skipped = duty is Duty.TEST and was_read and (self._skips or bool(_SKIPS.search(text)))
        aside = source.aside
        aside = aside or asides.why_aside_from(duty, source.name, source.family, text, is_skipped)
        is_deselected = duty is Duty.TEST and any(f"mark.{mark}" in text for mark in self._marks)
        if not aside and (
            is_deselected or any(excludes(each, source.path) for each in self._exclusions(duty))
        ):
            aside = _EXCLUDED
        return Miss(reproduce, aside, was_read, is_skipped)
