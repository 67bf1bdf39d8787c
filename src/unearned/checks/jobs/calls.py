"""The programs that a run started, and which of them failed."""

from collections.abc import Iterator
from functools import lru_cache

from unearned.checks.isolation.scenario import Call, Run
from unearned.checks.knowledge.tools import Tool, all_tools_in
from unearned.checks.model.duties import Duty

SIGPIPE = 141
# For these, an exit code other than 0 is often an answer, and no failure.
_ASKERS = frozenset({"grep", "egrep", "fgrep", "test", "[", "cmp", "which", "git", "false", "expr"})


@lru_cache(maxsize=4096)
def _checkers(words: tuple[str, ...]) -> tuple[Tool, ...]:
    return tuple(tool for tool in all_tools_in([words]) if tool.checks)


def checkers_of(call: Call) -> tuple[Tool, ...]:
    return _checkers((call.name, *call.arguments))


def _own_calls(run: Run) -> Iterator[Call]:
    """Those that ended, but for what tests start: a test may well expect a program to fail."""
    runners: set[Call] = set()
    for call in run.calls:
        start = call._replace(exit_code=None)
        runs_tests = any(tool.has_duty and tool.duty is Duty.TEST for tool in checkers_of(call))
        if call.exit_code is None:
            runners |= {start} if runs_tests else set()
            continue
        runners.discard(start)
        if runs_tests or all(call.depth <= runner.depth for runner in runners):
            yield call


def failed_calls(run: Run) -> list[Call]:
    calls = (call for call in _own_calls(run) if call.name not in _ASKERS)
    return [call for call in calls if call.exit_code not in (0, SIGPIPE)]


def failing_programs(run: Run) -> set[str]:
    return {call.name for call in failed_calls(run)}


def checkers_in(run: Run) -> list[Tool]:
    return list(dict.fromkeys(tool for call in _own_calls(run) for tool in checkers_of(call)))


def failing_checkers(run: Run) -> list[Tool]:
    return list(dict.fromkeys(tool for call in failed_calls(run) for tool in checkers_of(call)))
