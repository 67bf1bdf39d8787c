"""The standard library's parsers, as judges of whether some bytes are of a format."""

import ast
import gzip
import io
import json
import re
import tomllib
import warnings
import zipfile
from collections.abc import Callable
from functools import lru_cache
from importlib.util import decode_source
from pathlib import PurePath
from xml.etree import ElementTree
from xml.parsers.expat.errors import XML_ERROR_NO_MEMORY

from unearned.errors import UnearnedError

# A syntax tree takes over 200 times the memory of its source, so Python is parsed in pieces.
_PYTHON_PIECE = 1 << 15
MAX_PYTHON_PIECE = 1 << 19
_MAYBE_A_STATEMENT = re.compile(r"^(?=[\w@])(?!(?:else|elif|except|finally)\b)", re.MULTILINE)


def _text(content: bytes) -> str:
    return content.decode(json.detect_encoding(content))


def _read_json_lines(content: bytes) -> None:
    for line in re.split(r"[\r\n]", _text(content)):
        if line.strip():
            json.loads(line.removeprefix("\ufeff"))


@lru_cache(maxsize=256)  # the cuts of one file share all but their last piece
def _parse_python_piece(piece: str) -> None:
    if len(piece) > MAX_PYTHON_PIECE:
        raise UnearnedError(
            f"an example has over {MAX_PYTHON_PIECE >> 10} KiB of Python in which no top-level "
            "statement ends. That is the limit: use a smaller example, or drop --format"
        )
    ast.parse(piece)


def _read_python(content: bytes) -> None:
    source = decode_source(content)
    start, size = 0, _PYTHON_PIECE
    while boundary := _MAYBE_A_STATEMENT.search(source, start + size):
        try:
            _parse_python_piece(source[start : boundary.start()])
            start, size = boundary.start(), _PYTHON_PIECE
        except SyntaxError:  # the boundary may lie in a string or in brackets
            size = boundary.start() - start + _PYTHON_PIECE
    try:
        _parse_python_piece(source[start:])
    except SyntaxError as error:
        line = source.count("\n", 0, start) + (error.lineno or 1)
        raise ValueError(f"{error.msg}, on line {line}") from None


def _read_xml(content: bytes) -> None:
    try:
        ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        if error.msg.startswith(XML_ERROR_NO_MEMORY):
            raise MemoryError from None
        raise


def _read_gzip(content: bytes) -> None:
    with gzip.open(io.BytesIO(content)) as stream:
        while stream.read(1 << 20):
            pass


def _read_zip(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if archive.testzip():
            raise ValueError("a member fails its checksum")


_FORMATS: dict[str, tuple[Callable[[bytes], object], tuple[str, ...]]] = {
    "json": (json.loads, (".json", ".sarif", ".ipynb", ".geojson")),
    "jsonl": (_read_json_lines, (".jsonl", ".ndjson")),
    "xml": (_read_xml, (".xml", ".svg", ".xsd")),
    "toml": (lambda data: tomllib.loads(_text(data)), (".toml",)),
    # No extension chooses this one: a tool may check source code without parsing it.
    "python": (_read_python, ()),
    "zip": (_read_zip, (".zip", ".whl", ".jar")),
    "gzip": (_read_gzip, (".gz", ".tgz")),
}
NAMES = tuple(_FORMATS)


def format_of(name: str) -> str | None:
    suffix = PurePath(name).suffix.lower()
    return next((kind for kind, (_, suffixes) in _FORMATS.items() if suffix in suffixes), None)


def objection(kind: str, content: bytes) -> str | None:
    """Why the format's parser refuses the content, if it does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _FORMATS[kind][0](content)
    except UnearnedError:
        raise
    except MemoryError:
        raise UnearnedError(
            f"the {kind} parser ran out of memory on an example. Use a smaller one"
        ) from None
    except Exception as error:  # each parser has errors of its own
        return str(error)[:200] or type(error).__name__
    return None


def parses(kind: str, content: bytes) -> bool:
    return objection(kind, content) is None


def is_a_schema(name: str, content: bytes) -> bool:
    """A JSON Schema, by its file's name or by the draft that it names."""
    names_a_draft = re.search(rb'"\$schema"\s*:\s*"https?://json-schema\.org/', content)
    return format_of(name) == "json" and bool(names_a_draft or "schema" in PurePath(name).name)
