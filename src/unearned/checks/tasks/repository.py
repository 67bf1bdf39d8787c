"""The tasks of a repository's Makefile, `package.json`, tox settings and pre-commit config."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.checks.knowledge.purpose import names_a_check
from unearned.checks.model.location import Location
from unearned.checks.tasks import tox
from unearned.checks.tasks.file_names import COMPOSER, PACKAGE, PRE_COMMIT_CONFIG
from unearned.checks.tasks.makefile import Makefile, makefile_in
from unearned.checks.tasks.nodes import (
    Allowance,
    mappings_at,
    size_of,
    text_at,
    texts_at,
    top_mapping,
)
from unearned.checks.tasks.packages import Package
from unearned.errors import UnearnedError
from unearned.system.files import line_of, read_text
from unearned.system.yaml_subset import Mapping

# Hooks in any other language get an environment, which pre-commit installs.
_UNINSTALLED = ("system", "script", "unsupported", "unsupported_script", "pygrep", "fail")
_MOST_HOOKS = 500  # `pre-commit run` is followed into them all, for each of them


class Candidate(NamedTuple):
    """A task that may be a check."""

    name: str
    step: str  # the command that runs it
    location: Location


def _make_tasks(path: str) -> Iterator[Candidate]:
    for target, location in Makefile(path, str(Path(path).parent)).targets().items():
        if names_a_check(target) and not re.search("[./]", target):  # and is no file
            yield Candidate(f"make {target}", f"make {target}", location)


def _package_tasks(path: str) -> Iterator[Candidate]:
    package, text = Package(path), read_text(Path(path))
    for name in package.scripts:
        is_hook = re.sub("^(pre|post)", "", name) in package.scripts.keys() - {name}
        if names_a_check(name) and not is_hook:
            verb = "test" if name == "test" else f"run {shlex.quote(name)}"
            step = f"{package.manager()} {verb}"
            line = line_of(text, re.escape(json.dumps(name)) + r"\s*:", after='"scripts"')
            yield Candidate(step, step, Location(path, line))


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


def _pre_commit_tasks(path: str) -> Iterator[Candidate]:
    for hook, _, line in pre_commit_entries(path):
        step = f"pre-commit run --all-files {shlex.quote(hook)}"
        yield Candidate(f"pre-commit {hook}", step, Location(path, line))


def _tox_tasks(path: str) -> Iterator[Candidate]:
    settings = tox.read_settings(path)
    for name, own in settings.environments.items():
        if "commands" in own:
            step = f"tox -e {shlex.quote('py' if name == tox.BASE else name)}"
            yield Candidate(f"tox {name}", step, Location(path, settings.lines[name]))


class Discovery(NamedTuple):
    candidates: Sequence[Candidate]
    unread: Sequence[str]  # for each file that was refused, the reason


def read_tasks(root: str) -> Discovery:
    readers = (
        (makefile_in(root), _make_tasks),
        (str(Path(root, PACKAGE)), _package_tasks),
        (str(Path(root, COMPOSER)), _package_tasks),
        (tox.settings_file(root), _tox_tasks),
        (str(Path(root, PRE_COMMIT_CONFIG)), _pre_commit_tasks),
    )
    candidates: list[Candidate] = []
    unread = []
    for path, reader in readers:
        try:
            if path and os.path.isfile(path):
                candidates += list(reader(path))
        except UnearnedError as error:
            unread.append(str(error))
        except RecursionError:
            unread.append(f"{path} is too long or too deeply nested to read")
    return Discovery(candidates, unread)
