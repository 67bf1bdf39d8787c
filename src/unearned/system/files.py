"""Reading the files that users write, and writing ours without ever leaving half of one."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from unearned.errors import UnearnedError

MAX_FILE_BYTES = 512 << 20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def sniff_encoding(head: bytes) -> str:
    """The encoding that a file's first bytes show. UTF-8 unless they say otherwise."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 4 and all(head[0:4:2]) and not any(head[1:4:2]):
        return "utf-16-le"
    if len(head) >= 4 and all(head[1:4:2]) and not any(head[0:4:2]):
        return "utf-16-be"
    return "utf-8-sig"


def undecodable(path: Path, line: int, encoding: str) -> UnearnedError:
    name = encoding.removesuffix("-sig").upper()
    return UnearnedError(
        f"{path}, line {line}: these bytes are not valid {name}. Save the file as UTF-8, for "
        "example with `iconv -f WINDOWS-1252 -t UTF-8`"
    )


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnearnedError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it")
        return path.read_bytes()
    except OSError as error:
        raise UnearnedError(f"cannot read {path}: {error.strerror}") from None


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    encoding = encoding or sniff_encoding(content[:4])
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise undecodable(path, line, encoding) from None


def read_text(path: Path) -> str:
    """A file's text, with nothing changed but the byte-order mark."""
    return decode(read_bytes(path), path)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """A hidden, unique name on the target's file system. Whatever is left under it is removed."""
    scratch = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        yield scratch
    finally:
        with suppress(OSError):
            scratch.unlink()


def is_stream(path: Path) -> bool:
    """Devices and pipes are written to, since they cannot be replaced."""
    named = path.parent in (Path("/dev"), Path("/dev/fd"))
    return path.exists() and not path.is_dir() and (named or not path.is_file())


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    try:
        yield Path(os.path.realpath(path))
    except OSError as error:
        raise UnearnedError(f"cannot write {path}: {error.strerror}. Choose another path") from None


def require_writable(path: Path) -> None:
    with _writing(path) as target:
        if is_stream(path):
            return
        if target.exists():
            target.open("ab").close()
        with scratch_beside(target) as scratch:
            scratch.touch()


@contextmanager
def atomic_writer(path: Path) -> Iterator[TextIO]:
    """What is written takes the file's place only once it is whole."""
    with _writing(path) as target:
        if is_stream(path):
            with path.open("a", encoding="utf-8") as stream:
                yield stream
            return
        with scratch_beside(target) as scratch:
            with scratch.open("x", encoding="utf-8") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
