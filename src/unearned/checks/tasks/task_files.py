"""The tasks of a Makefile, `package.json` and a pre-commit config."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from unearned.checks.knowledge.purpose import names_a_check
from unearned.checks.model.location import Location
from unearned.checks.tasks.candidate import Candidate
from unearned.checks.tasks.limits import Allowance
from unearned.checks.tasks.makefile import Makefile
from unearned.checks.tasks.nodes import mappings_at, size_of, text_at, texts_at, top_mapping
from unearned.checks.tasks.packages import Package
from unearned.system.files import read_text
from unearned.system.yaml_subset import Mapping

# Hooks in any other language get an environment, which pre-commit installs.
_UNINSTALLED = ("system", "script", "unsupported", "unsupported_script", "pygrep", "fail")
_MOST_HOOKS = 500  # `pre-commit run` is followed into them all, for each of them


def line_of(text: str, pattern: str, after: str = "") -> int:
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


def pre_commit_tasks(path: str) -> Iterator[Candidate]:
    for hook, _, line in pre_commit_entries(path):
        step = f"pre-commit run --all-files {shlex.quote(hook)}"
        yield Candidate(f"pre-commit {hook}", step, Location(path, line))
