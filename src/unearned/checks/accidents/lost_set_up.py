"""A set-up step is lost, and the tests that needed it skip. Each trial sets the job up anew."""

import re
from collections.abc import Iterator

from unearned.checks.accidents.fault import Fault, fault_of
from unearned.checks.accidents.judge import FaultResult, fault_case
from unearned.checks.accidents.prober import Probing
from unearned.checks.ci.github.walk import Task
from unearned.checks.guards.defects.defect import Defect
from unearned.checks.guards.map.misses import SKIPS
from unearned.checks.isolation.scenario import CheckoutChanged, Run, Scenario
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.jobs.plan.roles import Role as StepRole
from unearned.checks.jobs.runs import Runs, at_check
from unearned.checks.jobs.traces import skipped_tests
from unearned.checks.knowledge.effects import only_installs
from unearned.checks.knowledge.kinds import Role
from unearned.checks.model.result import CaseResult
from unearned.errors import UnearnedError
from unearned.system.progress import Progress
from unearned.system.shell.commands import commands_in

_MOST_STEPS = 2
_NOT_AGAIN = "it went otherwise when that was repeated"
# It does nothing in the sandbox, or installs all that the project needs.
_CANNOT_BE_TRIED = re.compile(
    r"\bapt(-get)? |\b(ci|sync)\b| -[re] | \W?\.\W?(\[|\s|$)|(?m:install\s*$)"
)


def _can_be_lost(task: Task, seen: Observation) -> bool:
    """A runner would lack the check's own program without it, though this machine has that."""
    if "apt" in task.script and _CANNOT_BE_TRIED.search(task.script):
        return False
    installs = [command for command in commands_in(task.script) if only_installs(command)]
    named = {re.split(r"[^\w-]", word)[0] for command in installs for word in command.words[2:]}
    started = {word for words in seen.commands for word in words[:4]}
    is_general = any(_CANNOT_BE_TRIED.search(" ".join(command.words)) for command in installs)
    return not is_general and not named & (started | {"pip", "--only"})


def _may_skip(seen: Observation) -> bool:
    tests = (file for file in seen.read if file.role is Role.TESTS and file.is_code)
    return any(SKIPS.search(seen.text_of(file.path)) for file in tests)


def _with_skips(runs: Runs, scenario: Scenario, purpose: str) -> tuple[Run, int]:
    run = runs.afresh(scenario, purpose)
    return run, skipped_tests(run.printed) or 0


def _tried(runs: Runs, fault: Fault, seen: Observation, defect: Defect) -> FaultResult | None:
    """`None` if the step turns out not to bear on the check."""
    healthy, skipped = _with_skips(runs, Scenario(), fault.accident)
    if not healthy.passed:
        return FaultResult(fault, Scenario(), healthy, None)
    if (more := skipped - (seen.skipped_tests or 0)) > 0:
        again, as_many = _with_skips(runs, Scenario(), f"again: {fault.accident}")
        accident = f"{fault.accident}, and {more:,} more of its tests skip"
        result = FaultResult(fault._replace(accident=accident), Scenario(), again, None)
        if again.attempt.answered and (not again.passed or as_many != skipped):
            return result._replace(doubt=_NOT_AGAIN, unstable=True, run=healthy)
        return result
    if seen.skipped_tests is not None:  # it does count them
        return None
    scenario = defect.scenario(logged=False)
    first = FaultResult(fault, scenario, runs.afresh(scenario, fault.accident), defect)
    if not first.run.passed:
        return None if first.run.attempt.answered else first
    again = runs.afresh(scenario, f"again: {fault.accident}")
    if again.attempt.rejected:
        return first._replace(doubt=_NOT_AGAIN, unstable=True)
    return first._replace(run=again)


def lost_set_up_cases(
    job: JobRun, check: LiveCheck, probing: Probing, progress: Progress
) -> Iterator[CaseResult]:
    seen = probing.controls.seen
    if seen is None or not _may_skip(seen):
        return
    steps = (step for key, step in job.steps.items() if key < check.task.key and step.run.passed)
    set_up = [step.task for step in steps if step.part.role is StepRole.SET_UP]
    for task in [task for task in set_up if _can_be_lost(task, seen)][-_MOST_STEPS:]:
        accident = f"the set-up step `{task.name}` is lost"
        fault = fault_of("set_up_lost", task.name, accident, ())
        without = job.site._replace(skipped={*job.site.skipped, task.location})
        try:
            with at_check(without, check, progress) as (runs, _):
                runs.timeout = probing.runs.timeout
                result = _tried(runs, fault, seen, probing.controls.rejected[0].defect)
        except CheckoutChanged:
            raise
        except UnearnedError as error:  # what is known of the check still holds
            probing.leave_out(fault, error)
            continue
        probing.other_runs += runs.count
        if result:
            words = [*probing.runs.trees.replay_words, "--without", str(task.location)]
            yield fault_case(probing.controls.replays._replace(words=words), result)
