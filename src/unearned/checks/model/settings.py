"""The options of one probe, and how its step is started."""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from unearned.errors import UnearnedError, require_count, require_timeout
from unearned.system.shell.syntax import files_named

MAX_RUNS = 40
FIRST_TIMEOUT = 3600.0
# The healthy run, a defect, its confirmation, one fault and the closing run.
_FEWEST_RUNS = 5
_SCRIPT = "{0}"
# What GitHub runs for each value of a step's `shell`.
_SHELLS = {
    None: "bash -e {0}",
    "bash": "bash --noprofile --norc -eo pipefail {0}",
    "sh": "sh -e {0}",
}


class StepSettings(NamedTuple):
    name: str
    step: str
    folder: str = "."
    defects: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    shell: str | None = None
    allow_empty: bool = False
    strict: bool = False
    fail_undecided: bool = False
    timeout: float | None = None  # `None` for a multiple of the healthy run
    jobs: int = 1
    max_runs: int = MAX_RUNS
    sandbox: bool = True
    online: bool = False  # in the sandbox, its first run or its run as set-up has the network
    of_a_workflow: bool = False  # it sees what a fresh runner would, and its accidents have levels
    accidents: bool = True
    only_builds: bool = False  # it is meant to reject only what cannot be built

    @property
    def is_in_a_job(self) -> bool:
        """One whose set-up has been run."""
        return self.of_a_workflow and self.sandbox

    def inputs(self) -> list[Path]:
        """The user's files that the step and its defects name."""
        texts = (self.step, *self.defects, *map(shlex.quote, self.env.values()))
        return [path for text in texts for path in files_named(text, self.folder)]


def short_name(name: str) -> str:
    """A step that was given no name goes by its text, which may be many lines long."""
    first, _, rest = name.strip().partition("\n")
    return f"{first} ..." if rest else first


def shell_argv(shell: str | None, script: str, is_in_a_job: bool = False) -> list[str]:
    """The words that run a script. The shell is named by its path, so no fault can reach it.

    In a job, any but the usual two is looked for on that job's `PATH`, as it is by a runner.
    """
    try:
        words = shlex.split(_SHELLS.get(shell) or shell or "")
    except ValueError as error:
        raise UnearnedError(f"cannot read the shell {shell!r}: {error}") from None
    if is_in_a_job and words and words[0] not in ("bash", "sh"):
        words[:0] = ["sh", "-c", 'exec "$@"', "sh"]
    program = shutil.which(words[0]) if words else None
    if program is None:
        raise UnearnedError(
            f"the shell {shell or 'bash'!r} is not installed. Install it, or name another"
        )
    if not any(_SCRIPT in word for word in words):
        words.append(_SCRIPT)
    return [os.path.abspath(program), *(word.replace(_SCRIPT, script) for word in words[1:])]


def _require_text(what: str, value: object) -> None:
    if not isinstance(value, str) or not value.strip():
        raise UnearnedError(f"{what} must be text that is not empty, not {value!r}")
    if "\0" in value:
        raise UnearnedError(f"{what} holds a NUL character, which no shell can take. Remove it")


def _require_variables(env: object) -> None:
    if not isinstance(env, Mapping):
        raise UnearnedError(f"env must map names to values, not {env!r}")
    for name, value in env.items():
        _require_text("the name of a variable", name)
        if "=" in name or not isinstance(value, str) or "\0" in value:
            raise UnearnedError(f'cannot set the variable {name!r}. Write NAME = "text"')


def checked(settings: StepSettings) -> StepSettings:
    """The settings, found valid. A step saved with Windows line ends is given plain ones."""
    _require_text("the step", settings.step)
    _require_text("the name", settings.name)
    _require_text("the step's folder", settings.folder)
    for line in settings.defects:
        _require_text("a defect", line)
    if settings.shell is not None:
        _require_text("the shell", settings.shell)
    _require_variables(settings.env)
    if not os.path.isdir(settings.folder):
        raise UnearnedError(
            f"{settings.folder} is not a folder. Name the one that the step runs in"
        )
    if settings.timeout is not None:
        require_timeout(settings.timeout)
    require_count("jobs", settings.jobs, 0)
    require_count("max_runs", settings.max_runs, _FEWEST_RUNS)
    shell_argv(settings.shell, "", settings.is_in_a_job)
    return settings._replace(
        step=settings.step.replace("\r\n", "\n"),
        defects=tuple(dict.fromkeys(line.replace("\r\n", "\n") for line in settings.defects)),
        jobs=settings.jobs or 1,
        online=settings.online and settings.sandbox,  # outside it, every run has the network
    )
