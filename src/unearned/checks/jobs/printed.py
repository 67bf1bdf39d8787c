"""What a run printed: the commands that it echoed, and how many tests it skipped."""

import os
import re
from collections.abc import Iterable, Iterator

_MOST_BYTES = 64 << 20
_LONGEST_LINE = 2000  # a longer one is a list of arguments, or minified code
_CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x1b\]8;[^\x1b\x07]*(?:\x1b\\|\x07)")
_SKIPPED = re.compile(
    r"\b(\d+) (?:skipped|pending|ignored;)|\bskipped=(\d+)|^[#ℹ] skip(?:ped)? (\d+)"  # noqa: RUF001
)
_ONE_SKIPPED = re.compile(r"^\s*--- SKIP|^ok \d+ .*# skip")  # go test -v, and bats
_COUNTS_FILES = re.compile(r"Test (Suites|Files)|^collect")
# tox, nox and npm echo each command. pre-commit prints the name of each hook.
_ECHOED = re.compile(r"(?:^|^nox |commands\[\d+\].*?)> (.*)|^(.*?[^.])\.{3,}Passed")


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


def echoed_commands(lines: Iterable[str]) -> Iterator[list[str]]:
    for found in filter(None, map(_ECHOED.search, lines)):
        yield re.findall(r"[^\s()]+", "".join(found.groups("")).lower())
