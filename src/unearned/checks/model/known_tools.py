"""The tools that are known by name: what each is for, and in which languages."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from unearned.checks.model.duties import Duty
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS, STARTERS


class Tool(NamedTuple):
    command: str  # a pattern for the first words that start it
    duty: Duty
    family: str  # of languages
    settings: str  # a pattern for the names of its settings files, or of its part of a shared one


def _tools(duty: Duty, family: str, *names: str | tuple[str, str]) -> list[Tool]:
    pairs = ((name, name) if isinstance(name, str) else name for name in names)
    return [Tool(command, duty, family, settings) for command, settings in pairs]


TOOLS = (
    *_tools(Duty.TEST, "python", (r"py\.?test", "pytest|conftest"), "unittest", "nose2", "stestr"),
    *_tools(Duty.TYPE, "python", "d?mypy", "(based)?pyright", ("ty", r"\bty\b"), "pyrefly"),
    *_tools(Duty.LINT, "python", ("ruff(?![ -]format)", "ruff"), "flake8", "pylint", "pyflakes"),
    *_tools(
        Duty.FORMAT,
        "python",
        ("ruff[ -]format", "ruff"),
        "black",
        "yapf",
        "autopep8",
        "pycodestyle",
    ),
    *_tools(
        Duty.TEST,
        "javascript",
        *(("_?mocha", "mocha"), "jest", ("vitest", "vite"), "jasmine", "borp", "uvu"),
        *(("ava", r"\bava\b"), ("tape?", r"\btap"), ("playwright test", "playwright")),
        (r"(node|tsx)( \S+)*? --test|(bun|deno) test", "deno"),
    ),
    *_tools(Duty.TYPE, "javascript", ("(vue-)?tsc|tsgo", "tsconfig"), ("deno check", "deno")),
    *_tools(
        Duty.LINT,
        "javascript",
        *("eslint", "oxlint", "jshint", "tslint", ("(semi|ts-)?standard", "standard")),
        *(("xo", r"\bxo\b"), ("biome (lint|check|ci)", "biome"), ("deno lint", "deno")),
    ),
    *_tools(
        Duty.FORMAT,
        "javascript",
        *("prettier", "dprint", "oxfmt", ("biome (format|check|ci)", "biome")),
        ("deno fmt", "deno"),
    ),
    *_tools(Duty.TEST, "bats", "bats"),
    *_tools(Duty.LINT, "shell", "shellcheck"),
    *_tools(Duty.FORMAT, "shell", "shfmt"),
    *_tools(Duty.TEST, "go", "go test", "gotestsum"),
    *_tools(Duty.LINT, "go", "go vet", "staticcheck", ("golangci-lint", "golangci")),
    *_tools(Duty.FORMAT, "go", "gofmt", "go fmt", "gofumpt", "goimports"),
    *_tools(Duty.TEST, "rust", (r"cargo( \+\S+)? (test|nextest)", "nextest")),
    *_tools(Duty.LINT, "rust", (r"cargo( \+\S+)? clippy", "clippy")),
    *_tools(Duty.FORMAT, "rust", (r"cargo( \+\S+)? fmt|rustfmt", "rustfmt")),
    *_tools(Duty.TEST, "c", "ctest"),
    *_tools(Duty.LINT, "c", (r"(run-)?clang-tidy(-\d+)?", "clang-tidy"), "cppcheck", "cpplint"),
    *_tools(Duty.FORMAT, "c", (r"clang-format(-\d+)?", "clang-format")),
)

_MOST_WORDS_BEFORE = 7  # as in `uv run --frozen --group dev python -m pytest`
_ONLY_NAMES_IT = {"install", "add", "i", "show", "--version", "--help", "-V", "--with"}
_STARTS_NO_TOOL = (BASE_PROGRAMS | BUILT_INS | {"git"}) - STARTERS


def _tools_started_by(words: Sequence[str]) -> list[Tool]:
    if not words or words[0] in _STARTS_NO_TOOL or not _ONLY_NAMES_IT.isdisjoint(words):
        return []
    # Any word may be the program, since launchers are many. The first that is a tool decides.
    for at, word in enumerate(words[: _MOST_WORDS_BEFORE + 1]):
        line = " ".join([os.path.basename(word).partition("@")[0], *words[at + 1 :], ""])
        if found := [tool for tool in TOOLS if re.match(f"({tool.command})(-check)? ", line)]:
            return found
    return []


def tools_in(commands: Iterable[Sequence[str]]) -> set[Tool]:
    """Each command is given as its words."""
    return {tool for words in set(map(tuple, commands)) for tool in _tools_started_by(words)}
