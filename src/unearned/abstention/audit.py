"""`audit`: every check of a pipeline, from one TOML file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from unearned.abstention.cases import ADVISORY, STEP
from unearned.abstention.plan import ScorePlan, Settings, prepare
from unearned.abstention.result import Refusal, ScoreReport
from unearned.abstention.running import Progress
from unearned.abstention.scorer import run_score
from unearned.abstention.selection import case_source
from unearned.abstention.steps.settings import StepSettings, checked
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
_STEP_OPTION_KEYS: dict[str, Kinds] = {
    "shell": str,
    "env": dict,
    "max_runs": int,
    **{
        key: _OPTION_KEYS[key]
        for key in ("allow_empty", "strict", "fail_undecided", "timeout", "jobs")
    },
}
_STEP_KEYS: dict[str, Kinds] = {
    "name": str,
    "step": str,
    "in": str,
    "defects": (str, list),
    "accept": dict,
    **_STEP_OPTION_KEYS,
}


class AuditedCommand(NamedTuple):
    plan: ScorePlan | StepSettings
    accept: Mapping[str, str]

    @property
    def name(self) -> str:
        return self.plan.name if isinstance(self.plan, StepSettings) else self.plan.settings.name

    def inputs(self) -> Iterable[str | Path]:
        return () if isinstance(self.plan, StepSettings) else self.plan.settings.inputs()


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


def _audited_command(
    table: Any, where: str, folder: str | None, fail_undecided: bool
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
    for key in ("family", "must_reject", "defects"):
        require_texts(table.get(key, ()), f"{key!r} in {where}")
    for case, reason in table.get("accept", {}).items():
        if not isinstance(reason, str) or not reason.strip():
            raise UnearnedError(f'{where}: accepting {case} needs a written reason: {case} = "..."')
    if fail_undecided:
        table = {**table, "fail_undecided": True}
    try:
        plan = _step_settings(table, folder) if is_step else _score_plan(table, folder)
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
    names = [check.name for check in checks]
    for name in names:
        if names.count(name) > 1:
            raise UnearnedError(f"{path}: two checks are named {name!r}. Rename one")
    return checks


def _why_stale(name: str, report: ScoreReport, plan: ScorePlan | StepSettings) -> str | None:
    named = [
        each
        for each in report.results
        if each.case.is_named(name) and (each.case.scored or each.case.category == ADVISORY)
    ]
    if name.removeprefix(f"{STEP}/") in report.left_out:
        return None
    for family in plan.families if isinstance(plan, ScorePlan) else ():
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


def _run(plan: ScorePlan | StepSettings, progress: Progress) -> ScoreReport:
    if isinstance(plan, ScorePlan):
        return run_score(plan, progress)
    from unearned.abstention.steps.prober import blank_report, run_probe

    try:
        return run_probe(plan, progress)
    except UnearnedError as error:  # it shows only once the step runs, and must not lose the others
        return blank_report(plan)._replace(refusals=(Refusal(f"It could not be probed: {error}."),))


def audit(path: Path, checks: Sequence[AuditedCommand], progress: Progress) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with the checks that had finished."""
    reports: list[ScoreReport] = []
    try:
        for check in checks:
            report = _run(check.plan, progress)._replace(label=LABEL)
            reports.append(_with_acceptances(report, check))
    except KeyboardInterrupt:
        left = [check.name for check in checks[len(reports) :]]
        raise Interrupted(AuditReport(str(path), reports, left)) from None
    return AuditReport(str(path), reports)
