"""Edits as shell lines, for a replay command or to be run by hand in a clone."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from unearned.checks.model.edits import (
    JOINT,
    ContentEdit,
    Create,
    Cut,
    Insert,
    Move,
    Remove,
    Replace,
    Shell,
    Splice,
)

_FEWEST_FOR_A_GLOB = 3


def _quoted(text: str) -> str:
    """In double quotes, since the line is itself shown in single ones."""
    if shlex.quote(text) == text:
        return text
    return '"' + re.sub(r'["$`\\]', r"\\\g<0>", text).replace(JOINT, '""') + '"'


def _glob_of(path: str) -> tuple[str, str] | None:
    folder, name = os.path.split(path)
    suffix = os.path.splitext(name)[1]
    return (folder, suffix) if suffix[1:].isalnum() and not name.startswith(".") else None


def _printing(lines: Iterable[str]) -> str:
    return 'printf "%s\\n" ' + " ".join(map(_quoted, lines))


def _writing(lines: Sequence[str]) -> str:
    return _printing(lines) if lines else ":"


def _substitution(edit: Replace) -> str:
    old, new = re.sub(r"[][\\/.*^$]", r"\\\g<0>", edit.old), re.sub(r"[\\/&]", r"\\\g<0>", edit.new)
    return _quoted(f"s/{old}/{new}/g")


def _rewriting(file: str, commands: str) -> str:
    """The dot keeps the line ends that a shell would take off the end of the text."""
    return f'text=$({commands}; echo .); printf %s "${{text%.}}" > {file}'


class EditLines:
    """Writes edits for a shell in the step's folder, `inner`, of a tree that holds `all_paths`."""

    def __init__(self, inner: str, all_paths: Iterable[str]) -> None:
        self._inner = inner
        self._globs = Counter(map(_glob_of, all_paths))

    def word(self, path: str) -> str:
        relative = os.path.relpath(path, self._inner)
        return _quoted(f"./{relative}" if relative.startswith("-") else relative)

    def words(self, paths: Collection[str]) -> str:
        """With a glob where it names the same files."""
        chosen = Counter(map(_glob_of, paths))
        listed = []
        for path in sorted(paths):
            glob = _glob_of(path)
            if glob and chosen[glob] == self._globs[glob] >= _FEWEST_FOR_A_GLOB:
                listed.append(f"{self.word(glob[0] or '.')}/*{glob[1]}")
            else:
                listed.append(self.word(path))
        return " ".join(dict.fromkeys(listed))

    def _inserting(self, edit: Insert) -> str:
        file, new = self.word(edit.path), _printing(edit.lines)
        if edit.after_line is None:
            return f"{new} >> {file}"
        head, tail = f"head -n {edit.after_line}", f"tail -n +{edit.after_line + 1}"
        return _rewriting(file, f"{head} {file}; {new}; {tail} {file}")

    def line_for_linux(self, edit: ContentEdit | Remove | Move | Shell) -> str:
        """Easier to read, where `sed -i` is known to take no suffix."""
        if isinstance(edit, Replace):
            return f"sed -i {_substitution(edit)} {self.word(edit.path)}"
        if not isinstance(edit, Insert) or not edit.after_line:
            return self.line(edit)
        inserting = f'sed -i "{edit.after_line}r /dev/stdin" {self.word(edit.path)}'
        return f"{_printing(edit.lines)} | {inserting}"

    def line(self, edit: ContentEdit | Remove | Move | Shell) -> str:
        if isinstance(edit, Shell):
            return edit.line
        if isinstance(edit, Insert):
            return self._inserting(edit)
        if isinstance(edit, Splice):
            file, new = self.word(edit.path), f"printf %s {_quoted(edit.text)}"
            rest = f"tail -c +{edit.at + edit.length + 1} {file}"
            return _rewriting(file, f"head -c {edit.at} {file}; {new}; {rest}")
        if isinstance(edit, Replace):
            file = self.word(edit.path)
            return _rewriting(file, f"sed {_substitution(edit)} {file}")
        if isinstance(edit, Create):
            folder, writing = os.path.dirname(edit.path) or ".", _writing(edit.lines)
            return f"mkdir -p {self.word(folder)}; {writing} > {self.word(edit.path)}"
        if isinstance(edit, Cut):
            return _rewriting(self.word(edit.path), f"head -c {edit.length} {self.word(edit.path)}")
        if isinstance(edit, Remove):
            return f"rm -f {self.words(edit.paths)}"
        if isinstance(edit, Move):
            return "; ".join(f"mv {self.word(old)} {self.word(new)}" for old, new in edit.pairs)
        writing = _writing(edit.lines)
        if len(edit.paths) == 1:
            return f"{writing} > {self.words(edit.paths)}"
        return f'for file in {self.words(edit.paths)}; do {writing} > "$file"; done'
