"""What a run shows of itself: the programs that it started, and the lines that it printed."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from unearned.checks.isolation.scenario import Call, Run
from unearned.checks.knowledge.tools import TOOLS, Tool, all_tools_in
from unearned.checks.model.duties import Duty

SIGPIPE = 141
# For these, an exit code other than 0 is often an answer, and no failure.
_ASKERS = frozenset({"grep", "egrep", "fgrep", "test", "[", "cmp", "which", "git", "false", "expr"})
_MOST_BYTES = 64 << 20
_LONGEST_LINE = 2000  # a longer one is a list of arguments, or minified code
_CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x1b\]8;[^\x1b\x07]*(?:\x1b\\|\x07)")
_SKIPPED = re.compile(
    r"\b(\d+) (?:skipped|pending\b|ignored;)|\bskipped=(\d+)|^[#ℹ] skip(?:ped)? (\d+)"  # noqa: RUF001
    r"|, (\d+) (?:skips|omissions)\b|, Skipped: (\d+)"
)
_PASSED = re.compile(r"\b(\d+) (?:passed|passing|examples?,|runs,)|^(?:Ran|\W pass) (\d+)")
_ONE_SKIPPED = re.compile(r"^\s*--- SKIP|^ok \d+ .*# skip")  # go test -v, and bats
_COUNTS_FILES = re.compile(r"Test (Suites|Files)|^collect|Time elapsed")
# tox, nox, npm and composer echo each command. pre-commit prints the name of each hook.
_ECHOED = re.compile(r"(?:^|^nox |commands\[\d+\].*?)> (.*)|^(.*?[^.])\.{3,}Passed")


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


class Output:
    """Collects what one run prints."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def __call__(self, chunk: bytes) -> None:
        if len(self._bytes) < _MOST_BYTES:
            self._bytes += chunk

    def lines(self) -> list[str]:
        lines = _CONTROL.sub("", os.fsdecode(bytes(self._bytes))).splitlines()
        return [line for line in lines if len(line) <= _LONGEST_LINE]


def skipped_tests(lines: Iterable[str]) -> int | None:
    """`None` if no line tells of any."""
    counts = []
    for line in (line for line in lines if not _COUNTS_FILES.search(line)):
        if found := _SKIPPED.search(line):
            counts.append(int("".join(found.groups(""))))
        elif _ONE_SKIPPED.search(line):
            counts.append(1)
    return sum(counts) if counts else None


def passed_tests(lines: Iterable[str]) -> int:
    """0 if no line tells of any."""
    found = filter(None, (_PASSED.search(line) for line in lines if not _COUNTS_FILES.search(line)))
    return sum(int("".join(each.groups(""))) for each in found)


def echoed_commands(lines: Sequence[str]) -> Iterator[list[str]]:
    text = "\n".join(lines)
    yield from (t.name.split() for t in TOOLS if t.says and re.search(t.says, text, re.MULTILINE))
    for found in filter(None, map(_ECHOED.search, lines)):
        yield re.findall(r"[^\s()]+", "".join(found.groups("")).lower())
