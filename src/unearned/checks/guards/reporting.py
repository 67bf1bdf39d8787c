"""Turns what a probe saw into the cases of the one score."""

from unearned.checks.accidents.judge import FaultResult
from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.replay import Replays
from unearned.checks.model.cases import ADVISORY, NEGATIVE, POSITIVE, step_case
from unearned.checks.model.edits import Insert, Splice, diff
from unearned.checks.model.result import (
    CaseResult,
    FaultDetail,
    Probed,
    Refusal,
    ScoreReport,
    TriedDefect,
)
from unearned.checks.model.settings import StepSettings

LABEL = "probe"  # what a baseline calls its suite
CLAIM = "the step fails on a tree with a defect that it rejects, whatever accident befalls the run"


def healthy_control(replays: Replays, run: Run, name: str = "untouched") -> CaseResult:
    case = step_case(name, POSITIVE, "nothing was changed in the copy")
    return CaseResult(case, run.attempt, replays.command(Scenario()))


def defect_control(replays: Replays, defect: Defect, run: Run) -> CaseResult:
    case = step_case(f"defect:{defect.name}", NEGATIVE, f"there is {defect.describe()}")
    return CaseResult(case, run.attempt, replays.command(defect.scenario(logged=False)))


def fault_case(replays: Replays, result: FaultResult, is_scored: bool = True) -> CaseResult:
    fault = result.fault
    case = step_case(fault.name, fault.category, fault.accident)
    case = case._replace(fault=fault.kind, zero_items=fault.zero_items)
    if not is_scored:
        case = case._replace(category=ADVISORY, zero_items=False)
    if result.doubt:
        case = case._replace(category=ADVISORY, why=f"{case.why}; {result.doubt}", zero_items=False)
    missed = result.defect if result.run.passed else None
    name, in_words = (missed.name, missed.describe()) if missed else (None, None)
    detail = FaultDetail(name, in_words, fault.cause, fault.culprit, fault.advice, fault.when)
    reproduce = replays.command(result.scenario)
    return CaseResult(case, result.run.attempt, reproduce, result.unstable, detail=detail)


def tried_defect(seen: Observation, trial: Trial) -> TriedDefect:
    defect, edit = trial.defect, trial.defect.edit
    shown = (
        diff(edit, seen.content_of(edit.path, -1))
        if isinstance(edit, Insert | Splice) and trial.rejected
        else ""
    )
    outcome = trial.run.attempt.outcome
    return TriedDefect(defect.name, defect.file.path, seen.lines.line(edit), outcome, shown)


def blank_report(settings: StepSettings) -> ScoreReport:
    return ScoreReport(
        name=settings.name,
        command=settings.step,
        label=LABEL,
        claims={},
        results=(),
        fail_undecided=settings.fail_undecided,
        probed=Probed(),
    )


def unprobed(settings: StepSettings, reason: str, *hints: str) -> ScoreReport:
    return blank_report(settings)._replace(refusals=(Refusal(reason),), hints=hints)
