"""Finds a suite's files without opening them."""

import os
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from unearned.bench.artifacts.compressed import COMPRESSIONS
from unearned.bench.artifacts.pins import PINS, Pin
from unearned.bench.declarations import Need
from unearned.errors import UnearnedError
from unearned.protocol import Remedy

INTERPRETER_LIBRARY = "cpython-source"
CORPUS_FILES = tuple(
    f"*.{kind}{zipped}"
    for kind in ("jsonl", "ndjson", "json", "csv", "tsv")
    for zipped in ("", ".gz")
)
# Found only when nothing better is there, so that the reader can say how to convert them.
_CONVERTIBLE_FILES = ("*.parquet", "*.parquet.*", "*.xlsx", "*.zip", "*.bz2", "*.xz", "*.zst")
_NEVER_ENTERED = ("__pycache__", "node_modules", "site-packages", "dist-packages")

# Where Debian's unicode-data and unicode-cldr-core put these, and Fedora's unicode-ucd.
_IN_THE_SYSTEM = {
    "ucd": ("unicode/UnicodeData.txt", "unicode/ucd/UnicodeData.txt"),
    "cldr": ("unicode/cldr/common",),
}

ArtifactFiles = dict[str, Path]


class Place(NamedTuple):
    path: Path
    overridden: bool
    is_the_systems: bool = False


def variable(artifact: str) -> str:
    return "UNEARNED_" + "".join(char if char.isalnum() else "_" for char in artifact).upper()


def data_folder() -> Path:
    if chosen := os.environ.get("UNEARNED_DATA"):
        return Path(os.path.expanduser(chosen))
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual), "unearned")


def data_folder_warnings() -> tuple[str, ...]:
    """No error, since `fetch` makes the folder. Until then it may be a typo."""
    chosen = os.environ.get("UNEARNED_DATA")
    if not chosen or os.path.exists(data_folder()):
        return ()
    fix = "Correct it, or fetch into it"
    return (f"UNEARNED_DATA points at {chosen}, which does not exist. {fix}.",)


def _system_folder(artifact: str) -> Path | None:
    shares = (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    marks = (Path(share, mark) for share in shares for mark in _IN_THE_SYSTEM.get(artifact, ()))
    return next((mark.parent for mark in marks if os.path.exists(mark)), None)


def place(artifact: str) -> Place:
    if override := os.environ.get(variable(artifact)):
        path = Path(os.path.expanduser(override))
        if not os.path.exists(path):
            raise UnearnedError(
                f"{variable(artifact)} points at {override}, which does not exist. "
                "Correct it or unset it"
            )
        return Place(path, overridden=True)
    if artifact == INTERPRETER_LIBRARY:
        return Place(Path(os.__file__).parent, overridden=False)
    own = data_folder() / artifact
    if (shipped := _system_folder(artifact)) and not _visible_entries(own):
        return Place(shipped, overridden=False, is_the_systems=True)
    return Place(own, overridden=False)


def _is_glob(pattern: str) -> bool:
    return any(char in pattern for char in "*?[")


def _walk(folder: Path, parts: Sequence[str], skip: Sequence[str]) -> Iterator[Path]:
    head, *rest = parts
    if head == "**":
        yield from _walk(folder, rest or ["*"], skip)
    try:
        with os.scandir(folder) as listing:
            entries = [e for e in listing if e.name[0] != "." and e.name not in skip]
    except OSError as error:
        raise UnearnedError(f"cannot list {folder}: {error.strerror}") from None
    for entry in entries:
        if head == "**":
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry), parts, skip)
        elif fnmatchcase(entry.name.lower(), head.lower()):
            if rest and entry.is_dir():
                yield from _walk(Path(entry), rest, skip)
            elif not rest and entry.is_file():
                yield Path(entry)


def _matches(need: Need, pattern: str, root: Path) -> Iterator[tuple[str, Path]]:
    """The files that one pattern finds, each with its name within the artifact."""
    last = pattern.rpartition("/")[2]
    if os.path.isfile(root):
        siblings = {pin.path for pin in PINS if pin.path.startswith(f"{need.artifact}/")}
        if _is_glob(pattern):
            yield root.name, root
        elif root.name == last or (len(siblings) <= 1 and len(need.files) == 1):
            yield pattern, root
    elif not _is_glob(pattern):
        # Users often keep a few files of a release side by side, without its folders.
        suffixes = ("", *COMPRESSIONS) if need.artifact in _IN_THE_SYSTEM else ("",)
        paths = (root / f"{name}{suffix}" for suffix in suffixes for name in (pattern, last))
        yield from [(pattern, path) for path in paths if os.path.isfile(path)][:1]
    elif os.path.isdir(root):
        for path in _walk(root, pattern.split("/"), _NEVER_ENTERED + need.skip):
            yield path.relative_to(root).as_posix(), path


def find(need: Need) -> ArtifactFiles:
    root = place(need.artifact).path
    for patterns in [need.files] if need.files else [CORPUS_FILES, _CONVERTIBLE_FILES]:
        if found := sorted(match for each in patterns for match in _matches(need, each, root)):
            return dict(found)
    return {}


def _visible_entries(folder: Path) -> list[str]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted(f"{e.name}/" if e.is_dir() else e.name for e in entries if e.name[0] != ".")


def unread_entries(need: Need, found: ArtifactFiles) -> list[str]:
    """What else lies in a corpus's folder, and may hold rows that the user takes to be read."""
    if need.files or not found:
        return []
    return [name for name in _visible_entries(place(need.artifact).path) if name not in found]


def pins_for(need: Need) -> list[Pin]:
    wanted = [
        f"{need.artifact}/{pattern}".replace("**/", "*") for pattern in need.files or CORPUS_FILES
    ]
    own = [pin for pin in PINS if pin.path.startswith(f"{need.artifact}/")]
    return [
        pin
        for pin in own
        if pin.is_commit or any(fnmatchcase(pin.path.lower(), each.lower()) for each in wanted)
    ]


def remedy_for(need: Need) -> Remedy:
    """What to do about data that is missing."""
    root, overridden, _ = place(need.artifact)
    if overridden or (not need.files and _visible_entries(root)):
        return "repair"
    return "fetch" if pins_for(need) else "supply"


def why_missing(need: Need) -> str | None:
    """What is lacking and how to get it, or `None` if a suite can go ahead."""
    root, overridden, _ = place(need.artifact)
    if need.optional and not overridden:
        return None

    there = os.path.exists(root)

    def present(pattern: str) -> bool:
        return there and any(_matches(need, pattern, root))

    patterns = need.files or CORPUS_FILES + _CONVERTIBLE_FILES
    lacking = [name for name in patterns if not _is_glob(name) and not present(name)]
    globs = list(filter(_is_glob, patterns))
    if not lacking and (not globs or any(map(present, globs))):
        return None
    name = variable(need.artifact)
    if not need.files and (others := _visible_entries(root)):
        return (
            f"{root} holds {', '.join(others[:3])}, but no JSONL, JSON, CSV or TSV file. Convert "
            f"or rename the corpus, or point {name} at the file"
        )
    if overridden:
        what = ", ".join(lacking or need.files[:3]) or "JSONL, JSON, CSV or TSV file"
        return f"{name} holds no {what}. Point it at a complete copy, or unset it"
    if pins_for(need):
        return f"no {need.artifact} data: run `unearned fetch`, or set {name}"
    return f"no {need.artifact} data: {need.how or 'it cannot be fetched'}. Set {name} to your copy"
