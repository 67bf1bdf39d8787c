"""Reading the files that users write, and writing ours without ever leaving half of one."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO, cast

from unearned.errors import UnearnedError
from unearned.system.ci import is_job_summary

MAX_FILE_BYTES = 512 << 20


def undecodable(path: Path, error: UnicodeDecodeError, first_line: int = 1) -> UnearnedError:
    """`first_line` is the line on which the bytes that were being decoded begin."""
    before = error.object[: error.start].decode(error.encoding)
    line = first_line + len(re.findall(r"\r\n?|\n", before))
    return UnearnedError(
        f"{path}, line {line}: these bytes are not valid {error.encoding.upper()}. Save the file "
        "as UTF-8, for example with `iconv -f WINDOWS-1252 -t UTF-8`"
    )


def refuse_lfs_pointer(path: Path, head: bytes) -> None:
    if head.startswith(b"version https://git-lfs.github.com/spec/"):
        raise UnearnedError(
            f"{path} is a Git LFS pointer, and not the file itself. Run `git lfs pull` in its "
            "repository"
        )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnearnedError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it")
        yield
    except OSError as error:
        raise UnearnedError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise undecodable(path, error) from None


def read_bytes(path: Path) -> bytes:
    with _reading(path):
        return path.read_bytes()


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text, with nothing changed but the byte-order mark. By default UTF-8, 16 or 32."""
    with _reading(path):
        content = path.read_bytes()
        refuse_lfs_pointer(path, content)
        return content.decode(encoding or json.detect_encoding(content))


def line_of(text: str, pattern: str, after: str = "") -> int:
    match = re.compile(pattern, re.MULTILINE).search(text, max(text.find(after), 0))
    return text.count("\n", 0, match.start()) + 1 if match else 1


def read_python(path: Path) -> str:
    """Python source, in the encoding that it declares, with its line ends as they are."""
    import tokenize

    with _reading(path), path.open("rb") as raw:
        head = raw.read(4)
    # A declaration is ASCII, so a file in UTF-16 or UTF-32 cannot have one.
    if not json.detect_encoding(head).startswith("utf-8"):
        return read_text(path)
    try:
        with _reading(path), tokenize.open(path) as stream:
            cast(TextIOWrapper, stream).reconfigure(newline="")
            return stream.read()
    except SyntaxError as error:
        raise UnearnedError(f"{path}: {error.msg}. Save it as UTF-8, with no coding line") from None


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
    """What is written takes the file's place only once it is whole. A job's summary is added to."""
    with _writing(path) as target:
        if is_stream(path) or is_job_summary(path):
            with path.open("a", encoding="utf-8") as stream:
                if is_job_summary(path) and path.stat().st_size:
                    stream.write("\n\n")  # or we might continue its last line, list or table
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
