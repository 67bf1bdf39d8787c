"""What a CI runner reads besides the exit code: the job's files, and commands in the log."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TextIO

_SUMMARY = "GITHUB_STEP_SUMMARY"
_MAX_SUMMARY_BYTES = 1 << 20  # GitHub drops a longer one whole
JOB_FILES = (
    "GITHUB_ENV",
    "GITHUB_OUTPUT",
    "GITHUB_PATH",
    "GITHUB_STATE",
    "GITHUB_ARTIFACTS",
    _SUMMARY,
)

# Each matches the one character to spell differently. GitHub obeys `::name::` at the start of a
# line, and `##[name]` anywhere in it. Other runners put a word between `##` and `[`.
LEADING_COMMAND = re.compile(r"^( *):(?=:)", re.MULTILINE)
INLINE_COMMAND = re.compile(r"(?<=#)#(?=[a-z]*\[)")
_SET_OUTPUT = re.compile(r"\s*::set-output name=([\w-]+)::(.*)")


def stand_ins(folder: str, names: Iterable[str]) -> dict[str, str]:
    """Variables that name empty files in `folder`, so that a step cannot change the real job."""
    paths = {name: os.path.join(folder, name) for name in names}
    for path in paths.values():
        Path(path).touch()
    return paths


def pairs_in(text: str) -> dict[str, str]:
    """Of GITHUB_ENV or GITHUB_OUTPUT: `NAME=VALUE`, or `NAME<<END` and the lines up to `END`."""
    pairs = {}
    lines = iter(text.replace("\0", "").split("\n"))
    for line in lines:
        name, equals, value = line.partition("=")
        if "<<" in name:
            name, _, end = line.partition("<<")
            pairs[name] = "\n".join(takewhile(end.__ne__, lines))
        elif equals:
            pairs[name] = value
    pairs.pop("", None)
    return pairs


def outputs_set_in(printed: Iterable[str]) -> str:
    """By `::set-output`, which the runner still obeys. It is as GITHUB_OUTPUT would have them."""
    commands = filter(None, map(_SET_OUTPUT.fullmatch, printed))
    text = "".join(f"{each[1]}<<::\n{each[2]}\n::\n" for each in commands)
    return text.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%")


def room_in_summary(stream: TextIO) -> int | None:
    """The bytes that may still be written, if it is the job's summary."""
    if not is_job_summary(Path(str(getattr(stream, "name", "")))):
        return None
    stream.flush()
    return _MAX_SUMMARY_BYTES - os.fstat(stream.fileno()).st_size


def job_summary() -> str:
    return os.environ.get(_SUMMARY, "")


def is_job_summary(path: Path) -> bool:
    with suppress(OSError, KeyError):
        return path.samefile(os.environ[_SUMMARY])
    return False
