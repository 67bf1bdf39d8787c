"""The shell lines with which a user runs one case by hand."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from unearned.checks.model.cases import Case
from unearned.checks.score.selection import CaseSource
from unearned.system.ci import INLINE_COMMAND, LEADING_COMMAND
from unearned.system.shell import fill, unquoted

# Stands for the export's folder in a here-document, where a variable might not be expanded.
_CASES_MARK = "%unearned-cases%"
# A report spells out the first kind, and a prompt would take the second for its history.
_ALTERED_ON_THE_WAY = re.compile(r"[^ -~\n]|![^ =\n]")
_ACTS_ON_THE_SHELL = re.compile(r"[;&|<(\n]|^\s*(\.|source|eval|exec|cd|exit|set|trap)\s")
_ESCAPES = {"\t": r"\t", "\n": r"\n", "'": r"\'", "\\": r"\\", "!": r"\041", "#": r"\043"}


def _can_be_pasted(text: str) -> bool:
    hazards = (_ALTERED_ON_THE_WAY, INLINE_COMMAND, LEADING_COMMAND)
    return not any(hazard.search(text) for hazard in hazards)


def _escaped(text: str) -> str:
    """A shell word for any text, on one line of plain ASCII."""
    chars = map(chr, os.fsencode(text))
    spelled = (_ESCAPES.get(c, c if " " <= c <= "~" else f"\\{ord(c):03o}") for c in chars)
    return f"$'{''.join(spelled)}'"


def shell_line(texts: Iterable[str]) -> str:
    return " ".join(shlex.quote(t) if _can_be_pasted(t) else _escaped(t) for t in texts)


@cache
def program() -> str:
    """How the user can start this program: their virtualenv need not be active."""
    if shutil.which("unearned"):
        return "unearned"
    home = str(Path(__file__).parents[3])
    setting = f"PYTHONPATH={shell_line([home])} " if "PYTHONPATH" in os.environ else ""
    return f"{setting}{shell_line([sys.executable])} -m unearned"


def _line_for(case: Case, command: str, export: str) -> str:
    """The command on the exported case. If it cannot be shown as it is, `eval` rebuilds it."""
    files = f"{export}/{shlex.quote(case.exported_folder)}"
    marked = f"{_CASES_MARK}/{case.exported_folder}"
    in_document = (shlex.quote(f"{marked}/{case.input}"), shlex.quote(marked))
    line = fill(command, f"{files}/{shlex.quote(case.input)}", files, in_document)
    if _can_be_pasted(line) and _CASES_MARK not in line:
        return line
    return "eval " + export.join(map(_escaped, line.split(_CASES_MARK)))


def reproduction(case: Case, command: str, source: CaseSource, folder: str | None) -> str:
    options = shell_line(source.export_options(case))
    variable = "EXPORTED_CASES" if "CASES" in command else "CASES"
    export = f'"${variable}"'
    lines = [
        f"{variable}=$(mktemp -d); {program()} export {export} {options}",
        _line_for(case, command, export),
    ]
    if folder:
        lines.insert(0, f"cd -- {shell_line([folder])} || exit")
    if folder or _ACTS_ON_THE_SHELL.search(unquoted(command)):
        # So that no `cd`, `exit` or `read` gets in the way of what is pasted next.
        lines = ["(", *lines, ") </dev/null"]
    return "\n".join(lines)
