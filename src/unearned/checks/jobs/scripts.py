"""Tells the scripts that a step runs from the files that it checks."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from unearned.checks.isolation.scenario import Call
from unearned.checks.knowledge.kinds import File, Role
from unearned.system.shell.commands import commands_in, script_and_operands, words_of_name

_TOOL_FOLDERS = ("tools", "scripts", "script", "ci", ".ci", "hack", "bin")
_NO_SCRIPTS = (Role.BUILD, Role.ENV, Role.GENERATED)
_RECIPE_PREFIX = re.compile(r"^\t[ @+-]*", re.MULTILINE)
_JSON_VALUE = re.compile(r'":\s*"((?>[^"\\]|\\.)*+)"')
_RUNNER_WORDS = frozenset({"run", "runner", "runtests", "runtest", "runall"})
_HOLDS_A_TEST = re.compile(r"\bassert|\bdef test|(?<![\w.])(it|test)\(")


def _started_by(text: str, folder: str) -> Iterator[str]:
    """The files that a shell text sources, or starts by their paths."""
    for command in commands_in(text):
        if command.words[0] in ("source", "."):
            yield os.path.join(folder, command.script)
        elif "/" in command.program:
            yield os.path.join(folder, command.program)


def shell_lines_of(build_file: File, text: str) -> str:
    if build_file.language == "json":
        return "\n".join(_JSON_VALUE.findall(text))
    return _RECIPE_PREFIX.sub("", text)


def _is_a_test(script: File, text_of: Callable[[str], str]) -> bool:
    """A test that is started by its name is still a test. A script that starts the tests is not."""
    if script.role is not Role.TESTS or script.language == "shell":
        return False
    if _RUNNER_WORDS.isdisjoint(words_of_name(os.path.basename(script.path))):
        return True
    return bool(_HOLDS_A_TEST.search(text_of(script.path)))


def with_scripts_marked(
    files: Sequence[File],
    calls: Iterable[Call],
    step: str,
    folder: str,
    root: str,
    text_of: Callable[[str], str],
) -> list[File]:
    """`files` are those that the step read. `folder` and `root` are as the step sees them."""
    by_path = {os.path.join(root, file.path): file for file in files}
    pending = list(_started_by(step, folder))
    for call in calls:
        for script_word in script_and_operands(call.name, call.arguments)[:1]:
            pending.append(os.path.join(call.folder, script_word))
    for path, file in by_path.items():
        if file.role is Role.BUILD:
            lines = shell_lines_of(file, text_of(file.path))
            pending += _started_by(lines, os.path.dirname(path))
    scripts: set[File] = set()
    while pending:
        script = by_path.get(os.path.normpath(pending.pop()))
        if script and script not in scripts and script.role not in _NO_SCRIPTS:
            scripts.add(script)
            if script.language == "shell":
                pending += _started_by(text_of(script.path), folder)
    scripts = {each for each in scripts if not _is_a_test(each, text_of)}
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
