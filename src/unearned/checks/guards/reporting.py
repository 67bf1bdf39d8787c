"""Turns what a probe saw into the cases of the one score."""

from unearned.checks.guards.defects.defect import Defect, Trial
from unearned.checks.guards.evidence import Evidence
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.replay import Replays
from unearned.checks.model import causes
from unearned.checks.model.cases import (
    MUST_REJECT,
    NEGATIVE,
    POSITIVE,
    TOOL_FAILURE,
    step_case,
)
from unearned.checks.model.edits import Insert, Splice, diff
from unearned.checks.model.result import (
    CaseResult,
    FaultDetail,
    Probed,
    Refusal,
    ScoreReport,
    TriedDefect,
    When,
)
from unearned.checks.model.settings import StepSettings

LABEL = "probe"  # what a baseline calls its suite
CLAIM = "the step fails on a tree with a defect that it rejects, whatever accident befalls the run"
PLAIN_CLAIM = "the job fails on the defects that each tool of the step is there to reject"


def healthy_control(replays: Replays, run: Run, name: str = "untouched") -> CaseResult:
    case = step_case(name, POSITIVE, "nothing was changed in the copy")
    return CaseResult(case, run.attempt, replays.command(Scenario()))


def defect_control(
    replays: Replays, defect: Defect, run: Run, is_scored: bool = False
) -> CaseResult:
    """Where no accident is tried, the defects are what is scored."""
    category = MUST_REJECT if is_scored else NEGATIVE
    case = step_case(f"defect:{defect.name}", category, f"there is {defect.describe()}")
    return CaseResult(case, run.attempt, replays.command(defect.scenario(logged=False)))


def evidence_case(replays: Replays, found: Evidence) -> CaseResult:
    """A part of the step that cannot fail."""
    defect, cause = found.defect, found.cause or causes.STATUS_LOST
    is_lost = cause in (causes.BARE_WAIT, causes.LAST_STATUS)
    kind = (causes.STATUS_LOST if is_lost else cause).id.replace("-", "_")
    case = step_case(f"{kind}:{found.subject}", TOOL_FAILURE, found.text)._replace(fault=kind)
    name, words = (defect.name, defect.describe()) if defect else (None, None)
    detail = FaultDetail(name, words, cause, found.subject, found.advice, When.NOW, False)
    scenario = defect.scenario(logged=False) if defect else Scenario()
    return CaseResult(case, found.run.attempt, replays.command(scenario), detail=detail)


def tried_defect(seen: Observation, trial: Trial) -> TriedDefect:
    defect, edit = trial.defect, trial.defect.edit
    shown = (
        diff(edit, seen.content_of(edit.path, -1))
        if isinstance(edit, Insert | Splice) and trial.rejected
        else ""
    )
    outcome = trial.run.attempt.outcome
    return TriedDefect(
        defect.name,
        defect.file.path,
        "; ".join(map(seen.lines.line, (edit, *defect.more))),
        outcome,
        shown,
    )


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
