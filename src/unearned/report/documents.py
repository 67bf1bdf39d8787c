"""The JSON documents, which docs/formats.md describes. Their keys are promised for good."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from unearned.bench.declarations import Suite
from unearned.history.drift import Change, Drift, DriftRow, differences
from unearned.history.records import Record, fields_of, outcome_record
from unearned.measurement import Measurement
from unearned.version import SCHEMA, VERSION

if TYPE_CHECKING:
    from unearned.bench.registry import Listing
    from unearned.bench.runner import RunReport
    from unearned.checks.accidents.preview import Preview
    from unearned.checks.audit.preview import AuditPlan
    from unearned.checks.audit.result import AuditReport
    from unearned.checks.change.result import ChangeReport
    from unearned.checks.gates.result import Logic
    from unearned.checks.model.findings import Finding
    from unearned.checks.model.guards import Entry, GuardMap
    from unearned.checks.model.result import CaseResult, Probed, ScoreReport
    from unearned.checks.model.verdicts import NotAudited
    from unearned.checks.repairs.draft import Patch


def _side(measurement: Measurement | None) -> Record | None:
    return fields_of(measurement, "count", "of", "unanswered") if measurement else None


def _change(change: Change) -> Record:
    return {**change._asdict(), "old": _side(change.old), "new": _side(change.new)}


def _drift_row(row: DriftRow) -> Record:
    record = fields_of(row, "suite", "subject", "status", "reason", "old_version", "new_version")
    return {**record, "changes": list(map(_change, row.changes))}


def _drift_keys(drift: Drift | None) -> Record:
    return {
        "baseline": drift and drift.against,
        "rows_compared": drift.compared if drift else 0,
        "drift": list(map(_drift_row, drift.rows)) if drift else [],
    }


def _suite_record(suite: Suite) -> Record:
    return {
        **fields_of(suite, "name", "tier", "external", "question", "method", "uses"),
        "finding": suite.finding or None,
        "provenance": suite.provenance._asdict(),
    }


def _decision_record(report: "RunReport") -> Record:
    from unearned.bench.decision import decide

    decision = decide(report.suites, report.outcomes, report.uses)
    rows = []
    for spec, surface, cells in decision.rows:
        made = (cell and cell.measurement for cell in cells)
        figures = [
            each and {"key": each.key, "right": each.surely_right, "of": each.of} for each in made
        ]
        rows.append({"subject_spec": spec, "surface": surface, "figures": figures})
    columns = [
        {"use": use, "cost": cost, **fields_of(headline, "suite", "title", "meaning")}
        for use, headline, cost, _ in decision.columns
    ]
    return {"columns": columns, "rows": rows, "beaten_by": decision.beaten_by}


def _run_keys(report: "RunReport") -> Record:
    from unearned.report.bench.miss_view import miss_record

    between = [
        {
            "suite": suite.name,
            "old": old.subject_spec,
            "new": new.subject_spec,
            "changes": list(map(_change, changes)),
        }
        for suite in report.suites
        for old, new, changes in differences([o for o in report.outcomes if o.suite == suite.name])
    ]
    return {
        "exit_code": report.exit_code,
        "interrupted": report.interrupted,
        "registered": report.registered,
        "warnings": report.warnings,
        "suites": list(map(_suite_record, report.suites)),
        "decision": _decision_record(report),
        "outcomes": [outcome_record(outcome, miss_record) for outcome in report.outcomes],
        "differences": between,
    }


def _list_keys(listing: "Listing") -> Record:
    suites = []
    for suite in listing.suites:
        reason = listing.reasons[suite.name]
        suites.append({**_suite_record(suite), "available": not reason, "reason": reason})
    return {"registered": listing.registered, "suites": suites}


def _fault_keys(result: "CaseResult") -> Record:
    detail = result.detail
    return {
        "fault": result.case.fault or None,
        "defect": detail and detail.defect,
        "cause": detail and detail.cause.id,
        "repair": detail.repair if detail and result.passed else None,
        "level": detail and detail.when,
    }


def _case_record(result: "CaseResult", report: "ScoreReport") -> Record:
    # Other runs' output is left out: it is of no use, and often holds timings that vary.
    is_failed_control = any(refusal.control is result for refusal in report.refusals)
    is_open = result.is_advisory_pass or result in report.open_unanswered
    is_evidence = result.is_finding or is_failed_control or is_open
    return {
        **fields_of(
            result.case, "name", "category", "family", "why", "scored", "zero_items", "shared"
        ),
        "shape": result.case.shape or None,
        "outcome": result.attempt.outcome,
        "exit_code": result.attempt.exit_code,
        "unstable": result.unstable,
        "accepted": result.accepted,
        "output_tail": result.attempt.output if is_evidence else None,
        "reproduce": result.reproduce if is_evidence else None,
        **(_fault_keys(result) if report.probed else {}),
    }


def _probe_keys(report: "ScoreReport", probed: "Probed") -> Record:
    return {
        "cannot_fail": report.cannot_fail,
        "misses_defect": report.misses_defect,
        "cause": report.loss and report.loss.id,
        "defects": [
            fields_of(each, "name", "file", "line", "outcome", "rejected")
            for each in probed.defects
        ],
        "observed": fields_of(probed, "files_read", "programs"),
        "runs": probed.runs,
        "isolation": probed.isolation,
        "left_out": report.left_out,
    }


def _plan_keys(plan: "Preview") -> Record:
    seen = plan.seen
    return {
        "name": plan.settings.name,
        "command": plan.settings.step,
        **fields_of(plan, "runs", "notes"),
        "estimated_seconds": round(plan.seconds),
        "observed": {"files_read": [file.path for file in seen.read], "programs": seen.programs()},
        "defects": [
            {"name": each.name, "file": each.file.path, "line": seen.lines.line(each.edit)}
            for each in plan.defects
        ],
        "faults": [
            {"name": each.name, "category": each.category, "why": each.accident}
            for each in plan.faults
        ],
    }


def _score_record(report: "ScoreReport") -> Record:
    from unearned.checks.model.questions import open_questions
    from unearned.checks.model.result import distinct_inputs

    return {
        "name": report.name,
        "command": report.command,
        "location": report.location and report.location._asdict(),
        "verdict": report.verdict,
        "status": report.status,
        "open_questions": list(open_questions(report)),
        "exit_code": report.exit_code,
        "unearned_passes": report.unearned,
        "cases_scored": report.n,
        "unearned_pass_rate": report.rate,
        "ci95_clopper_pearson": report.interval,
        "distinct_inputs": None if report.refusals else distinct_inputs(report.scored),
        "unanswered": len(report.unanswered),
        "families_demonstrated": list(report.claims),
        "families_not_earned": report.not_earned,
        "claims": report.claims,
        "control_failures": report.control_failures,
        "reasons": [refusal.reason for refusal in report.refusals],
        "hints": report.hints,
        "notes": [*report.notes, *report.job_notes],
        "by_category": {
            category: {"unearned_passes": passed, "cases_scored": of}
            for category, (passed, of) in report.by_category().items()
        },
        "over_refusals": [result.case.name for result in report.results if result.is_over_refusal],
        "cases": [_case_record(result, report) for result in report.results],
        "isolation": report.isolation,
        **(_probe_keys(report, report.probed) if report.probed else {}),
    }


def _score_keys(report: "ScoreReport") -> Record:
    return {**_score_record(report), "outcomes": [outcome_record(report.outcome())]}


def _not_audited_record(entry: "NotAudited") -> Record:
    return {
        "name": entry.name,
        "source": entry.source and str(entry.source),
        "reason": entry.reason,
    }


def _workflow_record(finding: "Finding") -> Record:
    return {
        "job": finding.job,
        "source": str(finding.location),
        "cause": finding.cause.id,
        "why": finding.text,
        "about": finding.about or None,
        "repair": finding.repair,
        "accepted": finding.accepted or None,
    }


def _logic_keys(logic: "Logic") -> Record:
    return {
        "workflow_findings": list(map(_workflow_record, logic.open_findings)),
        "workflow_logic": {
            "accepted": [_workflow_record(each) for each in logic.findings if each.accepted],
            "gates": [{"job": job, "source": str(source)} for job, source in logic.gates],
            "allowed_to_fail": [
                {"job": job, "source": str(source)} for job, source in logic.allowed_to_fail
            ],
            "stale_acceptances": logic.stale_acceptances,
        },
    }


def _patch_keys(patch: "Patch | None") -> Record:
    repairs = [
        {
            **fields_of(each, "name", "file", "change"),
            "proved": not each.why_not,
            "why_not": each.why_not or None,
        }
        for each in (patch.repairs if patch else ())
    ]
    return {"repairs": repairs, "apply": patch.command if patch and patch.diff else None}


def _audit_plan_keys(plan: "AuditPlan") -> Record:
    jobs = [
        {
            **fields_of(job, "title", "job", "lacks"),
            "steps": [{**step._asdict(), "source": str(step.source)} for step in job.steps],
        }
        for job in plan.jobs
    ]
    return {
        "exit_code": plan.exit_code,
        "runs": plan.logic.runs,
        "jobs": jobs,
        "not_audited": list(map(_not_audited_record, [*plan.not_audited, *plan.logic.not_played])),
        "not_selected": plan.not_selected,
        "missing": plan.missing.programs,
        "not_reached": [*plan.unreached, *plan.untold],
        "out_of_time": bool(plan.unreached),
        **_logic_keys(plan.logic),
        **_patch_keys(plan.patch),
    }


def _entry_record(entry: "Entry") -> Record:
    return fields_of(entry, "file", "duty", "level", "reason", "check", "reproduce")


def _guard_keys(found: "GuardMap | None") -> Record:
    from unearned.checks.model.guards import GuardMap
    from unearned.checks.model.verdicts import Verdict

    found = found or GuardMap(".")
    duties = {}
    for duty, entries in found.by_duty().items():
        verdicts = [entry.verdict for entry in entries]
        guarded, unknown = verdicts.count(Verdict.EARNED), verdicts.count(Verdict.NO_SCORE)
        duties[duty] = {"files": len(entries), "guarded": guarded, "unknown": unknown}
    return {
        "duties": duties,
        "unguarded": list(map(_entry_record, found.unguarded)),
        "unknown": [
            fields_of(each, "file", "duty", "reason") for each in found.of(Verdict.NO_SCORE)
        ],
        "guarded": [fields_of(each, "file", "duty", "check") for each in found.of(Verdict.EARNED)],
        "mapped_checks": [
            {
                "name": check.name,
                "source": check.location and str(check.location),
                "runs": check.all_runs,
                "runs_by_duty": check.runs,
                "skipped_tests": check.skipped_tests,
            }
            for check in found.checks
        ],
        "stale_acceptances": found.stale_acceptances,
    }


def _map_keys(report: "AuditReport") -> Record:
    return {
        "exit_code": report.exit_code,
        "interrupted": report.is_interrupted,
        "not_run": report.not_run,
        "not_selected": report.not_selected,
        "not_audited": list(map(_not_audited_record, report.all_not_audited)),
        "no_answer": report.unanswered,
        "no_sandbox": report.no_sandbox or None,
        "jobs": [job._asdict() for job in report.jobs],
        "runs": report.runs,
        **_guard_keys(report.map),
        "outcomes": list(map(outcome_record, report.outcomes())),
    }


def _audit_keys(report: "AuditReport") -> Record:
    return {
        **_map_keys(report),
        "live": report.is_live,
        "steps": [
            {**step._asdict(), "source": str(step.source), "reason": step.reason or None}
            for step in report.steps
        ],
        "out_of_time": report.is_out_of_time,
        **_patch_keys(report.patch),
        "missing": report.missing.programs,
        "checks_audited": report.audited,
        "checks_found": report.found,
        **_logic_keys(report.logic),
        "checks": [
            {**_score_record(check), "stale_acceptances": check.stale_acceptances}
            for check in report.checks
        ],
    }


# What each kind of document has besides its drift.
def _change_record(finding: "Finding") -> Record:
    return {
        "name": finding.check,
        "source": str(finding.location),
        "cause": finding.cause.id,
        "why": finding.text,
        "check": finding.about or None,
        "subjects": finding.cases,
        "repair": finding.repair,
        "reproduce": finding.reproduce,
        "rejected_by": finding.rejected_by,
        "accepted": finding.accepted or None,
    }


def _since_keys(report: "ChangeReport") -> Record:
    lists = {"findings": "unearned", "questions": "undecided", "accepted": "accepted"}
    return {
        "base": report.base.commit,
        "files": report.files,
        "checks": [each._asdict() for each in report.affected],
        **{
            key: [_change_record(each) for each in report.findings if each.verdict == verdict]
            for key, verdict in lists.items()
        },
        "acceptances": [
            {
                "name": a.name,
                "reason": a.reason,
                "source": a.source,
                "new": a.is_new,
                "used": a.is_used,
            }
            for a in report.acceptances
        ],
        "old_holes": report.old_holes,
        "not_audited": list(map(_not_audited_record, report.not_audited)),
        "runs": report.runs,
        "interrupted": report.is_interrupted,
        "out_of_time": report.is_out_of_time,
        "exit_code": report.exit_code,
    }


_KEYS: dict[str, Callable[[Any], Record]] = {
    "run": _run_keys,
    "score": _score_keys,
    "probe": _score_keys,
    "plan": _plan_keys,
    "audit": _audit_keys,
    "map": _map_keys,
    "audit-plan": _audit_plan_keys,
    "audit-since": _since_keys,
    "list": _list_keys,
    "comparison": lambda gate: {"exit_code": gate.code} if gate else {},
}


def document(kind: str, report: object, drift: Drift | None) -> Record:
    record = {"schema": SCHEMA, "kind": kind, "unearned_version": VERSION, **_KEYS[kind](report)}
    return (
        record
        if kind in ("list", "plan", "audit-plan", "audit-since")
        else record | _drift_keys(drift)
    )
