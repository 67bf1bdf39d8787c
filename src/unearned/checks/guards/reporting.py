"""Turns what a probe saw into the cases of the one score."""

from collections.abc import Iterable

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
    ScoreReport,
    TriedDefect,
    When,
)
from unearned.checks.model.settings import StepSettings
from unearned.errors import UnearnedError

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
    return CaseResult(case, found.run.attempt, replays.command(found.scenario), detail=detail)


def _tried(seen: Observation, trial: Trial) -> TriedDefect:
    defect, edit, shown = trial.defect, trial.defect.edit, ""
    if isinstance(edit, Insert | Splice) and trial.rejected:
        shown = diff(edit, seen.content_of(edit.path, -1))
    line = "; ".join(map(seen.lines.line, (edit, *defect.more)))
    return TriedDefect(defect.name, defect.file.path, line, trial.run.attempt.outcome, shown)


def probed(seen: Observation, trials: Iterable[Trial]) -> Probed:
    tried = tuple(dict.fromkeys(_tried(seen, trial) for trial in trials))
    return Probed(tried, tuple(file.path for file in seen.read), seen.programs())


def blank_report(settings: StepSettings) -> ScoreReport:
    report = ScoreReport(settings.name, settings.step, LABEL, claims={}, results=())
    return report._replace(fail_undecided=settings.fail_undecided, probed=Probed())


def unprobed(settings: StepSettings, error: UnearnedError) -> ScoreReport:
    return blank_report(settings).refused(f"It could not be probed: {error}.")
