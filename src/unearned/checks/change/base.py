"""The commit that a change is compared with. The user's repository is only read."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

from unearned.checks.ci.github.contexts import MERGE_QUEUE, PULL_REQUEST, PUSH
from unearned.errors import UnearnedError
from unearned.system import git
from unearned.system.paths import removed_afterwards, work_tree_of

_HAVE_SECRETS = ("pull_request_target", "workflow_run")
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
_SHORT = 12  # digits of a hash


class Base(NamedTuple):
    commit: str
    told: str  # how it was chosen

    @property
    def short(self) -> str:
        return self.commit[:_SHORT]


def _line(top: str, *arguments: str) -> str:
    """Empty if git has no answer."""
    with suppress(UnearnedError):
        return git.answer(top, *arguments).strip()
    return ""


def _commit(top: str, ref: str) -> str:
    return _line(top, "rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")


def _git_path(top: str, name: str) -> Path:
    return Path(top, git.answer(top, "rev-parse", "--git-path", name).removesuffix("\n"))


def _fix(top: str, otherwise: str) -> str:
    return _DEEPEN if _git_path(top, "shallow").exists() else otherwise


def commit_named(top: str, ref: str) -> str:
    if commit := _commit(top, ref):
        return commit
    fix = _fix(top, "Check its spelling, or fetch it")
    raise UnearnedError(f"{ref!r} names no commit of this repository. {fix}")


def _merge_base(top: str, ref: str, told: str = "") -> Base:
    if commit := _line(top, "merge-base", commit_named(top, ref), "HEAD"):
        return Base(commit, f"the merge base with {told or ref}")
    fix = _fix(top, "Name a commit that this branch comes from")
    raise UnearnedError(f"HEAD has no merge base with {told or ref}. {fix}")


def _of_the_event(*keys: str) -> str:
    with suppress(OSError, ValueError, KeyError, TypeError):
        node: Any = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        for key in keys:
            node = node[key]
        return str(node)
    return ""


def _default_branch(top: str) -> Base:
    named = _of_the_event("repository", "default_branch")
    for ref in (*[f"origin/{named}"] * bool(named), *_DEFAULT_BRANCHES):
        if _commit(top, ref):
            return _merge_base(top, ref)
    raise UnearnedError("the default branch is not known here. Name the base: --since REF")


def _of_a_pull_request(top: str) -> Base:
    """The event's own base may be older than the one that the change was merged into."""
    told, tip = "the pull request's base", _of_the_event("pull_request", "head", "sha")
    for merge in ("HEAD", os.environ.get("GITHUB_SHA", "HEAD")):  # a step may have made a commit
        if (
            tip
            and _commit(top, f"{merge}^2") == tip
            and _line(top, "merge-base", merge, "HEAD") == _commit(top, merge)
        ):
            return Base(commit_named(top, f"{merge}^1"), told)
    is_merged = _commit(top, "HEAD^2") and _commit(top, "HEAD") != tip
    if (base := _of_the_event("pull_request", "base", "sha")) and not is_merged:
        return _merge_base(top, base, told)
    return Base(commit_named(top, "HEAD^1"), told)


def _in_a_job(top: str, event: str) -> Base:
    if event == PULL_REQUEST:
        return _of_a_pull_request(top)
    if event == MERGE_QUEUE and (base := _of_the_event("merge_group", "base_sha")):
        return _merge_base(top, base, "the queue's base")
    before = _of_the_event("before") if event == PUSH else ""
    # It is all zeros on a new branch, and may be gone after a forced push.
    if before and _commit(top, before):
        return _merge_base(top, before, "the commit before the push")
    return _default_branch(top)


def base_of(root: str, ref: str | None) -> Base:
    top, event = work_tree_of(root), os.environ.get("GITHUB_EVENT_NAME", "")
    if event in _HAVE_SECRETS:
        raise UnearnedError(
            f"--since runs the change's own code, and a job on {event} has your secrets. Run it "
            "on pull_request"
        )
    if not git.is_in_git(top) or not _commit(top, "HEAD"):
        raise UnearnedError(
            f"--since compares with a commit, and {top} has none. Run it in a clone"
        )
    if _git_path(top, "MERGE_HEAD").exists() or git.listed_files(top, "--unmerged"):
        raise UnearnedError(
            "a merge is in progress. Resolve and commit it, or abort it, and then run this again"
        )
    return _in_a_job(top, event) if ref is None else _merge_base(top, ref)


def messages_since(root: str, base: Base) -> list[tuple[str, str]]:
    """The short hash and the message of each commit of the change."""
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%h%n%B")
    entries = git.entries(root, "log", *options, f"{base.commit}..HEAD", "--")
    return [(short, text) for short, _, text in (entry.partition("\n") for entry in entries)]


@contextmanager
def files_at(root: str, commit: str) -> Iterator[str]:
    """A folder that is to the commit what `root` is to the work tree. No step runs there."""
    top = work_tree_of(root)
    with removed_afterwards(Path(mkdtemp(prefix="unearned-base-")).resolve()) as scratch:
        own = scratch / (os.path.basename(top) or "base")
        hashes = git.answer(top, "rev-parse", "--show-object-format").strip()
        git.answer(str(scratch), "init", "-q", "--template=", f"--object-format={hashes}", str(own))
        objects = _git_path(top, "objects").resolve()
        (own / ".git/objects/info/alternates").write_bytes(os.fsencode(f"{objects}\n"))
        (own / ".git/HEAD").write_text(f"{commit}\n", "ascii")
        if (shallow := _git_path(top, "shallow")).exists():
            shutil.copy(shallow, own / ".git")
        (own / ".git/info").mkdir()
        (own / ".git/info/attributes").write_text("* -filter\n", "ascii")  # LFS would download
        git.answer(str(own), "-c", "core.hooksPath=/dev/null", "read-tree", "--reset", "-u", commit)
        inner = own / os.path.relpath(os.path.realpath(root), top)
        inner.mkdir(parents=True, exist_ok=True)
        yield str(inner.resolve())
