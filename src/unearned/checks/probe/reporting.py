"""Turns what a probe saw into the cases, refusals and hints of the one score."""

import re
from collections.abc import Iterator, Sequence

from unearned.checks.isolation.tree import Run, Scenario
from unearned.checks.model.cases import ADVISORY, NEGATIVE, POSITIVE, STEP, Case
from unearned.checks.model.result import CaseResult, FaultDetail, Refusal, TriedDefect
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.defects.search import Defect, Trial
from unearned.checks.probe.judge import FaultResult
from unearned.checks.probe.observation import Observation
from unearned.checks.probe.replay import replay_command
from unearned.system.shell.syntax import unquoted

CLAIM = "the step fails on a tree with a defect that it rejects, whatever accident befalls the run"
DEFECT_HINT = (
    "Give it a defect that it should reject, as a shell line that edits the copy: "
    "--defect \"sed -i 's/a + b/a - b/' src/calc.py\", or `defects` in an audit."
)
_SWALLOWERS = {
    r"\|\|(?!.*\b(exit [^0]|false\b))": (
        "`||` hides the failure before it. Remove it, or write `|| { ...; exit 1; }`."
    ),
    r"\bset \+e": "After `set +e`, only the last command can fail the step. Remove it.",
    r"(?m)\bwait *(;|$)": "A bare `wait` always succeeds. Write `wait $pid` for each job.",
    r"(?m)-exec\b[^+\n]*$": "`find` ignores a failure under `-exec ... \\;`. End it with `{} +`.",
    r"--exit-zero": "`--exit-zero` hides every failure. Remove it.",
    r"--if-present": "`--if-present` passes when the script does not exist. Remove it.",
}


def red_hint(settings: StepSettings, run: Run) -> str:
    if not run.attempt.answered:
        return "If it is only slow, raise --timeout."
    if "${{" in settings.step:
        return "Only GitHub fills in a `${{ }}` expression. Put its value in its place."
    return (
        "Make the step pass here first, with its dependencies installed. If it does, it may need "
        "a file outside the repository, which the copy lacks."
    )


def healthy_control(settings: StepSettings, run: Run, name: str = "untouched") -> CaseResult:
    case = Case(name, POSITIVE, "nothing was changed in the copy", {}, "", STEP)
    return CaseResult(case, run.attempt, replay_command(settings, Scenario()))


def defect_control(settings: StepSettings, defect: Defect, run: Run) -> CaseResult:
    case = Case(f"defect:{defect.name}", NEGATIVE, f"there is {defect.describe()}", {}, "", STEP)
    return CaseResult(case, run.attempt, replay_command(settings, defect.scenario(logged=False)))


def fault_case(settings: StepSettings, result: FaultResult) -> CaseResult:
    fault, defect = result.fault, result.defect
    why, category = fault.accident, fault.category
    if result.doubt:
        why, category = f"{why}; {result.doubt}", ADVISORY
    zero_items = fault.zero_items and not result.doubt
    case = Case(fault.name, category, why, {}, "", STEP, zero_items, fault=fault.kind)
    missed = defect if result.run.passed else None
    detail = FaultDetail(
        missed and missed.name, missed and missed.describe(), fault.cause, fault.culprit
    )
    reproduce = replay_command(settings, result.scenario)
    return CaseResult(case, result.run.attempt, reproduce, detail=detail)


def tried_defect(trial: Trial) -> TriedDefect:
    defect = trial.defect
    return TriedDefect(defect.name, defect.file.path, defect.line, trial.run.attempt.outcome)


def _may_be_unseen(seen: Observation, defect: Defect) -> bool:
    read = {file.path for file in seen.read}
    is_unread_python = all(
        file.language == "python" and file.path not in read for file in defect.files
    )
    return seen.installs.exist and is_unread_python


def proof_of_blindness(seen: Observation, trial: Trial) -> str | None:
    """Why this defect should have made the step fail, if that is beyond doubt."""
    defect = trial.defect
    if not trial.run.passed or _may_be_unseen(seen, defect):
        return None
    if trial.failing:
        programs = " and ".join(trial.failing)
        return f"With {defect.describe()}, {programs} began to fail, and the step stayed green."
    if not trial.run.kept_defect:
        return f"With {defect.describe()}, the step rewrote the file and stayed green."
    if program := seen.passed_over.get(defect.file):
        return f"It passed {defect.describe()}: {program} reads only the first of its files."
    return f"It passed {defect.describe()}." if defect.is_users else None


def unseen_notes(seen: Observation, trials: Sequence[Trial]) -> Iterator[str]:
    unseen = [
        each.defect for each in trials if each.run.passed and _may_be_unseen(seen, each.defect)
    ]
    if unseen:
        yield (
            f"The step did not read {unseen[0].file.path} in the copy, and this project is "
            "installed in a Python that it may use. It may be importing that, and so cannot see a "
            "defect. Install the project with `pip install -e .`, and run Python without -I or -E."
        )


def no_defect_refusal(
    settings: StepSettings, seen: Observation, trials: Sequence[Trial]
) -> tuple[Refusal, bool]:
    """Also says whether the step cannot fail."""
    for trial in sorted(trials, key=lambda each: each.defect.crude):
        if proof := proof_of_blindness(seen, trial):
            control = defect_control(settings, trial.defect, trial.run)
            return Refusal(proof, control), True
    silent = sum(not trial.run.attempt.answered for trial in trials)
    reason = f"No defect was found that the step rejects ({len(trials)} tried)."
    return Refusal(f"{reason} Timed out: {silent}." if silent else reason), False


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
        yield "Use the program's check mode, or follow it with `git diff --exit-code`."
    yield (
        "Look in the step, and in the scripts and make targets that it runs, for what loses an "
        "exit code: a pipe, `||`, `set +e`, or a `-` before a recipe's line."
    )


def swallowing_hints(settings: StepSettings) -> Iterator[str]:
    """For each thing in the step's own text that can hide a failure."""
    operators = unquoted(settings.step)
    has_pipefail = "pipefail" in settings.step or settings.shell == "bash"
    if re.search(r"(?<!\|)\|(?!\|)", operators) and not has_pipefail:
        yield "Put `set -o pipefail` first. Without it, a pipe hides all but its last exit code."
    yield from (hint for pattern, hint in _SWALLOWERS.items() if re.search(pattern, operators))
