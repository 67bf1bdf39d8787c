"""A private tree: it applies edits, runs a step, says what was read and changed, and restores."""

import os
from collections.abc import Callable, Iterable, Sequence
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from unearned.checks.isolation.copy.files import Changes, records_reads
from unearned.checks.isolation.editing import apply_edit
from unearned.checks.isolation.launcher import Launcher, discard
from unearned.checks.isolation.place import Place
from unearned.checks.isolation.scenario import EditFailed, Run, Scenario
from unearned.checks.model.edits import COMMIT, Commit, Edit, Shell
from unearned.system.paths import is_within
from unearned.system.processes import Reader

# The last commit's author, date and message are used again, so that the new one is the same on
# each run, and so that a check of messages finds nothing new.
_COMMIT = """\
git update-index --add --remove --replace -z --stdin <"$UNEARNED_PROBE/paths"
date=$(git log -1 --format=%cI 2>/dev/null) || exit 0
git() {
  GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date command git -c user.name=unearned \\
    -c user.email=unearned@example.invalid -c core.hooksPath=/dev/null -c commit.gpgSign=false \\
    -c gc.auto=0 -c maintenance.auto=false "$@"
}
if [ "$GITHUB_REF" != refs/pull/1/merge ] || ! git rev-parse -q --verify HEAD^2 >/dev/null; then
  git commit --quiet --allow-empty --allow-empty-message -C HEAD
else # a pull request stays a merge of one commit
  tree=$(git write-tree)
  change=$(git log -1 --format=%B HEAD^2 | git commit-tree "$tree" -p HEAD^)
  merge=$(git log -1 --format=%B | git commit-tree "$tree" -p HEAD^ -p "$change")
  git update-ref --no-deref HEAD "$merge"
fi
"""


class Planted(NamedTuple):
    """A tree that has its edits, as the other steps of the job are given it."""

    run_step: Callable[[], Run]
    changed: Callable[[], list[str]]  # all the paths that are not as they were
    rewritten: Callable[[], list[str]]  # those of the defect's files that have changed since


class Tree(Launcher):
    """It serves one run at a time, and each run finds it as the checkout was.

    But for `root` and `folder`, any path is relative to the work tree.
    """

    @property
    def unreadable(self) -> list[str]:
        return sorted(self.own_files(self._copy.unreadable))

    def records_reads(self) -> bool:
        return records_reads(str(self.home))

    def own_files(self, paths: Iterable[str]) -> list[str]:
        """Of these paths of the copy, those of the project itself."""
        inventory, prefix = self.inventory, self.inventory.top + "/"
        return [
            path.removeprefix(prefix)
            for path in paths
            if path.startswith(prefix)
            and not inventory.is_dependency(path)
            and not inventory.is_git_data(path)
        ]

    def own_plain_files(self) -> list[str]:
        return self.own_files(self._copy.regular_files())

    def has(self, path: str) -> bool:
        """Now, within a run."""
        return os.path.lexists(f"{self._copy.root}/{path}")

    def read(self, path: str, size: int = -1) -> bytes:
        """A file as each run finds it. It is empty for a link, and for what is not there."""
        return self._copy.read(f"{self.inventory.top}/{path}", size)

    def answer_to(self, line: str) -> str | None:
        """What a line that changes nothing prints, unless it fails."""
        chunks: list[bytes] = []
        run = self.run_line(f"exec 2>/dev/null\n{line}", chunks.append)
        return os.fsdecode(b"".join(chunks)) if run.passed else None

    def _digest(self, path: str) -> object:
        target = Path(self._copy.root, path)
        if target.is_symlink():
            return os.readlink(target)
        if not target.is_file() or not os.access(target, os.R_OK):
            return target.exists()
        before = target.stat()
        with target.open("rb") as stream:
            digest = file_digest(stream, "sha256").digest()
        if os.path.realpath(target) == str(target):  # this read must not be taken for the step's
            os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))
        return before.st_mode, digest

    def _is_emptied(self) -> bool:
        was_empty = len(self.inventory.paths) == 1  # the folder itself
        return not was_empty and not os.listdir(self._copy.root)

    def _list_paths_to_commit(self) -> None:
        inventory = self.inventory
        nested = [os.path.dirname(each) for each in inventory.git_folders if each.endswith("/.git")]
        paths = self.own_files(
            path
            for path in self._copy.changes().paths
            if not any(is_within(path, each) for each in nested if each != inventory.top)
        )
        files = (path for path in paths if not Path(self._copy.root, path).is_dir())
        listed = (os.path.relpath(path, inventory.inner) + "\0" for path in files)
        with self._supervisor.while_running():
            (self.home / "paths").write_bytes(os.fsencode("".join(listed)))

    def _run_edit(self, line: str, named: str) -> None:
        run = self.run_line(line)
        attempt, failed = run.attempt, not run.passed
        # A folder that is mounted cannot be removed, and `rm -r` fails once it has emptied it.
        if not os.path.isdir(self._copy.folder) or (failed and self._is_emptied()):
            raise EditFailed(f"{named} removed the folder that the step runs in")
        if failed:
            how = f"exited {attempt.exit_code}" if attempt.answered else "timed out"
            raise EditFailed(f"{named} {how} in the copy\n{attempt.output}".rstrip())

    def _apply(self, edits: Iterable[Edit]) -> None:
        """If one fails, the tree is restored."""
        try:
            for edit in edits:
                if isinstance(edit, Shell):
                    self._run_edit(edit.line, f"`{edit.line}`")
                elif isinstance(edit, Commit):
                    self._list_paths_to_commit()
                    self._run_edit(_COMMIT, "the commit")
                else:
                    with self._supervisor.while_running():
                        apply_edit(edit, self._copy.root)
        except EditFailed:
            self.restore()
            raise

    def restore(self, changes: Changes | None = None) -> None:
        with self._supervisor.while_running():
            self._copy.restore(changes or self._copy.changes())
            self.place.restore()

    def files_changed_by(self, edit: Edit) -> tuple[list[str], list[str]]:
        """In content or mode, the project's first, and those that it removed."""
        self._apply([edit])
        changes = self._copy.changes()
        paths = [os.path.relpath(path, self.inventory.top) for path in changes.paths]
        after = [(path, self._digest(path), Path(self._copy.root, path).is_dir()) for path in paths]
        self.restore()
        own = set(self.own_files(changes.paths))
        changed = [
            (path not in own, is_folder, path)
            for path, digest, is_folder in after
            if self._digest(path) != digest
        ]
        self.restore()
        return [path for *_, path in sorted(changed)], self.own_files(changes.gone)

    def _heads(self, scenario: Scenario) -> dict[str, str]:
        """A job that knows its commits' hashes must get those of the commits with the defect."""
        if not self.place.heads or COMMIT not in scenario.edits:
            return {}
        new = self.answer_to(
            "git rev-parse HEAD; git rev-parse --verify HEAD^2 || git rev-parse HEAD"
        )
        # Where the two were one commit, the first decides.
        return dict(reversed(list(zip(self.place.heads, (new or "").split(), strict=False))))

    def with_changes(self, run: Run, changes: Changes) -> Run:
        """Before they are undone or kept."""
        read_git = any(
            path.endswith("/index") and self.inventory.is_git_data(path) for path in changes.read
        )
        return run._replace(
            read=self.own_files(changes.read),
            written=self.own_files((*changes.changed, *changes.created)),
            read_git=read_git,
            kept_tree=os.path.isdir(self._copy.folder) and not self._is_emptied(),
        )

    def run(
        self,
        scenario: Scenario,
        timeout: float,
        reader: Reader = discard,
        job: Callable[[Planted], Run] = lambda planted: planted.run_step(),
    ) -> Run:
        """`job` runs the step, and any others before and after it."""
        if scenario.offline:
            self.place.require_own_network()
        self._apply(scenario.edits)
        digests = {path: self._digest(path) for path in scenario.defect_files}

        def rewritten() -> list[str]:
            return [path for path, digest in digests.items() if self._digest(path) != digest]

        def run_step() -> Run:
            run = self.run_step(scenario, timeout, reader, self._heads(scenario))
            return run._replace(rewritten=rewritten())

        run = job(Planted(run_step, lambda: self.own_files(self._copy.changes().paths), rewritten))
        with self._supervisor.while_running():
            changes = self._copy.changes()
            run = self.with_changes(run, changes)
        self.restore(changes)
        return run


class Trees(NamedTuple):
    """One for each run that may go at once."""

    each: Sequence[Tree]
    place: Place  # of the first
    replay_words: Sequence[str] = ()  # if they name the step, in place of its text and settings
    first_run: Run | None = None  # the one with the network, under --online
