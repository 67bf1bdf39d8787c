"""What one check's own run shows of why it missed a file."""

import re
import shlex
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from unearned.checks.guards.map.exclusions import Exclusion, deselected_marks, excludes, exclusions
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge import asides
from unearned.checks.knowledge.kinds import Role
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.tools import Tool
from unearned.checks.model.duties import Duty

_EXCLUDED = "excluded by the check's settings"
SKIPS = re.compile("|".join(each.skips for each in LANGUAGES.values() if each.skips), re.MULTILINE)


class Miss(NamedTuple):
    scenario: Scenario
    reproduce: str
    aside: str  # why it is meant, if it is
    was_read: bool
    may_skip: bool  # the runner read it, and may have skipped its tests


class MissReader:
    def __init__(self, seen: Observation, tools: Collection[Tool]) -> None:
        self._seen, self._tools, self._skips = seen, tools, bool(seen.skipped_tests)
        self._read = {file.path for file in seen.read}
        scripts = (file for file in seen.read if file.role in (Role.SCRIPT, Role.BUILD))
        texts = [seen.text_of(file.path) for file in scripts if file.language != "json"]
        calls = (shlex.join((call.name, *call.arguments)) for call in seen.run.calls)
        self._commands = "\n".join([seen.step, *calls, *texts])
        self._settings = [
            file.path
            for file in seen.read
            if file.role in (Role.CONFIG, Role.BUILD) or file.path.endswith("conftest.py")
        ]
        self._marks = deselected_marks([self._commands, *map(seen.text_of, self._settings)])
        self._exclusions = cache(self._exclusions_of)

    def _exclusions_of(self, duty: Duty) -> list[Exclusion]:
        tools = [tool for tool in self._tools if tool.duty is duty]
        return exclusions(tools, self._commands, self._settings, self._seen.text_of)

    def miss(self, source: Source, duty: Duty, scenario: Scenario, reproduce: str) -> Miss:
        text, was_read = self._seen.text_of(source.path), source.path in self._read
        # A hook or a base class may skip a test whose own file says nothing of it.
        may_skip = duty is Duty.TEST and was_read and (self._skips or bool(SKIPS.search(text)))
        aside = source.aside
        aside = aside or asides.why_aside_from(duty, source.name, source.family, text, may_skip)
        is_deselected = duty is Duty.TEST and any(f"mark.{mark}" in text for mark in self._marks)
        excluded = () if aside else self._exclusions(duty)
        if not aside and (is_deselected or any(excludes(e, source.path) for e in excluded)):
            aside = _EXCLUDED
        return Miss(scenario, reproduce, aside, was_read, may_skip)
