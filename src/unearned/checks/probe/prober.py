"""`probe`: the healthy run, a defect that it rejects, the faults, and the healthy run again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.isolation.copy.files import records_reads
from unearned.checks.isolation.tree import Run, Scenario
from unearned.checks.model.cases import STEP
from unearned.checks.model.result import Probed, Refusal, ScoreReport
from unearned.checks.model.settings import MAX_RUNS, StepSettings, checked
from unearned.checks.probe import reporting
from unearned.checks.probe.defects.search import Search, Trial, as_observed, users_defect
from unearned.checks.probe.judge import Flaky, Judge, faults_for
from unearned.checks.probe.observation import Observation, observe
from unearned.checks.probe.runs import Runs, open_runs
from unearned.checks.score.hints import CLOSING_HINT
from unearned.checks.score.settle import allowing_empty
from unearned.checks.score.verdicts import unanswered_refusals
from unearned.errors import UnearnedError, as_names
from unearned.system.progress import Progress

LABEL = "probe"  # what a baseline calls its suite


class HealthyRun(NamedTuple):
    """`seen` is `None` if the healthy run did not pass."""

    run: Run
    seen: Observation | None
    notes: list[str]


def open_probe(runs: Runs, settings: StepSettings) -> HealthyRun:
    tree, notes = runs.tree, list(runs.tree.inventory.notes)
    run = runs.afresh(Scenario(logged=True), "the untouched copy")
    if run.attempt.rejected and run.kept_tree:
        run, runs.can_log = runs.afresh(Scenario(), "the untouched copy"), False
        if run.passed:
            notes.append(
                "The step failed when its programs were logged, and then passed without that. So "
                "it is not known which it starts, and none was made to fail."
            )
    if not run.kept_tree:
        raise UnearnedError(
            "the step deletes the folder that it runs in, so nothing can be observed. Probe only "
            "the part of it that checks. The checkout was not touched"
        )
    if not run.passed:
        return HealthyRun(run, None, notes)
    runs.time_by(run)
    sees_reads = records_reads(str(tree.home))
    if not sees_reads:
        notes.append(
            "The temporary folder does not record reads (noatime), so every tracked file was "
            "taken as read. Set TMPDIR to another disk for a sharper probe."
        )
    if run.left_processes:
        notes.append(
            "The step leaves a process running, such as a server. It was ended after each run."
        )
    if tree.relocated(settings.step) != settings.step:
        notes.append("The step names the checkout by its path. It was given the copy's instead.")
    return HealthyRun(run, observe(tree, settings.step, run, sees_reads), notes)


def _refused(report: ScoreReport, refusal: Refusal, *hints: str) -> ScoreReport:
    control = refusal.control
    shown = (control,) if control and control not in report.results else ()
    return report._replace(results=report.results + shown, refusals=(refusal,), hints=hints)


def _ending(run: Run) -> str:
    return f"exited {run.attempt.exit_code}" if run.attempt.answered else "timed out"


def _with_no_rejection(
    report: ScoreReport, settings: StepSettings, seen: Observation, trials: Sequence[Trial]
) -> ScoreReport:
    refusal, cannot_fail = reporting.no_defect_refusal(settings, seen, trials)
    if not cannot_fail:
        return _refused(
            report, refusal, *reporting.swallowing_hints(settings), reporting.DEFECT_HINT
        )
    hints = reporting.cannot_fail_hints(settings, seen, trials)
    return report.unable_to_fail(*refusal)._replace(hints=tuple(hints))


def _with_faults(
    report: ScoreReport, runs: Runs, settings: StepSettings, seen: Observation, search: Search
) -> ScoreReport:
    judge = Judge(runs, search.rejected)
    if not runs.survives_overlap():
        judge.notes.append("The step failed when its runs overlapped, so they went one at a time.")
    try:
        judge.try_all(faults_for(seen, settings, search.rejected))
    except Flaky as flaky:
        reason = (
            f"The step rejected {flaky.defect.describe()} at first, and later passed it with no "
            "fault at all. So a green under a fault would show nothing."
        )
        control = reporting.defect_control(settings, flaky.defect, flaky.run)
        return _refused(report, Refusal(reason, control), CLOSING_HINT)
    closing = runs.afresh(Scenario(), "the untouched copy again")
    if not closing.passed:
        reason = (
            f"The step passed in the untouched copy at first, but at the end it "
            f"{_ending(closing)}. So nothing shows that it was working under the faults."
        )
        control = reporting.healthy_control(settings, closing, "untouched_again")
        return _refused(report, Refusal(reason, control), CLOSING_HINT)
    cases = [reporting.fault_case(settings, result) for result in judge.results]
    if settings.allow_empty:
        cases = allowing_empty(cases)
    refusals = unanswered_refusals(cases, settings.strict)
    unlogged = () if runs.can_log else ("program_missing", "program_killed")
    left_out = (*report.left_out, *unlogged, *judge.left_out)
    if left_out and settings.strict:
        refusals.append(Refusal("Some runs were left out, which --strict does not allow."))
    return report._replace(
        results=(*report.results, *cases),
        refusals=tuple(refusals),
        notes=(*report.notes, *judge.notes),
        left_out=left_out,
    )


def _blind_spots(seen: Observation, trials: Sequence[Trial]) -> tuple[str, ...]:
    """A step that rejects some defects may still have a part that cannot fail."""
    proofs = {
        trial.defect if trial.defect.is_users else trial.failing: proof
        for trial in reversed(trials)
        if (proof := reporting.proof_of_blindness(seen, trial))
    }
    return tuple(proofs.values())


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


def _probe(runs: Runs, settings: StepSettings) -> ScoreReport:
    defects = [users_defect(runs.tree, line) for line in settings.defects]
    run, seen, notes = open_probe(runs, settings)
    healthy = reporting.healthy_control(settings, run)
    report = blank_report(settings)._replace(results=(healthy,), notes=tuple(notes))
    if seen is None:
        reason = (
            f"The step {_ending(run)} before any defect was planted, so there is nothing to test."
        )
        return _refused(report, Refusal(reason, healthy), reporting.red_hint(settings, run))

    search = Search(runs, seen)
    if defects:
        search.try_users(as_observed(defect, seen) for defect in defects)
    else:
        search.try_catalogue()
    tried = tuple(map(reporting.tried_defect, search.trials))
    report = report._replace(
        probed=Probed(tried, tuple(file.path for file in seen.read), seen.programs()),
        notes=(*notes, *reporting.unseen_notes(seen, search.trials)),
        left_out=tuple(f"defect:{defect.name}" for defect in defects[len(search.trials) :]),
    )
    if not search.rejected:
        return _with_no_rejection(report, settings, seen, search.trials)
    # One that timed out stays in the report, since the step might have passed it.
    not_passed = (trial for trial in search.trials if not trial.run.passed)
    controls = [reporting.defect_control(settings, each.defect, each.run) for each in not_passed]
    report = report._replace(
        claims={STEP: reporting.CLAIM},
        results=(healthy, *controls),
        blind_spots=_blind_spots(seen, search.trials),
    )
    return _with_faults(report, runs, settings, seen, search)


def run_probe(settings: StepSettings, progress: Progress = lambda _: None) -> ScoreReport:
    with open_runs(settings, progress) as runs:
        report = _probe(runs, settings)
        return report._replace(probed=(report.probed or Probed())._replace(runs=runs.count))


def probe(
    step: str,
    *,
    name: str | None = None,
    folder: str | os.PathLike[str] = ".",
    defects: str | Iterable[str] = (),
    env: Mapping[str, str] | None = None,
    shell: str | None = None,
    allow_empty: bool = False,
    strict: bool = False,
    fail_undecided: bool = False,
    timeout: float | None = None,
    jobs: int = 1,
    max_runs: int = MAX_RUNS,
) -> ScoreReport:
    """How often a CI step stays green, after an accident, on a defect that it otherwise rejects.

    The step runs many times in a copy of its repository. That is no sandbox: a step that deploys
    would deploy. The arguments are the options of `unearned probe`, with `folder` for `--in`. Bad
    ones raise `UnearnedError`.
    """
    settings = StepSettings(
        name=step if name is None else name,
        step=step,
        folder=os.fspath(folder) if isinstance(folder, os.PathLike) else folder,
        defects=as_names(defects),
        env={} if env is None else env,
        shell=shell,
        allow_empty=allow_empty,
        strict=strict,
        fail_undecided=fail_undecided,
        timeout=timeout,
        jobs=jobs,
        max_runs=max_runs,
    )
    return run_probe(checked(settings))
