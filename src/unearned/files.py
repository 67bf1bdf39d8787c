"""Reading the files that users write, and writing ours without ever leaving half of one."""

import codecs
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from unearned.errors import UnearnedError, suggest
from unearned.version import SCHEMA

MAX_FILE_BYTES = 512 << 20
MAX_DEPTH = 100

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_KINDS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}
_KINDS |= {list: "a list", dict: "a table", type(None): "null"}

Kinds = type | tuple[type, ...]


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


def too_deep(where: object) -> UnearnedError:
    return UnearnedError(f"{where}: nested more than {MAX_DEPTH} levels deep. Flatten it")


def require_shallow(value: object, where: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = [
            v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)
        ]
        if not holders:
            return
        level = [child for holder in holders for child in holder]  # type: ignore[attr-defined]
    raise too_deep(where)


def read_json(path: Path) -> Any:
    import json

    text = read_text(path)
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        raise UnearnedError(f"{path} is not valid JSON: {error}") from None
    require_shallow(value, path)
    return value


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    text = read_text(path)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        raise UnearnedError(f"{path} is not valid TOML: {error}") from None


def require_kind(value: object, kinds: Kinds, what: str) -> None:
    allowed = kinds if isinstance(kinds, tuple) else (kinds,)
    if type(value) not in allowed:
        wanted = " or ".join(_KINDS[kind] for kind in allowed)
        raise UnearnedError(f"{what} must be {wanted}, not {value!r:.60}")


def require_keys(
    table: Any, kinds: Mapping[str, Kinds], where: object, required: Iterable[str] = ()
) -> None:
    """Refuse a table with an unknown key, a missing one, or a value of the wrong kind."""
    require_kind(table, dict, str(where))
    for key, value in table.items():
        if key not in kinds:
            raise UnearnedError(f"{where}: unknown key {key!r}. {suggest(key, kinds)}")
        require_kind(value, kinds[key], f"{where}: {key!r}")
    for key in required:
        if key not in table or table[key] == "":
            raise UnearnedError(f"{where}: the key {key!r} is missing or empty. Add it")


def require_texts(values: Iterable[object], what: str) -> None:
    for value in values:
        require_kind(value, str, f"each entry of {what}")


def require_schema(schema: object, where: object) -> None:
    if type(schema) is int and schema > SCHEMA:
        raise UnearnedError(
            f"{where} has schema {schema}, and this release reads up to {SCHEMA}. Upgrade unearned"
        )
    if type(schema) is not int or schema < 1:
        raise UnearnedError(f"{where} has no valid schema number: expected {SCHEMA}")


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


def write_atomically(path: Path, pieces: Iterable[str]) -> None:
    with _writing(path) as target:
        if is_stream(path):
            with path.open("a", encoding="utf-8") as stream:
                stream.writelines(pieces)
            return
        with scratch_beside(target) as scratch:
            with scratch.open("x", encoding="utf-8") as stream:
                stream.writelines(pieces)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
