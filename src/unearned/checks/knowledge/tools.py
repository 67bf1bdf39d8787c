"""The tools that are known by name, with a row for each tool and purpose."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.knowledge.settings_files import parsed
from unearned.checks.model.duties import Duty
from unearned.system.shell.utilities import BASE_PROGRAMS, BUILT_INS, STARTERS

_DUTIES = {duty.recipe: duty for duty in Duty}
_TEST, _TYPE, _LINT, _FORMAT = _DUTIES


class Tool(NamedTuple):
    name: str  # for sentences
    defect: str = ""  # the one that it is there to catch, if we have it
    family: str = ""  # of languages. Empty for any
    command: str = ""  # a pattern for the first words that start it. By default its name
    # A pattern for the names of its settings files, or of its part of a shared one. By default
    # the first word of its name.
    settings: str = ""
    section: str = ""  # of those settings, which is only for this purpose of the tool
    own_settings: str = ""  # any of these globs, or of these `file:section`, shows it to be set up
    strict: str = ""  # how to make it fail, where it only warns or mends
    against_an_empty_run: str = ""
    main_key: str = ""  # the setting without which it does nothing, and says nothing
    says: str = ""  # a pattern for a line that shows it ran, where it is no program of its own
    checks: bool = True  # false if it only starts other tools

    @property
    def has_duty(self) -> bool:
        """In a map, which is only of code."""
        return self.defect in _DUTIES and self.family in LANGUAGES

    @property
    def duty(self) -> Duty:
        return _DUTIES[self.defect]


_ARGUMENTS = r"( \S+)*?"
_THRESHOLD = rf"{_ARGUMENTS} --fail-under\S*"
_CARGO = r"cargo( \+\S+)?[ -]"
_MAVEN, _GRADLE = (rf"{name}w?{_ARGUMENTS} (\S*:)?" for name in ("mvn", "gradle"))
_SKIPS_TESTS = r" (-D ?(skipTests|maven\.test\.skip)(=true)?|(-x|--exclude-task) :?(test|check)) "
_TERRAFORM = r"(terraform|tofu)( -chdir=\S+)?"
_FAILS_IF_EMPTY = "Drop `{}`, without which {} fails when it finds nothing.".format
_COVERS = "Give {} `--all --check-coverage --lines N`, with an N that today's tests reach.".format
_LISTS = '{0} exits 0 whatever it finds, so run `out=$({0} -l .); test -z "$out"`.'.format
_BIOME = "Run `biome ci --error-on-warnings`."

# fmt: off
_ROWS = (
    Tool("pytest", _TEST, "python", r"py\.?test", "pytest|conftest",
         against_an_empty_run="pytest exits 5 if it collects no test, so let that code fail the "
         "step. If only some tests go, `--cov-fail-under` of pytest-cov shows it."),
    Tool("unittest", _TEST, "python", against_an_empty_run="From Python 3.12 on, unittest exits 5 "
         "if it finds no test. Run that, or pytest."),
    Tool("nose2", _TEST, "python"),
    Tool("stestr", _TEST, "python"),
    Tool("hatch test", _TEST, "python", settings="pytest|conftest|hatch-test"),
    Tool("mypy", _TYPE, "python", "d?mypy",
         own_settings="mypy.ini .mypy.ini pyproject.toml:tool.mypy setup.cfg:mypy"),
    Tool("pyright", _TYPE, "python", "(based)?pyright", strict="Give pyright `--warnings`.",
         own_settings="pyrightconfig.json pyproject.toml:tool.pyright "
         "pyproject.toml:tool.basedpyright"),
    Tool("ty", _TYPE, "python", settings=r"\bty\b", own_settings="ty.toml pyproject.toml:tool.ty",
         strict="Give ty `--error-on-warning`, and no `--exit-zero`."),
    Tool("pyrefly", _TYPE, "python", own_settings="pyrefly.toml pyproject.toml:tool.pyrefly"),
    Tool("pyre", _TYPE, "python", own_settings=".pyre_configuration"),
    Tool("ruff", _LINT, "python", "ruff(?![ -]format| clean)", section="lint",
         own_settings="ruff.toml: .ruff.toml: pyproject.toml:tool.ruff",
         strict="Give `ruff check` the option `--no-fix`, and no `--exit-zero`."),
    Tool("flake8", _LINT, "python", own_settings=".flake8 setup.cfg:flake8 tox.ini:flake8",
         strict="Drop flake8's `--exit-zero`."),
    Tool("pylint", _LINT, "python", own_settings="pylintrc .pylintrc pyproject.toml:tool.pylint",
         strict="Drop pylint's `--exit-zero`, and any `--fail-under` below 10."),
    Tool("pyflakes", _LINT, "python"),
    Tool("ruff format", _FORMAT, "python", "ruff[ -]format", section="format",
         own_settings="ruff.toml:format .ruff.toml:format pyproject.toml:tool.ruff.format",
         strict="Give `ruff format` the option `--check`."),
    Tool("black", _FORMAT, "python", own_settings="pyproject.toml:tool.black",
         strict="Give black `--check`."),
    Tool("yapf", _FORMAT, "python", strict="Give yapf `--diff`, and no `--in-place`.",
         own_settings=".style.yapf pyproject.toml:tool.yapf setup.cfg:yapf"),
    Tool("autopep8", _FORMAT, "python", own_settings="pyproject.toml:tool.autopep8",
         strict="Give autopep8 `--diff --exit-code`."),
    Tool("pycodestyle", _FORMAT, "python", own_settings="setup.cfg:pycodestyle"),

    Tool("mocha", _TEST, "javascript", "_?mocha", against_an_empty_run="Give mocha `--fail-zero`."),
    Tool("jest", _TEST, "javascript",
         against_an_empty_run=_FAILS_IF_EMPTY("--passWithNoTests", "jest")),
    Tool("vitest", _TEST, "javascript", settings="vite",
         against_an_empty_run=_FAILS_IF_EMPTY("--passWithNoTests", "vitest")),
    Tool("jasmine", _TEST, "javascript"),
    Tool("borp", _TEST, "javascript"),
    Tool("uvu", _TEST, "javascript"),
    Tool("ava", _TEST, "javascript", settings=r"\bava\b"),
    Tool("tap", _TEST, "javascript", settings=r"\btap"),
    Tool("tape", _TEST, "javascript"),
    Tool("playwright test", _TEST, "javascript"),
    Tool("node --test", _TEST, "javascript", f"(node|tsx){_ARGUMENTS} --test", r"node\.config"),
    Tool("bun test", _TEST, "javascript", settings="bunfig"),
    Tool("deno test", _TEST, "javascript", section="test"),
    Tool("tsc", _TYPE, "javascript", "(vue-)?tsc|tsgo", "tsconfig", own_settings="tsconfig.json"),
    Tool("tsup --dts", _TYPE, "javascript", f"tsup{_ARGUMENTS} --dts(-only)?", "tsconfig"),
    Tool("tsdown --dts", _TYPE, "javascript", f"tsdown{_ARGUMENTS} --dts", "tsconfig"),
    Tool("deno check", _TYPE, "javascript"),
    Tool("eslint", _LINT, "javascript", strict="Give eslint `--max-warnings 0`, and no `--fix`.",
         own_settings="eslint.config.* .eslintrc* package.json:eslintConfig",
         against_an_empty_run=_FAILS_IF_EMPTY("--no-error-on-unmatched-pattern", "ESLint")),
    Tool("oxlint", _LINT, "javascript", own_settings=".oxlintrc.json oxlint.config.*",
         strict="Give oxlint `--deny-warnings`."),
    Tool("jshint", _LINT, "javascript", own_settings=".jshintrc package.json:jshintConfig"),
    Tool("tslint", _LINT, "javascript", own_settings="tslint.json"),
    Tool("standard", _LINT, "javascript", "(semi|ts-)?standard",
         own_settings="package.json:standard"),
    Tool("xo", _LINT, "javascript", settings=r"\bxo\b", own_settings="xo.config.* package.json:xo"),
    Tool("biome lint", _LINT, "javascript", "biome (lint|check|ci)", section="linter",
         own_settings="biome.json:linter", strict=_BIOME),
    Tool("deno lint", _LINT, "javascript", section="lint", own_settings="deno.json:lint"),
    Tool("prettier", _FORMAT, "javascript", strict="Give prettier `--check`, and no `--write`.",
         own_settings=".prettierrc* prettier.config.* package.json:prettier"),
    Tool("dprint", _FORMAT, "javascript", own_settings="dprint.json* .dprint.json*",
         strict="Run `dprint check`."),
    Tool("oxfmt", _FORMAT, "javascript", own_settings=".oxfmtrc.*", strict="Give oxfmt `--check`."),
    Tool("biome format", _FORMAT, "javascript", "biome (format|check|ci)", section="formatter",
         own_settings="biome.json:formatter", strict=_BIOME),
    Tool("deno fmt", _FORMAT, "javascript", section="fmt", own_settings="deno.json:fmt",
         strict="Give `deno fmt` the option `--check`."),

    Tool("bats", _TEST, "bats"),
    Tool("shellcheck", _LINT, "shell", own_settings=".shellcheckrc shellcheckrc"),
    Tool("shfmt", _FORMAT, "shell", strict="Give shfmt `-d`, and no `-w`."),

    Tool("go test", _TEST, "go", settings="go test"),
    Tool("gotestsum", _TEST, "go"),
    Tool("go vet", _LINT, "go", settings="go vet"),
    Tool("staticcheck", _LINT, "go", own_settings="staticcheck.conf"),
    Tool("golangci-lint", _LINT, "go", settings="golangci", own_settings=".golangci.*",
         strict="Drop golangci-lint's `--issues-exit-code=0` and `--fix`."),
    Tool("gofmt", _FORMAT, "go", "go ?fmt", strict=_LISTS("gofmt")),
    Tool("gofumpt", _FORMAT, "go", strict=_LISTS("gofumpt")),
    Tool("goimports", _FORMAT, "go", strict=_LISTS("goimports")),

    Tool("cargo test", _TEST, "rust", f"{_CARGO}(test|nextest)", "nextest"),
    Tool("cargo clippy", _LINT, "rust", f"{_CARGO}clippy", "clippy",
         own_settings="clippy.toml .clippy.toml Cargo.toml:lints.clippy",
         strict="End `cargo clippy` with `-- -D warnings`."),
    Tool("cargo fmt", _FORMAT, "rust", f"{_CARGO}fmt|rustfmt", "rustfmt",
         own_settings="rustfmt.toml .rustfmt.toml", strict="Run `cargo fmt --check`."),

    Tool("ctest", _TEST, "c", against_an_empty_run="Give ctest `--no-tests=error`."),
    Tool("meson test", _TEST, "c"),
    Tool("clang-tidy", _LINT, "c", r"(run-)?clang-tidy(-\d+)?", own_settings=".clang-tidy",
         strict="Give clang-tidy `--warnings-as-errors='*'`."),
    Tool("cppcheck", _LINT, "c", strict="Give cppcheck `--error-exitcode=1`."),
    Tool("cpplint", _LINT, "c", own_settings="CPPLINT.cfg"),
    Tool("clang-format", _FORMAT, "c", r"clang-format(-\d+)?", own_settings=".clang-format",
         strict="Give clang-format `--dry-run --Werror`."),

    Tool("rspec", _TEST, "ruby", f"(parallel_)?rspec|rake{_ARGUMENTS} spec",
         says=r"^\d+ examples?, \d+ failures?",
         against_an_empty_run="Set `config.fail_if_no_examples = true` for RSpec."),
    Tool("rake test", _TEST, "ruby", rf"(rake|rails){_ARGUMENTS} test(:(?!prepare)\S+)?"),
    Tool("minitest", _TEST, "ruby", says=r"^\d+ runs, \d+ assertions"),
    Tool("test-unit", _TEST, "ruby", says=r"^\d+ tests, \d+ assertions"),
    Tool("rubocop", _LINT, "ruby", own_settings=".rubocop.yml", says=r"^Running RuboCop\.",
         strict="Drop rubocop's `--fail-level`, `-a` and `-A`."),
    Tool("standardrb", _LINT, "ruby", "standardrb|rake standard", "standard",
         own_settings=".standard.yml", strict="Drop standardrb's `--fix`."),

    Tool("phpunit", _TEST, "php", "(simple-)?phpunit(?! --migrate)|paratest|artisan test",
         says=r"^PHPUnit \d.* by ",
         against_an_empty_run="Give phpunit `--fail-on-empty-test-suite`."),
    Tool("pest", _TEST, "php", settings="phpunit"),
    Tool("phpstan", _TYPE, "php", own_settings="phpstan.neon* phpstan.dist.neon"),
    Tool("psalm", _TYPE, "php", own_settings="psalm.xml*"),
    Tool("phpmd", _LINT, "php", strict="Drop phpmd's `--ignore-violations-on-exit`."),
    Tool("phpcs", _FORMAT, "php", "phpcs(?! --config-| -i )", own_settings="*phpcs.xml*",
         strict="Drop phpcs's `ignore_errors_on_exit` and `ignore_warnings_on_exit`."),
    Tool("php-cs-fixer", _FORMAT, "php", own_settings=".php-cs-fixer*.php",
         strict="Give `php-cs-fixer fix` the option `--dry-run`."),
    Tool("php -l", "syntax_error", "php", r"php( -d ?\S+| -n)* (-l|--syntax-check)|parallel-lint"),

    Tool("mvn test", _TEST, "java", settings=r"pom\.xml",
         command=f"(?!.*{_SKIPS_TESTS}){_MAVEN}((integration-)?test|package|verify|install)",
         strict="Drop Maven's `--fail-never` and `testFailureIgnore`.",
         against_an_empty_run="Give Maven `-DfailIfNoTests`."),
    Tool("gradle test", _TEST, "java", rf"(?!.*{_SKIPS_TESTS}){_GRADLE}(test|\w+Test|check|build)",
         strict="Drop `ignoreFailures` from Gradle's task."),
    Tool("ant test", _TEST, "java", f"ant{_ARGUMENTS} (tests?|junit)", r"build\.xml",
         strict='Give Ant\'s `junit` task `haltonfailure="true"`.'),
    Tool("checkstyle", _LINT, "java",
         rf"checkstyle(-\S+\.jar)?|{_MAVEN}checkstyle:check|{_GRADLE}checkstyle[A-Z]\w*",
         strict="Set the `severity` of Checkstyle's rules to `error`, and let violations fail."),
    Tool("spotless", _FORMAT, "java", f"({_MAVEN}|{_GRADLE})spotless(:check|:apply|Check|Apply)",
         strict="Run `spotless:check`, or in Gradle `spotlessCheck`."),

    Tool("hadolint", _LINT, "dockerfile", strict="Drop hadolint's `--no-fail`."),
    Tool("docker build --check", _LINT, "dockerfile",
         f"docker( buildx)? build{_ARGUMENTS} --check"),
    Tool("terraform validate", _TYPE, "terraform", f"{_TERRAFORM} validate"),
    Tool("terraform fmt", _FORMAT, "terraform", f"{_TERRAFORM} fmt",
         strict="Give `fmt` the option `-check`."),
    Tool("tflint", _LINT, "terraform",
         strict="Drop tflint's `--force` and `--minimum-failure-severity`."),
    Tool("yamlfmt", _FORMAT, "yaml", strict="Give yamlfmt `-lint`."),
    Tool("yamllint", _LINT, "yaml", own_settings=".yamllint*", strict="Give yamllint `--strict`."),
    Tool("actionlint", _LINT, "yaml"),
    Tool("markdownlint", _LINT, "markdown", "markdownlint(-cli2?)?",
         own_settings=".markdownlint.* .markdownlint-cli2.*"),
    *(Tool(name, "misspelling") for name in ("codespell", "typos", "cspell", "misspell")),
    *(Tool(name, "fake_secret") for name in ("gitleaks", "trufflehog")),
    Tool("detect-secrets", "fake_secret", "", "detect-secrets(-hook)?", "secrets"),
    Tool("sphinx", "broken_link", "", "sphinx(-build)?", strict="Give sphinx-build `-W`."),
    Tool("mkdocs", "broken_link", strict="Give `mkdocs build` the option `--strict`."),
    *(Tool(name, "broken_link") for name in ("lychee", "markdown-link-check")),

    # We have no defect for these.
    *map(Tool, ("deptry", "interrogate", "vulture", "check-manifest", "pydocstyle", "compileall")),
    *map(Tool, ("py_compile", "tsd", "attw", "govulncheck", "gosec", "vale", "prove", "cmp")),
    *map(Tool, ("diff", "size-limit", "check-wheel-contents", "checkbashisms", "bashate")),
    *map(Tool, ("ansible-lint", "linkchecker", "linkinator", "htmlproofer", "pyspelling")),
    Tool("towncrier check", command="towncrier[ .]check"),
    Tool("apidiff", command="(go-)?apidiff(?! -w| -m -w)"),
    Tool("pip-audit", command="pip[-_]audit"),
    Tool("bandit", strict="Drop bandit's `--exit-zero`."),
    Tool("twine check", strict="Give `twine check` the option `--strict`."),
    Tool("coverage report", command=f"coverage (report|xml|html|json){_THRESHOLD}"),
    Tool("diff-cover", command=f"diff-cover{_THRESHOLD}"),
    Tool("gcovr", command=f"gcovr{_THRESHOLD}"),
    Tool("c8 check-coverage", command=f"c8 (report{_ARGUMENTS} --)?check-coverage"),
    Tool("nyc check-coverage", command=f"nyc (report{_ARGUMENTS} --)?check-coverage"),
    Tool("npm audit", command="(p?npm|yarn( npm)?) audit(?! fix)"),
    Tool("knip", strict="Drop knip's `--no-exit-code`."),
    Tool("publint", strict="Give publint `--strict`."),
    Tool("cargo audit", command=f"{_CARGO}audit", strict="Run `cargo audit --deny warnings`."),
    Tool("cargo deny", command=f"{_CARGO}deny"),
    Tool("zizmor", strict="Drop zizmor's `--no-exit-codes`, and `--format sarif`."),
    Tool("semgrep", strict="Give `semgrep scan` the option `--error`."),
    Tool("git diff", command=f"git{_ARGUMENTS} diff{_ARGUMENTS} --(exit-code|quiet)"),
    Tool("sha256sum", command=rf"sha(1|256|512)?sum{_ARGUMENTS} (-\w*c\w*|--check)"),

    Tool("tox", main_key="commands", checks=False),
    *(Tool(name, checks=False) for name in ("nox", "pre-commit", "prek")),
    Tool("rake", command=r"rake(?=( -\S+| default)* $)", checks=False),  # its default task
    Tool("c8", command="c8(?! report)", against_an_empty_run=_COVERS("c8"), checks=False),
    Tool("nyc", command="nyc(?! report| merge)", against_an_empty_run=_COVERS("nyc"), checks=False),
)
# fmt: on
TOOLS = tuple(
    row._replace(command=row.command or row.name, settings=row.settings or row.name.split()[0])
    for row in _ROWS
)

_MOST_WORDS_BEFORE = 7  # as in `uv run --frozen --python 3.13 python -m pytest`
_ONLY_NAMES_IT = re.compile(
    "(un)?install|i|add|remove|up(date|grade)|download|create|inject|show|ls|(--)?init|import|brew"
    "|require"
)
_ASKS_ABOUT_IT = {"--version", "--help", "-V"}
_BEFORE_PACKAGES = {"--with", "--group", "--only-group", "--extra"}
_STARTS_NO_TOOL = (BASE_PROGRAMS | BUILT_INS | {"git", "gh"}) - STARTERS
_AFTER_THE_NAME = re.compile(r"(@|==|\[).*|\.([cm]?js|exe|phar)$")


def _without_extra_packages(words: Sequence[str]) -> list[str]:
    """`uv run --with mypy pytest` installs mypy, and starts pytest."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if _BEFORE_PACKAGES.isdisjoint((before, word))]


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(f"({tool.command})(-check)? ") for tool in TOOLS]


@lru_cache(maxsize=4096)
def _tools_started_by(command: tuple[str, ...]) -> list[Tool]:
    words = _without_extra_packages(command) if _ASKS_ABOUT_IT.isdisjoint(command) else []
    if words[:2] == ["hatch", "run"]:  # which takes ENVIRONMENT:PROGRAM
        words = [word.rpartition(":")[2] for word in words]
    found: list[Tool] = []
    # Any word may be the program, since launchers are many. The first that checks decides.
    for at, word in enumerate(words[: _MOST_WORDS_BEFORE + 1]):
        line = " ".join([_AFTER_THE_NAME.sub("", os.path.basename(word)), *words[at + 1 :], ""])
        pairs = zip(TOOLS, _patterns(), strict=True)
        starts = [(tool, start[1]) for tool, each in pairs if (start := each.match(line))]
        if any(map(_ONLY_NAMES_IT.fullmatch, words[at : at + 2])) or words[:2] == ["command", "-v"]:
            return found + [tool for tool, start in starts if " " in start]  # as `mvn install`
        found += (tool for tool, _ in starts)
        if words[0] in _STARTS_NO_TOOL or any(tool.checks for tool in found):
            break
    return found


def all_tools_in(commands: Iterable[Sequence[str]]) -> list[Tool]:
    """In the order in which they are started. Each command is given as its words."""
    return list(dict.fromkeys(tool for each in commands for tool in _tools_started_by(tuple(each))))


def tools_in(commands: Iterable[Sequence[str]]) -> set[Tool]:
    """Those that have a duty."""
    return {tool for tool in all_tools_in(commands) if tool.has_duty}


def are_static(tools: Collection[Tool]) -> bool:
    """They only read the code, and do not run it."""
    return bool(tools) and all(tool.has_duty and tool.duty is not Duty.TEST for tool in tools)


def advice_on_an_empty_run(tools: Iterable[Tool]) -> str:
    """From the first of them that has a setting against it."""
    return next(filter(None, (tool.against_an_empty_run for tool in tools)), "")


def _has_section(path: Path, section: str, tool: Tool) -> bool:
    """One that is switched off does not count, nor one that is only for another purpose."""
    node = parsed(path.name, path.read_text(encoding="utf-8", errors="replace"))
    for key in filter(None, section.split(".")):
        node = node.get(key) if isinstance(node, dict) else None
    if not isinstance(node, dict) or not node:
        return node is not None
    others = {each.section for each in TOOLS if each.settings == tool.settings and each != tool}
    return node.get("enabled") is not False and not others.issuperset(node)


def _settings_of(tool: Tool, root: str) -> Iterator[str]:
    for entry in tool.own_settings.split():
        glob, colon, section = entry.partition(":")
        for path in sorted(Path(root).glob(glob)):
            is_readable = path.is_file() and os.access(path, os.R_OK)
            if is_readable and (not colon or _has_section(path, section, tool)):
                yield path.name


def set_up_in(root: str) -> Iterator[tuple[Tool, str]]:
    """Each tool that has settings of its own in the top folder, and the file that holds them."""
    for tool in TOOLS:
        if name := next(_settings_of(tool, root), ""):
            yield tool, name
