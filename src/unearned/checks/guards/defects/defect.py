"""What a defect is, and what came of planting one."""

import os
from typing import NamedTuple

from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.model.edits import (
    COMMIT,
    JOINT,
    Create,
    Edit,
    Insert,
    Overwrite,
    Shell,
    Splice,
)

QUIET_FAILURE = "quiet_failure"
_SHORTEST = 4  # characters of a text by which a line can be known to mean the defect


class Defect(NamedTuple):
    name: str
    what: str
    edit: Insert | Splice | Overwrite | Create | Shell
    files: tuple[File, ...]
    is_users: bool = False
    crude: bool = False
    committed: bool = False
    removes_its_file: bool = False
    more: tuple[Insert | Splice, ...] = ()  # further edits of its file

    @property
    def file(self) -> File:
        return self.files[0]

    @property
    def recipe(self) -> str:
        return self.name.partition(":")[0]

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(file.path for file in self.files)

    @property
    def edits(self) -> tuple[Edit, ...]:
        return (self.edit, *self.more, *([COMMIT] if self.committed else []))

    def describe(self) -> str:
        return f"{self.what} in {self.file.path}"

    def scenario(self, logged: bool) -> Scenario:
        return Scenario(self.edits, logged=logged, defect_files=self.paths, whole=self.is_users)


class Trial(NamedTuple):
    defect: Defect
    run: Run
    failing: tuple[str, ...]  # the programs that began to fail on it
    warning: str = ""  # a line of a green run that tells of it

    def started(self, program: str) -> bool:
        return any(call.name == program for call in self.run.calls)

    @property
    def rejected(self) -> bool:
        """An earlier step's red earns the check nothing."""
        return self.run.attempt.rejected and not self.run.stopped_at

    @property
    def is_noticed(self) -> bool:
        return bool(self.rejected or self.failing or self.warning or self.run.rewritten)


def is_for_a_known_tool(seen: Observation, defect: Defect) -> bool:
    recipe = "failing_test" if defect.recipe == "wrong_result" else defect.recipe
    return any(tool.defect == recipe for tool in seen.tools)


def _signs(defect: Defect) -> set[str]:
    """Its file's name, and what was written there."""
    edit, signs = defect.edit, {os.path.basename(defect.file.path)}
    if isinstance(edit, Create):
        return {os.path.splitext(os.path.basename(edit.path))[0]}
    if isinstance(edit, Insert):
        signs.update(line.replace(JOINT, "").strip() for line in edit.lines)
    return {sign for sign in signs if len(sign) >= _SHORTEST}


def _is_a_log(seen: Observation, path: str) -> bool:
    """With no defect it names the file or prints its text, and so may do that of any file."""
    lines = (line.strip() for line in seen.text_of(path).split("\n"))
    usual = {os.path.splitext(os.path.basename(path))[0], next(filter(None, lines), path)}
    return any(text in line for line in seen.run.printed for text in usual)


def warning_in(seen: Observation, defect: Defect, run: Run) -> str:
    """From a known tool that is there for this defect, or from a script of the repository."""
    has_a_script = any(file.role is Role.SCRIPT for file in seen.read) and not seen.git.is_used
    if not run.passed or defect.is_users or not (has_a_script or is_for_a_known_tool(seen, defect)):
        return ""
    signs, usual = _signs(defect), set(seen.run.printed)
    lines = (line for line in run.printed if line not in usual and any(s in line for s in signs))
    line = next(lines, "")
    return line.strip() if line and not _is_a_log(seen, defect.file.path) else ""
