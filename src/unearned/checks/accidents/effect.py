"""Whether a program was really missing or killed, in a run that was red.

Taking a program off `PATH` does not stop CMake from finding it in /usr/bin. The step is then red
as it always was, and that says nothing of what it does without the program.
"""

from collections.abc import Callable, Iterable
from enum import IntEnum, auto

from unearned.checks.guards.defects.defect import Trial
from unearned.checks.isolation.scenario import Call, Run, Scenario
from unearned.checks.jobs.traces import SIGPIPE


class Effect(IntEnum):
    """From the most telling."""

    SEEN = auto()
    EVADED = auto()  # the step seems to have run the program all the same
    NONE = auto()  # the program has no part in rejecting this defect, so there is nothing to learn


def _endings(calls: Iterable[Call], but: str) -> set[tuple[str, bool]]:
    """Each other program, and whether it failed."""
    ended = (call for call in calls if call.exit_code is not None and call.name != but)
    return {(call.name, call.exit_code not in (0, SIGPIPE)) for call in ended}


def _has_a_substitute(program: str, trial: Trial) -> bool:
    """As in `quick-lint || lint`. One that only passes on the program's failure lies above it."""
    depths = {call.depth for call in trial.run.calls if call.name == program}
    others = set(trial.failing) - {program}
    return any(call.name in others and call.depth in depths for call in trial.run.calls)


def effect_of(scenario: Scenario, red: Run, trial: Trial, is_needed: Callable[[], bool]) -> Effect:
    """`trial` had the same defect and no fault. `is_needed` costs a run of the healthy tree."""
    if scenario.killed:
        was_started = any(call.name == scenario.killed for call in red.calls)
        if was_started:
            return Effect.SEEN
        return Effect.EVADED if trial.started(scenario.killed) else Effect.NONE
    program = scenario.missing
    if not program or red.attempt.exit_code != trial.run.attempt.exit_code:
        return Effect.SEEN
    if _endings(red.calls, but=program) != _endings(trial.run.calls, but=program):
        return Effect.SEEN
    if not trial.started(program):
        return Effect.NONE
    is_catcher = program in trial.failing
    if (is_catcher and _has_a_substitute(program, trial)) or is_needed():
        return Effect.SEEN
    return Effect.EVADED if is_catcher else Effect.NONE
