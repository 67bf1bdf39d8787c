"""What a probe cannot see of a step: programs that evade the wrappers, and installed sources."""

import os
import re
from collections.abc import Iterator, Sequence

from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.isolation.programs import named_programs
from unearned.checks.isolation.tree import Tree
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import Role
from unearned.system.shell.commands import commands_in, without_comments
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS

_SETS_PATH = re.compile(r"(?<![\w$])PATH\+?=([^\s;&|]*)")
_CLEARS_PATH = re.compile(r"\benv +(-i|--ignore-environment|-u *PATH)\b|\bunset +PATH\b")
_ASSIGNMENT = re.compile(r"""(?<![\w$-])(\w+)=["']?([^\s;&|"']+)""")
_FUNCTION = re.compile(r"([\w-]+)\s*\(\)|\bfunction\s+([\w-]+)")
_RUNS_THE_CODE = ("failing_test:", "load_error:")


def _sets_path(text: str, watched: tuple[str, ...]) -> bool:
    """To a folder that has no wrappers."""
    values = (re.sub("[\"']", "", value) for value in _SETS_PATH.findall(text))
    folders = {folder for value in values for folder in value.split(":")} - {"", "$PATH", "${PATH}"}
    return bool(_CLEARS_PATH.search(text)) or any(not each.endswith(watched) for each in folders)


def _takes_in_settings(text: str, own_files: tuple[str, ...]) -> bool:
    """From a file or a command that we have not read, such as another virtualenv's `activate`."""
    for command in commands_in(text):
        is_sourcing = command.words[0] in ("source", ".")
        if command.words[0] == "eval" or (is_sourcing and not command.script.endswith(own_files)):
            return True
    return False


def _names_of_programs(text: str) -> set[str]:
    names = {command.program for command in commands_in(text)}
    functions = {"".join(groups) for groups in _FUNCTION.findall(text)}
    return {name for name in names if re.fullmatch(r"\w[\w.+-]*", name)} - functions - BUILT_INS


def why_programs_are_unseen(tree: Tree, seen: Observation, trials: Sequence[Trial]) -> str | None:
    """It goes by the step's text and its shell scripts. What other programs start is theirs."""
    scripts = [file for file in seen.read if file.kind == ("shell", Role.SCRIPT)]
    text = without_comments("\n".join([tree.step, *(seen.text_of(file.path) for file in scripts)]))
    runs = (seen.run, *(trial.run for trial in trials))
    known = {call.name for run in runs for call in run.calls} | BASE_PROGRAMS
    bins = tuple(f"{os.path.basename(each)}/bin" for each in tree.inventory.virtualenvs)
    if _sets_path(text, (*bins, "node_modules/.bin")):
        return "it sets PATH itself. Give it that PATH with --env (`env` in an audit) instead"
    own_files = (*(os.path.basename(f.path) for f in seen.read), *(f"{b}/activate" for b in bins))
    if _takes_in_settings(text, own_files) and (names := _names_of_programs(text) - known):
        return (
            f"it names {min(names)}, which was not seen to start, and it may set a PATH of its "
            "own. If it activates an environment outside the repository, do that before the probe"
        )
    if not any(re.search("[/$~]", command.program) for command in commands_in(text)):
        return None  # none is started by its path, which spares a look into the sandbox
    variables = tree.variables | dict(_ASSIGNMENT.findall(text))
    named = tree.look(lambda: named_programs(text, variables, tree.folder, [tree.root]))
    for path in named.values():
        if os.path.basename(path) not in known:
            return f"it starts {path} by that path. Start it by its name instead"
    return None


def _installed_paths(seen: Observation, paths: Sequence[str]) -> Iterator[str]:
    """Those that end as a module of the installed copy does."""
    for path in paths:
        parts = path.split("/")
        if any("/".join(parts[at:]) in seen.installs.snapshot for at in range(len(parts))):
            yield path


def source_imported_from_elsewhere(seen: Observation, rejected: Sequence[Trial]) -> str | None:
    """A source file, if the step runs tests that import the project, and reads none of it."""
    defects = [trial.defect for trial in rejected]
    runs_code = any(each.is_users or each.name.startswith(_RUNS_THE_CODE) for each in defects)
    read = [file.path for file in seen.read if file.language == "python"]
    if not seen.installs.snapshot or not runs_code or any(_installed_paths(seen, read)):
        return None
    packages = {re.escape(re.split("[/.]", module)[0]) for module in seen.installs.snapshot}
    imports_it = re.compile(rf"(?m)^\s*(from|import)\s.*\b({'|'.join(sorted(packages))})\b").search
    if not any(imports_it(seen.text_of(path)) for path in read):
        return None
    sources = [file.path for file in seen.unread if file.kind == ("python", Role.PLAIN)]
    return next(_installed_paths(seen, sources), None)


def is_in_unread_python(seen: Observation, defect: Defect) -> bool:
    read = {file.path for file in seen.read}
    return all(file.language == "python" and file.path not in read for file in defect.files)
