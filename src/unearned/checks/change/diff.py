"""What a change did to each file. Paths are from the top of the work tree."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from unearned.checks.guards.map.sources import MOST_BYTES
from unearned.checks.knowledge.kinds import File, classify
from unearned.checks.model.edits import Splice
from unearned.checks.model.location import Location
from unearned.system import git

_LIKE_A_RENAME = 0.5  # the share of lines that two files have in common, as git has it
_MOST_PAIRS = 250_000  # of a file that went and one that came, to compare by their lines

_LOOSENS = re.compile(r"(?i)skip|xfail|ignore|exclude|omit|select|\||continue-on|fix|\s-[km]\s")
_MOST_SHOWN, _LONGEST_SHOWN = 3, 160


class Hunk(NamedTuple):
    path: str
    line: int  # of the first new line, or of the line that follows those that went
    old_line: int
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join((*self.old, *self.new))

    def touches(self, first: int, last: int) -> bool:
        """Those lines of the new file."""
        return self.line <= last + (not self.new) and first < self.line + max(len(self.new), 1)


def _lines(content: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "replace") for line in content.splitlines()]


class ChangedFile(NamedTuple):
    path: str  # as the change has it, unless it is gone
    old_path: str  # empty if it is new
    before: bytes
    after: bytes
    is_gone: bool
    hunks: Sequence[Hunk]

    @property
    def paths(self) -> set[str]:
        return {self.path, self.old_path or self.path}

    @property
    def file(self) -> File:
        return classify(self.path, self.after or self.before)

    @property
    def lines(self) -> list[str]:
        return _lines(self.after)

    @property
    def old_lines(self) -> list[str]:
        return _lines(self.before)

    def with_lines(self, line: int, count: int, lines: Sequence[str]) -> Splice:
        """Puts those in the place of `count` lines of the new file."""
        own = self.after.splitlines(keepends=True)
        end = "\r\n" if b"\r\n" in self.after else "\n"
        at, length = sum(map(len, own[: line - 1])), sum(map(len, own[line - 1 :][:count]))
        return Splice(self.path, at, "".join(each + end for each in lines), length)

    def undoing(self, hunk: Hunk) -> Splice:
        return self.with_lines(hunk.line, len(hunk.new), hunk.old)


def _hunks(path: str, before: bytes, after: bytes) -> list[Hunk]:
    """At least one, so that any change has a place."""
    is_text = all(len(each) <= MOST_BYTES and b"\0" not in each for each in (before, after))
    old, new = (_lines(before), _lines(after)) if is_text else ([], [])
    hunks = [
        Hunk(path, new_start + 1, start + 1, tuple(old[start:end]), tuple(new[new_start:new_end]))
        for what, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if what != "equal"
    ]
    return hunks or [Hunk(path, 1, 1)]


def _state(top: str, path: str) -> tuple[bytes, int] | None:
    """Its content and kind. `None` if it is not there."""
    target = Path(top, path)
    if target.is_symlink():
        return os.fsencode(os.readlink(target)), stat.S_IFLNK
    if target.is_dir() and git.is_in_git(str(target)):  # a submodule
        return b"", stat.S_IFDIR
    if not target.is_file() or not os.access(target, os.R_OK):
        return None
    with target.open("rb") as stream:
        return stream.read(MOST_BYTES + 1), target.stat().st_mode & stat.S_IXUSR


def _is_the_same(old: tuple[bytes, int], new: tuple[bytes, int]) -> bool:
    """But for its line ends. Of a large file only the start was read, so git is believed."""
    is_whole = len(new[0]) <= MOST_BYTES
    return is_whole and old[1] == new[1] and old[0].splitlines() == new[0].splitlines()


def _likeness(old: set[bytes], new: set[bytes]) -> float:
    return len(old & new) / max(len(old), len(new), 1)


def _renames(gone: dict[str, bytes], new: dict[str, bytes]) -> dict[str, str]:
    """The old path of each new one that has one."""
    own = {
        path: set(map(bytes.strip, text.splitlines())) - {b""}
        for path, text in (gone | new).items()
    }
    is_many = len(gone) * len(new) > _MOST_PAIRS
    by_name: dict[str, list[str]] = {}
    for path in gone:
        by_name.setdefault(os.path.basename(path), []).append(path)
    pairs = [
        (_likeness(own[old], own[path]), os.path.basename(old) == os.path.basename(path), old, path)
        for path in new
        for old in (by_name.get(os.path.basename(path), ()) if is_many else gone)
    ]
    found: dict[str, str] = {}
    taken = set()
    for likeness, _, old, path in sorted(pairs, reverse=True):
        if likeness >= _LIKE_A_RENAME and old not in taken and path not in found:
            found[path] = old
            taken.add(old)
    return found


def _changed_files(top: str, base_top: str, commit: str) -> Iterator[ChangedFile]:
    # Unlike `git diff`, this never refreshes the index. It may name files that are the same.
    names = git.entries(top, "diff-index", "--name-only", "--no-renames", "-z", commit, "--")
    untracked = git.listed_files(top, "--others", "--exclude-standard")
    before, after = dict[str, bytes](), dict[str, bytes]()
    for path in sorted({*names, *(name for name in untracked if not name.endswith("/"))}):
        old, new = _state(base_top, path), _state(top, path)
        if old and new and _is_the_same(old, new):
            continue
        before |= {path: old[0]} if old else {}
        after |= {path: new[0]} if new else {}
    gone = {path: text for path, text in before.items() if path not in after}
    renames = _renames(gone, {path: text for path, text in after.items() if path not in before})
    for path in sorted({*after, *gone} - set(renames.values())):
        old_path = renames.get(path, path if path in before else "")
        old_text, text = before.get(old_path, b""), after.get(path, b"")
        yield ChangedFile(
            path, old_path, old_text, text, path in gone, _hunks(path, old_text, text)
        )


def _telling(lines: Sequence[str]) -> list[str]:
    """The first few, and no comment if there are more."""
    own = list(filter(str.strip, lines))
    code = [line for line in own if not line.lstrip().startswith(("# ", "// "))]
    return (code if code and len(own) > _MOST_SHOWN else own)[:_MOST_SHOWN]


class Diff:
    """From the base to the work tree, with what is not committed."""

    def __init__(self, top: str, base_top: str, commit: str) -> None:
        self._top = top
        self.files = {each.path: each for each in _changed_files(top, base_top, commit)}
        self._by_old_path = {each.old_path: each for each in self.files.values()}

    def new_path(self, old_path: str) -> str:
        """Empty if it is gone."""
        changed = self._by_old_path.get(old_path)
        if changed is None:
            return old_path
        return "" if changed.is_gone else changed.path

    def old_path(self, path: str) -> str:
        """Empty if it is new."""
        return self.files[path].old_path if path in self.files else path

    def hunks_of(self, path: str) -> Sequence[Hunk]:
        return self.files[path].hunks if path in self.files else ()

    def location(self, hunk: Hunk) -> Location:
        """At the first line that looks as if it matters."""
        last = max(len(self.files[hunk.path].after.splitlines()), 1)
        lines = [at for at, line in enumerate(hunk.new) if line.strip()]
        telling = [at for at in lines if _LOOSENS.search(hunk.new[at])]
        line = hunk.line + [*telling, *lines, 0][0]
        return Location(os.path.relpath(os.path.join(self._top, hunk.path)), min(line, last))

    def lines_at(self, location: Location) -> str:
        """The first few of the hunk there, as a diff has them."""
        hunks = self.hunks_of(os.path.relpath(os.path.abspath(location.file), self._top))
        hunk = min(
            hunks,
            key=lambda h: (
                not h.touches(location.line, location.line),
                abs(h.line - location.line),
            ),
            default=None,
        )
        if hunk is None:
            return ""
        skipped = max(location.line - hunk.line, 0)
        old = hunk.old if len(hunk.old) <= _MOST_SHOWN or not skipped else ()
        lines = [f"- {line}" for line in _telling(old)]
        lines += [f"+ {line}" for line in _telling(hunk.new[skipped:])]
        return "\n".join(line.expandtabs(4)[:_LONGEST_SHOWN] for line in lines)
