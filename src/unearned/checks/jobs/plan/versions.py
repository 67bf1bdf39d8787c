"""The machine's own tools, which serve in place of those that `setup-*` actions would install."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from glob import escape, glob

from unearned.system.shell.commands import words_of_name

# By the first word of a key of a matrix.
_ASKS_ITS_VERSION = {
    "python": ("python3", "--version"),
    "py": ("python3", "--version"),
    "node": ("node", "--version"),
    "go": ("go", "version"),
    "ruby": ("ruby", "--version"),
}
_WAYS_TO_GET = {
    "pip install {}": "uv tox nox poetry pdm hatch pipx pre-commit prek ruff black codespell typos "
    "yamllint zizmor pytest mypy flake8",
    "pip install uv": "uvx",
    "npm install -g {}": "pnpm yarn bun bats markdownlint-cli2",
    "cargo install {}": "cargo-deny lychee",
}
_COULD_NOT_START = re.compile(r"(?m): (command )?not found$|Error 127")
_NOT_FOUND = re.compile(
    r"(?m)(?:^|[\s:])([\w.+~/-]+): (?:command not found|not found|No such file or directory)$"
)


@cache
def _own_version(argv: tuple[str, ...]) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(argv, capture_output=True, cwd="/", timeout=10)
        if number := re.search(rb"\d+(\.\d+)+", done.stdout):
            return number[0].decode("ascii")
    return ""


def own_python() -> str:
    return _own_version(_ASKS_ITS_VERSION["python"])


def is_fit(wanted: str, own: str) -> bool:
    """`3.x`, `20` and `latest` leave the rest of a version open. `pypy3.11` is another program."""
    number = re.fullmatch(r"v?(\d+(?:\.\d+)*)(\.x)*", wanted)
    if number is None:
        return not re.search(r"\d", wanted)
    return f"{own}.".startswith(f"{number[1]}.")


def misfits(values: Mapping[str, str]) -> int:
    """How many of a leg's versions this machine does not have."""
    return sum(
        not is_fit(value, _own_version(_ASKS_ITS_VERSION[word]))
        for key, value in values.items()
        for word in words_of_name(key)[:1]
        if word in _ASKS_ITS_VERSION
    )


@cache
def other_python(version: str) -> str | None:
    """One of that version that is installed beside the usual one."""
    if not re.fullmatch(r"3\.\d+", version):
        return None
    pyenv = os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv")
    uv = os.path.expanduser("~/.local/share/uv/python")
    patterns = (f"{escape(pyenv)}/versions/{version}.*", f"{escape(uv)}/cpython-{version}.*")
    found = [f"{folder}/bin/python3" for pattern in patterns for folder in sorted(glob(pattern))]
    found += filter(None, [shutil.which(f"python{version}")])
    return next((path for path in found if is_fit(version, _own_version((path, "-V")))), None)


def missing_program(output: str, exit_code: int | None) -> str:
    """The one that a shell, xargs or make says it could not start, if there is one."""
    names = _NOT_FOUND.findall(output)
    could_not_start = exit_code == 127 or _COULD_NOT_START.search(output)
    return str(names[-1]) if names and could_not_start else ""


def how_to_get(program: str) -> str:
    name = os.path.basename(program)
    for way, names in _WAYS_TO_GET.items():
        if name in names.split():
            return f"Install it, as with `{way.format(name)}`"
    return "Install it as the workflow does, or from your system's packages"
