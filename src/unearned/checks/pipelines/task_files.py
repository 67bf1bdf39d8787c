"""The tasks of a Makefile, `package.json`, `tox.ini` and a pre-commit config."""

import configparser
import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from unearned.checks.model.location import Location
from unearned.checks.pipelines.candidate import Candidate
from unearned.checks.pipelines.limits import Allowance
from unearned.checks.pipelines.makefile import Makefile
from unearned.checks.pipelines.nodes import mappings_at, size_of, text_at, texts_at, top_mapping
from unearned.checks.pipelines.packages import Package
from unearned.checks.pipelines.purpose import names_a_check
from unearned.errors import UnearnedError
from unearned.system.files import read_text
from unearned.system.yaml_subset import Mapping

# Hooks in any other language get an environment, which pre-commit installs.
_UNINSTALLED = ("system", "script", "unsupported", "unsupported_script", "pygrep", "fail")
_MOST_HOOKS = 500  # `pre-commit run` is followed into them all, for each of them
_POSARGS = re.compile(r"\{posargs(?::([^{}]*))?\}")
_TOX_VALUES = {"{toxinidir}": ".", "{tox_root}": ".", "{/}": "/", "[]": ""}
_TOX_VALUES |= {"{envpython}": "python", "{env_python}": "python"}
_TOX_ONLY = re.compile(r"\{[^{}\s]+\}|^[\w!,.{}-]+:(?=\s)", re.MULTILINE)


def _line_of(text: str, pattern: str, after: str = "") -> int:
    match = re.compile(pattern, re.MULTILINE).search(text, max(text.find(after), 0))
    return text.count("\n", 0, match.start()) + 1 if match else 1


def make_tasks(path: str) -> Iterator[Candidate]:
    for target, location in Makefile(path, str(Path(path).parent)).targets().items():
        if names_a_check(target) and not re.search("[./]", target):  # and is no file
            yield Candidate(f"make {target}", f"make {target}", location)


def package_tasks(path: str) -> Iterator[Candidate]:
    package, text = Package(path), read_text(Path(path))
    for name in package.scripts:
        is_hook = re.sub("^(pre|post)", "", name) in package.scripts.keys() - {name}
        if names_a_check(name) and not is_hook:
            verb = "test" if name == "test" else f"run {shlex.quote(name)}"
            step = f"{package.manager()} {verb}"
            line = _line_of(text, re.escape(json.dumps(name)) + r"\s*:", after='"scripts"')
            yield Candidate(step, step, Location(path, line))


def _without_substitutions(text: str) -> str:
    for name, value in _TOX_VALUES.items():
        text = text.replace(name, value)
    return _POSARGS.sub(lambda match: match[1] or "", text)


def _tox_task(config: configparser.RawConfigParser, section: str, location: Location) -> Candidate:
    def setting(*keys: str) -> str:
        values = (config.get(s, key, fallback=None) for s in (section, "testenv") for key in keys)
        found = next((value for value in values if value is not None), "")
        return _without_substitutions(found.replace("\\\n", " ")).strip()

    lines = "\n".join(map(setting, ("commands_pre", "commands", "commands_post"))).split("\n")
    # A dash before a command tells tox to ignore its exit code.
    step = "\n".join(re.sub(r"^-\s*(.*)", r"\1 || true", line.strip()) for line in lines if line)
    variables = setting("setenv", "set_env")
    pairs = (line.partition("=") for line in variables.split("\n") if "=" in line)
    folder = setting("changedir", "change_dir") or "."
    needed = _TOX_ONLY.search("\n".join((step, variables, folder)))
    return Candidate(
        name=f"tox {section.partition(':')[2] or section}",
        step=step,
        location=location,
        folder=folder,
        env={name.strip(): value.strip() for name, _, value in pairs},
        notes=("These are its commands, without the environment that tox would install.",),
        why_off=f"it needs {needed[0]}, which only tox understands" if needed else "",
    )


def tox_tasks(path: str) -> Iterator[Candidate]:
    """Running tox would install each environment, so its commands are taken out of it."""
    text = "\n".join(read_text(Path(path)).splitlines())
    config = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    try:
        config.read_string(text, path)
    except configparser.Error as error:
        raise UnearnedError(f"{path} is not valid INI: {' '.join(error.message.split())}") from None
    for section in config.sections():
        if section.partition(":")[0] == "testenv" and config.has_option(section, "commands"):
            line = _line_of(text, rf"^\[{re.escape(section)}\]")
            yield _tox_task(config, section, Location(path, line))


def _hooks(path: str) -> Iterator[tuple[str, Mapping]]:
    """Each with the repository that it comes from."""
    allowance = Allowance(path, _MOST_HOOKS)
    for repository in mappings_at(top_mapping(Path(path)), "repos"):
        allowance.count_text(size_of(repository, 1))
        for hook in mappings_at(repository, "hooks"):
            allowance.count_step(size_of(hook, 2))
            yield text_at(repository, "repo"), hook


def pre_commit_installs(path: str) -> bool:
    """It clones every repository of its config, even to run one local hook."""
    return any(
        kind != "meta" and (kind != "local" or text_at(hook, "language") not in _UNINSTALLED)
        for kind, hook in _hooks(path)
    )


def pre_commit_entries(path: str) -> Iterator[tuple[str, str, int]]:
    """The id of each hook, the command of a local one, and its line."""
    for _, hook in _hooks(path):
        command = " ".join((text_at(hook, "entry"), *texts_at(hook, "args")))
        yield text_at(hook, "id"), command, hook.line


def pre_commit_tasks(path: str) -> Iterator[Candidate]:
    for hook, _, line in pre_commit_entries(path):
        step = f"pre-commit run --all-files {shlex.quote(hook)}"
        yield Candidate(f"pre-commit {hook}", step, Location(path, line))
