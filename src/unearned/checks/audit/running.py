"""Runs the live checks of an audit, breadth first: the controls and maps, and then the faults."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from unearned.checks.accidents.lost_set_up import lost_set_up_cases
from unearned.checks.accidents.prober import Probing, run_probe
from unearned.checks.audit.acceptances import with_acceptances
from unearned.checks.audit.mapping import map_plainly, of_cases
from unearned.checks.audit.reasons import (
    is_for_want_of_a_secret,
    why_it_is_red,
    why_no_verdict,
)
from unearned.checks.audit.replaying import replay_words
from unearned.checks.audit.result import JobReport
from unearned.checks.audit.work import Work
from unearned.checks.ci.github.walk import Task
from unearned.checks.guards.handing_on import HIDDEN_HINT, unless_handed_on
from unearned.checks.guards.map.checking import Tried
from unearned.checks.guards.map.doubts import doubts_about
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.guards.reporting import blank_report, unprobed
from unearned.checks.isolation.sandbox.workspace import open_workspace
from unearned.checks.isolation.scenario import CannotRestore, CheckoutChanged
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.plan.choosing import WalkedLeg
from unearned.checks.jobs.sealing import Sealed
from unearned.checks.model.attempt import Attempt
from unearned.checks.model.exits import Gap, NotAudited
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.errors import Interrupted, NoSandbox, UnearnedError
from unearned.system.progress import Progress

_HIDDEN = "Its step has `continue-on-error: true`, and no later step fails in its place."
_NOT_IN_WORKFLOWS = "No workflow was seen to run it."
_LIKELIEST = 3  # of each check's faults are tried before any check's others
_MOST_OPEN_JOBS = 8  # each keeps a copy of the checkout


class SetUp(NamedTuple):
    """How a job's set-up had gone when it came to a check."""

    notes: Sequence[str] = ()
    failed: Sequence[str] = ()
    passed: Sequence[Task] = ()
    lacked_a_secret: bool = False


class Started(NamedTuple):
    """A check whose controls have run."""

    check: LiveCheck
    step: Sealed
    set_up: SetUp
    probing: Probing
    go_back: Callable[[], None]  # to the state of its job


class LiveAudit:
    """What it has learnt can be asked for at any time, also after Ctrl-C."""

    def __init__(self, work: Work, mapper: Mapper, progress: Progress) -> None:
        self._work, self._mapper, self._progress = work, mapper, progress
        self.jobs: list[JobReport] = []
        self.no_sandbox = ""
        self.started: dict[str, Started] = {}
        self._reports: dict[str, ScoreReport] = {}  # of the others that were tried
        self._left: dict[str, str] = {}  # the reason for each that was not
        self._gaps: dict[str, Gap] = {}  # of those, unless it is that they gave no answer
        self._mapped: set[str] = set()
        self.not_mapped: list[NotAudited] = []  # in an audit, though their probes ran
        self._is_checkout_changed = False

    @property
    def done(self) -> set[str]:
        """The checks of which something can be said."""
        return {*self.started, *self._reports, *self._left, *self._mapped}

    def _progress_of(self, *names: str) -> Progress:
        place = f"[{len(self.done) + 1}/{len(self._work.live)}] {': '.join(filter(None, names))}"
        return lambda text: self._progress(f"{place}: {text}")

    def _told(self, check: LiveCheck, report: ScoreReport) -> tuple[ScoreReport, str]:
        """With its job's notes and its owner's word, and the reason if it has no verdict."""
        work, started, reason = self._work, self.started.get(check.name), ""
        set_up = started.set_up if started else SetUp()
        report = unless_handed_on(report, check.stand_in.text if check.stand_in else "")
        if not report.has_verdict:
            is_online = work.options.is_online or check.plain is not None
            reason = why_no_verdict(report, check, set_up.failed, is_online)
            report = report._replace(hints=(f"{reason[0].upper()}{reason[1:]}.",))
        if check.walked:
            where = f"{check.walked.title}." if check.job else _NOT_IN_WORKFLOWS
            report = report._replace(job_notes=(where, *set_up.notes))
        word = work.words.get(check.name)
        accept = of_cases(word.accept if word else {}, self._mapper)
        accept = {key: why for key, why in accept.items() if not work.is_of_the_logic(key)}
        report = with_acceptances(report, accept, StepSettings(check.name, report.command))
        return report._replace(location=check.location), reason

    def _note_red(self, check: LiveCheck, red: Attempt, set_up_lacked_a_secret: bool) -> None:
        if is_for_want_of_a_secret(red, check, self._work.root, set_up_lacked_a_secret):
            self._gaps[check.name] = Gap.UNDECIDED

    def results(self) -> tuple[list[ScoreReport], list[NotAudited]]:
        reports, not_audited = [], []
        for check in self._work.live:
            started, reason = self.started.get(check.name), self._left.get(check.name, "")
            report = self._reports.get(check.name) or (started and started.probing.report())
            if report and not reason:
                report, reason = self._told(check, report)
                reports.append(report)
                if started and report.results and not report.was_healthy:
                    self._note_red(check, report.results[0].attempt, started.set_up.lacked_a_secret)
            if reason:
                gap = self._gaps.get(check.name, Gap.NO_ANSWER)
                not_audited.append(self._work.left_out(check, reason, gap))
        return reports, not_audited

    def _map(self, check: LiveCheck, job: JobRun | None, attempt: Callable[[], Tried]) -> None:
        try:
            tried = attempt()
        except (NoSandbox, CannotRestore):
            raise
        except UnearnedError as error:
            self._is_checkout_changed |= isinstance(error, CheckoutChanged)
            reason = f"it could not be mapped: {error}"
        else:
            self._mapper.add(check.name, check.location, tried, doubts_about(check, job))
            is_online = self._work.options.is_online or job is None
            failed = job.failed if job else ()
            reason = "" if tried.passed else why_it_is_red(tried.healthy, check, failed, is_online)
            if job and self._work.options.only_maps:
                self._note_red(check, tried.healthy, job.lacked_a_secret)
        if reason and self._work.options.only_maps:
            self._left[check.name] = reason
        elif reason:
            self.not_mapped.append(NotAudited(f"the map of {check.name}", check.location, reason))
        self._mapped.add(check.name)

    @contextmanager
    def _probing(self, check: LiveCheck, settings: StepSettings) -> Iterator[None]:
        """An error shows only once the step runs, and the other checks go on."""
        try:
            yield
        except (NoSandbox, CannotRestore):
            raise
        except UnearnedError as error:
            self._is_checkout_changed |= isinstance(error, CheckoutChanged)
            self._reports[check.name] = unprobed(settings, f"It could not be probed: {error}.")

    def _start(self, check: LiveCheck, step: Sealed, job: JobRun) -> None:
        if self._work.options.only_maps:
            self._map(check, job, lambda: self._mapper.try_check(step.first_runs(), step.settings))
            return
        with self._probing(check, step.settings):
            probing = Probing(step.first_runs(), step.settings)
            lists = tuple(job.notes), tuple(job.failed), tuple(job.passed)
            set_up = SetUp(*lists, job.lacked_a_secret)
            self.started[check.name] = Started(check, step, set_up, probing, step.workspace.mark())
            if probing.controls.report.was_healthy:
                runs = step.more_runs()
                self._map(check, job, partial(self._mapper.try_check, runs, step.settings))

    def _start_leg(self, walked: WalkedLeg, checks: Sequence[LiveCheck], stack: ExitStack) -> None:
        work = self._work

        def progress(text: str) -> None:
            self._progress_of(walked.leg.job_name)(text)

        space = stack.enter_context(open_workspace(work.root, progress))
        job = JobRun(walked, work.root, space, work.options.is_online, progress)
        try:
            for check, settings, why_not in job.reaching(checks, work.skipped):
                if settings is None and job.failed:  # that may be all that switched it off
                    self._left[check.name] = f"{why_not}. Its set-up failed at `{job.failed[0]}`"
                    continue
                if settings is None:
                    self._left[check.name], self._gaps[check.name] = why_not, Gap.UNDECIDED
                    continue
                settings = work.with_options(settings._replace(name=check.name))
                words, own = (
                    replay_words(work, check.name),
                    self._progress_of(check.job, check.name),
                )
                self._start(check, Sealed(space, settings, words, own), job)
        finally:
            self.jobs.append(JobReport(walked.title, job.notes, job.runs))

    def _resume(self, started: Started, is_last_turn: bool) -> None:
        check, step, set_up, probing, go_back = started
        try:
            with self._probing(check, step.settings):
                go_back()
                probing.runs.move_to(step.trees())
                probing.try_faults(_LIKELIEST)
                if is_last_turn:
                    cases = lost_set_up_cases(
                        self._work, check, set_up.passed, probing, step.progress
                    )
                    for case in cases if probing.is_open else ():
                        probing.other_cases.append(case)
                    probing.finish()
        except (NoSandbox, CannotRestore) as error:
            self._left[check.name] = str(error)

    def _open_checks(self) -> list[Started]:
        ended = self._left.keys() | self._reports.keys()
        return [
            each
            for name, each in self.started.items()
            if each.probing.is_open and name not in ended
        ]

    def _finish_open_checks(self) -> None:
        for is_last_turn in (False, True):
            for started in self._open_checks():
                self._resume(started, is_last_turn)

    def _in_sandbox(self) -> None:
        with ExitStack() as stack:
            open_jobs = 0
            for walked, checks in by_leg(self._work.live):
                reason = "no sandbox could be made"
                try:
                    if not self.no_sandbox:
                        self._start_leg(walked, checks, stack)
                except NoSandbox as error:
                    self.no_sandbox = str(error)
                except UnearnedError as error:
                    reason = str(error)
                self._left |= {
                    check.name: reason for check in checks if check.name not in self.done
                }
                open_jobs += 1
                if open_jobs >= _MOST_OPEN_JOBS or not self._open_checks():
                    self._finish_open_checks()
                    stack.close()
                    open_jobs = 0
            self._finish_open_checks()

    def _without_sandbox(self, check: LiveCheck, plain: StepSettings) -> None:
        settings = self._work.with_options(plain)
        progress = self._progress_of(check.job, check.name)
        if not self._work.options.only_maps:
            try:
                self._reports[check.name] = run_probe(settings, progress)
            except Interrupted as interrupt:
                self._reports[check.name] = interrupt.report
                raise
            except UnearnedError as error:
                self._is_checkout_changed = isinstance(error, CheckoutChanged)
                self._reports[check.name] = unprobed(settings, f"It could not be probed: {error}.")
            if not self._reports[check.name].was_healthy:
                return
        self._map(check, None, partial(map_plainly, self._mapper, settings, progress))

    def note_what_needs_no_run(self) -> None:
        for check in self._work.live:
            if check.why_not:
                self._left[check.name], self._gaps[check.name] = check.why_not, check.gap
            elif check.cannot_fail and self._work.options.only_maps:
                self._left[check.name] = "it has `continue-on-error: true`, so it guards nothing"
                self._gaps[check.name] = Gap.WAIVED
            elif check.cannot_fail:
                report = blank_report(StepSettings(check.name, check.task.script))
                self._reports[check.name] = report.unable_to_fail(_HIDDEN)._replace(
                    hints=(HIDDEN_HINT,)
                )

    def run(self) -> None:
        for check in (check for check in self._work.live if check.plain):
            if self._is_checkout_changed:
                self._left[check.name] = "the checkout changed while an earlier check ran"
            elif check.plain:
                self._without_sandbox(check, check.plain)
        self._in_sandbox()
