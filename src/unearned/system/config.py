"""JSON and TOML files: parsing them, and refusing a wrong key or a value of the wrong kind."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from unearned.errors import UnearnedError, suggest
from unearned.system.files import read_text
from unearned.version import SCHEMA

MAX_DEPTH = 100
_KINDS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}
_KINDS |= {list: "a list", dict: "a table", type(None): "null"}
Kinds = type | tuple[type, ...]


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
