"""Says exactly what a suite read, and whether that is the pinned edition."""

import hashlib
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

from unearned.bench.artifacts.compressed import COMPRESSIONS, unpacked
from unearned.bench.artifacts.locate import INTERPRETER_LIBRARY, ArtifactFiles, pins_for, place
from unearned.bench.artifacts.pins import PINS, Pin
from unearned.bench.declarations import Need
from unearned.errors import UnearnedError
from unearned.protocol import Source
from unearned.system import git

MAX_ARTIFACT_BYTES = 16 << 30
_UNSTATED = "an edition that it does not state"
_STATED_VERSION = re.compile(rb"^# (?:Version: |[A-Za-z]+-)(\d+\.\d+)(\.\d+)?", re.MULTILINE)


def sha256_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_ARTIFACT_BYTES:
            raise UnearnedError(
                f"{path} is over the limit of {MAX_ARTIFACT_BYTES >> 30} GiB. Use a part of it"
            )
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise UnearnedError(f"cannot read {path}: {error.strerror}") from None


def _is_packed(name: str, path: Path) -> bool:
    """A corpus has its suffix in its name, and a table does not."""
    return path.suffix in COMPRESSIONS and path.stem == name.rpartition("/")[2]


def content_digest(name: str, path: Path) -> str:
    """A table is the same edition whether or not it is compressed."""
    return hashlib.sha256(unpacked(path)).hexdigest() if _is_packed(name, path) else sha256_of(path)


def _commit_of(checkout: Path) -> str:
    """Empty unless its files are just those of a commit."""
    ask = partial(git.answer, str(checkout), "--no-optional-locks")
    with suppress(UnearnedError):
        if git.is_in_git(str(checkout)) and not ask("status", "--porcelain"):
            return ask("rev-parse", "HEAD").strip()
    return ""


def pin_digest(path: Path, pin: Pin) -> str:
    """The file's digest, of the kind that the pin holds."""
    if pin.is_commit:
        return _commit_of(path)
    if not pin.is_git_blob:
        return sha256_of(path)
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha1(header)).hexdigest()


def _stated_edition(files: ArtifactFiles, hashes: Mapping[str, str]) -> str:
    known = {pin.digest: pin.edition for pin in PINS}
    editions = set()
    for name, path in files.items():
        if hashes[name] in known:
            editions.add(known[hashes[name]])
            continue
        with BytesIO(unpacked(path)) if _is_packed(name, path) else path.open("rb") as stream:
            if stated := _STATED_VERSION.search(stream.read(1024)):
                editions.add(f"Unicode {stated[1].decode()}{(stated[2] or b'.0').decode()}")
    return ", ".join(sorted(editions)) or _UNSTATED


def describe(need: Need, files: ArtifactFiles, hashes: Mapping[str, str]) -> Source:
    """One file is known by its own SHA-256, and several by that of their `sha256sum` listing."""
    listing = "".join(f"{digest}  {name}\n" for name, digest in hashes.items())
    whole = hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    source = Source(need.artifact, "", whole if len(files) > 1 else listing[:64], files=hashes)
    pins = pins_for(need)
    if not pins:
        if need.artifact == INTERPRETER_LIBRARY and not place(need.artifact).overridden:
            return source._replace(edition=f"Python {sys.version.split()[0]}")
        return source._replace(edition="supplied by the user")
    if pins[0].is_commit:
        is_pinned = _commit_of(place(need.artifact).path) == pins[0].digest
        edition = pins[0].edition if is_pinned else "supplied by the user"
        return source._replace(edition=edition, pinned=is_pinned)
    found = [pin_digest(p, pins[0]) if pins[0].is_git_blob else hashes[n] for n, p in files.items()]
    if sorted(found) == sorted(pin.digest for pin in pins):
        return source._replace(edition=pins[0].edition, pinned=True)
    if not need.files and set(found).isdisjoint(pin.digest for pin in pins):
        return source._replace(edition="supplied by the user", pinned=False)
    edition = _stated_edition(files, hashes)
    if len(files) < len(pins):
        edition += f" ({len(files)} of its {len(pins)} files)"
    elif edition == pins[0].edition:
        edition += ", with other content"
    if place(need.artifact).is_the_systems:
        edition = "the system's copy" if edition == _UNSTATED else f"{edition}, the system's copy"
    return source._replace(edition=edition, pinned=False)
