"""The actions that are checks, each as the command that it runs, and those that are none.

A row has the command that decides, and leaves out what the action does around it, such as
golangci-lint's check of its own settings. Other versions of an action may differ.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unearned.checks.ci.github.walk import Task
from unearned.checks.knowledge.purpose import names_a_chore

_PREPARES = (
    "setup|install|cache|artifacts?|toolchain|checkout|harden|login|auth|credentials|cachix|init"
    "|metadata|matchers?|paths-filter|changed-files"
)
_REPORTS = (
    "publish|release|deploy|upload|pages|push|(auto|and)-commit|codecov|coveralls|comment|notify|slack"
    r"|label\w*|autolabeler|stale|lock|alls-green|pre-commit-ci|attest\w*|dependabot|backport|create-pull-request"
)
_IS_NO_CHECK = re.compile(rf"(?<![a-z])({_PREPARES}|{_REPORTS})(?![a-z])")
_ONLY_INSTALLS = re.compile(
    "(actions|astral-sh|oven-sh|denoland|ruby)/setup-[a-z]+|pnpm/action-setup|swatinem/rust-cache"
    "|dtolnay/rust-toolchain|step-security/harden-runner"
)
# These choose the tool's version or how it reports, and not what it accepts.
_HAS_NO_BEARING = re.compile(
    r".*(version|version-file|token|cache.*|checksum|format|output.*|reporter|summary|logs)"
    r"|annotations"
    r"|install-mode|verify|use_pyproject|jupyter|check_together|(allow-)?prereleases?|debug|color"
)


class Input(NamedTuple):
    """How one input goes into the command."""

    name: str
    form: str = ""  # empty: as words of the shell. Without `{}`: that flag, if the input is on
    default: str = ""
    is_list: bool = False  # the form is repeated for each of its words

    def words(self, inputs: Mapping[str, str]) -> str:
        value = inputs.get(self.name, self.default).strip()
        if not self.form or not value:
            return " ".join(value.split())
        if "{}" not in self.form:
            return "" if value.lower() in ("false", "0") else self.form
        parts = value.split() if self.is_list else [value]
        return " ".join(self.form.replace("{}", shlex.quote(part)) for part in parts)


class KnownAction(NamedTuple):
    parts: Sequence[str | Input]
    folder: str = ""  # the input that names the one it runs in
    # Unless one of these inputs has one of these values, it only reports, and is meant to.
    fails_only_with: Mapping[str, str] = {}
    never_fails_with: tuple[str, str] = ("", "")  # an input, and a pattern for its value


def _options(names: str, form: str = "--{name} {}") -> list[Input]:
    return [Input(n, form.replace("{name}", n.replace("_", "-"))) for n in names.split()]


_SHELL_FILES = (
    "find",
    Input("scandir", default="."),
    "-type f ! -path '*/.git/*'",
    Input("ignore_paths", "! -path '*/'{}'/*' ! -path '*/'{}", is_list=True),
    Input("ignore_names", "! -name {}", is_list=True),
    r"\( -name '*.sh' -o -name '*.bash' -o -name '*.ksh' -o -name '*.zsh' -o -name '*.shlib'",
    Input("additional_files", "-o -name '*'{}", is_list=True),
    r"-o ! -name '*.*' -perm /111 -exec grep -qE '^#!.*[/ ](ba|k)?sh\b' {} \; \) -print0",
)
_HOOKS = "run --show-diff-on-failure --color=always"
KNOWN = {
    "astral-sh/ruff-action": KnownAction(
        ("ruff", Input("args", default="check"), Input("src", default="."))
    ),
    "pre-commit/action": KnownAction(
        (f"pre-commit {_HOOKS}", Input("extra_args", default="--all-files"))
    ),
    "j178/prek-action": KnownAction(
        (f"prek {_HOOKS}", Input("extra-args", default="--all-files")), "working-directory"
    ),
    "golangci/golangci-lint-action": KnownAction(
        ("golangci-lint run", Input("args")), "working-directory"
    ),
    "ludeeus/action-shellcheck": KnownAction(
        (*_SHELL_FILES, "| xargs -0 -r shellcheck --format=gcc", Input("severity", "-S {}"))
    ),
    "codespell-project/actions-codespell": KnownAction(
        (
            "codespell --count",
            Input("skip", "--skip {}", "./.git"),
            *_options("config builtin exclude_file ignore_words_list uri_ignore_words_list"),
            Input("ignore_words_file", "--ignore-words {}"),
            *_options("check_filenames check_hidden", "--{name}"),
            Input("path"),
        ),
        never_fails_with=("only_warn", ".+"),  # even `false`
    ),
    "crate-ci/typos": KnownAction(
        (
            "typos",
            Input("files", default="."),
            *_options("config"),
            *_options("isolated write_changes", "--{name}"),
        )
    ),
    "psf/black": KnownAction(
        ("black", Input("options", default="--check --diff"), Input("src", default="."))
    ),
    "davidanson/markdownlint-cli2-action": KnownAction(
        (
            "markdownlint-cli2",
            *_options("config"),
            Input("fix", "--fix"),
            Input("globs", "{}", "*.{md,markdown}", is_list=True),
        )
    ),
    "hadolint/hadolint-action": KnownAction(
        (
            "hadolint",
            *_options("config"),
            Input("failure-threshold", "--failure-threshold {}", "info"),
            Input("dockerfile", "{}", "Dockerfile"),
        ),
        never_fails_with=("no-fail", "true"),
    ),
    "ibiqlik/action-yamllint": KnownAction(
        (
            "yamllint -f parsable",
            *_options("config_file config_data"),
            *_options("strict no_warnings", "--{name}"),
            Input("file_or_dir", default="."),
        )
    ),
    "reviewdog/action-actionlint": KnownAction(
        ("actionlint -oneline", Input("actionlint_flags")),
        fails_only_with={"fail_level": "any|info|warning|error", "fail_on_error": "true"},
    ),
    "zizmorcore/zizmor-action": KnownAction(
        ("zizmor", *_options("persona min-severity min-confidence"), Input("inputs", default=".")),
        fails_only_with={"advanced-security": "false"},
    ),
    "aquasecurity/trivy-action": KnownAction(
        (
            "trivy",
            Input("scan-type", "{}", "image"),
            *_options("exit-code severity scanners"),
            Input("ignore-unfixed", "--ignore-unfixed"),
            Input("scan-ref", "{}", "."),
        ),
        fails_only_with={"exit-code": "[1-9][0-9]*"},
    ),
    "gitleaks/gitleaks-action": KnownAction(
        ('gitleaks detect --redact -v --exit-code=2 --log-opts="--no-merges --first-parent -1"',)
    ),
    "lycheeverse/lychee-action": KnownAction(
        ("lychee", Input("args", default="'./**/*.md' './**/*.html' './**/*.rst'")),
        "workingdirectory",
        never_fails_with=("fail", "false"),
    ),
    "embarkstudios/cargo-deny-action": KnownAction(
        (
            "cargo-deny --log-level warn",
            Input("manifest-path", "--manifest-path {}", "./Cargo.toml"),
            Input("arguments", default="--all-features"),
            Input("command", default="check"),
            Input("command-arguments"),
        )
    ),
}


class NoCommand(Exception):
    """Why an action that may be a check cannot be run, and what would change that."""


def is_passed_over(task: Task) -> bool:
    """It prepares the job or reports on it, and checks nothing."""
    if task.action in KNOWN:
        return task.inputs.get("install-only", "").lower() == "true"
    return bool(_IS_NO_CHECK.search(task.action)) or names_a_chore(task.name)


def reports(task: Task) -> bool:
    return bool(re.search(rf"(?<![a-z])({_REPORTS})(?![a-z])(?!-artifact)", task.action))


def brings_no_files(task: Task) -> bool:
    """Into the workspace. An action that we do not know may."""
    return task.action in KNOWN or bool(_ONLY_INSTALLS.fullmatch(task.action))


def _has(inputs: Mapping[str, str], name: str, pattern: str) -> bool:
    return name in inputs and bool(re.fullmatch(pattern, inputs[name].strip(), re.IGNORECASE))


def as_command(task: Task) -> Task:
    known = KNOWN.get(task.action)
    if known is None:
        raise NoCommand(
            f"it uses {task.uses.partition('@')[0]}, an action that only GitHub can run. If that "
            "wraps a command, give the command to `unearned probe`"
        )
    # An action may take either spelling of a name.
    used = [part.name for part in known.parts if isinstance(part, Input)]
    used += [known.folder, known.never_fails_with[0], *known.fails_only_with, "install-only"]
    names = {name.replace("_", "-"): name for name in used}
    inputs = {names.get(name.replace("_", "-"), name): text for name, text in task.inputs.items()}
    if known.fails_only_with and not any(_has(inputs, *c) for c in known.fails_only_with.items()):
        raise NoCommand(
            "by design it reports what it finds and does not fail. Its input "
            f"`{next(iter(known.fails_only_with))}` changes that"
        )
    for name in sorted(inputs.keys() - used):
        if not _HAS_NO_BEARING.fullmatch(name):
            raise NoCommand(
                f"it is not known what its input `{name}` does to the command. Give that command "
                "to `unearned probe`"
            )
    words = (part if isinstance(part, str) else part.words(inputs) for part in known.parts)
    script = " ".join(filter(None, words))
    if _has(inputs, *known.never_fails_with):
        script += " || true"
    folder = inputs.get(known.folder) or "."
    # The action itself may want a token, and its command does not.
    unknowns = task.unknowns if "${{" in script + folder else ()
    return task._replace(script=script, folder=folder, shell=None, unknowns=unknowns)
