"""What to try next after a score, and what its reader must know besides the figure."""

import re
import shlex
from collections.abc import Iterator, Sequence

from unearned.checks.model.attempt import AttemptOutcome
from unearned.checks.model.cases import POSITIVE, Case
from unearned.checks.model.questions import ON_PURPOSE_HINT
from unearned.checks.model.result import ScoreReport
from unearned.checks.score.plan import ScorePlan
from unearned.checks.score.selection import Examples
from unearned.checks.score.verdicts import Controls, control_fault, control_refusals
from unearned.system.shell.syntax import has_placeholder, lacks_errexit, unquoted

_OWN_SCHEMA = r"""(?<![^\s='"])[\w./~-]*schema[\w.-]*\.json"""  # not under {input} or {dir}
OVERLAP_HINT = (
    "The check gave a wrong answer when runs overlapped, as if it held a lock or worked in a "
    "fixed file, so the cases ran one at a time. --jobs 1 does that from the start."
)


def probe_hint(command: str) -> str:
    return (
        "The command has no {input}, so a path was appended. If it checks a repository and not one "
        f"file, try `unearned probe {shlex.quote(command)}`. That runs it many times in a sandbox."
    )


def scratch_file_hint(path: str) -> str:
    return (
        f"{path} was written anew in each run, so the cases ran one at a time. --jobs 1 does that "
        "from the start."
    )


def family_hint(fitting: Sequence[str]) -> str:
    if not fitting:
        return "It fits no built-in family. For another format, use --good and --bad."
    options = " or ".join(f"--family {name}" for name in fitting)
    return f"It tells good input from bad in a real format. Try {options}."


def _cannot_fail_hints(command: str, has_patterns: bool) -> Iterator[str]:
    """Why a command may be unable to fail."""
    operators = unquoted(command).strip()
    if "|" in operators.replace("||", "") and "pipefail" not in command:
        yield (
            "A pipe hides the failure of all but its last command. Put `set -o pipefail;` in "
            "front, here and in CI."
        )
    if lacks_errexit(command):
        yield "Only the last command sets the exit code. If your CI uses `set -e`, put that first."
    if not has_patterns:
        yield "If it prints a verdict and always exits 0, use --pass-pattern or --fail-pattern."


def _path_hints(command: str, rejected: Sequence[Case]) -> Iterator[str]:
    """Why a command may not have found the files of these valid cases."""
    if "{dir}" in command:
        return
    if "{input}" not in command and (unknown := re.search(r"(?<!\$)\{\w*\}", command)):
        yield f"{unknown[0]} is no placeholder, so the path was appended. Write {{input}} instead."
    if any(name.split("/")[0] != case.input for case in rejected for name in case.files):
        yield (
            "The input has other files beside it. Name them under {dir}, or put `cd {dir} &&` "
            "first."
        )


def control_hints(report: ScoreReport, plan: ScorePlan) -> Iterator[str]:
    source = plan.settings.source
    failed = [refusal.control for refusal in report.refusals if refusal.control]
    if report.refusals and not has_placeholder(report.command):
        yield probe_hint(report.command)
    if rejected := [control.case for control in failed if control.attempt.rejected]:
        yield from _path_hints(report.command, rejected)
    if any(control.attempt.outcome is AttemptOutcome.TIMEOUT for control in failed):
        yield "If it waits for a lock or is slow, try --jobs 1 or a longer --timeout."
    if any(c.attempt.exited_unanswered for c in failed if c.case.category != POSITIVE):
        yield ON_PURPOSE_HINT
    if any(not control.passed and control.attempt.exit_code == 0 for control in failed):
        yield "It exited 0 on valid input, and a pattern overruled that. Check the patterns."
    if any(control.passed for control in failed):
        yield from _cannot_fail_hints(report.command, bool(plan.command.patterns))
        if not isinstance(source, Examples) and source.families:
            yield "If the family's claim is not this check's, give your own --good and --bad."
    if report.not_earned and not failed:
        theirs = [each for each in report.results if each.case.family in report.not_earned]
        yield from (refusal.reason for refusal in control_refusals(theirs, POSITIVE))
    sound = [name for name in report.claims if all(c.case.family != name for c in failed)]
    if failed and sound:
        options = " ".join(f"--family {name}" for name in sound)
        yield f"If it does not claim every family that it accepted, use {options}."


def notes(report: ScoreReport, plan: ScorePlan, controls: Controls) -> Iterator[str]:
    """How the score was made, where that bears on what it says."""
    for family in plan.families:
        yield from family.notes
    for control in controls.results:
        if control.case.family in report.claims and (fault := control_fault(control)):
            shape = control.case.shape or "usual"
            yield f"The {shape} shape of {control.case.family} was left out. {fault}"
    is_of_examples = isinstance(plan.settings.source, Examples)
    was_damaged = any(each.case.name == "schema_is_error_body" for each in report.results)
    if is_of_examples and not was_damaged and (schema := re.search(_OWN_SCHEMA, report.command)):
        yield (
            f"{schema[0]} is no part of the examples, so it was never damaged. For that, put it in "
            "a folder with each example, or try --family json-schema."
        )
    if plan.settings.allow_empty and any(result.case.zero_items for result in report.results):
        yield "Under --allow-empty, input with zero items may pass, whatever the claim says."
    if report.findings and lacks_errexit(report.command):
        yield (
            "The command ran without `set -e`, so it would go on after a part that fails. CI "
            "usually runs a script with it. If yours does, put `set -e` first: a finding may go "
            "away."
        )
