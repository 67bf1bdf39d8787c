"""Runs the command on one case, in a fresh folder, and says what came of it."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from unearned.checks.isolation.leftovers import Strays
from unearned.checks.model.attempt import Attempt, AttemptOutcome, last_lines, printed_text
from unearned.checks.model.cases import Case
from unearned.checks.score.trees import write_files
from unearned.system.paths import remove_tree
from unearned.system.processes import Supervisor, signal_name
from unearned.system.shell.syntax import fill

_WINDOW_BYTES = 1 << 20
_OVERLAP_BYTES = 1 << 16


class Command(NamedTuple):
    line: str
    timeout: float
    # A pass needs each pattern to be seen if it maps to true, and not seen if it maps to false.
    patterns: Mapping[re.Pattern[str], bool] = {}
    folder: str | None = None


_SHELL_ERRORS = {126: AttemptOutcome.NOT_EXECUTABLE, 127: AttemptOutcome.NOT_FOUND}


def outcome_of(exit_code: int | None, patterns_allow_pass: bool) -> AttemptOutcome:
    if exit_code is None:
        return AttemptOutcome.TIMEOUT
    if signal_name(exit_code):
        return AttemptOutcome.SIGNAL
    if exit_code == 0 and patterns_allow_pass:
        return AttemptOutcome.PASSED
    return _SHELL_ERRORS.get(exit_code, AttemptOutcome.REJECTED)


def deciding_attempt(repeats: Sequence[Attempt]) -> Attempt:
    """Any pass counts, and a rejection only if it came every time."""
    passes = [each for each in repeats if each.outcome is AttemptOutcome.PASSED]
    unanswered = [each for each in repeats if not each.answered]
    return (passes or unanswered or repeats)[0]


class _PatternSearch:
    """Looks for the patterns in all of the output, through a window of bounded size."""

    def __init__(self, patterns: Mapping[re.Pattern[str], bool]) -> None:
        self._patterns = patterns
        self._seen: set[re.Pattern[str]] = set()
        self._window = bytearray()

    def _search(self, end: int) -> None:
        text = self._window[:end].decode(errors="replace").replace("\r\n", "\n")
        self._seen.update(pattern for pattern in self._patterns if pattern.search(text))

    def feed(self, chunk: bytes) -> None:
        if not self._patterns:
            return
        self._window += chunk
        if len(self._window) > _WINDOW_BYTES:
            # Both cuts fall on line ends if any are near, so that `^` and `$` keep their meaning.
            end = self._window.rfind(b"\n", -_OVERLAP_BYTES) + 1 or len(self._window)
            self._search(end)
            line_start = self._window.find(b"\n", end - _OVERLAP_BYTES, end - 1) + 1
            del self._window[: line_start or end - _OVERLAP_BYTES]

    def allows_pass(self) -> bool:
        self._search(len(self._window))
        return all((pattern in self._seen) == wanted for pattern, wanted in self._patterns.items())


class Launcher(NamedTuple):
    """Runs commands on fresh copies of cases, each in a folder of its own under `root`."""

    root: Path
    shell: str
    supervisor: Supervisor
    launches: list[tuple[float, float]]  # for each run, the times between which it began
    strays: Strays | None  # where we have a namespace of processes to ourselves

    def attempt(self, command: Command, case: Case) -> Attempt:
        with self.supervisor.while_running():
            folder = Path(tempfile.mkdtemp(dir=self.root))
            write_files(case.files, folder)
        line = fill(command.line, shlex.quote(str(folder / case.input)), shlex.quote(str(folder)))
        search = _PatternSearch(command.patterns)
        with self.strays.ended_afterwards() if self.strays else nullcontext():
            before = monotonic()
            child = self.supervisor.start([self.shell, "-c", line], command.folder)
            self.launches.append((before, monotonic()))
            ending = child.communicate(search.feed, command.timeout)
            code = child.exit_code if ending == "exited" else None
            self.supervisor.end(child)
        remove_tree(folder)

        # The folder's name is random, and reports must be the same from run to run.
        output = printed_text(child.tail).replace(str(folder), "{dir}")
        output = output.replace(folder.name, "{dir}").replace(self.root.name, "{tmp}")
        return Attempt(outcome_of(code, search.allows_pass()), code, last_lines(output))


@contextmanager
def open_launcher(root: Path, is_in_a_layer: bool) -> Iterator[Launcher]:
    strays = Strays() if is_in_a_layer else None
    with Supervisor() as supervisor:
        # CI lines are written for bash, and dash has no `set -o pipefail`.
        yield Launcher(root, shutil.which("bash") or "/bin/sh", supervisor, [], strays)
