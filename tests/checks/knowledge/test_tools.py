"""The table of tools, and what asks it."""

import pytest
from probing import repository

from unearned.checks.knowledge.purpose import looks_like_a_check, only_builds
from unearned.checks.knowledge.tools import TOOLS, all_tools_in, set_up_in

# For the rows whose name is not a whole command.
SAMPLES = {
    "sphinx": "sphinx-build -W docs out",
    "mkdocs": "mkdocs build --strict",
    "coverage report": "python -m coverage report -m --fail-under=90",
    "diff-cover": "diff-cover coverage.xml --fail-under 90",
    "gcovr": "gcovr --fail-under-line 90",
    "git diff": "git diff --quiet",
    "sha256sum": "sha256sum -c SUMS",
}


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_each_row_is_a_check_whatever_its_step_is_named(tool):
    command = SAMPLES.get(tool.name, tool.name)
    assert tool in all_tools_in([command.split()])
    assert looks_like_a_check("", command)
    assert looks_like_a_check("Generate the report", command) == tool.checks


@pytest.mark.parametrize(
    "step",
    [
        "command -v shellcheck || apt-get install shellcheck",
        "pip uninstall -y mypy",
        "pre-commit install",
        "npm audit fix",
        "coverage report",
        "git diff",
        "sha256sum dist/* > SUMS",
    ],
)
def test_to_name_a_checker_is_not_to_check(step):
    assert not looks_like_a_check("Set up", step)


def test_docs_that_may_warn_are_only_built():
    assert only_builds("Docs", "sphinx-build docs out")
    assert not only_builds("Docs", "sphinx-build -W docs out")


@pytest.mark.parametrize(
    ("name", "text", "tools"),
    [
        ("pyproject.toml", "[tool.mypy]\n[tool.ruff]\nline-length = 99", ["mypy", "ruff"]),
        ("pyproject.toml", "[tool.ruff.format]", ["ruff format"]),
        ("pyproject.toml", "[tool.mypy", []),
        ("pyproject.toml", "tool = 1", []),
        ("ruff.toml", "[lint]\n[format]", ["ruff", "ruff format"]),
        ("setup.cfg", "[flake8]\n[metadata]", ["flake8"]),
        ("package.json", '{"prettier": "a", "devDependencies": {"xo": "1"}}', ["prettier"]),
        ("biome.json", '{"linter": {}, "formatter": {"enabled": false}}', ["biome lint"]),
        ("eslint.config.mjs", "", ["eslint"]),
        ("web/tsconfig.json", "{}", []),
    ],
)
def test_the_tools_that_a_repository_has_set_up(name, text, tools):
    found = set_up_in(str(repository({name: text})))
    assert [(tool.name, path) for tool, path in found] == [(tool, name) for tool in tools]
