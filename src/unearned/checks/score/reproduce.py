"""The shell lines with which a user runs one case by hand."""

import re
import shlex

from unearned.checks.model.cases import Case
from unearned.checks.score.selection import CaseSource
from unearned.system.secrets import masked
from unearned.system.shell.quoting import can_be_pasted, escaped, program, shell_line
from unearned.system.shell.syntax import fill, unquoted

# Stands for the export's folder in a here-document, where a variable might not be expanded.
_CASES_MARK = "%unearned-cases%"
_ACTS_ON_THE_SHELL = re.compile(r"[;&|<(\n]|^\s*(\.|source|eval|exec|cd|exit|set|trap)\s")


def _line_for(case: Case, command: str, export: str) -> str:
    """The command on the exported case. If it cannot be shown as it is, `eval` rebuilds it."""
    files = f"{export}/{shlex.quote(case.exported_folder)}"
    marked = f"{_CASES_MARK}/{case.exported_folder}"
    in_document = (shlex.quote(f"{marked}/{case.input}"), shlex.quote(marked))
    line = fill(masked(command), f"{files}/{shlex.quote(case.input)}", files, in_document)
    if can_be_pasted(line) and _CASES_MARK not in line:
        return line
    return "eval " + export.join(map(escaped, line.split(_CASES_MARK)))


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
