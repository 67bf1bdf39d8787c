"""A test, a make target or a package script is renamed, and the step that names it is not."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from unearned.checks.accidents.fault import Fault, fault_of
from unearned.checks.accidents.machine_faults import one_for_each_catcher
from unearned.checks.guards.defects.defect import Trial
from unearned.checks.guards.make import goals_by_makefile
from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.model.edits import Edit, Replace, Splice
from unearned.checks.tasks.file_names import PACKAGE
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS, STARTERS

_MOST_NAMES = 3
_MOST_TESTS_RENAMED = 50
_MOST_COMMANDS = 20  # later ones are started by the tests themselves
_PICK_NO_TESTS = (BASE_PROGRAMS | BUILT_INS | {"git"}) - STARTERS
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_FILTERS = re.compile(
    r"(?i)--?([kmtgf]|run|grep|filter|only|match|tests?|(test-?)?name(-?pattern)?)"
)
_NO_NAMES = ("test", "tests", "not", "and")
_TEST_PREFIX = re.compile("test_?|Test")

Renaming = tuple[str, str, list[Edit]]  # the name, what it is the name of, and the edits


def _filter_words(words: Sequence[str]) -> Iterator[str]:
    """The names, or parts of names, by which one command may pick its tests."""
    is_cargo = words[:2] == ("cargo", "test")
    for before, word in pairwise(words[1:] if is_cargo else words):
        option, equals, value = word.partition("=")
        if _FILTERS.fullmatch(before) or (equals and _FILTERS.fullmatch(option)):
            yield from re.findall(r"\w{3,}", value or word)
        elif "::" in word:
            yield word.rpartition("::")[2]
        elif re.fullmatch(r"\w+" if is_cargo else r"([\w.]+\.)?\w+_\w+", word):
            yield word.rpartition(".")[2]


def _renamed_test(name: str, word: str, number: int) -> str:
    """It is still a test, and still has a name of its own."""
    new = name.replace(word, f"renamed{number or ''}")
    prefix = _TEST_PREFIX.match(name)
    return prefix[0] + new if prefix and not new.startswith(prefix[0]) else new


def _of_tests(seen: Observation) -> Iterator[Renaming]:
    commands = [each for each in seen.commands if each and each[0] not in _PICK_NO_TESTS]
    found = (word for each in commands[:_MOST_COMMANDS] for word in _filter_words(each))
    words = [word for word in dict.fromkeys(found) if word.lower() not in _NO_NAMES]
    files = [f for f in seen.read if f.language in LANGUAGES and f.is_checkable] if words else []
    names = {
        (file.path, "".join(found))
        for file in files
        if (pattern := LANGUAGES[file.language].test_names)
        for found in re.findall(pattern, seen.text_of(file.path))
    }
    renamed: list[object] = []  # two words of one filter may pick the same tests
    for word in words:
        # The longest first, since one name may be the start of another.
        own = [(path, name) for path, name in names if word in name]
        own.sort(key=lambda each: (-len(each[1]), each))
        if 0 < len(own) <= _MOST_TESTS_RENAMED and own not in renamed:
            renamed.append(own)
            edits: list[Edit] = []
            for at, (path, name) in enumerate(own):
                edits.append(Replace(path, name, _renamed_test(name, word, at)))
            yield word, "each test that it picks by", edits


def _of_targets(seen: Observation) -> Iterator[Renaming]:
    """The Makefile itself is kept in order: its rules and its `.PHONY` get the new name."""
    for path, _, goals in goals_by_makefile(seen):
        content = seen.content_of(path, -1)
        heads = list(re.finditer(rb"(?m)^[^\t#=\n][^=#\n]*:(?:[^=#;\n]|\\\n)*", content))
        for goal in (goal for goal in goals if re.fullmatch(r"\w[\w-]*", goal, re.ASCII)):
            pattern = re.compile(rb"(?<![^\s:])" + goal.encode() + rb"(?![^\s:])")
            ends = [hit.end() for head in heads for hit in pattern.finditer(content, *head.span())]
            if ends:
                yield goal, "the make target", [Splice(path, at, "-renamed") for at in ends[::-1]]


def _of_scripts(seen: Observation) -> Iterator[Renaming]:
    commands = (words for words in seen.commands if words[:1] and words[0] in _PACKAGE_MANAGERS)
    packages = [file.path for file in seen.read if os.path.basename(file.path) == PACKAGE]
    for word in dict.fromkeys(word for command in commands for word in command[1:]):
        key = re.compile(rf'"scripts"\s*:\s*\{{(?:"(?>[^"\\]|\\.)*+"|[^"}}])*?"{re.escape(word)}":')
        if paths := [path for path in packages if key.search(seen.text_of(path))]:
            edits: list[Edit] = [Replace(p, f'"{word}":', f'"{word}-renamed":') for p in paths]
            yield word, "the package script", edits


def stale_name_faults(seen: Observation, rejected: Sequence[Trial]) -> Iterator[Fault]:
    renamings = [*_of_tests(seen), *_of_targets(seen), *_of_scripts(seen)]
    for name, what, edits in renamings[:_MOST_NAMES]:
        accident = f"{what} `{name}` is renamed, and the step is not changed"
        fault = fault_of("name_stale", name, accident, one_for_each_catcher(rejected), *edits)
        yield fault._replace(advice="Drop `--if-present`." if "--if-present" in seen.step else "")
