"""Turns a `--subject` SPEC into a `Subject`, without starting it."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unearned.bench.declarations import SURFACES, Subject, Suite
from unearned.bench.subjects.presets import PRESETS
from unearned.errors import UnearnedError, suggest
from unearned.system.config import Kinds, read_toml, require_keys, require_schema, require_texts

_KEYS: dict[str, Kinds] = {
    "schema": int,
    "name": str,
    "version": str,
    "command": (str, list),
    "filter": (str, list),
    "batch": bool,
    "python": str,
    "refusals": list,
    "built_from": (list, dict),
    "surfaces": dict,
    "overrides": dict,
}
_EXCLUDED_BY = {
    "command": ("python", "refusals"),
    "filter": ("python", "refusals", "command", "surfaces", "overrides"),
}
_PURPOSES = {
    "python": "is for Python targets",
    "refusals": "is for Python targets",
    "command": "is for a program that speaks the JSON-lines protocol",
    "surfaces": "names functions, and a filter is one `transform`",
    "overrides": "names functions, and a filter is one `transform`",
}
_FILTER_ADAPTER = os.path.join(os.path.dirname(__file__), "filter_adapter.py")


def _is_target(text: str) -> bool:
    module, colon, function = text.partition(":")
    return bool(colon) and all(map(str.isidentifier, f"{module}.{function}".split(".")))


def _interpreter(given: str, base: Path) -> str:
    """An absolute path, with symlinks left as they are: resolving one loses the virtualenv."""
    from shutil import which

    path = base / os.path.expanduser(given)
    found = which(os.path.abspath(path / "bin/python" if os.path.isdir(path) else path))
    if not given or not (found := found or which(given)):
        raise UnearnedError(
            f"{given!r} is neither a virtualenv nor a Python interpreter. Create one with "
            "`python3 -m venv`, or correct the path"
        )
    return os.path.abspath(found)


def _functions(table: Any, where: str, python: bool) -> dict[str, str]:
    require_keys(table, dict.fromkeys(SURFACES, str), where)
    for surface, function in table.items():
        if python and not _is_target(function):
            raise UnearnedError(f"{where}: {surface} must be module:function, not {function!r}")
    return dict(table)


def _command(given: str | list[str], path: Path) -> tuple[str, ...]:
    import shlex

    try:
        words = shlex.split(given) if isinstance(given, str) else given
    except ValueError as error:
        raise UnearnedError(f"{path}: cannot split 'command': {error}") from None
    require_texts(words, f"'command' in {path}")
    if not words:
        raise UnearnedError(f"{path}: 'command' is empty. Name the program to run")
    return tuple(words)


def _filter(given: str | list[str], batch: bool, path: Path) -> tuple[tuple[str, ...], str]:
    """The command of the adapter that runs a filter, and the filter as one line."""
    import shlex

    require_texts(given, f"'filter' in {path}")
    if not "".join(given).strip():
        raise UnearnedError(f"{path}: 'filter' is empty. Name the program to run")
    if isinstance(given, list):
        words, line = given, shlex.join(given)
    else:
        # Without pipefail, a pipe whose first program is missing would seem to delete every text.
        words, line = ["bash", "-o", "pipefail", "-c", given], given.strip()
    settings = json.dumps({"words": words, "batch": batch})
    return (sys.executable, "-I", "-S", _FILTER_ADAPTER, settings), line


def _refusals(names: list[str], path: Path) -> tuple[str, ...]:
    require_texts(names, f"'refusals' in {path}")
    for name in names:
        if name.removeprefix("builtins:") == "Exception":
            raise UnearnedError(
                f"{path}: with the refusal {name!r}, every bug would count as a stopped attack. "
                "Name the exception that the validator raises on purpose"
            )
        if not name.isidentifier() and not _is_target(name):
            raise UnearnedError(
                f"{path}: a refusal must be a built-in exception or module:Exception, not {name!r}"
            )
    return tuple(names)


def _from_toml(path: Path, suites: Sequence[Suite]) -> Subject:
    table = read_toml(path)
    require_schema(table.get("schema", 1), path)
    require_keys(
        table, _KEYS, path, required=("name", "filter" if "filter" in table else "surfaces")
    )
    for kind, others in _EXCLUDED_BY.items():
        for other in others:
            if kind in table and other in table:
                raise UnearnedError(f"{path}: {other!r} {_PURPOSES[other]}. Remove it or {kind!r}")
    if "batch" in table and "filter" not in table:
        raise UnearnedError(f"{path}: 'batch' is for a filter. Remove it")
    command: tuple[str, ...] = ()
    python = "command" not in table and "filter" not in table
    if "filter" in table:
        command, line = _filter(table["filter"], table.get("batch", True), path)
        surfaces = {"transform": line}
    else:
        command = () if python else _command(table["command"], path)
        surfaces = _functions(table["surfaces"], f"{path}, [surfaces]", python)
    if not surfaces:
        raise UnearnedError(f"{path}: [surfaces] is empty. Name a function for at least one")
    names = [suite.name for suite in suites]
    overrides = {}
    for suite, functions in table.get("overrides", {}).items():
        if suite not in names:
            raise UnearnedError(f"{path}: no suite {suite!r} to override. {suggest(suite, names)}")
        overrides[suite] = _functions(functions, f"{path}, [overrides.{suite}]", python)
    origins = table.get("built_from", {})
    require_texts(origins.values() if type(origins) is dict else origins, f"built_from in {path}")
    artifacts = dict.fromkeys(need.artifact for suite in suites for need in suite.needs)
    for origin in origins:
        if origin not in artifacts:
            raise UnearnedError(f"{path}: no suite reads {origin!r}. {suggest(origin, artifacts)}")
    return Subject(
        name=table["name"],
        spec=str(path),
        surfaces=surfaces,
        overrides=overrides,
        built_from=origins if isinstance(origins, dict) else dict.fromkeys(origins, ""),
        version=table.get("version", ""),
        command=command,
        python=_interpreter(table["python"], path.parent) if "python" in table else "",
        folder=os.path.abspath(path.parent),
        file=str(path),
        is_filter="filter" in table,
        refusals=_refusals(table.get("refusals", []), path),
    )


def parse_subject(spec: str, suites: Sequence[Suite]) -> Subject:
    split = re.fullmatch(r"(.*?\.toml|[^@]*)(?:@(.*))?", spec, re.DOTALL | re.IGNORECASE)
    name, interpreter = split.groups() if split else (spec, None)
    if name in PRESETS:
        subject = PRESETS[name]
    elif name.lower().endswith(".toml"):
        subject = _from_toml(Path(name), suites)
    elif _is_target(name):
        subject = Subject(name, spec, {"transform": name}, folder=os.getcwd())
    else:
        raise UnearnedError(
            f"the subject {name!r} is not a preset, a module:function or a .toml file. "
            f"{suggest(name, PRESETS)} To score a shell command, use `unearned score`"
        )
    if interpreter is not None:
        if subject.command:
            raise UnearnedError(f"{name} runs a command, so @{interpreter} cannot apply. Remove it")
        subject = subject._replace(python=_interpreter(interpreter, Path()))
    return subject._replace(spec=spec)


def built_from(subject: Subject, version: str) -> set[str]:
    """The artifacts behind this version's tables. An unknown version gets them all."""

    def numbers(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", text)[:3]]

    have = numbers(version)
    return {
        artifact
        for artifact, since in subject.built_from.items()
        if not have or [*have, 0, 0] >= numbers(since)
    }
