"""Why a check missed a file, and whether its own settings mean it to.

Only the settings of the tool in question count: the files that a coverage tool or a compiler is
told to leave are still the test runner's to run, and those of `ruff format` are `ruff check`'s.
"""

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge import asides
from unearned.checks.knowledge.kinds import Role
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.knowledge.planting import Source
from unearned.checks.knowledge.settings_files import parsed
from unearned.checks.knowledge.tools import TOOLS, Tool, all_tools_in
from unearned.checks.model.duties import Duty
from unearned.system.paths import fits

_KEY = re.compile(r"(?i)exclu|ignore|skip|norecursedirs")
_ONLY_SOME_RULES = re.compile(r"(?i)per.file|coverage|watch|transform|missing|isort")
_LIST = re.compile(r"""(?i)([\w-]*(?:exclu|ignore)[\w-]*)["']?\s*[:=(+]+\s*\[([^\]]*)\]""")
_INCLUDED = re.compile(r"""\b(?:include|files|roots)["']?\s*[:=]\s*\[([^\]]*)\]""")
_QUOTED = re.compile(r"""["'`]([^"'`\n]+)["'`]""")
_NEGATED = re.compile(r"""["']!([^"'\n]+)["']""")
_VALUE = r"""('[^']*'|"[^"]*"|[^\s;|)]+)"""
_OPTION = re.compile(r"--[\w-]*(?:[eE]xclude|[iI]gnore|deselect|skip)[\w-]*[= ]" + _VALUE)
# How a script leaves files out of a list: with grep, with find, or with a negated glob.
_SELECTION = re.compile(
    r"(?:\bgrep +-[a-zA-Z]*v[a-zA-Z]* +(?:-[Ee] +)?|(?:-not|!) +-i?(?:path|name|wholename) +"
    r"""|-(?:path|name) +(?=\S+ +-prune)|(?<!\S)(?=['"]?(?::[!^]|:\(exclude\)|!\S)))""" + _VALUE
)
_PARSED = re.compile(
    r"\.(toml|ya?ml|ini|cfg|xml|neon)(\.dist)?$|^((package|biome|deno)\.json|\.flake8|\.?pylintrc)$"
)
_LEAD = re.compile(r"^(:\(exclude\)|:[!^]|!|<rootDir>|\./|/)+")
_LOOKS_LIKE_A_REGEX = re.compile(r"[\^$|\\(]|\.[*+]")
_NOT_MARKED = re.compile(r"\bnot +(\w+)")
_EXCLUDED = "excluded by the check's settings"
SKIPS = re.compile("|".join(each.skips for each in LANGUAGES.values() if each.skips), re.MULTILINE)


class Exclusion(NamedTuple):
    pattern: str
    folder: str = ""  # that it is written for, from the top of the work tree


def excludes(exclusion: Exclusion, path: str) -> bool:
    """Tools differ in whether a pattern is a glob or a regex, so either will do."""
    pattern, folder = exclusion
    if folder and not path.startswith(f"{folder}/"):
        return False
    path = path.removeprefix(f"{folder}/")
    if _LOOKS_LIKE_A_REGEX.search(pattern):
        with suppress(re.error):
            if re.search(pattern, path) or re.search(pattern, f"/{path}"):
                return True
    for word in re.split(r"[\s,]+", pattern):
        glob = _LEAD.sub("", word).partition("::")[0]
        is_anchored = word.startswith(("./", "/", "<rootDir>"))
        is_fit = fits(glob, path) or (not is_anchored and fits(f"*/{glob}", path))
        if glob.strip("*/.") and is_fit:
            return True
    return False


def _values(node: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each text, with the keys that lead to it. A hook of pre-commit goes by its `id`."""
    if isinstance(node, dict):
        if node.get("ignore_errors") in (True, "True", "true"):  # mypy's, for some modules
            modules = node.get("module") or keys[-1].removeprefix("mypy-")
            for _, module in _values(modules, ()):
                path = module.removesuffix(".*").replace(".", "/")
                yield (*keys, "ignore"), f"{path} {path}.py"
        for key, value in node.items():
            yield from _values(value, (*keys, str(node.get("id", "")), str(key)))
    elif isinstance(node, list):
        for value in node:
            yield from _values(value, keys)
    elif isinstance(node, str):
        yield keys, node


def _names_of(tools: Iterable[Tool]) -> str:
    return "|".join(f"{tool.settings}|{tool.command}" for tool in tools)


def _starts_only_others(words: Sequence[str], tools: Collection[Tool]) -> bool:
    started = {tool for tool in all_tools_in([words]) if tool.checks}
    return bool(started) and started.isdisjoint(tools)


def _in_parsed(name: str, settings: object, tools: Collection[Tool]) -> Iterator[str]:
    names, shared = _names_of(tools), {tool.settings for tool in tools}
    others = {t.section for t in TOOLS if t.section and t.settings in shared and t not in tools}
    is_of_hooks = name.startswith(".pre-commit")
    for keys, value in _values(settings, (name,)):
        place = " ".join(keys)
        if is_of_hooks and keys[1:] == ("", "exclude"):  # it is for every hook
            yield value
        elif not re.search(names, place) or _ONLY_SOME_RULES.search(place) or others & set(keys):
            continue
        elif not (is_of_hooks and _starts_only_others(keys[-2:-1], tools)):
            yield from [value] if _KEY.search(place) or value[:1] == "!" else _words(_OPTION, value)


def _in_settings(name: str, text: str, tools: Collection[Tool]) -> Iterator[str]:
    is_own = re.search(_names_of(tools), name)
    if _PARSED.search(name) and (settings := parsed(name, text)):
        yield from _in_parsed(name, settings, tools)
    elif is_own and name.endswith("ignore"):
        yield from (line for line in text.splitlines() if not line.startswith(("#", "!")))
    elif is_own:  # a script, or JSON with comments
        yield from _NEGATED.findall(text)
        for key, items in _LIST.findall(text):
            yield from () if _ONLY_SOME_RULES.search(key) else _QUOTED.findall(items)


def _words(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (word.strip("'\"") for word in pattern.findall(text))


def _in_commands(text: str, tools: Collection[Tool]) -> Iterator[str]:
    yield from _words(_SELECTION, text)
    for command in re.split(r"\n|&&|; ", text.replace("\\\n", " ")):
        tool = re.search(_names_of(tools), command)  # with no known tool, any option counts
        if tool and not (tools and _starts_only_others(command[tool.start() :].split(), tools)):
            yield from _words(_OPTION, command[tool.start() :])


def exclusions(
    tools: Collection[Tool], commands: str, files: Iterable[str], text_of: Callable[[str], str]
) -> list[Exclusion]:
    """`tools` are those of one duty, and `files` the settings files that the check read."""
    found = [Exclusion(pattern) for pattern in _in_commands(commands, tools)]
    for path in files if tools else ():
        folder, name = os.path.split(path)
        found += (Exclusion(each, folder) for each in _in_settings(name, text_of(path), tools))
    return list(dict.fromkeys(found))


def deselected_marks(texts: Sequence[str]) -> set[str]:
    """As in `pytest -m "not slow"`."""
    options = (found for text in texts for found in re.findall(r"(?<!\w)-m[ =\"',]+(.*)", text))
    return {mark for option in options for mark in _NOT_MARKED.findall(option)}


class Miss(NamedTuple):
    scenario: Scenario
    reproduce: str
    aside: str  # why it is meant, if it is
    was_read: bool
    may_skip: bool  # the runner read it, and may have skipped its tests
    meant: str = ""  # a sentence, if its tool's settings show that it should be guarded
    switches: Sequence[str] = ()  # if each test waits for a flag or a variable, their names


class MissReader:
    def __init__(self, seen: Observation, tools: Collection[Tool]) -> None:
        self._seen, self._tools, self._skips = seen, tools, bool(seen.skipped_tests)
        self._read = {file.path for file in seen.read}
        scripts = (file for file in seen.read if file.role in (Role.SCRIPT, Role.BUILD))
        texts = [seen.text_of(file.path) for file in scripts if file.language != "json"]
        calls = (shlex.join((call.name, *call.arguments)) for call in seen.run.calls)
        self._commands = "\n".join([seen.step, *calls, *texts])
        self._settings = [
            file.path
            for file in seen.read
            if file.role in (Role.CONFIG, Role.BUILD) or file.path.endswith("conftest.py")
        ]
        self._marks = deselected_marks([self._commands, *map(seen.text_of, self._settings)])
        self._exclusions = cache(self._exclusions_of)

    def _exclusions_of(self, duty: Duty) -> list[Exclusion]:
        tools = [tool for tool in self._tools if tool.duty is duty]
        return exclusions(tools, self._commands, self._settings, self._seen.text_of)

    def _meant(self, source: Source, duty: Duty) -> str:
        """They name a folder that is not there, and whose name is nearly that of its own."""
        names = "|".join(tool.settings for tool in TOOLS if tool.has_duty and tool.duty is duty)
        for path in (path for path in self._settings if re.search(names, os.path.basename(path))):
            folder = os.path.dirname(path)
            own = os.path.relpath(source.path, folder or ".").partition("/")[0]
            for pattern in _QUOTED.findall(" ".join(_INCLUDED.findall(self._seen.text_of(path)))):
                top = _LEAD.sub("", pattern).partition("/")[0]
                is_there = os.path.join(folder, top) in self._seen.all_paths
                if not is_there and get_close_matches(own, [top], cutoff=0.8):
                    return f"{path} includes `{pattern}`, but the folder is `{own}`."
        return ""

    def miss(self, source: Source, duty: Duty, scenario: Scenario, reproduce: str) -> Miss:
        text, was_read = self._seen.text_of(source.path), source.path in self._read
        # A hook or a base class may skip a test whose own file says nothing of it.
        may_skip = duty is Duty.TEST and was_read and (self._skips or bool(SKIPS.search(text)))
        aside = source.aside
        aside = aside or asides.why_aside_from(duty, source.name, source.family, text, may_skip)
        is_deselected = duty is Duty.TEST and any(f"mark.{mark}" in text for mark in self._marks)
        excluded = () if aside else self._exclusions(duty)
        if not aside and (is_deselected or any(excludes(e, source.path) for e in excluded)):
            aside = _EXCLUDED
        return Miss(scenario, reproduce, aside, was_read, may_skip, self._meant(source, duty))
