"""Why a step stayed green, as far as its text shows, and what to try next."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unearned.checks.ci.github.actions import input_that_keeps_it_green
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.isolation.scenario import Run
from unearned.checks.jobs.observation import Observation
from unearned.checks.model import causes
from unearned.checks.model.attempt import Attempt
from unearned.checks.model.causes import BARE_WAIT, MENDS, Cause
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
DEFECT_HINT = (
    "Give it a defect that it should reject, as a shell line that edits the copy: "
    "--defect \"sed -i 's/a + b/a - b/' src/calc.py\", or `defects` in an audit."
)
SERVICE_HINT = (
    "In the sandbox a run with a defect has no network. If the step's service may get defects, "
    "probe it with --no-sandbox."
)
INSTALLED_NOTE = (
    "The step did not read {}. It may be importing an installed copy of this project, and then it "
    "cannot see a defect there. Install the project with `pip install -e .`, and run Python "
    "without -I or -E."
)
STALE_NOTE = (
    "An earlier step of its job works on {}, and could not run again with a defect there. So the "
    "step may never have met that defect."
)
_ERREXIT = re.compile(r" -[a-z]*e|errexit")
_SWALLOWERS = {
    r"\|\|(?!.*\b(exit [^0]|false\b))": (
        "`||` hides the failure before it. Remove it, or write `|| { ...; exit 1; }`."
    ),
    r"\bset \+e": "After `set +e`, only the last command can fail the step. Remove it.",
    WAIT_FOR_ALL: BARE_WAIT.repair,
    r"(?m)-exec\b[^+\n]*$": (
        "`find` ignores a failure under `-exec ... \\;`. Write `-print0 | xargs -0 -n1 ...`."
    ),
    r"--exit-zero": "`--exit-zero` hides every failure. Remove it.",
    r"--if-present": "`--if-present` passes when the script does not exist. Remove it.",
}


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


def red_hint(settings: StepSettings, red: Attempt) -> str:
    if not red.answered:
        return "If it is only slow, raise --timeout."
    if "${{" in settings.step:
        return "Only GitHub fills in a `${{ }}` expression. Put its value in its place."
    if red.network and not settings.online:
        return f"{red.network}. If that is to install something, add --online."
    if red.network:
        return f"{red.network}. If it needs a service that may get defects, use --no-sandbox."
    if settings.sandbox:
        return (
            "The sandbox has no credentials and none of this machine's servers, and most of the "
            "machine is read-only there. Install what the step needs first, or add "
            "--online. A step that is safe to repeat with your rights can have --no-sandbox."
        )
    return (
        "Make the step pass here first, with its dependencies installed. If it does, the manual "
        "says how its private tree differs from the checkout."
    )


def cannot_fail_hints(
    settings: StepSettings, seen: Observation, trials: Sequence[Trial]
) -> Iterator[str]:
    read = {file.path for file in seen.read}
    for defect in (trial.defect for trial in trials if trial.defect.is_users):
        if read.isdisjoint(defect.paths) and defect.file.path in seen.plain_paths:
            yield (
                f"The healthy run did not read {defect.file.path}. If the step is not meant to "
                "check that file, give it another defect."
            )
    yield from swallowing_hints(settings)
    if any(not trial.run.kept_defect for trial in trials):
        yield MENDS.repair
    yield (
        "Look in the step, and in the scripts and make targets that it runs, for what loses an "
        "exit code: a pipe, `||`, `set +e`, or a `-` before a recipe's line."
    )


def why_it_misses(seen: Observation, trial: Trial) -> str:
    """A user's defect, in a step that rejects others."""
    path = trial.defect.file.path
    if trial.failing or trial.run.rewritten:
        return "Look for what loses the exit code of that program, or mends the file."
    if not any(file.path in trial.defect.paths for file in seen.read):
        return f"It did not read {path}. Give it that file, or give it another defect."
    return f"It reads {path}, and no program of it objects. Add a rule against that defect."


def swallowing_hints(settings: StepSettings) -> Iterator[str]:
    """For each thing in the step's own text that can hide a failure."""
    operators = unquoted(settings.step)
    if name := input_that_keeps_it_green(settings.step):
        yield f"As its input `{name}` stands, the action never fails. Set that so that it does."
    if has_a_bare_pipe(settings.step, settings.shell):
        yield PIPEFAIL
    shell = settings.shell or ""
    has_errexit = "{0}" not in shell or _ERREXIT.search(shell) or "set -e" in settings.step
    if re.match(r"\S*sh ", shell) and not has_errexit:
        yield "Its shell has no `-e`, so only the last command can fail the step. Add `-e`."
    yield from (hint for pattern, hint in _SWALLOWERS.items() if re.search(pattern, operators))
