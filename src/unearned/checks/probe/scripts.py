"""Tells the scripts that a step runs from the files that it checks."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from unearned.checks.isolation.programs import Call
from unearned.checks.probe.kinds import File, Role

_INTERPRETER = re.compile(r"python[\d.]*|node|(ba|da|k|z)?sh|ruby|perl|php|lua|tsx|ts-node")
# After one of these, an interpreter's file arguments are not scripts that it runs.
_NO_SCRIPT = ("-c", "-m", "-n", "-l", "--check", "--test", "--eval")
TAKES_A_VALUE = ("-W", "-X", "-o", "-eo", "-euo", "-r", "--require", "--import")
_COMMAND = re.compile(
    r"""(?:^|[;&|(`{]|\b(?:if|then|do|else|exec|xargs)\s|":\s*")[\s@!-]*(?:\w+=\S*\s+)*"""
    r"""(?:(?:source|\.)\s+["']?([\w./-]+)|["']?([\w.-]*/[\w./-]+))""",
    re.MULTILINE,
)
_TOOL_FOLDERS = ("tools", "scripts", "script", "ci", ".ci", "hack", "bin")


def is_interpreter(name: str) -> bool:
    return bool(_INTERPRETER.fullmatch(name))


def _script_of(call: Call) -> str | None:
    if not is_interpreter(call.name):
        return None
    for before, argument in zip(("", *call.arguments), call.arguments, strict=False):
        if argument in _NO_SCRIPT:
            return None
        if not argument.startswith("-") and before not in TAKES_A_VALUE:
            return os.path.join(call.folder, argument)
    return None


def _commands_in(text: str, folder: str) -> Iterator[str]:
    """The paths that stand where a shell expects a command, and those that it sources."""
    for sourced, started in _COMMAND.findall(text.replace("\\\n", " ")):
        path = os.path.join(folder, sourced or started)
        if sourced or os.access(path, os.X_OK):
            yield path


def with_scripts_marked(
    files: Sequence[File],
    calls: Iterable[Call],
    step: str,
    folder: str,
    root: str,
    text_of: Callable[[str], str],
) -> list[File]:
    """`files` are those that the step read. `folder` and `root` are paths of the copy."""
    by_path = {os.path.join(root, file.path): file for file in files}
    pending = [*filter(None, map(_script_of, calls)), *_commands_in(step, folder)]
    for path, file in by_path.items():
        if file.role is Role.BUILD:
            pending += _commands_in(text_of(file.path), os.path.dirname(path))
    scripts: set[File] = set()
    while pending:
        script = by_path.get(os.path.normpath(pending.pop()))
        if script and script not in scripts and script.role not in (Role.BUILD, Role.ENV):
            scripts.add(script)
            if script.language == "shell":
                pending += _commands_in(text_of(script.path), folder)
    # A test that is started by its name is still a test. A script that starts the tests is not.
    scripts = {
        each
        for each in scripts
        if each.role is not Role.TESTS or each.language == "shell" or "run" in each.path
    }
    # What lies beside a script is taken for a module of it. Shell scripts name theirs.
    homes = {
        (os.path.dirname(each.path), each.language)
        for each in scripts
        if each.language != "shell" and each.path.split("/")[0] in _TOOL_FOLDERS
    }
    return [
        file._replace(role=Role.SCRIPT)
        if file in scripts or (os.path.dirname(file.path), file.language) in homes
        else file
        for file in files
    ]
