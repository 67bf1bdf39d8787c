"""What the healthy run showed: the files that the step reads, and the programs that it starts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from unearned.checks.isolation.copy.python_installs import Installs
from unearned.checks.isolation.programs import Call
from unearned.checks.isolation.tree import Run, Tree
from unearned.checks.probe.kinds import File, Role, classify
from unearned.checks.probe.scripts import with_scripts_marked

_HEAD_BYTES = 2048
_TEXT_BYTES = 1 << 20
# The shells, and the utilities that every machine has. None of them is ever missing.
_BASE_NAMES = """
    sh bash dash ksh zsh [ awk basename cat chgrp chmod chown cksum cmp comm cp cut date dd df diff
    dirname du echo egrep env expand expr false fgrep find fold getconf grep head hostname id join
    kill ln locale ls mkdir mkfifo mktemp mv nice nl nohup nproc od paste printenv printf ps pwd
    readlink realpath rm rmdir sed seq sleep sort split stat stty tail tee test time timeout touch
    tput tr true tsort tty uname unexpand uniq unlink wc which whoami xargs yes
"""
BASE_PROGRAMS = frozenset(_BASE_NAMES.split())
# For these, an exit code other than 0 is often an answer, and no failure.
_ASKERS = frozenset({"grep", "egrep", "fgrep", "test", "[", "cmp", "which", "git", "false", "expr"})
_SIGPIPE = 141


class Git(NamedTuple):
    is_used: bool = False
    has_commit: bool = False
    has_other_branches: bool = False


class Observation(NamedTuple):
    run: Run
    root: str  # of the checkout
    inner: str  # the step's folder, relative to it
    read: Sequence[File]
    unread: Sequence[File]
    plain_paths: frozenset[str]  # every file of the project that is no link
    all_paths: frozenset[str]  # with its links and folders
    has_outputs: bool  # it writes files that are neither sources nor a tool's hidden cache
    git: Git
    installs: Installs
    passed_over: Mapping[File, str]  # unread files, and the program that took only its first

    def text_of(self, path: str) -> str:
        return _start_of(self.root, path, _TEXT_BYTES).decode(errors="replace")

    def programs(self) -> dict[str, list[int]]:
        """Their exit codes. The utilities that other programs use for themselves are left out."""
        codes: dict[str, set[int]] = {}
        for call in self.run.calls:
            if call.depth == 0 or call.name not in BASE_PROGRAMS:
                ended = () if call.exit_code in (None, _SIGPIPE) else (call.exit_code or 0,)
                codes.setdefault(call.name, set()).update(ended)
        return {name: sorted(codes[name]) for name in sorted(codes)}

    def began_to_fail(self, run: Run) -> list[str]:
        return sorted(_failing(run.calls) - _failing(self.run.calls))


def _failing(calls: Iterable[Call]) -> set[str]:
    return {call.name for call in calls if call.exit_code not in (None, 0, _SIGPIPE)} - _ASKERS


def _start_of(root: str, path: str, size: int) -> bytes:
    """From the checkout, since a read in the copy would be taken for the step's."""
    with suppress(OSError), open(os.path.join(root, path), "rb") as stream:
        return stream.read(size)
    return b""


def _git_state(tree: Tree, run: Run) -> Git:
    if not run.read_git and not any(call.name == "git" for call in run.calls):
        return Git()
    if not os.path.exists(f"{tree.root}/.git"):
        return Git()
    commit = tree.answer_to("git rev-parse --verify --quiet HEAD")
    branches = tree.answer_to("git for-each-ref --format='%(HEAD)' refs/heads refs/remotes")
    return Git(True, bool(commit), " " in (branches or ""))


def _not_ignored(tree: Tree) -> set[str] | None:
    """`None` outside git."""
    if not os.path.exists(f"{tree.root}/.git"):
        return None
    listing = tree.answer_to(
        'cd "$UNEARNED_COPY"; git ls-files -z --others --exclude-standard\n'
        "git ls-files -z --recurse-submodules"
    )
    return None if listing is None else set(listing.split("\0"))


def _is_generated(file: File, not_ignored: set[str] | None, written: set[str]) -> bool:
    if file.path in written and not file.is_code:  # a formatter rewrites code that it checks
        return True
    if file.role not in (Role.PLAIN, Role.TESTS, Role.CONFIG, Role.BUILD):
        return False
    if not_ignored is None:
        return file.path.startswith(("target/", "build/"))
    return file.path not in not_ignored


def _passed_over(
    calls: Iterable[Call], root: str, read: Sequence[File], unread: Sequence[File]
) -> dict[File, str]:
    """A program such as `node --check` is given several files, and reads only the first."""
    by_path = {os.path.join(root, file.path): file for file in (*read, *unread)}
    was_read = set(read)
    found: dict[File, str] = {}
    for call in calls:
        if call.name == "git" or call.name in BASE_PROGRAMS - {"sh", "bash"}:
            continue
        paths = (os.path.normpath(os.path.join(call.folder, each)) for each in call.arguments)
        given = [by_path[path] for path in paths if path in by_path]
        given = [file for file in given if file.is_checkable and file.kind == given[0].kind]
        # If it read more than the first, it is likely to be set to ignore the others.
        if given and given[0] in was_read and was_read.isdisjoint(given[1:]):
            found |= dict.fromkeys(given[1:], call.name)
    return dict(sorted(found.items()))


def observe(tree: Tree, step: str, run: Run, sees_reads: bool) -> Observation:
    root = tree.inventory.root
    paths = tree.own_plain_files()
    not_ignored, written = _not_ignored(tree), set(run.written)
    read_paths = set(run.read) if sees_reads else (not_ignored or set(paths))
    read: list[File] = []
    unread: list[File] = []
    for path in paths:
        is_read = path in read_paths
        is_worth_opening = is_read or "." not in os.path.basename(path)
        file = classify(path, _start_of(root, path, _HEAD_BYTES) if is_worth_opening else b"")
        if _is_generated(file, not_ignored, written):
            file = file._replace(role=Role.GENERATED)
        (read if is_read else unread).append(file)
    sources = {file.path for file in (*read, *unread) if file.role is not Role.GENERATED}
    hidden_or_cache = ("/.", "/__pycache__")
    outputs = [
        path
        for path in run.written
        if path not in sources and not any(part in f"/{path}" for part in hidden_or_cache)
    ]
    seen = Observation(
        run=run,
        root=root,
        inner=tree.inventory.inner,
        read=read,
        unread=unread,
        plain_paths=frozenset(paths),
        all_paths=frozenset(tree.own_files(tree.inventory.paths)),
        has_outputs=bool(outputs),
        git=_git_state(tree, run),
        installs=tree.installs,
        passed_over=_passed_over(run.calls, tree.root, read, unread),
    )
    marked = with_scripts_marked(
        read, run.calls, tree.relocated(step), tree.folder, tree.root, seen.text_of
    )
    return seen._replace(read=marked)
