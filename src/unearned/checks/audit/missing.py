"""What the jobs need that this machine lacks, and the one command that gets it."""

import os
import shutil
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unearned.checks.audit.work import Work
from unearned.checks.ci.github.installers import wanted_by
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.checks import by_leg
from unearned.checks.jobs.plan.choosing import WalkedLeg
from unearned.checks.jobs.toolchains import OF_A_RUNNER
from unearned.checks.knowledge.effects import only_installs
from unearned.system.shell.commands import commands_in


class Missing(NamedTuple):
    programs: Sequence[str] = ()
    needs_online: bool = False  # the jobs would install some of it themselves

    def __bool__(self) -> bool:
        return bool(self.programs) or self.needs_online

    @property
    def told(self) -> str:
        names = ", ".join([*self.programs] or ["the network"])
        command = versions.command_to_get(self.programs)
        if not self.needs_online:
            return f"{names}. To get that: `{command}`" if command else f"{names}."
        own = [name for name in self.programs if not _comes_online(name)]
        command = " && ".join(
            filter(None, (versions.command_to_get(own), "unearned audit --online"))
        )
        return f"{names}. To let the jobs install what they need: `{command}`"


def _comes_online(program: str) -> bool:
    return versions.package_of(program)[0] in (versions.PIP, versions.NPM)


def _named_in(walked: WalkedLeg, root: str) -> Iterator[tuple[str, bool]]:
    """Each program that its steps start, and whether the job installs anything before that."""
    installs = False
    for task, _, why_not, _ in (part for part in walked.parts if not part.task.false_condition):
        wanted = wanted_by(task, root)
        installs |= bool(wanted and _comes_online(wanted.program))
        for command in () if why_not else commands_in(task.script):
            yield command.program, installs or command.program in OF_A_RUNNER
            installs |= only_installs(command)


def foreseen(work: Work) -> Missing:
    """Of the programs that are known. Only a run shows what else a job lacks."""
    own = (os.path.join(work.root, folder) for folder in (".venv/bin", "node_modules/.bin"))
    path = os.pathsep.join([*os.get_exec_path(), *own])
    named = dict.fromkeys(
        each for walked, _ in by_leg(work.live) for each in _named_in(walked, work.root)
    )
    programs, needs_online = [], False
    for program, installs in named:
        if (
            "/" in program
            or not versions.package_of(program)[0]
            or shutil.which(program, path=path)
        ):
            continue
        comes_online = installs and _comes_online(program)
        if not (comes_online and work.options.is_online):
            programs.append(program)
            needs_online |= comes_online
    return Missing(list(dict.fromkeys(programs)), needs_online)
