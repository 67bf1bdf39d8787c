"""`audit`: every check of a pipeline, from one TOML file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from unearned.abstention.result import ScoreReport
from unearned.abstention.scorer import Progress, ScorePlan, Settings, prepare, run_score
from unearned.abstention.selection import case_source
from unearned.errors import ExitCode, Interrupted, UnearnedError, as_names
from unearned.system.config import Kinds, read_toml, require_keys, require_schema, require_texts

LABEL = "audit"  # what a baseline calls the suite of every check

_SOURCE_KEYS: dict[str, Kinds] = {"good": str, "bad": str, "format": str, "corpus": str}
_OPTION_KEYS: dict[str, Kinds] = {
    "allow_empty": bool,
    "pass_pattern": str,
    "fail_pattern": str,
    "repeat": int,
    "strict": bool,
    "timeout": (int, float),
    "jobs": int,
}
_CHECK_KEYS: dict[str, Kinds] = {
    "name": str,
    "command": str,
    "family": (str, list),
    "accept": dict,
    **_SOURCE_KEYS,
    **_OPTION_KEYS,
}


class AuditedCommand(NamedTuple):
    plan: ScorePlan
    accept: Mapping[str, str]


class AuditReport(NamedTuple):
    path: str
    checks: Sequence[ScoreReport]
    not_run: Sequence[str] = ()  # after Ctrl-C

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode.NO_RESULT if self.not_run else max(check.exit_code for check in self.checks)


def find_audit() -> Path:
    for name in ("unearned.toml", "pyproject.toml"):
        if Path(name).exists():
            return Path(name)
    raise UnearnedError(
        "there is no unearned.toml or pyproject.toml here. Write one with a [[check]] table, or "
        "name the file"
    )


def _audited_command(table: Any, where: str, folder: str | None) -> AuditedCommand:
    require_keys(table, _CHECK_KEYS, where, required=("name", "command"))
    where = f"{where} ({table['name']})"
    require_texts(table.get("family", ()), f"'family' in {where}")
    families = as_names(table.get("family", ()))
    for case, reason in table.get("accept", {}).items():
        if not isinstance(reason, str) or not reason.strip():
            raise UnearnedError(f'{where}: accepting {case} needs a written reason: {case} = "..."')
    options = {key: table[key] for key in _OPTION_KEYS if key in table}
    try:
        source = case_source(families, **{key: table[key] for key in _SOURCE_KEYS if key in table})
        plan = prepare(Settings(table["name"], table["command"], source, folder=folder, **options))
    except UnearnedError as error:
        raise UnearnedError(f"{where}: {error}") from None
    return AuditedCommand(plan, table.get("accept", {}))


def read_audit(path: Path) -> list[AuditedCommand]:
    """Every check, found valid before the first one runs. Each runs in the file's folder."""
    table: Any = read_toml(path)
    prefix = ""
    if path.name == "pyproject.toml" or ("tool" in table and "check" not in table):
        tools = table.get("tool")
        table = tools.get("unearned", {}) if isinstance(tools, dict) else {}
        prefix = "tool.unearned."
    if isinstance(table, dict):
        require_schema(table.get("schema", 1), path)
        if isinstance(table.get("check"), dict):
            raise UnearnedError(
                f"{path}: write [[{prefix}check]] with double brackets, once for each check"
            )
    require_keys(table, {"schema": int, "check": list}, path)
    folder = None if path.parent == Path() else str(path.parent)
    checks = [
        _audited_command(each, f"{path}, check {number}", folder)
        for number, each in enumerate(table.get("check", ()), 1)
    ]
    if not checks:
        raise UnearnedError(
            f"{path} lists no checks, so nothing was measured. Add a [[{prefix}check]] table"
        )
    names = [check.plan.settings.name for check in checks]
    for name in names:
        if names.count(name) > 1:
            raise UnearnedError(f"{path}: two checks are named {name!r}. Rename one")
    return checks


def _with_acceptances(report: ScoreReport, accept: Mapping[str, str]) -> ScoreReport:
    if report.refusals:
        return report  # nothing excuses a failed control, and nothing is known to be stale
    results = tuple(
        each._replace(accepted=accept.get(each.case.id) or accept.get(each.case.name))
        if each.is_finding
        else each
        for each in report.results
    )
    stale = {}
    for name in accept:
        named = [each for each in report.scored if name in (each.case.id, each.case.name)]
        # A case that timed out or crashed may pass again on the next run.
        if all(each.attempt.rejected for each in named):
            why = "the check no longer passes it" if named else "no scored case has that name"
            stale[name] = why
    return report._replace(results=results, stale_acceptances=stale)


def audit(path: Path, checks: Sequence[AuditedCommand], progress: Progress) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with the checks that had finished."""
    reports: list[ScoreReport] = []
    try:
        for check in checks:
            report = run_score(check.plan, progress)._replace(label=LABEL)
            reports.append(_with_acceptances(report, check.accept))
    except KeyboardInterrupt:
        left = [check.plan.settings.name for check in checks[len(reports) :]]
        raise Interrupted(AuditReport(str(path), reports, left)) from None
    return AuditReport(str(path), reports)
