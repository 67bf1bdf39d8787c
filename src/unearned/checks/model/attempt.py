"""How one run of a check ended."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from unearned.system.processes import TAIL_BYTES, signal_name
from unearned.system.secrets import masked

_TAIL_LINES = 12
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

_OUR_SCRIPT = re.compile(r"(?m)^\{step\}: (line )?\d+: ")
_SAYS_NOTHING = re.compile(
    r"(?i)^(>? ?\d*\s*[|│]|-->|(hint|help|note):)|\blog (of|file)|\.log\b|for more|to see the full"
    r"|: note: |\[Help \d\]|re-run |make(\[\d+\])?: \*\*\*.*Error \d|ELIFECYCLE"
    r"|^\W*(npm )?error\W*$"
)
# From the most telling.
_DIAGNOSTICS = [
    re.compile(r"(?i)^(\S+ ){0,2}\S*(error|fatal)(\[\w+\]| \w+)?: |^\S+:\d+(:\d+)?: "),
    re.compile(r"(?i)\b(failed|not found|cannot|could not|ERR_\w+)\b"),
    re.compile(r"(?i)\b(\w*errors?|fatal)\b"),
]


class AttemptOutcome(StrEnum):
    """How one run ended. Only the first two are answers."""

    PASSED = "passed"
    REJECTED = "rejected"
    TIMEOUT = "timeout"
    SIGNAL = "signal"
    NOT_EXECUTABLE = "not_executable"
    NOT_FOUND = "not_found"
    NO_NETWORK = "no_network"  # a step went red after it had asked for the network in vain


class Attempt(NamedTuple):
    outcome: AttemptOutcome  # how the run ended
    exit_code: int | None  # `None` after a timeout, and negative if the shell died of a signal
    output: str  # the last lines of stdout and stderr
    network: str = ""  # a sentence on what it lacked of the network, if that was seen

    @property
    def rejected(self) -> bool:
        return self.outcome is AttemptOutcome.REJECTED

    @property
    def answered(self) -> bool:
        return self.outcome in (AttemptOutcome.PASSED, AttemptOutcome.REJECTED)

    @property
    def exited_unanswered(self) -> bool:
        """With a code that a shell uses for its own errors, though a tool may use it too."""
        return not self.answered and not self.network and (self.exit_code or 0) > 0

    def describe(self) -> str:
        """What was seen. A tool may exit 127 or 129 on purpose, so no cause is stated as a fact."""
        code = self.exit_code or 0
        how = f"exit {code}" if code else "by pattern"
        signalled = f"exited {code}, which can mean" if code > 0 else "died of"
        return {
            AttemptOutcome.PASSED: "passed it",
            AttemptOutcome.REJECTED: f"rejected it ({how})",
            AttemptOutcome.TIMEOUT: "timed out",
            AttemptOutcome.NO_NETWORK: "failed for want of the network",
            AttemptOutcome.SIGNAL: f"{signalled} {signal_name(code)}",
            AttemptOutcome.NOT_EXECUTABLE: "exited 126, which can mean a file that cannot be run",
            AttemptOutcome.NOT_FOUND: "exited 127, which can mean a missing program",
        }[self.outcome]


def printed_text(tail: bytes, most_bytes: int = TAIL_BYTES) -> str:
    """The end of what a program printed, with no colour and no secret."""
    if len(tail) >= most_bytes:  # it was cut at a place that varies, and perhaps within a secret
        tail = tail.partition(b"\n")[2] or tail.partition(b" ")[2] or tail[most_bytes // 2 :]
    return masked(_COLOUR.sub("", tail.decode(errors="backslashreplace")))


def _diagnostic(lines: Sequence[str]) -> str:
    """Tools end with hints, excerpts of the source and the path of a log."""
    own = [line for line in lines if not _SAYS_NOTHING.search(line.strip())]
    found = (line for each in _DIAGNOSTICS for line in reversed(own) if each.search(line.strip()))
    return next(found, "".join((own or lines)[-1:]))


def last_lines(output: str, is_red: bool = False) -> str:
    """Those of a red run keep its diagnostic, though many lines may follow that."""
    lines = output.rstrip().split("\n")
    last = lines[-_TAIL_LINES:]
    if is_red and not any(each.search(line) for each in _DIAGNOSTICS for line in last):
        told = _diagnostic(list(filter(str.strip, lines)))
        last[:0] = [] if told in last or not told else [told, "..."]
    return "\n".join(last)


def ending_of(attempt: Attempt) -> str:
    lines = _OUR_SCRIPT.sub("", attempt.output).split("\n")
    line = _diagnostic(list(filter(str.strip, lines))).strip()
    ending = "timed out" if attempt.exit_code is None else f"exited {attempt.exit_code}"
    return f"{ending} ({line:.160})" if line else ending
