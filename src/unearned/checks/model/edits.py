"""Changes to a tree, as data. Paths are relative to the top of the work tree."""

from typing import NamedTuple

# It marks a place where a text is joined only when it is written. A fake secret is cut by one, so
# that no scanner finds it in our source or in a report.
JOINT = "\0"


class Insert(NamedTuple):
    path: str
    lines: tuple[str, ...]
    after_line: int | None = None  # `None` for the end of the file


class Splice(NamedTuple):
    """Puts text within a line, in the place of `length` bytes."""

    path: str
    at: int  # in bytes
    text: str
    length: int = 0


class Replace(NamedTuple):
    """Each sight of a text that lies within one line. It does not mind what edits came before."""

    path: str
    old: str
    new: str


class Create(NamedTuple):
    """A new file, with the folders that it needs."""

    path: str
    lines: tuple[str, ...] = ()


class Overwrite(NamedTuple):
    paths: tuple[str, ...]
    lines: tuple[str, ...] = ()  # with none, the files are emptied


class Cut(NamedTuple):
    path: str
    length: int  # in bytes, of what is kept


class Remove(NamedTuple):
    paths: tuple[str, ...]


class Move(NamedTuple):
    pairs: tuple[tuple[str, str], ...]  # old and new paths, in order


class Shell(NamedTuple):
    """A user's defect, or a change that only git can make. It runs in the step's folder."""

    line: str


class Commit(NamedTuple):
    """Commits what the edits before it changed."""

    is_commit: bool = True  # an empty tuple would be false


COMMIT = Commit()
ContentEdit = Insert | Splice | Replace | Overwrite | Create | Cut
Edit = ContentEdit | Remove | Move | Shell | Commit


def _as_bytes(lines: tuple[str, ...]) -> bytes:
    return "".join(f"{line}\n" for line in lines).replace(JOINT, "").encode()


def edited(edit: ContentEdit, content: bytes) -> bytes:
    """The new bytes of a file."""
    if isinstance(edit, Cut):
        return content[: edit.length]
    if isinstance(edit, Replace):
        return content.replace(edit.old.encode(), edit.new.encode())
    if isinstance(edit, Overwrite | Create):
        return _as_bytes(edit.lines)
    if isinstance(edit, Splice):
        return content[: edit.at] + edit.text.encode() + content[edit.at + edit.length :]
    rest = b""
    if edit.after_line is not None:
        rest = b"".join(content.split(b"\n", edit.after_line)[edit.after_line :])
    return content[: len(content) - len(rest)] + _as_bytes(edit.lines) + rest


def appending(path: str, content: bytes, lines: tuple[str, ...]) -> Insert:
    """The new lines begin on a line of their own, even if the file's last one has no end."""
    ends_a_line = content[-1:] in (b"", b"\n")
    return Insert(path, lines if ends_a_line else ("", *lines))


def inserting(path: str, content: bytes, at: int, text: str) -> Insert | Splice:
    """As whole lines where it can, since those are easier to read in a command."""
    if not text.endswith("\n") or content[at - 1 : at] not in (b"", b"\n"):
        return Splice(path, at, text)
    after_line = None if at == len(content) else content.count(b"\n", 0, at)
    return Insert(path, tuple(text.split("\n")[:-1]), after_line)


def diff(edit: Insert | Splice, content: bytes) -> str:
    """In the unified format. It is empty for a text with a joint, which no report may hold."""
    from difflib import unified_diff

    if isinstance(edit, Insert) and JOINT in "".join(edit.lines):
        return ""
    old, new = (
        each.decode(errors="replace").splitlines() for each in (content, edited(edit, content))
    )
    return "\n".join(unified_diff(old, new, f"a/{edit.path}", f"b/{edit.path}", n=1, lineterm=""))
