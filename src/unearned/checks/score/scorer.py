"""`score`: the controls first, then only the families that the subject earned."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from unearned.checks.isolation.sandbox.layers import in_a_private_layer
from unearned.checks.isolation.sandbox.user_files import learn_secrets
from unearned.checks.model.cases import NEGATIVE, POSITIVE
from unearned.checks.model.counting import unanswered_refusals
from unearned.checks.model.questions import CLOSING_HINT
from unearned.checks.model.result import LAYER, NO_LAYER, ScoreReport
from unearned.checks.score import hints, verdicts
from unearned.checks.score.families import REAL, built_in
from unearned.checks.score.launcher import open_launcher
from unearned.checks.score.overlap import run_ahead, run_alone, survives_overlap, takes_a_lock
from unearned.checks.score.plan import TIMEOUT, ScorePlan, Settings, prepare
from unearned.checks.score.running import CaseRunner
from unearned.checks.score.selection import DEFAULT_SOURCE, case_source, cases_of
from unearned.errors import NoSandbox, UnearnedError, as_names
from unearned.system.paths import removed_afterwards
from unearned.system.progress import Progress
from unearned.system.threads import usable_cores

PathLike = str | os.PathLike[str]


def _report_on(plan: ScorePlan, controls: verdicts.Controls) -> ScoreReport:
    """As far as the controls tell."""
    settings = plan.settings
    claims = {shape.name: shape.claim for shape in controls.accepted}
    # The default families are offered. Any others were asked for, so missing one is news.
    asked_for = () if settings.source == DEFAULT_SOURCE else plan.families
    return ScoreReport(
        name=settings.name,
        command=settings.command,
        label=f"score:{settings.source.label()}",
        claims=claims,
        results=tuple(controls.results),
        refusals=tuple(verdicts.opening_refusals(controls, settings.strict and bool(asked_for))),
        not_earned=tuple(family.name for family in asked_for if family.name not in claims),
        fail_undecided=settings.fail_undecided,
    )


def _with_family_hint(report: ScoreReport, runner: CaseRunner) -> ScoreReport:
    fitting = verdicts.run_controls(runner, list(map(built_in, REAL))).earned
    hint = hints.family_hint(list(dict.fromkeys(shape.name for shape in fitting)))
    return report._replace(hints=(hint, *report.hints))


def _score(runner: CaseRunner) -> ScoreReport:
    plan, settings = runner.plan, runner.plan.settings
    controls = verdicts.run_controls(runner, plan.families)
    report = _report_on(plan, controls)
    report = report._replace(hints=tuple(hints.control_hints(report, plan)))
    if report.refusals:
        answers = all(result.attempt.answered for result in report.results)
        is_default = settings.source == DEFAULT_SOURCE
        return _with_family_hint(report, runner) if is_default and answers else report

    cases = (c for c in cases_of(controls.earned) if c.category not in (POSITIVE, NEGATIVE))
    others = runner.run(cases)
    if refusals := verdicts.closing_refusals(runner, controls.earned, others):
        # The other results cannot be trusted, so none is shown as a finding.
        failed = [refusal.control for refusal in refusals if refusal.control]
        return report._replace(
            results=(*report.results, *failed),
            refusals=tuple(refusals),
            hints=(CLOSING_HINT,),
        )
    results = verdicts.settle(controls.results, others, settings)
    report = report._replace(
        results=tuple(results), refusals=tuple(unanswered_refusals(results, settings.strict))
    )
    return report._replace(notes=tuple(hints.notes(report, plan, controls)))


def _with_overlap_hint(report: ScoreReport, hint: str) -> ScoreReport:
    """A control that went wrong even one at a time has another cause, and better hints."""
    return report if report.control_failures else report._replace(hints=(hint, *report.hints))


def _score_in(root: Path, plan: ScorePlan, is_in_a_layer: bool, progress: Progress) -> ScoreReport:
    # More than the cores, since starting and ending a process is partly waiting.
    jobs = plan.settings.jobs or usable_cores() + 2
    with open_launcher(root, is_in_a_layer) as launcher:
        runner = CaseRunner(plan, launcher, 1, progress)
        if jobs == 1 or takes_a_lock(plan.command.line):
            return _score(runner)
        solo = run_alone(runner)
        if solo.rewritten:
            return _with_overlap_hint(_score(runner), hints.scratch_file_hint(solo.rewritten))
        if solo.length is None:
            return _score(runner)
        runner.jobs = jobs
        if survives_overlap(runner, solo.length):
            run_ahead(runner)
            return _score(runner)
        one_at_a_time = CaseRunner(plan, launcher, 1, progress)
        report = _score(one_at_a_time)
    if one_at_a_time.contradicts(runner):
        return _with_overlap_hint(report, hints.OVERLAP_HINT)
    return report


def _new_folder() -> AbstractContextManager[Path]:
    return removed_afterwards(Path(os.path.realpath(tempfile.mkdtemp())))


def run_score(plan: ScorePlan, progress: Progress = lambda _: None) -> ScoreReport:
    folder, notes = plan.settings.folder or ".", []
    learn_secrets(folder)
    with _new_folder() as root:
        if plan.settings.sandbox:
            work = partial(_score_in, root, plan, True)
            try:
                with _new_folder() as store:
                    report = in_a_private_layer(work, folder, store, root, progress)
                return report._replace(isolation=LAYER)
            except NoSandbox as error:
                notes = [f"No private layer can be made: {error.cause}. {error.fix}."]
        report = _score_in(root, plan, False, progress)
    return report._replace(isolation=NO_LAYER, notes=(*report.notes, *notes))


def score(
    name: str,
    command: str,
    *,
    timeout: float = TIMEOUT,
    jobs: int = 0,
    families: str | Iterable[str] = (),
    allow_empty: bool = False,
    good: PathLike | None = None,
    bad: PathLike | None = None,
    format: str | None = None,
    corpus: PathLike | None = None,
    pass_pattern: str | None = None,
    fail_pattern: str | None = None,
    repeat: int = 1,
    strict: bool = False,
    must_reject: str | Iterable[str] = (),
    fail_undecided: bool = False,
    sandbox: bool = True,
) -> ScoreReport:
    """How often a shell command claims success on input that it cannot have checked.

    The arguments are the options of `unearned score`. Bad ones raise `UnearnedError`.
    """
    if not all(isinstance(path, str | os.PathLike | None) for path in (good, bad, corpus)):
        raise UnearnedError("good, bad and corpus must be paths")
    good, bad, corpus = (None if path is None else os.fspath(path) for path in (good, bad, corpus))
    settings = Settings(
        name,
        command,
        case_source(as_names(families), good, bad, format, corpus),
        allow_empty=allow_empty,
        pass_pattern=pass_pattern,
        fail_pattern=fail_pattern,
        repeat=repeat,
        strict=strict,
        must_reject=as_names(must_reject),
        fail_undecided=fail_undecided,
        timeout=timeout,
        jobs=jobs,
        sandbox=sandbox,
    )
    return run_score(prepare(settings))
