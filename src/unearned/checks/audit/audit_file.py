"""The TOML file that lists the checks of a pipeline."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from unearned.checks.ci.github.workflows import is_workflow
from unearned.checks.model.location import Location, parse_location
from unearned.checks.model.settings import StepSettings, checked
from unearned.checks.score.plan import ScorePlan, Settings, prepare
from unearned.checks.score.selection import case_source
from unearned.errors import UnearnedError, as_names
from unearned.system.config import Kinds, read_toml, require_keys, require_schema, require_texts
from unearned.system.files import read_text

DEFAULT_FILE = "unearned.toml"

_SOURCE_KEYS: dict[str, Kinds] = {"good": str, "bad": str, "format": str, "corpus": str}
_ANY_OPTION_KEYS: dict[str, Kinds] = {
    "allow_empty": bool,
    "strict": bool,
    "fail_undecided": bool,
    "timeout": (int, float),
    "jobs": int,
}
_OPTION_KEYS = _ANY_OPTION_KEYS | {"pass_pattern": str, "fail_pattern": str, "repeat": int}
_STEP_OPTION_KEYS = _ANY_OPTION_KEYS | {"shell": str, "env": dict, "max_runs": int}
_ANY_KEYS: dict[str, Kinds] = {"name": str, "source": str, "accept": dict}
_CHECK_KEYS = _ANY_KEYS | _SOURCE_KEYS | _OPTION_KEYS
_CHECK_KEYS |= {"command": str, "family": (str, list), "must_reject": (str, list)}
_STEP_KEYS = _ANY_KEYS | _STEP_OPTION_KEYS
_STEP_KEYS |= {"step": str, "in": str, "defects": (str, list)}
# `sandbox` has no effect: a repository's file must not let its own steps out.
_STEP_KEYS |= {"continue_on_error": bool, "sandbox": bool}
LIVE_OPTIONS = ("allow_empty", "strict", "fail_undecided", "timeout", "max_runs")
_WORD_KEYS: dict[str, Kinds] = {
    **{key: _STEP_KEYS[key] for key in ("name", "defects", "accept", *LIVE_OPTIONS)},
    "skip": (str, bool),
}


class OwnersWord(NamedTuple):
    """What a live file says of one check of the workflows."""

    options: Mapping[str, Any] = {}  # fields of its `StepSettings`
    accept: Mapping[str, str] = {}
    skip: str = ""  # the reason


class AuditedCommand(NamedTuple):
    plan: ScorePlan | StepSettings
    accept: Mapping[str, str]
    location: Location | None  # its `source`, or else its own place in the audit file
    continue_on_error: bool = False
    note: str = ""

    @property
    def name(self) -> str:
        return self.plan.name if isinstance(self.plan, StepSettings) else self.plan.settings.name

    @property
    def is_a_copy(self) -> bool:
        """Of a workflow's step."""
        file = self.location.file if self.location else ""
        return isinstance(self.plan, StepSettings) and is_workflow(file)

    def inputs(self) -> Iterable[str | Path]:
        settings = self.plan if isinstance(self.plan, StepSettings) else self.plan.settings
        return [*([self.location.file] if self.location else []), *settings.inputs()]


class AuditFile(NamedTuple):
    checks: Sequence[AuditedCommand] = ()
    is_live: bool = False
    words: Mapping[str, OwnersWord] = {}  # by the name of each check
    accept: Mapping[str, str] = {}  # files and globs that need no guard, each with the reason


def _own_table(path: Path) -> tuple[Any, str]:
    """The part of a file that is ours, and what its tables' names begin with."""
    table = read_toml(path)
    if path.name == "pyproject.toml" or ("tool" in table and "check" not in table):
        tools = table.get("tool")
        return tools.get("unearned", {}) if isinstance(tools, dict) else {}, "tool.unearned."
    return table, ""


def audit_in(folder: Path) -> Path | None:
    """The file that `audit` reads there, if it is given none."""
    own, project = folder / DEFAULT_FILE, folder / "pyproject.toml"
    if own.exists():
        return own
    return project if project.exists() and _own_table(project)[0] else None


def _header_lines(path: Path, prefix: str, count: int) -> list[int]:
    """The line of each check. TOML has other ways to write them, and then it is the first line."""
    header = re.compile(rf"\s*\[\[\s*{re.escape(prefix)}check\s*\]\]")
    lines = enumerate(read_text(path).split("\n"), 1)
    numbers = [number for number, line in lines if header.match(line)]
    return numbers if len(numbers) == count else [1] * count


def _score_plan(table: Any, folder: str | None) -> ScorePlan:
    options = {key: table[key] for key in _OPTION_KEYS if key in table}
    options["must_reject"] = as_names(table.get("must_reject", ()))
    sources = {key: table[key] for key in _SOURCE_KEYS if key in table}
    source = case_source(as_names(table.get("family", ())), **sources)
    return prepare(Settings(table["name"], table["command"], source, folder=folder, **options))


def _step_settings(table: Any, folder: str | None) -> StepSettings:
    options = {key: table[key] for key in _STEP_OPTION_KEYS if key in table}
    inner = os.path.normpath(os.path.join(folder or ".", table.get("in", ".")))
    defects = as_names(table.get("defects", ()))
    return checked(StepSettings(table["name"], table["step"], inner, defects, **options))


def _require_reasons_and_texts(table: Any, where: str) -> None:
    for key in ("family", "must_reject", "defects"):
        require_texts(table.get(key, ()), f"{key!r} in {where}")
    for case, reason in table.get("accept", {}).items():
        if not isinstance(reason, str) or not reason.strip():
            is_dotted = isinstance(reason, dict)  # as TOML reads `accept.setup.py = "..."`
            fix = "Put a name with a dot in it in quotes" if is_dotted else f'{case} = "..."'
            raise UnearnedError(f"{where}: accepting {case} needs a written reason: {fix}")


def _owners_word(table: Any, where: str) -> OwnersWord:
    require_keys(table, _WORD_KEYS, where, required=("name",))
    where = f"{where} ({table['name']})"
    _require_reasons_and_texts(table, where)
    options = {key: table[key] for key in LIVE_OPTIONS if key in table}
    defects = as_names(table.get("defects", ()))
    try:
        options["defects"] = checked(StepSettings("-", "-", ".", defects, **options)).defects
    except UnearnedError as error:
        raise UnearnedError(f"{where}: {error}") from None
    skip = table.get("skip") or ""
    return OwnersWord(options, table.get("accept", {}), "no reason given" if skip is True else skip)


def _audited_command(
    table: Any, where: str, place: Location, folder: str | None, fail_undecided: bool
) -> AuditedCommand:
    is_step = isinstance(table, dict) and "step" in table
    if is_step and "command" in table:
        raise UnearnedError(
            f"{where} has both `command` and `step`. Keep `command` for a tool that takes one "
            "input, or `step` for a CI step"
        )
    if is_step:
        require_keys(table, _STEP_KEYS, where, required=("name", "step"))
    else:
        require_keys(table, _CHECK_KEYS | {"step": str}, where, required=("name", "command"))
    where = f"{where} ({table['name']})"
    _require_reasons_and_texts(table, where)
    if fail_undecided:
        table = {**table, "fail_undecided": True}
    try:
        plan = _step_settings(table, folder) if is_step else _score_plan(table, folder)
        if "source" in table:
            place = parse_location(table["source"], folder)
    except UnearnedError as error:
        raise UnearnedError(f"{where}: {error}") from None
    accept, is_hidden = table.get("accept", {}), table.get("continue_on_error", False)
    return AuditedCommand(plan, accept, place, is_hidden)


def read_audit(path: Path, fail_undecided: bool = False) -> AuditFile:
    """Every check, found valid before the first one runs. Each runs in the file's folder."""
    table, prefix = _own_table(path)
    if isinstance(table, dict):
        require_schema(table.get("schema", 1), path)
        if isinstance(table.get("check"), dict):
            raise UnearnedError(
                f"{path}: write [[{prefix}check]] with double brackets, once for each check"
            )
    require_keys(table, {"schema": int, "live": bool, "accept": dict, "check": list}, path)
    _require_reasons_and_texts(table, str(path))
    folder = None if path.parent == Path() else str(path.parent)
    tables = table.get("check", ())
    places = [Location(str(path), line) for line in _header_lines(path, prefix, len(tables))]
    is_live = table.get("live", not tables)
    checks, words = [], {}
    for at, each in enumerate(tables):
        where = f"{path}, check {at + 1}"
        if is_live and isinstance(each, dict) and not each.keys() & {"step", "command"}:
            word = _owners_word(each, where)
            words[each["name"]] = word
        else:
            checks.append(_audited_command(each, where, places[at], folder, fail_undecided))
    if not checks and not is_live:
        raise UnearnedError(
            f"{path} lists no checks, so nothing was measured. Add a [[{prefix}check]] table. With "
            "`live = true` at its top, the workflows' own checks are audited"
        )
    names = [each["name"] for each in tables]
    for name in names:
        if names.count(name) > 1:
            raise UnearnedError(f"{path}: two checks are named {name!r}. Rename one")
    return AuditFile(checks, is_live, words, table.get("accept", {}))
