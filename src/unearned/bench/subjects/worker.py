"""Serves Python functions over the JSON-lines protocol, which docs/subjects.md describes.

It is launched by path in the subject's interpreter, where nothing of ours is installed. So it uses
only the standard library of Python 3.9.
The harness imports the functions that pack texts from here.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from enum import Enum
from functools import reduce
from importlib import import_module
from itertools import chain
from time import perf_counter
from types import ModuleType
from typing import Any

PROTOCOL = 1
SEPARATOR = "\0"
_LINE_END = b"\xff"  # no UTF-8 has this byte
_SURROGATE_PAIR = re.compile("(?<=[\ud800-\udbff])(?=[\udc00-\udfff])")


def pack(texts: list[Any]) -> list[Any]:
    """JSON would join a lone high surrogate to a lone low one, so such a text travels in parts."""
    try:
        "".join(texts).encode()
        return texts
    except (UnicodeEncodeError, TypeError):
        return [_packed(text) for text in texts]


def joined(texts: list[str]) -> str | list[Any]:
    """Between the harness and this worker only: one string travels far faster than thousands."""
    whole = SEPARATOR.join(texts)
    return whole if whole.count(SEPARATOR) == len(texts) - 1 else pack(texts)


def as_line(message: dict[str, Any], key: str) -> bytes:
    """Joined texts under `key` follow the JSON after a tab, since to escape them is slow."""
    if not isinstance(message.get(key), str):
        return json.dumps(message).encode() + b"\n"
    head = json.dumps({**message, key: None}).encode()
    texts = message[key].encode("utf-8", "surrogatepass").replace(b"\n", _LINE_END)
    return b"".join((head, b"\t", texts, b"\n"))


def from_line(line: bytes | bytearray, key: str) -> Any:
    head, has_texts, texts = line.partition(b"\t")
    message = json.loads(head)
    if has_texts:
        message[key] = texts[:-1].replace(_LINE_END, b"\n").decode("utf-8", "surrogatepass")
    return message


def _packed(text: Any) -> Any:
    if isinstance(text, str) and len(text) > 1 and _SURROGATE_PAIR.search(text):
        return {"parts": _SURROGATE_PAIR.split(text)}
    return text


def unpack(value: Any) -> Any:
    parts = value.get("parts") if type(value) is dict else None
    if type(parts) is list and all(type(part) is str for part in parts):
        return "".join(parts)
    return value


def _plain(result: Any) -> Any:
    """A result as JSON can carry it. The harness judges whether it is of the right kind."""
    if isinstance(result, Enum):
        return result.name
    if result is None or isinstance(result, (str, bool)):
        return _packed(result)
    if type(result).__name__ in ("bool", "bool_"):  # NumPy's
        return bool(result)
    if isinstance(result, Iterable) and not isinstance(result, (bytes, dict)):
        return [_plain(part) for part in result]
    return {"error": f"returned {type(result).__name__}"}


def _all_enum_members(lists: list[list[Any]]) -> bool:
    return all(issubclass(kind, Enum) for kind in set(map(type, chain.from_iterable(lists))))


def _failure(error: BaseException) -> dict[str, str]:
    try:
        return {"error": f"{type(error).__name__}: {error}".removesuffix(": ")[:300]}
    except Exception:
        return {"error": type(error).__name__}


def _answer(
    function: Callable[[str], Any],
    texts: str | list[Any],
    refusals: tuple[type[BaseException], ...],
) -> dict[str, Any]:
    texts = texts.split(SEPARATOR) if isinstance(texts, str) else [unpack(text) for text in texts]
    results: list[Any] = []
    failures = {}
    started = perf_counter()
    # Not BaseException for its own sake: Rust panics and `sys.exit` are not `Exception`s.
    for text in texts:
        try:
            results.append(function(text))
        except refusals as error:
            failures[len(results)] = {"refused": _failure(error)["error"]}
            results.append(None)
        except BaseException as error:
            failures[len(results)] = _failure(error)
            results.append(None)
    seconds = perf_counter() - started
    kinds = set(map(type, results))
    if kinds == {str}:
        return {"results": joined(results), "seconds": seconds}
    if kinds == {list} and _all_enum_members(results):
        results = [[member._name_ for member in members] for members in results]
    elif kinds != {bool}:
        for index, result in enumerate(results):
            try:
                results[index] = failures.get(index) or _plain(result)
            except BaseException as error:  # a generator runs only now
                results[index] = _failure(error)
    return {"results": results, "seconds": seconds}


def _version(module: ModuleType) -> str:
    if version := getattr(module, "__version__", None):
        return str(version)
    if module.__name__ in getattr(sys, "stdlib_module_names", ()):
        return sys.version.split()[0]
    from importlib import metadata

    try:
        owners: dict[str, list[str]] = getattr(metadata, "packages_distributions", dict)()
        return metadata.version(owners.get(module.__name__, [module.__name__])[0])
    except metadata.PackageNotFoundError:
        return ""


def _install_folders(module: ModuleType) -> list[str]:
    """Where the subject's own files lie, so that the harness can refuse artifacts from there."""
    folders = list(getattr(module, "__path__", ()))
    for path in [*folders, getattr(module, "__file__", None) or ""]:
        if os.path.basename(os.path.dirname(path)) in ("site-packages", "dist-packages"):
            folders.append(os.path.dirname(path))
            if sys.prefix != sys.base_prefix:
                folders.append(os.path.join(sys.prefix, "share"))
    return [os.path.abspath(folder) for folder in folders]


def _greet(targets: list[str], refusals: list[str], found: dict[str, Any]) -> dict[str, Any]:
    for target in targets + refusals:
        module, _, name = target.rpartition(":")
        try:
            value: Any = reduce(getattr, name.split("."), import_module(module or "builtins"))
            if target in refusals:
                if not isinstance(value, type) or not issubclass(value, Exception):
                    raise TypeError(f"{name} is not an exception")
            elif not callable(value):
                raise TypeError(f"{name} is not a function")
            found[target] = value
        except BaseException as error:
            return {"error": f"cannot import {target} ({_failure(error)['error']})"}
    packages = [import_module(re.split("[.:]", target)[0]) for target in targets]
    paths = [folder for package in packages for folder in _install_folders(package)]
    return {"protocol": PROTOCOL, "version": _version(packages[0]), "paths": sorted(set(paths))}


def main() -> None:
    # The protocol moves to private descriptors, where no print or read by the subject can reach it.
    requests, replies = os.fdopen(os.dup(0), "rb", 1 << 16), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = sys.argv[1:] + [entry for entry in sys.path if os.path.realpath(entry) != here]
    del sys.argv[1:]

    found: dict[str, Any] = {}
    refusals: list[str] = []
    for line in requests:
        request = from_line(line, "texts")
        if "functions" in request:
            refusals = request.get("refusals", [])
            reply = _greet(request["functions"], refusals, found)
        else:
            exceptions = tuple(found[name] for name in refusals)
            reply = _answer(found[request["function"]], request.pop("texts"), exceptions)
            reply["id"] = request["id"]
        replies.write(as_line(reply, "results"))
        replies.flush()
        del line, request, reply  # an idle worker is not to hold a long text


if __name__ == "__main__":
    main()
