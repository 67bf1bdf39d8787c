"""Reads a check's output: which files it names and for what, and how many tests it skipped."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.model.duties import Duty
from unearned.checks.probe.map.defects import DIAGNOSTICS, MARKER

_MOST_BYTES = 64 << 20
_LONGEST_LINE = 2000  # a longer one is a list of arguments, or minified code
_CONTROL = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x1b\]8;[^\x1b\x07]*(?:\x1b\\|\x07)")
_BOUNDARY = re.compile(r"""[\s/:'"`()\[\]<>,=|]""")
_POINTS_TO_A_FILE = re.compile(r"\s*(-->|[╭┌,][─-])")  # the line before it has the diagnostic
_WARNING = re.compile(r"\bwarn(ing)?\b")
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


class Named(NamedTuple):
    diagnosed: Sequence[str] = ()  # with the defect's own diagnostic, in the order of the output
    mentioned: Sequence[str] = ()  # in any line that the healthy run did not print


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


def _but_for_numbers(line: str) -> str:
    """Times and shares differ from run to run. Digits within a name do not."""
    return re.sub(r"(?<![\w/-])[\d.]+(?![\w.-]*[/_])| ", "", line)


class OutputReader:
    def __init__(
        self, numbered: Mapping[int, str], folders: Collection[str], healthy: Iterable[str]
    ) -> None:
        """A tool may name a file from any of the `folders`, in which programs were started."""
        self._numbered, self._folders = numbered, folders
        self._usual = set(map(_but_for_numbers, healthy))
        self._by_ending: dict[str, list[str]] = {}
        for path in numbered.values():
            parts = path.split("/")
            for at in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[at:]), []).append(path)
        self._last_words = {_BOUNDARY.split(path)[-1] for path in numbered.values()}

    def _meant_by(self, ending: str) -> Sequence[str]:
        paths = self._by_ending[ending]
        if len(paths) == 1:
            return paths
        from_folders = (os.path.normpath(f"{folder}/{ending}") for folder in self._folders)
        return [path for path in from_folders if path in self._by_ending.get(path, ())] or paths

    def _paths_in(self, line: str) -> Iterator[Sequence[str]]:
        """For each name in it, the files that it may mean. A name may hold spaces and the like."""
        starts = [0]
        for boundary in _BOUNDARY.finditer(f"{line} "):
            end = boundary.start()
            if boundary[0] != "/" and line[starts[-1] : end] in self._last_words:
                endings = (line[start:end] for start in starts)
                if longest := next((each for each in endings if each in self._by_ending), None):
                    yield self._meant_by(longest)
            starts.append(boundary.end())

    def _file_in(self, line: str, planted: Collection[str]) -> str | None:
        """Empty for a file that has no defect, or is not told from another."""
        marker = MARKER.search(line)
        if marker and self._numbered.get(int(marker[1][:9])) in planted:
            return self._numbered[int(marker[1][:9])]
        for paths in self._paths_in(line):
            own = [path for path in paths if path in planted]
            return own[0] if len(own) == 1 else ""
        return None

    def named(self, lines: Sequence[str], duty: Duty, planted: Collection[str]) -> Named:
        files = [self._file_in(line, planted) for line in lines]
        diagnostic = re.compile(DIAGNOSTICS[duty])
        errors: list[str] = []
        warnings: list[str] = []
        mentioned, latest = [], ""
        for at, (line, file) in enumerate(zip(lines, files, strict=True)):
            if file is None and at + 1 < len(lines) and _POINTS_TO_A_FILE.match(lines[at + 1]):
                file = files[at + 1]
            latest = latest if file is None else file
            is_diagnostic = diagnostic.search(line)
            if not latest or not (file or is_diagnostic) or _but_for_numbers(line) in self._usual:
                continue
            mentioned.append(latest)
            # A runner also says FAIL of whole suites, under the name of a file that passed.
            if is_diagnostic and (file or duty is not Duty.TEST):
                (warnings if _WARNING.search(line) else errors).append(latest)
        # Beside an error, a warning may not be what turned the run red.
        return Named(list(dict.fromkeys(errors or warnings)), list(dict.fromkeys(mentioned)))
