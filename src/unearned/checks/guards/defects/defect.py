"""What a defect is, and what came of planting one."""

from typing import NamedTuple

from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.knowledge.kinds import File
from unearned.checks.model.edits import COMMIT, Create, Edit, Insert, Overwrite, Shell, Splice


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
