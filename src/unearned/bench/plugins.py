"""Loads users' own suites from a Python file."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from unearned.bench.artifacts.data import Data
from unearned.bench.declarations import (
    SURFACES,
    TIERS,
    USES,
    Check,
    Item,
    Loader,
    Need,
    Provenance,
    Suite,
)
from unearned.errors import PLUGIN_PREFIX, UnearnedError, explain, suggest
from unearned.system.files import read_python

_ITEM_KINDS: tuple[Any, ...] = ((int, str), str, object, str)


def _all_of(values: object, kind: type) -> bool:
    return type(values) in (list, tuple) and all(isinstance(v, kind) for v in values)  # type: ignore[attr-defined]


def _fault(suite: Suite) -> str | None:
    if not isinstance(suite.name, str) or not re.fullmatch(r"[\w.-]+", suite.name):
        return "its name may hold only letters, digits, dots, dashes and underscores"
    if suite.tier not in TIERS:
        return f"there is no tier {suite.tier!r}. {suggest(str(suite.tier), TIERS)}"
    if not _all_of(suite.uses, str):
        return "its uses must be a list, such as ['prose']"
    for use in set(suite.uses) - set(USES):
        return f"there is no use {use!r}. {suggest(use, USES)}"
    if not isinstance(suite.provenance, Provenance):
        return "its provenance must be a Provenance"
    if not _all_of(suite.needs, Need) or any(type(n.files) is not tuple for n in suite.needs):
        return "its needs must be a list of Need, each with a tuple of files"
    if not suite.checks or not _all_of(suite.checks, Check):
        return "its checks must be a list of at least one Check"
    if len({check.key for check in suite.checks}) < len(suite.checks):
        return "two of its checks have the same key"
    for check in suite.checks:
        if not check.surfaces or not _all_of(check.surfaces, str):
            return f"the surfaces of {check.key} must be a tuple, such as ('transform',)"
        if "/" in check.key:
            return f"the key {check.key} holds a slash, which is kept for groups"
        for surface in set(check.surfaces) - set(SURFACES):
            return f"there is no surface {surface!r}. {suggest(surface, SURFACES)}"
        if check.better not in ("higher", "lower", None):
            return f"`better` of {check.key} must be 'higher', 'lower' or None"
        if check.on_controls and not suite.controls:
            return f"{check.key} runs on controls, so the suite needs a `controls` loader"
    return None


def _validated(load: Loader) -> Loader:
    def items(data: Data) -> Iterator[Item]:
        for item in load(data):
            if not isinstance(item, Item) or not all(map(isinstance, item, _ITEM_KINDS)):
                raise UnearnedError(
                    "a loader must yield Item(id, text, ...), whose id is a name or a code point, "
                    "and whose text and group are str"
                )
            if isinstance(item.id, int) and not 0 <= item.id <= sys.maxunicode:
                raise UnearnedError(f"the id {item.id} is no code point. For a row, use str(id)")
            yield item

    return items


def load_plugin(path: str) -> list[Suite]:
    """The `SUITES` of a file. It runs in this process, as any code that you import does."""
    source = read_python(Path(path))
    module = ModuleType(PLUGIN_PREFIX + Path(path).stem)
    module.__file__ = path
    sys.modules[module.__name__] = module
    sys.path.append(str(Path(path).absolute().parent))  # last, so that it shadows nothing
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UnearnedError(f"the plugin {path} failed to load: {explain(error)}") from None
    suites: list[Suite] = getattr(module, "SUITES", [])
    if not suites or not _all_of(suites, Suite):
        raise UnearnedError(f"{path} registers no suite. Give it SUITES = [Suite(...)]")
    for suite in suites:
        if fault := _fault(suite):
            raise UnearnedError(f"{path}, suite {suite.name!r}: {fault}")
    return [
        suite._replace(
            load=_validated(suite.load),
            controls=_validated(suite.controls) if suite.controls else None,
        )
        for suite in suites
    ]
