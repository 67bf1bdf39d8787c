"""Which checks a change can affect: first by what they are, and then by what they read."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase

from unearned.checks.change.diff import ChangedFile, Diff, Hunk
from unearned.checks.change.sides import GreenCheck, Side
from unearned.checks.ci.github.play.filters import filters_before_a_merge
from unearned.checks.ci.github.walk import Task
from unearned.checks.ci.github.workflows import is_workflow
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Untried
from unearned.checks.jobs.plan.checks import LiveCheck, spelling_of
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.knowledge.languages import LANGUAGES, family_of
from unearned.checks.knowledge.tools import TOOLS
from unearned.checks.model.duties import Duty
from unearned.checks.model.location import Location

_PROSE = ("markdown", "rst", "adoc", "png", "jpg", "jpeg", "gif", "svg", "cff")
_NOTICES = ("licen", "copying", "authors", "notice", "change", "readme", "funding", "dependabot")


def covers_of(check: LiveCheck, side: Side) -> list[Untried]:
    """What it may be there for, by its words."""
    task, root = check.task, side.work.root
    return list(untried(check.name, task.script, task.folder, root, side.sources, task.uses))


def _step(task: Task, side: Side) -> str:
    """With no name, and no version of its action."""
    own = (spelling_of(task.script), task.action, task.inputs, task.env, task.folder, task.shell)
    told = repr((own, task.is_hidden, bool(task.false_condition)))
    return told.replace(os.path.realpath(side.work.root), "")


def shape_of(check: LiveCheck, side: Side) -> object:
    """Equal on both sides if the change has left the check and its job as they were."""
    if check.walked is None:
        return check.name
    steps = tuple(_step(part.task, side) for part in check.walked.parts)
    leg = check.walked.leg
    return _step(check.task, side), steps, repr((leg.values, filters_before_a_merge(leg.workflow)))


def is_prose(file: File) -> bool:
    is_a_notice = os.path.basename(file.path).lower().startswith(_NOTICES) and not file.is_code
    return file.language in _PROSE or is_a_notice


def _is_only_for_other_duties(path: str, duties: set[Duty]) -> bool:
    """As `.flake8` is, to a test runner."""
    name = os.path.basename(path)
    owners = [
        tool
        for tool in TOOLS
        if any(fnmatchcase(name, glob.removesuffix(":")) for glob in tool.own_settings.split())
    ]
    # A test runner or a linter may compile by the settings of the type checker.
    of_style = {Duty.LINT, Duty.FORMAT}
    is_of_style = all(tool.has_duty and tool.duty in of_style for tool in owners)
    return bool(owners) and is_of_style and duties.isdisjoint(of_style)


def _may_bear_on(file: File, kinds: set[tuple[Duty, str]]) -> bool:
    """On a check of those duties and languages. Of any other check, only a run can tell."""
    if not kinds or not all(family for _, family in kinds):
        return True
    if is_prose(file) or is_workflow(file.path):
        return False
    if file.language in LANGUAGES and file.language != "shell" and file.role is Role.PLAIN:
        return any(family == family_of(file.language) for _, family in kinds)
    return not _is_only_for_other_duties(file.path, {duty for duty, _ in kinds})


class Scope:
    def __init__(self, diff: Diff, base: Side, head: Side) -> None:
        self._diff, self._base, self._head = diff, base, head
        self._shapes = {
            side: {shape_of(check, side) for check in (*side.checks, *side.untried)}
            for side in (base, head)
        }

    def _other(self, side: Side) -> Side:
        return self._head if side is self._base else self._base

    def is_reworked(self, check: LiveCheck, side: Side) -> bool:
        return shape_of(check, side) not in self._shapes[self._other(side)]

    def may_affect(self, check: LiveCheck, side: Side) -> bool:
        if self.is_reworked(check, side):
            return True
        kinds = {kind for cover in covers_of(check, side) for kind in cover.duties}
        return any(_may_bear_on(each.file, kinds) for each in self._diff.files.values())

    def twins(self, of_base: GreenCheck) -> list[GreenCheck]:
        """The checks of the change that may have taken its place."""
        shape = shape_of(of_base.check, self._base)
        green = self._head.green
        same = [each for each in green if shape_of(each.check, self._head) == shape]
        return same or [each for each in green if self.is_reworked(each.check, self._head)]

    def _is_of_settings(self, changed: ChangedFile, check: GreenCheck) -> bool:
        """It may decide what the check does with other files."""
        roles = {file.role for file in check.seen.read if file.path in changed.paths}
        file = changed.file
        if is_prose(file):
            return False
        if not roles:
            return not file.is_code and not changed.paths.isdisjoint(check.read_by_set_up)
        is_a_fixture = Duty.TEST in check.duties and file.path.endswith("conftest.py")
        return not file.is_code or is_a_fixture or not roles <= {Role.PLAIN, Role.TESTS}

    def settings_of(self, of_base: GreenCheck) -> list[ChangedFile]:
        """The changed files that are settings to it, or to what took its place."""
        checks = [of_base, *self.twins(of_base)]
        files = self._diff.files.values()
        return [f for f in files if any(self._is_of_settings(f, check) for check in checks)]

    def hunks_about(self, of_base: GreenCheck) -> Iterator[Hunk]:
        """Those of its settings, and of its job."""
        check, base = of_base.check, self._base
        for changed in self.settings_of(of_base):
            yield from changed.hunks
        if check.walked and self.is_reworked(check, base):
            paths = {base.path_of(part.task.location) for part in check.walked.parts}
            paths |= {base.path_of(Location(file)) for file, _ in check.walked.leg.calls}
            for changed in self._diff.files.values():
                yield from changed.hunks if changed.old_path in paths else ()

    def is_reconfigured(self, of_base: GreenCheck) -> bool:
        return self.is_reworked(of_base.check, self._base) or bool(self.settings_of(of_base))

    def is_affected(self, of_base: GreenCheck) -> bool:
        if self.is_reconfigured(of_base):
            return True
        families = {family_of(file.language) for file in of_base.seen.read if file.is_code}
        for changed in self._diff.files.values():
            is_like_them = not changed.old_path and family_of(changed.file.language) in families
            if is_like_them or (changed.file.is_code and of_base.may_see(changed.old_path)):
                return True
        return False
