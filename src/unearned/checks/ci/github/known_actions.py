"""The command that each known action runs, going by the action's own source.

A row has the command that decides, and leaves out what the action does around it, such as
golangci-lint's check of its own settings, which needs the network.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from unearned.checks.ci.github.walk import Task
from unearned.errors import UnearnedError
from unearned.system.files import read_text

_LATEST = 9999  # for what a tag leaves open: `v2` moves on to each new 2.x


class NoCommand(Exception):
    """Why an action that may be a check cannot be run, and what would change that."""


class Call(NamedTuple):
    parts: Sequence[str]  # none, if the action checks nothing as it is set
    folder: str = ""
    shell: str | None = None
    passes_by: str = ""  # the input by which it passes whatever the command finds
    only_reports: bool = False

    @property
    def script(self) -> str:
        return " ".join(filter(None, self.parts)).replace(" \n ", "\n").strip()


# The ways in which an action makes arguments of an input. Each gives them as words of the shell.
def _whole(text: str) -> list[str]:
    return [shlex.quote(text)] if text else []


def _words(text: str) -> list[str]:
    return [shlex.quote(word) for word in text.split()]


def _globs(text: str) -> list[str]:
    return [re.sub(r"[^][*?!]+", lambda plain: shlex.quote(plain[0]), w) for w in text.split()]


def _quoted(text: str) -> list[str]:
    try:
        return [shlex.quote(word) for word in shlex.split(text)]
    except ValueError:
        raise NoCommand(f"a quote is not closed in its input {text!r:.80}. Close it") from None


class Use:
    """A step, as a row asks about it. What no row asks for is an input that is not known."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.asked: set[str] = set()

    @cached_property
    def file_text(self) -> str:
        with suppress(UnearnedError):
            return re.sub(r"\r\n?", "\n", read_text(Path(self.task.location.file)))
        return ""

    @cached_property
    def version(self) -> tuple[int, ...]:
        """Empty if neither its ref nor the comment after that tells."""
        ref = self.task.uses.partition("@")[2]
        if ref in ("main", "master"):
            return (_LATEST,)
        number = r"v?(\d{1,4}(?:\.\d{1,4})*)(?!\S)"
        if not (found := re.match(number, ref)):
            from_the_step = "\n".join(self.file_text.split("\n")[self.task.location.line - 1 :])
            after = from_the_step.partition(self.task.uses)[2]
            found = re.match(rf"[^#\n]*#[ \t]*(?:\S*[=@])?{number}", after)
        return (*map(int, found[1].split(".")), _LATEST) if found else ()

    def is_before(self, *version: int) -> bool:
        return () < self.version < version

    def text(self, name: str, default: str = "") -> str:
        self.asked.add(name)
        return self.task.inputs.get(name, default).strip()

    def has(self, name: str, pattern: str = "true", default: str = "") -> bool:
        return bool(re.fullmatch(pattern, self.text(name, default), re.IGNORECASE | re.DOTALL))

    def args(self, name: str, split: Callable[[str], list[str]], default: str = "") -> str:
        return " ".join(split(self.text(name, default)))

    def option(self, flag: str, name: str, split: Callable[[str], list[str]] = _whole) -> str:
        return f"{flag} {self.args(name, split)}" if self.text(name) else ""

    def options(self, names: str, split: Callable[[str], list[str]] = _whole) -> list[str]:
        return [self.option(f"--{name.replace('_', '-')}", name, split) for name in names.split()]

    def flags(self, names: str, pattern: str = "true") -> list[str]:
        return [f"--{name.replace('_', '-')}" for name in names.split() if self.has(name, pattern)]


_INSTALLS, _REPORTS = Call(()), Call((), only_reports=True)
_HOOKS = "run --show-diff-on-failure --color=always"
_DEEP_GLOBS = "bash -e -O globstar {0}"
_SHELL_FILES = (
    "*.sh *.bash *.ksh *.zsh *.shlib profile .profile suid_profile bashrc .bashrc bash_profile "
    ".bash_profile .bash_aliases .bash_completion .bash_login .bash_logout zlogin .zlogin zlogout "
    ".zlogout zprofile .zprofile zsenv .zsenv zshrc .zshrc"
)
_LOCK_FILES = {"yarn.lock": "yarn", "pnpm-lock.yaml": "pnpm", "bun.lockb": "bun"}


# fmt: off
def _ruff(use: Use) -> Call:
    split = _quoted if use.is_before(2) or use.task.action.startswith("chartboost/") else _words
    files = use.args("src", split if split is _quoted or use.is_before(4, 1) else _globs, ".")
    shell = _DEEP_GLOBS if "**" in files else None
    return Call(["ruff", use.args("args", split, "check"), files], shell=shell)


def _pre_commit(use: Use) -> Call:
    if use.task.inputs.get("token") and use.version < (3,):
        raise NoCommand("with the input `token` it may push what its hooks mend, and then pass")
    return Call([f"pre-commit {_HOOKS}", *use.text("extra_args", "--all-files").split()])


def _shellcheck(use: Use) -> Call:
    paths = use.text("ignore") or ("" if use.is_before(2) else use.text("ignore_paths"))
    forms = ("*./{}/*", "*/{}/*") if use.is_before(2) else ("*./{}/*", "*/{}/*", "{}")
    left_out = ["*./.git/*", "*.go", "*/mvnw", *(f.format(p) for p in paths.split() for f in forms)]
    names = _words(" *".join([_SHELL_FILES, *use.text("additional_files").split()]))
    # As in the action, a failure of `find` is not seen, and no files fail only if given together.
    return Call([
        "xargs -0" if use.text("check_together") else "xargs -0 -r -n1", "shellcheck --format=gcc",
        use.option("-S", "severity"), "< <(find", use.args("scandir", _whole, "."), "-type f",
        *(f"! -path {shlex.quote(path)}" for path in left_out),
        *(f"! -name {name}" for name in _words(use.text("ignore_names"))),
        r"\( \( -name", " -o -name ".join(names), r"\) -print0 -o ! -name '*.*' -perm /111",
        r"-exec grep -lzZ -e '^#! */\S*/[abk]*sh' -e '^#! */\S*/env *[abk]*sh' {} + \))",
    ])


def _hadolint(use: Use) -> Call:
    config, files = use.option("-c", "config"), use.text("dockerfile", "Dockerfile")
    threshold = use.text("failure-threshold", "info")
    if use.is_before(1, 7):
        ignored = (f"--ignore={rule}" for rule in _words(use.text("ignore")))
        return Call(["hadolint", *ignored, config, "-t", *_whole(threshold), *_whole(files)])
    # Variables lose to hadolint's settings file, where options would overrule it.
    overrides = (f"override-{level}" for level in ("error", "warning", "info", "style"))
    env = {name: use.text(name) for name in ("ignore", "trusted-registries", *overrides)}
    env |= {"failure-threshold": threshold, "nofail": use.text("no-fail")}
    settings = [f"HADOLINT_{name.upper().replace('-', '_')}={shlex.quote(text)}"
                for name, text in env.items() if text]
    if use.has("recursive"):
        return Call([*settings, "hadolint", config, f"**/{files}"], shell=_DEEP_GLOBS)
    return Call([*settings, "hadolint", config, *files.split()])


def _gitleaks(use: Use) -> Call:
    if use.is_before(2):
        raise NoCommand("before v2 it runs an older gitleaks, whose options are gone. Update it")
    return Call(['gitleaks detect --redact -v --exit-code=2',
                 '--log-opts="--no-merges --first-parent -1"'])


def _lychee(use: Use) -> Call:
    if not use.version and not use.has("fail"):
        raise NoCommand(
            "its version cannot be told, and only some versions fail for a broken link. Give it "
            "the input `fail: true`, or put the version in a comment after its ref"
        )
    needs_links = use.has("failifempty", default="true") and not use.is_before(2)
    fails = use.has("fail", default="" if use.is_before(2) else "true")
    fails |= needs_links and use.is_before(2, 1)  # in 2.0, that input overrules `fail`
    args = " ".join(use.text("args", "'./**/*.md' './**/*.html' './**/*.rst'").split())
    form = "" if "--format " in args else f"--format {use.args('format', _whole, 'markdown')}"
    count = "| awk '{ print } /Total +. +0/ { none = 1 } END { exit none }'"
    return Call(["lychee", form, args, count if needs_links else ""], use.text("workingdirectory"),
                shell="bash", passes_by="" if fails else "fail")


def _size_limit(use: Use) -> Call:
    folder, skipped = use.text("directory"), use.text("skip_step")
    root = Path(use.task.location.file.rpartition(".github/")[0], folder)
    managers = (name for lock, name in _LOCK_FILES.items() if (root / lock).exists())
    manager = use.args("package_manager", _words) or next(managers, "npm")
    build = f"{manager} run {use.args('build_script', _quoted) or 'build'}\n"
    first = {"build": "", "install": build}.get(skipped, f"{manager} install\n{build}")
    return Call([first + use.args("script", _quoted, "npx size-limit --json")], folder)


def _meson(use: Use) -> Call:
    folder, action = use.args("directory", _whole, "build"), use.text("action").lower()
    if action not in ("build", "test", "install"):
        raise NoCommand("its input `action` is none of `build`, `test` and `install`")
    return Call([f"if [ ! -e {folder}/build.ninja ]; then meson setup {folder}",
                 use.args("setup-options", _words), "\n", "fi", "\n",
                 "ninja" if action == "build" else f"meson {action}", "-C", folder,
                 use.args("options", _words)])


def _xvfb(use: Use) -> Call:
    start = ["xvfb-run --auto-servernum", *filter(None, [use.option("-s", "options")])]
    lines = (" ".join(start + _quoted(line)) for line in use.text("run").split("\n") if line)
    return Call(["\n".join(lines)], use.text("working-directory"))


_CHECKERS: dict[str, Callable[[Use], Call]] = {
    "astral-sh/ruff-action": _ruff,
    "chartboost/ruff-action": _ruff,
    "pre-commit/action": _pre_commit,
    "ludeeus/action-shellcheck": _shellcheck,
    "hadolint/hadolint-action": _hadolint,
    "gitleaks/gitleaks-action": _gitleaks,
    "lycheeverse/lychee-action": _lychee,
    "andresz1/size-limit-action": _size_limit,
    "j178/prek-action": lambda use: _INSTALLS if use.has("install-only") else Call(
        [f"prek {_HOOKS}",
         use.args("extra_args", _quoted) or use.args("extra-args", _quoted, "--all-files")],
        use.text("working-directory")),
    "golangci/golangci-lint-action": lambda use: _INSTALLS if use.has("install-only") else Call(
        ["golangci-lint run", *use.text("args").split()], use.text("working-directory")),
    "dominikh/staticcheck-action": lambda use: (
        _REPORTS if use.has("output-format", "sarif|binary") else Call(
            ["staticcheck", use.option("-tags", "build-tags"), use.option("-checks", "checks"),
             use.option("-go", "min-go-version"), "./..."], use.text("working-directory"))),
    # Any text turns these flags on, even `false`.
    "codespell-project/actions-codespell": lambda use: Call(
        ["codespell --count", *use.flags("check_filenames check_hidden", ".+"),
         *use.options("builtin config exclude_file ignore_words_list uri_ignore_words_list",
                      _globs),
         use.option("--ignore-words", "ignore_words_file", _globs),
         use.option("--skip", "skip", _globs) if "skip" in use.task.inputs else "--skip ./.git",
         use.args("path", _globs)], passes_by="only_warn" if use.text("only_warn") else ""),
    "crate-ci/typos": lambda use: Call(
        ["typos", use.args("files", _globs) or ".", *use.flags("isolated write_changes"),
         *use.options("config")]),
    "psf/black": lambda use: Call(
        ["black", use.args("options", _quoted, "--check --diff"), use.args("src", _quoted, ".")]),
    "isort/isort-action": lambda use: Call(
        ["isort", *use.text("configuration", "--check-only --diff").split(),
         *(use.text("sort-paths") or use.text("sortpaths", ".")).split()]),
    "jakebailey/pyright-action": lambda use: Call(
        ["pyright", *use.options("level project"), *use.flags("warnings"),
         *(use.option(f"--{name.replace('-', '')}", name) for name in
           ("python-platform", "python-path", "python-version", "venv-path", "verify-types")),
         "--ignoreexternal" if use.text("ignore-external") else "",
         use.args("extra-args", _quoted)], use.text("working-directory")),
    "davidanson/markdownlint-cli2-action": lambda use: Call(
        ["markdownlint-cli2", *use.options("config"),
         *use.flags("fix", ".+" if use.is_before(24) else "true"),
         *(word for glob in use.text("globs", "*.{md,markdown}").split(
             use.text("separator") or "\n") for word in _whole(glob))]),
    "ibiqlik/action-yamllint": lambda use: Call(
        ["yamllint -f parsable", *use.options("config_file config_data"),
         *use.flags("strict no_warnings"), use.args("file_or_dir", _globs) or "."],
        shell=_DEEP_GLOBS if "**" in use.text("file_or_dir") else None),
    "embarkstudios/cargo-deny-action": lambda use: Call(
        ["cargo-deny --manifest-path", use.args("manifest-path", _globs, "./Cargo.toml"),
         use.args("arguments", _globs, "--all-features"), use.args("command", _globs, "check"),
         use.args("command-arguments", _globs)]),
    "reviewdog/action-actionlint": lambda use: (
        Call(["actionlint -oneline", use.args("actionlint_flags", _globs)])
        if use.has("fail_level", "any|info|warning|error") | use.has("fail_on_error")
        or "-fail" in use.task.inputs.get("reviewdog_flags", "") else _REPORTS),
    "zizmorcore/zizmor-action": lambda use: (
        _REPORTS if use.has("advanced-security", default="true") else Call(
            ["zizmor", *use.options("persona min-severity min-confidence"),
             "" if use.has("online-audits", default="true") else "--no-online-audits",
             "--", use.args("inputs", _globs, ".")])),
    "aquasecurity/trivy-action": lambda use: Call(
        ["trivy", use.args("scan-type", _whole, "image"), *use.flags("ignore-unfixed"),
         *use.options("exit-code scanners skip-dirs skip-files"),
         use.option("--severity", "severity") * (not use.has("format", "sarif")),
         use.args("scan-ref", _whole, ".")]
    ) if use.has("exit-code", "[1-9].*", use.task.env.get("TRIVY_EXIT_CODE", ""))
    or "trivy-config" in use.task.inputs else _REPORTS,
}
# These run what they are given, which may be a check, a build or set-up.
RUNNERS: dict[str, Callable[[Use], Call]] = {
    "bsfishy/meson-build": _meson,
    "coactions/setup-xvfb": _xvfb,
    "gabrielbb/xvfb-action": _xvfb,
    "actions-rs/cargo": lambda use: Call(
        ["cargo", *(f"+{name}" for name in _whole(use.text("toolchain").removeprefix("+"))),
         use.args("command", _whole), use.args("args", _quoted)]),
    "gradle/gradle-build-action": lambda use: Call(
        ["./gradlew" if use.has("gradle-version", "(wrapper)?") else "gradle",
         use.args("arguments", _quoted)], use.text("build-root-directory")
    ) if use.text("arguments") else _INSTALLS,
    # Its shell has no `-e`.
    "nick-fields/retry": lambda use: Call(
        [use.text("command")],
        shell=f"{use.text('shell') or ('sh' if use.is_before(2, 3) else 'bash')} {{0}}",
        passes_by="continue_on_error" if use.has("continue_on_error") else ""),
}
# fmt: on
KNOWN = _CHECKERS | RUNNERS
