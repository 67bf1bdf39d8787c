"""The machine's own programs: their versions, and how to get those that it lacks."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from glob import escape, glob

from unearned.system.shell.commands import words_of_name

# A matrix may choose these, by a key whose first word is one of them.
_CHOSEN_BY = {"python": "python", "py": "python", "node": "node", "go": "go", "ruby": "ruby"}
_CHOSEN_BY |= {"php": "php", "java": "java", "jdk": "java"}
_ASKS_ITS_VERSION = {"python": "python3 --version", "go": "go version", "java": "java -version"}
# Other versions may be installed here. Each pattern is for the folder of the programs.
_BESIDE_THE_USUAL = {
    "python": "$PYENV_ROOT/versions/{}*/bin ~/.pyenv/versions/{}*/bin "
    "$UV_PYTHON_INSTALL_DIR/cpython-{}*/bin ~/.local/share/uv/python/cpython-{}*/bin "
    "$RUNNER_TOOL_CACHE/Python/{}*/*/bin",
    "node": "$NVM_DIR/versions/node/v{}*/bin $RUNNER_TOOL_CACHE/node/{}*/*/bin",
    "go": "~/sdk/go{}*/bin $RUNNER_TOOL_CACHE/go/{}*/*/bin",
}
PIP, NPM = "pip install", "npm install -g"
# Each program, with its package after a colon if that has another name.
_WAYS_TO_GET = {
    PIP: "uv uvx:uv tox nox poetry pdm hatch pipx pre-commit prek ruff black codespell typos "
    "yamllint zizmor pytest mypy flake8 pylint isort coverage meson ninja twine",
    NPM: "pnpm yarn bun deno corepack bats markdownlint-cli2",
    "cargo install": "cargo-deny lychee",
    "sudo apt-get install": "go:golang-go gofmt:golang-go node:nodejs npm npx:npm cargo ruby rake "
    "bundle:ruby-bundler rubocop php:php-cli composer phpunit java:default-jdk mvn:maven gradle "
    "make cmake ctest:cmake gcc g++ clang clang-format shellcheck shfmt jq",
}
_PACKAGES = {
    name.partition(":")[0]: (way, name.rpartition(":")[2])
    for way, names in _WAYS_TO_GET.items()
    for name in names.split()
}
_COULD_NOT_START = re.compile(r"(?m): (command )?not found$|Error 127")
_NOT_FOUND = re.compile(
    r"(?m)(?:^|[\s:])([\w.+~/-]+): (?:command not found|not found|No such file or directory)$"
)


def question_to(program: str) -> str:
    """The command that prints its version."""
    return _ASKS_ITS_VERSION.get(program, f"{program} --version")


def version_in(output: str) -> str:
    number = re.search(r"\d+(\.\d+)+", output)
    return number[0] if number else ""


@cache
def own_version(program: str, folder: str = "") -> str:
    first, *rest = question_to(program).split()
    with suppress(OSError, subprocess.SubprocessError):
        argv = [os.path.join(folder, first), *rest]
        done = subprocess.run(argv, capture_output=True, cwd="/", timeout=10)
        return version_in(os.fsdecode(done.stdout or done.stderr))
    return ""


def is_fit(wanted: str, own: str) -> bool:
    """`3.x`, `20` and `latest` leave the rest of a version open. `pypy3.11` is another program."""
    number = re.fullmatch(r"v?(\d+(?:\.\d+)*)(\.x)*", wanted)
    if number is None:
        return not re.search(r"\d", wanted)
    return f"{own}.".startswith(f"{number[1]}.")


def misfits(values: Mapping[str, str]) -> int:
    """How many of a leg's versions this machine does not have."""
    return sum(
        not is_fit(value, own_version(_CHOSEN_BY[word]))
        for key, value in values.items()
        for word in words_of_name(key)[:1]
        if word in _CHOSEN_BY
    )


@cache
def installed_beside(program: str, version: str) -> str:
    """The path of that version, if it is installed beside the usual one."""
    number = version.removesuffix(".x")
    if not re.fullmatch(r"[\d.]+", number):
        return ""
    patterns = _BESIDE_THE_USUAL.get(program, "").replace("{}", escape(number)).split()
    folders = (
        f for each in patterns for f in sorted(glob(os.path.expandvars(os.path.expanduser(each))))
    )
    for folder in folders:
        if is_fit(version, own_version(program, folder)):
            return os.path.join(folder, question_to(program).split()[0])
    return (program == "python" and shutil.which(f"python{number}")) or ""


def missing_program(output: str, exit_code: int | None) -> str:
    """The one that a shell, xargs or make says it could not start, if there is one."""
    names = _NOT_FOUND.findall(output)
    could_not_start = exit_code == 127 or _COULD_NOT_START.search(output)
    return str(names[-1]) if names and could_not_start else ""


def package_of(program: str) -> tuple[str, str]:
    """The command that installs it, and its package. Both are empty if they are not known."""
    return _PACKAGES.get(os.path.basename(program), ("", ""))


def command_to_get(programs: Iterable[str]) -> str:
    """One for all of them that are known."""
    by_way: dict[str, list[str]] = {}
    for way, package in dict.fromkeys(map(package_of, programs)):
        by_way.setdefault(way, []).append(package)
    return " && ".join(f"{way} {' '.join(by_way[way])}" for way in _WAYS_TO_GET if way in by_way)


def how_to_get(program: str) -> str:
    if command := command_to_get([program]):
        return f"Install it, as with `{command}`"
    return "Install it as the workflow does, or from your system's packages"
