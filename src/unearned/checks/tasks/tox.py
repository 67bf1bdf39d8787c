"""tox's environments, from `tox.ini`, `tox.toml` or `pyproject.toml`."""

import configparser
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from unearned.checks.tasks.file_names import TOX
from unearned.errors import UnearnedError
from unearned.system.config import read_toml
from unearned.system.files import line_of, read_text

BASE = "testenv"  # the name of the settings that each environment inherits
_COMMANDS = ("commands_pre", "commands", "commands_post")
_POSARGS = re.compile(r"\{posargs(?::([^{}]*))?\}")
_VALUES = {"{toxinidir}": ".", "{tox_root}": ".", "{/}": "/", "[]": ""}
_VALUES |= {"{envpython}": "python", "{env_python}": "python"}


class Settings(NamedTuple):
    """Every value is text, as `tox.ini` would have it."""

    environments: Mapping[str, Mapping[str, str]]
    lines: Mapping[str, int]
    by_python: Mapping[str, list[str]]  # what tox-gh-actions and tox-gh run, by Python's version

    def value(self, environment: str, *keys: str) -> str:
        tables = (self.environments.get(name, {}) for name in (environment, BASE))
        found = next((table[key] for table in tables for key in keys if key in table), "")
        for name, value in _VALUES.items():
            found = found.replace(name, value)
        return _POSARGS.sub(lambda match: match[1] or "", found.replace("\\\n", " ")).strip()

    def script(self, environment: str) -> str:
        lines = "\n".join(self.value(environment, key) for key in _COMMANDS).split("\n")
        ignores_all = self.value(environment, "ignore_outcome").lower() == "true"
        # A dash before a command tells tox to ignore its exit code.
        ignored = r"^-?\s*(.+)" if ignores_all else r"^-\s*(.*)"
        return "\n".join(re.sub(ignored, r"\1 || true", line.strip()) for line in lines if line)


def settings_file(root: str) -> str | None:
    for name in (TOX, "pyproject.toml", "tox.toml"):  # in the order in which tox looks
        path = Path(root, name)
        if not path.is_file() or not os.access(path, os.R_OK):
            continue
        if name != "pyproject.toml" or re.search(rb"(?m)^\s*\[tool\.tox\b", path.read_bytes()):
            return str(path)
    return None


def _from_ini(ini: str, path: str, text: str) -> Settings:
    config = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    try:
        config.read_string(ini, path)
    except configparser.Error as error:
        raise UnearnedError(f"{path} is not valid INI: {' '.join(error.message.split())}") from None
    sections = {s.partition(":")[2] or s: s for s in config if s.partition(":")[0] == BASE}
    rows = "\n".join(config.get(each, "python", fallback="") for each in ("gh-actions", "gh"))
    return Settings(
        {name: dict(config[section]) for name, section in sections.items()},
        {name: line_of(text, rf"^\[{re.escape(section)}\]") for name, section in sections.items()},
        {key: re.findall(r"[\w.-]+", names) for key, names in re.findall(r"(\S+) *[:=](.*)", rows)},
    )


def _table_at(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _words(item: Any) -> Iterator[str]:
    if isinstance(item, list):
        yield from (word for inner in item for word in _words(inner))
    elif not isinstance(item, dict):
        yield str(item) if _POSARGS.fullmatch(str(item)) else shlex.quote(str(item))
    elif item.get("replace") == "posargs":
        yield from _words(item.get("default", []))
    else:
        yield f"{{{item.get('replace')}}}"


def _as_ini(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name} = {inner}" for name, inner in value.items())
    if isinstance(value, list):
        return "\n".join(" ".join(_words(command)) for command in value)
    return str(value)


def read_settings(path: str) -> Settings:
    return _settings(path, "\n".join(read_text(Path(path)).splitlines()))


@lru_cache(maxsize=8)  # a hundred steps may name one file of a thousand lines
def _settings(path: str, text: str) -> Settings:
    if not path.endswith(".toml"):
        return _from_ini(text, path, text)
    top = read_toml(Path(path))
    top = _table_at(top, "tool", "tox") if path.endswith("pyproject.toml") else top
    if "legacy_tox_ini" in top:
        return _from_ini(str(top["legacy_tox_ini"]), path, text)
    tables = {BASE: _table_at(top, "env_run_base")}
    tables |= {name: _table_at(top, "env", name) for name in _table_at(top, "env")}
    headers = {name: rf"env\.\W?{re.escape(name)}\W?\]" for name in tables}
    headers[BASE] = r"env_run_base\]"
    return Settings(
        {name: {k: _as_ini(v) for k, v in table.items()} for name, table in tables.items()},
        {name: line_of(text, rf"^\[.*{header}") for name, header in headers.items()},
        {key: list(_words(names)) for key, names in _table_at(top, "gh", "python").items()},
    )
