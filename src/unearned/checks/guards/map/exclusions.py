"""What a check's own settings leave out. Such a miss is meant.

Only the settings of the tool in question count: the files that a coverage tool or a compiler is
told to leave are still the test runner's to run.
"""

import configparser
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from unearned.errors import UnearnedError
from unearned.system.paths import fits
from unearned.system.yaml_subset import parse_yaml

_KEY = re.compile(r"(?i)exclu|ignore|skip|norecursedirs")
_ONLY_SOME_RULES = re.compile(r"(?i)per.file|coverage|watch|transform|missing|isort")
_LIST = re.compile(r"""(?i)([\w-]*(?:exclu|ignore)[\w-]*)["']?\s*[:=(+]+\s*\[([^\]]*)\]""")
_QUOTED = re.compile(r"""["'`]([^"'`\n]+)["'`]""")
_NEGATED = re.compile(r"""["']!([^"'\n]+)["']""")
_VALUE = r"""('[^']*'|"[^"]*"|[^\s;|)]+)"""
_OPTION = re.compile(r"--[\w-]*(?:[eE]xclude|[iI]gnore|deselect|skip)[\w-]*[= ]" + _VALUE)
# How a script leaves files out of a list: with grep, with find, or with a negated glob.
_SELECTION = re.compile(
    r"(?:\bgrep +-[a-zA-Z]*v[a-zA-Z]* +(?:-[Ee] +)?|(?:-not|!) +-i?(?:path|name|wholename) +"
    r"""|-(?:path|name) +(?=\S+ +-prune)|(?<!\S)(?=['"]?(?::[!^]|:\(exclude\)|!\S)))""" + _VALUE
)
_LEAD = re.compile(r"^(:\(exclude\)|:[!^]|!|<rootDir>|\./|/)+")
_LOOKS_LIKE_A_REGEX = re.compile(r"[\^$|\\(]|\.[*+]")
_NOT_MARKED = re.compile(r"\bnot +(\w+)")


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
        if glob.strip("*/.") and (
            fits(glob, path) or (not is_anchored and fits(f"*/{glob}", path))
        ):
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


def _parsed(name: str, text: str) -> object:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith((".yaml", ".yml")):
        return parse_yaml(text, name)
    if name == "package.json":
        return json.loads(text)
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _in_shared_file(name: str, text: str, tools: str) -> Iterator[str]:
    with suppress(ValueError, RecursionError, configparser.Error, UnearnedError):
        for keys, value in _values(_parsed(name, text), (name,)):
            is_for_every_hook = name.startswith(".pre-commit") and keys[1:] == ("", "exclude")
            place = " ".join(keys)
            if is_for_every_hook or (
                re.search(tools, place) and not _ONLY_SOME_RULES.search(place)
            ):
                yield from [value] if _KEY.search(place) else _words(_OPTION, value)


def _in_settings(name: str, text: str, tools: str) -> Iterator[str]:
    if re.search(r"\.(toml|ya?ml|ini|cfg)$|^(package\.json|\.flake8|\.?pylintrc)$", name):
        yield from _in_shared_file(name, text, tools)
    elif re.search(tools, name) and name.endswith("ignore"):
        yield from (line for line in text.splitlines() if not line.startswith(("#", "!")))
    elif re.search(tools, name):  # a script, or JSON with comments
        yield from _NEGATED.findall(text)
        for key, items in _LIST.findall(text):
            yield from () if _ONLY_SOME_RULES.search(key) else _QUOTED.findall(items)


def _words(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (word.strip("'\"") for word in pattern.findall(text))


def _in_commands(text: str, tools: str) -> Iterator[str]:
    yield from _words(_SELECTION, text)
    for line in text.replace("\\\n", " ").splitlines():
        if tool := re.search(tools, line):
            yield from _words(_OPTION, line[tool.start() :])


def exclusions(
    tools: str, commands: str, settings_files: Iterable[str], text_of: Callable[[str], str]
) -> list[Exclusion]:
    """`tools` is a pattern for their names."""
    found = [Exclusion(pattern) for pattern in _in_commands(commands, tools)]
    for path in settings_files if tools else ():
        folder, name = os.path.split(path)
        found += (Exclusion(each, folder) for each in _in_settings(name, text_of(path), tools))
    return list(dict.fromkeys(found))


def deselected_marks(texts: Sequence[str]) -> set[str]:
    """As in `pytest -m "not slow"`."""
    options = (found for text in texts for found in re.findall(r"(?<!\w)-m[ =\"',]+(.*)", text))
    return {mark for option in options for mark in _NOT_MARKED.findall(option)}
