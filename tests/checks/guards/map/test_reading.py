"""Which files an output names, and what settings leave out."""

import pytest
from mapping import TEST
from probing import repository

from unearned.checks.guards.map.misses import excludes, exclusions
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.guards.planting import OutputReader
from unearned.checks.jobs.traces import echoed_commands, skipped_tests
from unearned.checks.knowledge.asides import why_aside
from unearned.checks.knowledge.tools import TOOLS, tools_in
from unearned.checks.model.duties import Duty

PATHS = ["a.py", "data.py", "pkg/a.py", "pkg/my (old) file.py", "web/src/app.js", "x/src/app.js"]


def diagnosed(output, duty=Duty.LINT, folders=(".",), healthy=""):
    reader = OutputReader(dict(enumerate(PATHS, 1)), folders, healthy.split("\n"))
    return reader.named(output.split("\n"), duty, set(PATHS)).diagnosed


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("a.py:3:1: F401 unused", ["a.py"]),
        ("./pkg/a.py:3:1: F401 unused", ["pkg/a.py"]),
        ("/home/dev/repo/pkg/a.py:3: unused", ["pkg/a.py"]),
        ("metadata.py:3: unused", []),
        ("pkg/my (old) file.py:3: unused", ["pkg/my (old) file.py"]),
        ("checking a.py\nF401 unused\n --> data.py:3:1", ["data.py"]),
        ("/repo/web/src/app.js\n  1:1 error no-debugger", ["web/src/app.js"]),
        ("src/app.js:1: no-debugger", []),  # it may be either
        ("src/app.js:1: planted6 is unused", ["x/src/app.js"]),
        ("a.py:3: bad quotes", []),
        ("a.py:3: warning: unused\ndata.py:3: error: unused", ["data.py"]),
        ("a.py:3: warning: unused", ["a.py"]),
    ],
)
def test_the_files_that_get_the_diagnostic(output, expected):
    assert diagnosed(output) == expected


def test_a_name_is_taken_from_the_folder_that_its_tool_ran_in():
    assert diagnosed("src/app.js:1: no-debugger", folders=[".", "web"]) == ["web/src/app.js"]


def test_what_the_healthy_run_said_too_names_nothing():
    healthy = "a.py:3: unused x (12 ms)"
    assert diagnosed("a.py:3: unused x (7 ms)\ndata.py:9: unused", healthy=healthy) == ["data.py"]


def test_a_test_is_named_by_its_failure_and_not_by_its_text_or_its_progress():
    output = (
        'a.py ss\nFAILED (errors=1)\n raise AssertionError("planted_2")\nAssertionError: planted_3'
    )
    assert diagnosed(output, Duty.TEST) == ["pkg/a.py"]


@pytest.mark.parametrize(
    ("output", "count"),
    [
        ("collected 9 items / 1 skipped\n== 6 passed, 3 skipped in 1s ==", 3),
        ("OK (skipped=2)", 2),
        ("  4 passing\n  12 pending", 12),
        ("Test Suites: 1 skipped, 2 total\nTests: 5 skipped, 9 total", 5),
        ("# skipped 0", 0),
        ("ok. 3 passed; 0 failed; 1 ignored;\nok. 1 passed; 0 failed; 2 ignored;", 3),
        ("--- SKIP: TestA (0.00s)\n--- SKIP: TestB (0.00s)", 2),
        ("ok 1 a # skip later", 1),
        ("5 passed", None),
    ],
)
def test_the_count_of_skipped_tests(output, count):
    assert skipped_tests(output.split("\n")) == count


@pytest.mark.parametrize(
    ("command", "duties"),
    [
        ("uv run --frozen python -m pytest -q", "test"),
        ("uv run --with mypy pytest", "test"),
        ("uv run --with a --with b --with c --with d -- mypy .", "type"),
        ("uv run --with ruff tools/report.py", ""),
        ("uv run --group mypy pytest", "test"),
        ("uv run --extra mypy pytest", "test"),
        ("uv run --only-group ruff mypy .", "type"),
        ("ruff check .", "lint"),
        ("ruff format --check .", "format"),
        ("npx eslint@9 src", "lint"),
        ("node /r/node_modules/.pnpm/vitest@3/node_modules/vitest/vitest.mjs run", "test"),
        ("ruff.exe check", "lint"),
        ("tsup src/index.ts --dts", "type"),
        ("tsup src/index.ts", ""),
        ("command -v mypy", ""),
        ("pytest -k add", "test"),
        ("node --import tsx --test", "test"),
        ("biome ci", "format lint"),
        ("cargo +nightly clippy", "lint"),
        ("mypy black", "type"),
        ("pip install ruff", ""),
        ("ruff --version", ""),
        ("cat mypy", ""),
        ("python tools/mypy_report.py", ""),
    ],
)
def test_the_duties_of_a_command(command, duties):
    assert sorted(tool.duty for tool in tools_in([command.split()])) == duties.split()


def test_the_tools_that_tox_and_pre_commit_echo():
    lines = [
        "py: commands[0]> mypy src",
        "ruff format.........Passed",
        "shfmt....(no files)Skipped",
    ]
    assert sorted(tool.duty for tool in tools_in(echoed_commands(lines))) == ["format", "type"]


@pytest.mark.parametrize(
    ("tool", "where", "text", "is_excluded"),
    [
        ("ruff", "pyproject.toml", '[tool.ruff]\nextend-exclude = ["old"]', True),
        ("ruff", "ruff.toml", 'exclude = ["src/old/*.py"]', True),
        ("ruff", "ruff.toml", '[lint.per-file-ignores]\n"old/*" = ["src"]', False),
        ("ruff", "pyproject.toml", '[tool.black]\nexclude = "old"', False),
        ("ruff", "ruff.toml", 'exclude = ["./old"]', False),
        ("ruff", "other/ruff.toml", 'exclude = ["old"]', False),
        ("ruff", "pyproject.toml", '[tool.ruff.format]\nexclude = ["old"]', False),
        ("ruff format", "pyproject.toml", '[tool.ruff.format]\nexclude = ["old"]', True),
        ("ruff format", "ruff.toml", '[lint]\nexclude = ["old"]', False),
        ("ruff format", "ruff.toml", 'exclude = ["old"]', True),
        ("ruff", "", "ruff check src/new && ruff format --exclude old", False),
        ("ruff format", "", "ruff check --exclude old; ruff format", False),
        ("ruff format", ".pre-commit-config.yaml", "repos: [{id: ruff, exclude: old}]", False),
        ("biome lint", "biome.json", '{"formatter": {"includes": ["!src/old"]}}', False),
        ("biome lint", "biome.json", '{"files": {"includes": ["!src/old"]}}', True),
        ("flake8", "setup.cfg", "[flake8]\nexclude = .git,\n  old", True),
        ("mypy", "mypy.ini", "[mypy]\nexclude = (?x)(^src/old/|^b$)", True),
        ("mypy", "mypy.ini", "[mypy]\nexclude = (", False),
        ("mypy", "mypy.ini", "[mypy-old.*]\nignore_errors = True", True),
        (
            "mypy",
            "pyproject.toml",
            '[[tool.mypy.overrides]]\nmodule="old.*"\nignore_errors=true',
            True,
        ),
        ("pytest", "pyproject.toml", '[tool.pytest]\naddopts = "--ignore=src/old"', True),
        ("pytest", "src/conftest.py", 'collect_ignore = ["old/a.py"]', True),
        ("ruff", ".pre-commit-config.yaml", "exclude: ^src/old/", True),
        ("ruff", ".pre-commit-config.yaml", "repos: [{hooks: [{id: ruff, exclude: old}]}]", True),
        ("ruff", ".pre-commit-config.yaml", "repos: [{hooks: [{id: mypy, exclude: old}]}]", False),
        ("eslint", "eslint.config.js", "export default [{ ignores: ['**/old/**'] }]", True),
        ("prettier", ".prettierignore", "# src\n/src/old\n", True),
        ("tsc", "tsconfig.json", '{ // why\n"exclude": ["./src/old",], }', True),
        ("mocha", "package.json", '{"nyc": {"exclude": ["src/old/**/*"]}}', False),
        (
            "jest",
            "package.json",
            '{"jest": {"testPathIgnorePatterns": ["<rootDir>/src/old"]}}',
            True,
        ),
        ("ruff", "pyproject.toml", "[not toml", False),
        ("ruff", "", "ruff check \\\n --exclude src/old .", True),
        ("mocha", "", "nyc --exclude src mocha", False),
        ("shellcheck", "", "git ls-files | grep -v '^src/old/' | xargs shellcheck", True),
        ("shellcheck", "", "find . -not -path './src/old/*'", True),
        ("shellcheck", "", "git ls-files ':!src/old'", True),
    ],
)
def test_what_a_tools_own_settings_exclude(tool, where, text, is_excluded):
    tools = [each for each in TOOLS if each.name == tool]
    found = exclusions(tools, "" if where else text, [where] if where else [], lambda _: text)
    assert any(excludes(each, "src/old/a.py") for each in found) == is_excluded
    assert not any(excludes(each, "src/new/a.py") for each in found)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("src/pip/_vendor/six.py", "x = 1", "vendored"),
        ("tests/data/a.py", "x = 1", "fixtures"),
        ("src/data/load.py", "x = 1", ""),
        ("docs/conf.py", "x = 1", "docs"),
        ("examples/a.js", "a()", "examples"),
        ("api/a_pb2.py", "x = 1", "generated"),
        ("api/a.go", "// Code generated by stringer. DO NOT EDIT.\npackage a", "generated"),
        ("vite.config.ts", "a()", "settings files"),
        ("src/config.ts", "a()", ""),
        ("pkg/__init__.py", "\n# A licence.\n", "empty"),
        ("a.h", "#define A 1\n", ""),
        ("src/build/plan.py", "x = 1", ""),
    ],
)
def test_the_files_that_are_aside(name, text, kind):
    assert why_aside(name, text) == kind


def test_a_folders_name_does_not_set_real_tests_aside():
    own = ["tests/ui/test_a.py", "tests/docs/test_a.py", "tests/data/test_a.py", "mocks/test_a.py"]
    samples = [
        "tests/fixtures/app/test_a.py",
        "tests/projects/app/tests/test_a.py",
        "tests/projects/lib/test_a.py",
        "examples/test_a.py",
    ]
    others = {"tests/projects/lib/pyproject.toml": "", "tests/ui/page.py": "assert 1\n"}
    repo = repository({**dict.fromkeys([*own, *samples], TEST), **others})
    assert {source.name for source in sources_in(str(repo)) if not source.aside} == set(own)
