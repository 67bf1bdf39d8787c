"""What to try next, and what a reader of a score must know."""

import re
from collections.abc import Iterator, Sequence

from unearned.abstention.attempt import AttemptOutcome
from unearned.abstention.cases import POSITIVE, Case
from unearned.abstention.plan import ScorePlan
from unearned.abstention.result import CaseResult, ScoreReport
from unearned.abstention.selection import Examples
from unearned.abstention.verdicts import Controls, control_fault, control_refusals
from unearned.system.shell import unquoted

CLOSING_HINT = (
    "Look for a rate limit, or for something that a run leaves behind, such as a lock or a cache."
)
_ON_PURPOSE = "If the tool uses that exit code to reject input, put `|| exit 1` after it."
OVERLAP_HINT = (
    "The command got a control wrong when runs overlapped, as if it held a lock or worked in a "
    "fixed file, so the cases ran one at a time. --jobs 1 does that from the start."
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


def _lacks_errexit(command: str) -> bool:
    """Whether it has several commands in a row, and goes on after one that fails."""
    operators = re.sub(r"(?<=[|&])\s+", " ", unquoted(command))
    if re.search(r"\bset\b[^;\n]*\s(-\w*e|-\w*o\s+errexit)", operators):
        return False
    no_command_of_its_own = r"\s*($|(set|then|else|elif|fi|do|done|esac)\b|[})])"
    parts = re.split(r"[;\n]", operators)
    return sum(not re.match(no_command_of_its_own, part) for part in parts) > 1


def _cannot_fail_hints(command: str, has_patterns: bool) -> Iterator[str]:
    """Why a command may be unable to fail."""
    operators = unquoted(command).strip()
    if "|" in operators.replace("||", "") and "pipefail" not in command:
        yield (
            "A pipeline exits as its last command does, so it may be unable to fail. Put "
            "`set -o pipefail;` in front, here and in CI."
        )
    if _lacks_errexit(command):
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


def _exited_oddly(result: CaseResult) -> bool:
    return not result.attempt.answered and (result.attempt.exit_code or 0) > 0


def control_hints(report: ScoreReport, plan: ScorePlan) -> Iterator[str]:
    source = plan.settings.source
    failed = [refusal.control for refusal in report.refusals if refusal.control]
    if rejected := [control.case for control in failed if control.attempt.rejected]:
        yield from _path_hints(report.command, rejected)
    if any(control.attempt.outcome is AttemptOutcome.TIMEOUT for control in failed):
        yield "If it waits for a lock or is slow, try --jobs 1 or a longer --timeout."
    if any(_exited_oddly(control) for control in failed if control.case.category != POSITIVE):
        yield _ON_PURPOSE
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
    if plan.settings.allow_empty and any(result.case.zero_items for result in report.results):
        yield "Under --allow-empty, input with zero items may pass, whatever the claim says."
    if report.findings and _lacks_errexit(report.command):
        yield (
            "The command ran without `set -e`, so it went on after a part that failed. CI usually "
            "runs a script with it. If yours does, put `set -e` first: a finding may go away."
        )


def open_questions(report: ScoreReport) -> Iterator[str]:
    """What keeps a check from being earned, findings apart, and the way to decide each."""
    if report.refusals:
        return
    if report.unanswered:
        ways = []
        if any(each.attempt.exit_code is None for each in report.unanswered):
            ways.append("Raise --timeout, or mend what hangs.")
        if any((each.attempt.exit_code or 0) < 0 for each in report.unanswered):
            ways.append("Mend the crash.")
        if any(map(_exited_oddly, report.unanswered)):
            ways.append(_ON_PURPOSE)
        names = ", ".join(each.case.name for each in report.unanswered)
        yield f"These scored cases got no answer: {names}. {' '.join(ways)}"
    if report.open_advisories:
        names = ", ".join(each.case.name for each in report.open_advisories)
        yield (
            f"The command passed these advisory cases: {names}. Only you know whether it may. If "
            "it must not, use --must-reject CASE, or `must_reject` in an audit. If it may, "
            "`accept` the case in an audit."
        )
    if report.not_earned:
        yield (
            f"These families were not measured: {', '.join(report.not_earned)}. Make the command "
            "accept their valid input, or leave them out."
        )
