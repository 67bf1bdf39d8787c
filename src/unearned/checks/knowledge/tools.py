"""The tools that are known by name: what each is for, in which languages, and its settings."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unearned.checks.model.duties import LANGUAGES, Duty
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS, STARTERS

_DEFECTS = {
    Duty.TEST: "failing_test",
    Duty.TYPE: "type_error",
    Duty.LINT: "lint_error",
    Duty.FORMAT: "format_error",
}
_DUTIES = {defect: duty for duty, defect in _DEFECTS.items()}


class Tool(NamedTuple):
    command: str  # a pattern for the first words that start it
    defect: str  # the one that it is there to catch. Empty if it only starts other tools
    family: str  # of languages. Empty for any
    settings: str  # a pattern for the names of its settings files, or of its part of a shared one

    @property
    def has_duty(self) -> bool:
        """In a map, which is only of code."""
        return self.defect in _DUTIES and self.family in LANGUAGES

    @property
    def duty(self) -> Duty:
        return _DUTIES[self.defect]

    @property
    def main_key(self) -> str:
        """The setting without which it does nothing, and says nothing."""
        return _MAIN_KEYS.get(self.settings, "")


def _tools(purpose: Duty | str, family: str, *names: str | tuple[str, str]) -> list[Tool]:
    defect = _DEFECTS[purpose] if isinstance(purpose, Duty) else purpose
    pairs = ((name, name) if isinstance(name, str) else name for name in names)
    return [Tool(command, defect, family, settings) for command, settings in pairs]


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
    *_tools(Duty.LINT, "yaml", "yamllint", "actionlint"),
    *_tools(Duty.LINT, "markdown", ("markdownlint(-cli2?)?", "markdownlint")),
    *_tools("misspelling", "", "codespell", "typos", "cspell", "misspell"),
    *_tools("fake_secret", "", "gitleaks", "trufflehog", ("detect-secrets(-hook)?", "secrets")),
    *_tools("broken_link", "", ("sphinx(-build)?", "sphinx"), "mkdocs", "lychee", "markdown-link"),
    *_tools("", "", "tox", "c8", "nyc"),
)
# These two go by a tool's `settings`.
_MAIN_KEYS = {"tox": "commands"}
_DROP = "Drop `{}`, without which {} fails when it finds nothing.".format
_AGAINST_AN_EMPTY_RUN = {
    "pytest|conftest": "pytest exits 5 if it collects no test, so let that code fail the step. If "
    "only some tests go, `--cov-fail-under` of pytest-cov shows it.",
    "unittest": "From Python 3.12 on, unittest exits 5 if it finds no test. Run that, or pytest.",
    "jest": _DROP("--passWithNoTests", "jest"),
    "vite": _DROP("--passWithNoTests", "vitest"),
    "mocha": "Give mocha `--fail-zero`.",
    "c8": "Give c8 `--all --check-coverage --lines N`, with an N that today's tests reach.",
    "nyc": "Give nyc `--all --check-coverage --lines N`, with an N that today's tests reach.",
    "ctest": "Give ctest `--no-tests=error`.",
    "eslint": _DROP("--no-error-on-unmatched-pattern", "ESLint"),
}

_MOST_WORDS_BEFORE = 7  # as in `uv run --frozen --python 3.13 python -m pytest`
_ONLY_NAMES_IT = {"install", "add", "i", "show", "--version", "--help", "-V"}
_BEFORE_PACKAGES = {"--with", "--group", "--only-group", "--extra"}
_STARTS_NO_TOOL = (BASE_PROGRAMS | BUILT_INS | {"git"}) - STARTERS


def _without_extra_packages(words: Sequence[str]) -> list[str]:
    """`uv run --with mypy pytest` installs mypy, and starts pytest."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if _BEFORE_PACKAGES.isdisjoint((before, word))]


def _tools_started_by(words: Sequence[str]) -> Iterator[Tool]:
    words = _without_extra_packages(words)
    if not words or words[0] in _STARTS_NO_TOOL or not _ONLY_NAMES_IT.isdisjoint(words):
        return
    # Any word may be the program, since launchers are many. The first that checks decides.
    for at, word in enumerate(words[: _MOST_WORDS_BEFORE + 1]):
        line = " ".join([os.path.basename(word).partition("@")[0], *words[at + 1 :], ""])
        found = [tool for tool in TOOLS if re.match(f"({tool.command})(-check)? ", line)]
        yield from found
        if any(tool.defect for tool in found):
            return


def all_tools_in(commands: Iterable[Sequence[str]]) -> list[Tool]:
    """In the order in which they are started. Each command is given as its words."""
    distinct = dict.fromkeys(map(tuple, commands))
    return list(dict.fromkeys(tool for words in distinct for tool in _tools_started_by(words)))


def tools_in(commands: Iterable[Sequence[str]]) -> set[Tool]:
    """Those that have a duty."""
    return {tool for tool in all_tools_in(commands) if tool.has_duty}


def advice_on_an_empty_run(tools: Iterable[Tool]) -> str:
    """From the first of them that has a setting against it."""
    return next(filter(None, (_AGAINST_AN_EMPTY_RUN.get(tool.settings) for tool in tools)), "")
