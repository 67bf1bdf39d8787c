"""Settings that still parse, and say nothing."""

import os
import re
from collections.abc import Iterator, Sequence

from unearned.checks.accidents.fault import Fault, Rule, fault_of
from unearned.checks.accidents.tree_faults import is_a_fixture
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.model.cases import ERROR_BODY
from unearned.checks.model.edits import Edit, Overwrite, Replace, Splice

_MOST_FILES = 3
_MOST_BYTES = 1 << 20
_FORMATS = ("json", "yaml", "toml", "ini", "cfg", "conf")
SHARED_FILES = ("pyproject.toml", "setup.cfg")  # by a build and by many tools
_KEY = re.compile(r"""(?m)(?:^[ \t]*\[\[?|^[ \t]*|")([A-Za-z][\w-]{3,})(?:\]|"?[ \t]*[=:][ \t]*)""")
_HOLDS_RULES = re.compile(r"(?i)rule|pattern|check|command|hook|polic|deny|forbid|ban|block|requir")
_ONLY_LOOSENS = re.compile(r"(?i)allow|ignore|exclu|skip|except|^(name|version|description|title)$")
_IN_BRACKETS = re.compile(r""""(?>[^"\\]|\\.)*+"|'[^'\n]*+'|[][{}]""")


def _end_of_a_list(text: str, start: int) -> int | None:
    """Of the value that starts there: in brackets, or on lines of its own that are set in."""
    if text.startswith(("[", "{"), start):
        depth = 0
        for mark in _IN_BRACKETS.finditer(text, start):
            depth += (mark[0] in "[{") - (mark[0] in "]}")
            if not depth:
                return mark.end()
        return None
    line = text[text.rfind("\n", 0, start) + 1 : start]
    indent = line[: len(line) - len(line.lstrip())]
    block = re.compile(rf"(?:\r?\n{indent}(?:[ \t]+|- )[^\r\n]*)+").match(text, start)
    return block and block.end()


def _main_key(seen: Observation, file: File, text: str) -> re.Match[str] | None:
    """A known tool's own, or else the one that sounds like rules, or the first with a list."""
    keys, name = list(_KEY.finditer(text)), os.path.basename(file.path)
    is_shared = name in SHARED_FILES
    for tool in (tool for tool in seen.tools if tool.main_key):
        if re.search(tool.settings, text if is_shared else name):
            return next((key for key in keys if key[1] == tool.main_key), None)
    if is_shared or (file.role is not Role.RULES and any(tool.defect for tool in seen.tools)):
        return None
    keys = [key for key in keys if not _ONLY_LOOSENS.search(key[1])]
    likely = [key for key in keys if _HOLDS_RULES.search(key[1])]
    if file.role is not Role.PLAIN:
        likely += [key for key in keys if _end_of_a_list(text, key.end())]
        likely += [key for key in keys if not key[0].endswith("]")]
    return next(iter(likely), None)


def _ways_to_silence(seen: Observation, file: File) -> Iterator[tuple[str, str, Edit]]:
    path = file.path
    if file.role is Role.SCHEMA:
        accident = f"{path} holds a server's error in place of the schema"
        yield "schema_replaced", accident, Overwrite((path,), (ERROR_BODY,))
        return
    text = seen.content_of(path, _MOST_BYTES).decode("latin-1")  # so that places are in bytes
    key = _main_key(seen, file, text)
    if key is None:
        return
    name, start = key[1], key.end()
    wrong = name[:-2] + name[-1]
    yield "key_misspelt", f"`{name}` in {path} is misspelt as `{wrong}`", Replace(path, name, wrong)
    # A known tool is told to do nothing by an empty list, and is right to obey.
    end = _end_of_a_list(text, start)
    if end and not any(tool.defect or tool.main_key for tool in seen.tools):
        empty = {"[": "[]", "{": "{}"}.get(text[start], " []" if file.language == "yaml" else "")
        edit = Splice(path, start, empty, end - start)
        yield "list_emptied", f"`{name}` in {path} is empty", edit


def dead_settings_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    checked = {trial.defect.file.kind for trial in rejected}
    roles = (Role.SCHEMA, Role.RULES, Role.CONFIG, Role.PLAIN)
    files = [
        file
        for file in seen.read
        if file.role in roles and file.language in _FORMATS and not is_a_fixture(file)
        if file.role is not Role.PLAIN or file.kind not in checked
    ]
    count = 0
    for file in sorted(files, key=lambda each: roles.index(each.role)):
        left = (trial.defect for trial in rejected if file.path not in trial.defect.paths)
        defects = tuple(defect for defect in left if not defect.crude)
        ways = list(_ways_to_silence(seen, file)) if defects and count < _MOST_FILES else []
        count += bool(ways)
        for kind, accident, edit in ways:
            fault = fault_of(kind, file.path, accident, defects, edit)
            yield fault._replace(rule=Rule.ALL_MISSED, culprit=file.path)
