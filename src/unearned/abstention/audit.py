"""`audit`: every check of a pipeline, from one TOML file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from unearned.abstention.cases import ADVISORY
from unearned.abstention.plan import ScorePlan, Settings, prepare
from unearned.abstention.result import ScoreReport
from unearned.abstention.running import Progress
from unearned.abstention.scorer import run_score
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
    "fail_undecided": bool,
    "timeout": (int, float),
    "jobs": int,
}
_CHECK_KEYS: dict[str, Kinds] = {
    "name": str,
    "command": str,
    "family": (str, list),
    "must_reject": (str, list),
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


def _names(table: Any, key: str, where: str) -> tuple[str, ...]:
    require_texts(table.get(key, ()), f"{key!r} in {where}")
    return as_names(table.get(key, ()))


def _audited_command(
    table: Any, where: str, folder: str | None, fail_undecided: bool
) -> AuditedCommand:
    require_keys(table, _CHECK_KEYS, where, required=("name", "command"))
    where = f"{where} ({table['name']})"
    families = _names(table, "family", where)
    for case, reason in table.get("accept", {}).items():
        if not isinstance(reason, str) or not reason.strip():
            raise UnearnedError(f'{where}: accepting {case} needs a written reason: {case} = "..."')
    options = {key: table[key] for key in _OPTION_KEYS if key in table}
    options["must_reject"] = _names(table, "must_reject", where)
    if fail_undecided:
        options["fail_undecided"] = True
    try:
        source = case_source(families, **{key: table[key] for key in _SOURCE_KEYS if key in table})
        plan = prepare(Settings(table["name"], table["command"], source, folder=folder, **options))
    except UnearnedError as error:
        raise UnearnedError(f"{where}: {error}") from None
    return AuditedCommand(plan, table.get("accept", {}))


def read_audit(path: Path, fail_undecided: bool = False) -> list[AuditedCommand]:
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
        _audited_command(each, f"{path}, check {number}", folder, fail_undecided)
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


def _why_stale(name: str, report: ScoreReport, plan: ScorePlan) -> str | None:
    named = [
        each
        for each in report.results
        if each.case.is_named(name) and (each.case.scored or each.case.category == ADVISORY)
    ]
    for family in plan.families:
        # A default family that was only offered casts no doubt on a case that was measured.
        missed = family.name in report.not_earned or not (named or family.name in report.claims)
        if missed and any(case.is_named(name) for case in family.cases):
            return None
    if not named:
        return "no scored case has that name"
    # A case that timed out or crashed may pass again on the next run.
    return "the check no longer passes it" if all(r.attempt.rejected for r in named) else None


def _with_acceptances(report: ScoreReport, check: AuditedCommand) -> ScoreReport:
    if report.refusals:
        return report  # nothing excuses a failed control, and nothing is known to be stale
    results = tuple(
        each._replace(accepted=check.accept.get(each.case.id) or check.accept.get(each.case.name))
        if each.is_finding or (each.case.category == ADVISORY and not each.attempt.rejected)
        else each
        for each in report.results
    )
    stale = {name: why for name in check.accept if (why := _why_stale(name, report, check.plan))}
    return report._replace(results=results, stale_acceptances=stale)


def audit(path: Path, checks: Sequence[AuditedCommand], progress: Progress) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with the checks that had finished."""
    reports: list[ScoreReport] = []
    try:
        for check in checks:
            report = run_score(check.plan, progress)._replace(label=LABEL)
            reports.append(_with_acceptances(report, check))
    except KeyboardInterrupt:
        left = [check.plan.settings.name for check in checks[len(reports) :]]
        raise Interrupted(AuditReport(str(path), reports, left)) from None
    return AuditReport(str(path), reports)
