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
        return (self.edit, COMMIT) if self.committed else (self.edit,)

    def describe(self) -> str:
        return f"{self.what} in {self.file.path}"

    def scenario(self, logged: bool) -> Scenario:
        return Scenario(self.edits, logged=logged, defect_files=self.paths)


class Trial(NamedTuple):
    defect: Defect
    run: Run
    failing: tuple[str, ...]  # the programs that began to fail on it

    def started(self, program: str) -> bool:
        return any(call.name == program for call in self.run.calls)

    @property
    def rejected(self) -> bool:
        return self.run.attempt.rejected
