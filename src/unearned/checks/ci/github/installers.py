"""The programs that an action installs, and the commands by which it sets a project up."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from unearned.checks.ci.github.walk import Task


class Wanted(NamedTuple):
    program: str
    version: str = ""  # as the workflow has it. Empty for any


# For each action, its program and the input that names the version. `@` stands for its own ref.
_INSTALLS = {
    "actions/setup-python": "python python-version",
    "actions/setup-node": "node node-version",
    "actions/setup-go": "go go-version",
    "actions/setup-java": "java java-version",
    "ruby/setup-ruby": "ruby ruby-version",
    "shivammathur/setup-php": "php php-version",
    "dtolnay/rust-toolchain": "cargo toolchain @",
    "actions-rs/toolchain": "cargo toolchain",
    "actions-rust-lang/setup-rust-toolchain": "cargo toolchain",
    "astral-sh/setup-uv": "uv version",
    "pnpm/action-setup": "pnpm version",
    "oven-sh/setup-bun": "bun bun-version",
    "denoland/setup-deno": "deno deno-version",
    "snok/install-poetry": "poetry version",
    "abatilo/actions-poetry": "poetry poetry-version",
    "pdm-project/setup-pdm": "pdm version",
    "pypa/hatch": "hatch version",
    "wntrblm/nox": "nox @",
    "astral-sh/ruff-action": "ruff version",
    "chartboost/ruff-action": "ruff version",
    "isort/isort-action": "isort isort-version isortversion",
    "jakebailey/pyright-action": "pyright version",
    "psf/black": "black version @",
    "pre-commit/action": "pre-commit",
    "j178/prek-action": "prek prek-version",
    "crate-ci/typos": "typos @",
    "codespell-project/actions-codespell": "codespell",
    "ibiqlik/action-yamllint": "yamllint",
    "zizmorcore/zizmor-action": "zizmor version",
    "davidanson/markdownlint-cli2-action": "markdownlint-cli2",
    "golangci/golangci-lint-action": "golangci-lint version",
    "bsfishy/meson-build": "meson meson-version",
}
# Where a version stands if no input gives it: a file, and a pattern for it there.
_IN_A_FILE = {
    "python": (".python-version", r"\A\s*(\d\S*)"),
    "node": ("", r"\A\s*v?(\d\S*)"),
    "go": ("", r"(?m)^go (\S+)"),
    "ruby": (".ruby-version", r"\A\s*(?:ruby-)?(\d\S*)"),
    "pnpm": ("package.json", r'"packageManager"\s*:\s*"pnpm@([\d.]+)'),
    "ruff": ("pyproject.toml", r"""["']ruff *([=~<>][^"';]*)"""),
}
_IS_A_VERSION = re.compile(r"v?\d+(\.\d+)+|stable|beta|nightly(-[\d-]+)?")
_USES_PYTHON = """\
uv python find {0} || uv python install {0} || exit 0
echo UV_PYTHON={0} >>"$GITHUB_ENV"
"""
_ACTIVATES = """\
uv venv --allow-existing
echo "$PWD/.venv/bin" >>"$GITHUB_PATH"
echo "VIRTUAL_ENV=$PWD/.venv" >>"$GITHUB_ENV"
"""
# For an action, the input that must be on, if any, and the command that it then runs.
_SETS_UP = {
    "ruby/setup-ruby": ("bundler-cache", "bundle install --local || bundle install"),
    "pnpm/action-setup": ("run_install", "pnpm install"),
    "astral-sh/setup-uv": ("activate-environment", _ACTIVATES),
    "ramsey/composer-install": ("", "composer install --no-interaction"),
}


def _in_a_file(program: str, task: Task, root: str) -> str:
    usual, pattern = _IN_A_FILE.get(program, ("", "(?!)"))
    named = (text for name, text in task.inputs.items() if name.endswith("version-file"))
    path = Path(root, next(named, usual))
    if not path.is_file() or not os.access(path, os.R_OK):
        return ""
    found = re.search(pattern, path.read_text("utf-8-sig", "replace"))
    return found[1] if found else ""


def wanted_by(task: Task, root: str) -> Wanted | None:
    if task.action not in _INSTALLS or task.false_condition:
        return None
    program, *names = _INSTALLS[task.action].split()
    ref = task.uses.partition("@")[2]
    given = {**task.inputs, "@": ref if _IS_A_VERSION.fullmatch(ref) else ""}
    version = next(filter(None, (given.get(name, "").strip() for name in names)), "")
    # Of several, one to a line, the last is the one on `PATH`.
    version = version.rpartition("\n")[2].strip() or _in_a_file(program, task, root)
    return Wanted(program, "" if "${{" in version else re.sub(r"^v(?=\d)|^== *|-dev$", "", version))


def set_up_by(task: Task) -> str:
    """A script for what it does to the project, if anything."""
    switch, script = _SETS_UP.get(task.action, ("", ""))
    if switch and task.inputs.get(switch, "").lower() in ("", "false", "null"):
        script = ""
    if task.action == "astral-sh/setup-uv" and (python := task.inputs.get("python-version")):
        return _USES_PYTHON.format(shlex.quote(python)) + script
    return script
