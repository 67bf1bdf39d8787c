"""The standard library's parsers, as judges of whether some bytes are of a format."""

import ast
import gzip
import io
import json
import tomllib
import warnings
import zipfile
from collections.abc import Callable
from pathlib import PurePath
from xml.etree import ElementTree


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
    "jsonl": (
        lambda data: [json.loads(line) for line in data.splitlines() if line.strip()],
        (".jsonl", ".ndjson"),
    ),
    "xml": (ElementTree.fromstring, (".xml", ".svg", ".xsd")),
    "toml": (lambda data: tomllib.loads(data.decode()), (".toml",)),
    "python": (ast.parse, (".py", ".pyi")),
    "zip": (_read_zip, (".zip", ".whl", ".jar")),
    "gzip": (_read_gzip, (".gz", ".tgz")),
}
NAMES = tuple(_FORMATS)


def format_of(name: str) -> str | None:
    suffix = PurePath(name).suffix.lower()
    return next((kind for kind, (_, suffixes) in _FORMATS.items() if suffix in suffixes), None)


def parses(kind: str, content: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            _FORMATS[kind][0](content)
    except Exception:  # each parser has errors of its own
        return False
    return True
