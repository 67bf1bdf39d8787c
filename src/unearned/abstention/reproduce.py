"""The shell lines with which a user runs one case by hand."""

import os
import shlex
import shutil
import sys
from functools import cache

from unearned.abstention.cases import Case
from unearned.abstention.selection import CaseSource
from unearned.system.shell import fill


@cache
def _program() -> str:
    """How the user can start this program: their virtualenv need not be active."""
    if shutil.which("unearned"):
        return "unearned"
    home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    setting = f"PYTHONPATH={shlex.quote(home)} " if "PYTHONPATH" in os.environ else ""
    return f"{setting}{shlex.quote(sys.executable)} -m unearned"


def reproduction(case: Case, command: str, source: CaseSource, folder: str | None) -> str:
    files = f'"$CASES"/{shlex.quote(case.exported_folder)}'
    options = shlex.join(source.export_options(case))
    lines = [
        f'CASES=$(mktemp -d); {_program()} export "$CASES" {options}',
        fill(command, f"{files}/{shlex.quote(case.input)}", files),
    ]
    return "\n".join([f"cd {shlex.quote(folder)}", *lines] if folder else lines)
