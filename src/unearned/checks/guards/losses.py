"""Finds the piece of shell that lost the exit code of a program which is known to have failed."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unearned.checks.isolation.scenario import Run
from unearned.checks.jobs.observation import Observation
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.settings import StepSettings
from unearned.checks.tasks.file_names import MAKEFILES
from unearned.system.shell.commands import without_comments
from unearned.system.shell.syntax import unquoted

PIPEFAIL = "Put `set -o pipefail` first. Without it, a pipe hides all but its last exit code."
MAKE_PIPEFAIL = ("SHELL := bash", ".SHELLFLAGS := -o pipefail -c")
_NEEDS_BASH = "A plain `sh` may lack it, so use `shell: bash`."
_PIPE = r"(?<!\|)\|(?!\|)"
# Its exit code is lost even with `pipefail`, unless it is given to a variable.
_AS_AN_ARGUMENT = re.compile(r"""\s["']?\$\([^)]*$""")
WAIT_FOR_ALL = r"(?m)\bwait *(;|$)"
_LOOP = r"(?s)\b(for|while)\b.*?\bdo\b.*?{}.*?\bdone\b"


class Loss(NamedTuple):
    advice: str
    cause: Cause | None = None  # if it has one of its own


def has_a_bare_pipe(text: str, shell: str | None = None) -> bool:
    operators = unquoted(without_comments(text))
    return bool(re.search(_PIPE, operators)) and "pipefail" not in text and shell != "bash"


def may_lose_a_status(seen: Observation) -> bool:
    """If not, no run need be logged to look for the place."""
    return any(re.search(rf"{_PIPE}|\b(wait|done)\b", text) for text in seen.shell_texts.values())


def _ran_on_after_failing(run: Run, program: str) -> bool:
    codes = [call.exit_code for call in run.calls if call.name == program]
    codes = [code for code in codes if code is not None]
    return len(codes) > 1 and codes[-1] == 0 and any(codes)


def _losses(text: str, shell: str | None, program: str, run: Run) -> Iterator[Loss]:
    name = rf"(?<![\w-]){re.escape(program)}(?![\w-])"
    text = re.sub(r"\|\s*\n", "| ", without_comments(text))
    if re.search(rf"{name}[^\n]*(?<![&>])&(?![&>])", text) and re.search(WAIT_FOR_ALL, text):
        yield Loss(causes.BARE_WAIT.repair, causes.BARE_WAIT)
    if re.search(rf"{name}[^\n;]*?\|\|", text):
        return
    piped = re.search(rf"(?m)(?:^|;)[^\n;]*?{name}[^\n;]*?{_PIPE}", text)
    if piped and has_a_bare_pipe(text, shell) and not _AS_AN_ARGUMENT.search(piped[0]):
        yield Loss(f"{PIPEFAIL} {_NEEDS_BASH}" if shell == "sh" else PIPEFAIL)
    if re.search(_LOOP.format(name), text) and _ran_on_after_failing(run, program):
        yield Loss(causes.LAST_STATUS.repair, causes.LAST_STATUS)


def _in_file(loss: Loss, path: str) -> Loss:
    is_for_make = loss.advice == PIPEFAIL and os.path.basename(path) in MAKEFILES
    lines = "` and `".join(f"TARGET: {setting}" for setting in MAKE_PIPEFAIL)
    how = f" For make, that is `{lines}`." if is_for_make else ""
    return loss._replace(advice=f"In {path}: {loss.advice}{how}")


def loss_in(
    seen: Observation, settings: StepSettings, run: Run, programs: Iterable[str]
) -> Loss | None:
    """The run was green, though those programs failed in it."""
    texts = seen.shell_texts
    for program in programs:
        for path, text in texts.items():
            for loss in _losses(text, None if path else settings.shell, program, run):
                return _in_file(loss, path) if path else loss
    return None
