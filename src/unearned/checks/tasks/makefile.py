"""What `make TARGET` may run, read from the text alone: even `make -n` runs `$(shell ...)`.

Where make would choose, as between the branches of an `ifeq`, every choice is taken.
"""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from unearned.checks.model.location import Location
from unearned.checks.tasks.file_names import MAKEFILES
from unearned.system.files import read_text

_LINE = re.compile(r"(?>\\\n|.)*+\n?")
_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}|[?+!])=\s*(.*)")
_DEFINE = re.compile(r"(?:(?:export|override)\s+)*define\s+([\w.-]+)")
_INCLUDE = re.compile(r"(-|s)?include\s+(.*)")
_DIRECTIVE = re.compile(r"ifn?eq|else |\$[({](shell|eval|warning|error|info|if|foreach|call) ")
# These put a name together from parts, so it could be that of any target.
_MAKES_NAMES = re.compile(r"\$[({](addprefix|addsuffix|foreach|join|subst)\s")
_RULE = re.compile(r"((?>\$[({][^)}]*+[)}]|[^:=])++)::?([^;]*);?(.*)")
_REFERENCE = re.compile(r"\$\$|\$[({](?:call\s+)?([\w.-]+)(?:[)}]|(?=[,:]))")
_MOST_EXPANDED = 200_000  # characters of a text, since variables can multiply it


class Rule(NamedTuple):
    targets: str
    prerequisites: str
    recipe: list[str]
    location: Location


def makefile_in(folder: str) -> str | None:
    paths = (os.path.normpath(os.path.join(folder, name)) for name in MAKEFILES)
    return next(filter(os.path.isfile, paths), None)


def _logical_lines(path: str) -> Iterator[tuple[int, str]]:
    number = 1
    for line in _LINE.findall(read_text(Path(path)).replace("\r\n", "\n")):
        yield number, line.replace("\\\n", " ").rstrip()
        number += line.count("\n")


class Makefile:
    def __init__(self, path: str, folder: str) -> None:
        self._folder = folder
        self._values: dict[str, list[str]] = defaultdict(list, MAKE=["make"], CURDIR=["."])
        self._rules: list[Rule] = []
        self._files: list[str] = []
        self._at_start: list[str] = []  # lines that run a shell whatever the target
        self.unread: list[str] = []  # includes that were not found
        self.unfollowed: list[str] = []  # functions that made prerequisites of what was `reached`
        self._read(path)
        self._by_target: dict[str, list[Rule]] = defaultdict(list)
        for rule in self._rules:
            for target in self._expanded(rule.targets).split():
                self._by_target[target].append(rule)

    def _include(self, names: str, is_optional: bool) -> None:
        for name in self._expanded(names).split():
            paths = glob.glob(os.path.join(glob.escape(self._folder), name))
            if not paths and not is_optional:
                self.unread.append(name)
            for path in map(os.path.normpath, sorted(paths)):
                if path not in self._files:
                    self._read(path)

    def _assign(self, name: str, operator: str, value: str) -> None:
        self._values[name].append(value)
        if operator == "!" or (operator.startswith(":") and "shell " in value):
            self._at_start.append(value)

    def _read(self, path: str) -> None:
        self._files.append(path)
        recipe: list[str] | None = None
        lines = _logical_lines(path)
        for number, whole in lines:
            line = whole.partition("#")[0].strip()
            if whole.startswith("\t") and recipe is not None:
                recipe.append(whole)
            elif defined := _DEFINE.match(line):
                for _, inner in lines:
                    if inner.strip().startswith("endef"):
                        break
                    self._values[defined[1]].append(f"\n{inner}\n")
            elif assignment := _ASSIGNMENT.fullmatch(line):
                self._assign(*assignment.groups())
            elif include := _INCLUDE.fullmatch(line):
                self._include(include[2], is_optional=bool(include[1]))
            elif _DIRECTIVE.match(line):
                self._at_start.append(line)
            elif rule := _RULE.fullmatch(line):
                if own_variable := _ASSIGNMENT.fullmatch(rule[2].strip()):
                    self._assign(*own_variable.groups())
                else:
                    recipe = [rule[3]]
                    self._rules.append(Rule(rule[1], rule[2], recipe, Location(path, number)))

    def _expanded(self, text: str) -> str:
        """A variable stands for all of its values. One that has none is left for the shell."""
        room = _MOST_EXPANDED

        def expand(text: str, within: frozenset[str]) -> str:
            def value(reference: re.Match[str]) -> str:
                nonlocal room
                name = reference[1]
                if name is None:
                    return "$"
                if name in within or name not in self._values:
                    return f"${{{name}}}"
                values = " ".join(dict.fromkeys(self._values[name]))
                room -= len(values) + 1
                if room < 0:
                    raise RecursionError
                return expand(values, within | {name})

            return _REFERENCE.sub(value, text)

        return expand(text, frozenset())

    def targets(self) -> dict[str, Location]:
        """Those that a person can name, in order, each at the first rule that has a recipe."""
        return {
            target: max(rules, key=lambda rule: len(rule.recipe) > 1).location
            for target, rules in self._by_target.items()
            if re.fullmatch(r"\w[\w./-]*", target)
        }

    def phony(self) -> set[str]:
        rules = self._by_target.get(".PHONY", ())
        return set(self._expanded(" ".join(rule.prerequisites for rule in rules)).split())

    def default_goals(self) -> list[str]:
        named = self._expanded(" ".join(self._values.get(".DEFAULT_GOAL", ()))).split()
        return named or list(self.targets())[:1]

    def _rules_for(self, target: str) -> list[Rule]:
        rules = list(self._by_target.get(target, ()))
        for pattern, more in self._by_target.items():
            start, percent, end = pattern.partition("%")
            # What a function or another pattern gives is not known, so any pattern may fit it.
            is_unknown = any(mark in target for mark in "$%")
            if percent and (is_unknown or (target.startswith(start) and target.endswith(end))):
                rules += more
        return rules

    def has(self, target: str) -> bool:
        return bool(self._rules_for(target))

    def reached(self, goals: Iterable[str]) -> dict[str, str]:
        """The recipe of each target that the goals need. Under "" is what any goal runs."""
        recipes = {"": self._expanded("\n".join(self._at_start))}
        # make also brings its own files up to date.
        own_files = (os.path.relpath(path, self._folder) for path in self._files)
        pending = [*goals, *own_files]
        while pending:
            target = pending.pop()
            if target not in recipes and (rules := self._rules_for(target)):
                lines = (line.lstrip("\t @+-") for rule in rules for line in rule.recipe)
                recipes[target] = self._expanded("\n".join(lines))
                needed = self._expanded(" ".join(rule.prerequisites for rule in rules))
                self.unfollowed += _MAKES_NAMES.findall(needed)
                pending += re.findall(r"[^\s,()|:]+", needed)
        return recipes
