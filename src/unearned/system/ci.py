"""What a CI runner reads besides the exit code: the job's files, and commands in the log."""

import os
import re
from contextlib import suppress
from pathlib import Path

_SUMMARY = "GITHUB_STEP_SUMMARY"
_JOB_FILES = ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", _SUMMARY)

# Each matches the one character to spell differently. GitHub obeys `::name::` at the start of a
# line, and `##[name]` anywhere in it. Other runners put a word between `##` and `[`.
LEADING_COMMAND = re.compile(r"^( *):(?=:)", re.MULTILINE)
INLINE_COMMAND = re.compile(r"(?<=#)#(?=[a-z]*\[)")


def job_file_variables() -> list[str]:
    return [name for name in _JOB_FILES if os.environ.get(name)]


def environment_with_stand_ins(folder: str) -> dict[str, str]:
    """Ours, but with empty files in `folder` for those through which a step changes its job."""
    environment = dict(os.environ)
    for name in job_file_variables():
        environment[name] = os.path.join(folder, name)
        Path(environment[name]).touch()
    return environment


def is_job_summary(path: Path) -> bool:
    with suppress(OSError, KeyError):
        return path.samefile(os.environ[_SUMMARY])
    return False
