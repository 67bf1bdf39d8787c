"""Runs the checks of the workflows, breadth first: their defects and maps, and then accidents."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from unearned.checks.accidents.lost_set_up import lost_set_up_cases
from unearned.checks.audit.examining import ENDS_THE_JOB, Examination
from unearned.checks.audit.missing import Missing, foreseen
from unearned.checks.audit.reasons import (
    may_want_a_secret,
    set_up_failure,
    why_it_is_red,
    why_no_verdict,
)
from unearned.checks.audit.work import Work
from unearned.checks.guards.evidence import HIDDEN_HINT
from unearned.checks.guards.map.doubts import doubts_about
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.guards.reporting import blank_report, unprobed
from unearned.checks.guards.selectors import switched_off
from unearned.checks.isolation.scenario import CheckoutChanged
from unearned.checks.jobs.dating import healthy_job
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.plan.choosing import WalkedLeg
from unearned.checks.jobs.plan.roles import followed
from unearned.checks.jobs.runs import Runs, open_runs, runs_within
from unearned.checks.model.attempt import Attempt
from unearned.checks.model.findings import Finding, verdict_of
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.settings import StepSettings, short_name
from unearned.checks.model.verdicts import NotAudited, Verdict
from unearned.errors import NoSandbox, UnearnedError
from unearned.system.progress import Milestone, Progress

_HIDDEN = "Its step has `continue-on-error: true`, and no later step fails in its place."
_NOT_IN_WORKFLOWS = "No workflow was seen to run it."
_FOR_LATER_STEPS = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH")
_LIKELIEST = 3  # of each check's accidents are tried before any check's others
_FEW_TASKS = 3
_MOST_OPEN_JOBS = 8  # each keeps a copy of the checkout


class Started(NamedTuple):
    """A check that has had its healthy run."""

    check: LiveCheck
    job: JobRun | None  # `None` with no sandbox
    examination: Examination

    @property
    def is_open(self) -> bool:
        return bool(self.examination.probing and self.examination.probing.is_open)


class LiveAudit:
    """What it has learnt can be asked for at any time, also after Ctrl-C."""

    def __init__(self, work: Work, mapper: Mapper, progress: Progress) -> None:
        self._work, self._mapper, self._progress = work, mapper, progress
        self._site = work.site
        self.jobs: list[JobRun] = []
        self.no_sandbox = ""
        self.started: dict[str, Started] = {}
        self.set_up: set[str] = set()  # steps that looked like checks, and turned out to be none
        self.findings: list[Finding] = []  # of set-up steps
        self.not_mapped: list[NotAudited] = []  # in an audit, though they had their defects
        self._reports: dict[str, ScoreReport] = {}  # of those that had no run to speak of
        self._left: dict[str, tuple[str, Verdict]] = {}  # the reason for each that was not tried
        self._note_what_needs_no_run()

    @property
    def done(self) -> set[str]:
        """The steps of which something can be said."""
        return {*self.started, *self._reports, *self._left, *self.set_up}

    def _note_what_needs_no_run(self) -> None:
        for check in self._work.live:
            if check.cannot_fail and self._work.options.only_maps:
                reason = "it has `continue-on-error: true`, so it guards nothing"
                self._left[check.name] = reason, Verdict.ACCEPTED
            elif check.cannot_fail:
                report = blank_report(StepSettings(check.name, check.task.script))
                report = report.unable_to_fail(_HIDDEN)._replace(hints=(HIDDEN_HINT,))
                self._reports[check.name] = report
            elif check.why_not:
                self._left[check.name] = check.why_not, check.gap

    def _place(self, more: int = 0) -> str:
        names = {check.name for check in self._work.live}
        return f"[{min(len(self.done & names) + more, len(names))}/{len(names)}]"

    def _progress_of(self, *names: str) -> Progress:
        place = f"{self._place(1)} {': '.join(filter(None, names))}"
        return lambda text: self._progress(f"{place}: {text}")

    def _result(self, check: LiveCheck) -> tuple[ScoreReport | None, str, Verdict]:
        """With the reason if it has no verdict."""
        started, report = self.started.get(check.name), self._reports.get(check.name)
        if check.name in self._left:
            return None, *self._left[check.name]
        gap, is_online = Verdict.NO_SCORE, True  # so that no reason says to add --online
        if started and not report:
            _, job, examination = started
            report = examination.probing.report() if examination.probing else None
            healthy, is_online = examination.healthy.run.attempt, self._site.is_online or not job
            if (report is None or not report.has_verdict) and may_want_a_secret(
                healthy, check, job, self._work.root
            ):
                gap = Verdict.UNDECIDED
            if examination.healthy.seen is None:
                return report, why_it_is_red(healthy, check, job), gap
        if report is None or report.has_verdict:
            return report, "", gap
        return (
            report,
            why_no_verdict(report, check, is_online),
            Verdict.UNDECIDED if report.is_a_question else gap,
        )

    def missing(self) -> Missing:
        """What the checks that were red, and their set-up, were seen to lack."""
        attempts: list[Attempt] = []
        for check, job, examination in self.started.values():
            if examination.healthy.seen is None:
                failed = job.failed_before(check.task.key) if job else []
                own = [*(step.run.attempt for step in failed), examination.healthy.run.attempt]
                # The first to fail may have been the one to install what the others lack.
                attempts += own[:1] if self._site.is_online else own
        programs = (versions.missing_program(each.output, each.exit_code) for each in attempts)
        needs_online = any(each.network for each in attempts) or foreseen(self._work).needs_online
        return Missing(
            list(dict.fromkeys(filter(None, programs))),
            bool(attempts) and needs_online and not self._site.is_online,
        )

    def _tell_of(self, check: LiveCheck) -> None:
        report, reason, _ = self._result(check)
        verdict = "not audited" if reason else "run" if report is None else verdict_of(report).words
        if any(each.check is check for each in self._open_checks()):
            verdict = "its accidents follow"
        place = "[+]" if check in self._work.other_steps else self._place()  # it was not foreseen
        self._progress(Milestone(f"{place} {short_name(check.name)}: {verdict}"))

    def results(self) -> tuple[list[ScoreReport], list[NotAudited]]:
        reports, not_audited = [], []
        for check in (*self._work.live, *self._work.other_steps):
            report, reason, gap = self._result(check)
            if reason:
                not_audited.append(self._work.left_out(check, reason, gap))
            if report is None:
                continue
            if reason:
                report = report._replace(hints=(f"{reason[0].upper()}{reason[1:]}.",))
            if check.walked:
                job = self.started[check.name].job if check.name in self.started else None
                where = f"{check.walked.title}." if check.job else _NOT_IN_WORKFLOWS
                notes = job.notes_before(check.task.key) if job else ()
                report = report._replace(job_notes=(where, *notes))
            reports.append(report._replace(location=check.location))
        return reports, not_audited

    def _is_set_up(self, check: LiveCheck, examination: Examination) -> bool:
        """It gets its defects. A step that may only prepare or build need not reject any."""
        is_foreseen, is_a_map = check not in self._work.other_steps, self._work.options.only_maps
        if not is_foreseen and not examination.may_be_a_check():
            return True
        if is_a_map:
            return False
        controls = examination.plant_defects(lambda: self._mapper.sources).controls
        settings, job = examination.settings, examination.runs.job
        hands_on = job and any(job.check.done.job_files.get(name) for name in _FOR_LATER_STEPS)
        may_prepare = not is_foreseen or check.is_a_guess or settings.only_builds
        if job and hands_on:
            may_prepare |= job.check.asks_what_changed or not examination.is_known
        is_idle = controls.noticed_nothing or controls.report.is_a_question
        return is_idle and may_prepare and not settings.defects

    def _examine(self, check: LiveCheck, job: JobRun | None, runs: Runs) -> None:
        """An error shows only once the step runs, and the other checks go on."""
        doubts = doubts_about(check, job, runs.job, self._work.root)
        if check in self._work.other_steps:  # a generator may format what it writes
            doubts = doubts._replace(may_mend=True)
        try:
            examination = Examination(runs, doubts)
            is_set_up = self._is_set_up(check, examination)
        except ENDS_THE_JOB:
            raise
        except UnearnedError as error:
            if check not in self._work.other_steps:
                self._reports[check.name] = unprobed(runs.settings, error)
            return
        if is_set_up:
            self.set_up.add(check.name)
            if job:
                job.runs += runs.count
            return
        self.started[check.name] = Started(check, job, examination)
        if not examination.settings.accidents:  # few faults are left, so it need wait for no turn
            self._resume(self.started[check.name], is_last_turn=True)
        self._tell_of(check)

    def _map(self, check: LiveCheck) -> None:
        if check.name not in self.started:
            return
        examination = self.started[check.name].examination
        examination.runs.resume()
        if not check.guards and self._work.options.only_maps:
            reason = "no pull request or push runs it, so it guards nothing"
            self._left[check.name] = reason, Verdict.ACCEPTED
        elif check.guards and examination.healthy.seen:
            reason = examination.map(self._mapper, check.location)
            entry = NotAudited(f"the map of {check.name}", check.location, reason)
            self.not_mapped += [entry] if reason else []

    def _start(self, check: LiveCheck, job: JobRun) -> None:
        key, work = check.task.key, self._work
        if key in job.steps:
            settings = work.with_options(job.steps[key].settings._replace(name=check.name))
            progress = self._progress_of(check.job, check.name)
            runs = runs_within(job, key, settings, work.replay_words(check.name), progress)
            self._examine(check, job, runs)
        elif check not in work.other_steps:
            reason, gap = job.why_left_out(key), Verdict.UNDECIDED
            if failed := job.failed_before(key):  # that may be all that switched it off
                reason, gap = f"{reason}. {set_up_failure(failed)}", Verdict.NO_SCORE
            self._left[check.name] = reason, gap

    def _start_leg(self, walked: WalkedLeg, checks: Sequence[LiveCheck], stack: ExitStack) -> None:
        work = self._work

        def progress(text: str) -> None:
            self._progress_of(walked.leg.job_name)(text)

        tried = (check for check in checks if check not in work.other_steps)
        timeouts = {c.task.key: work.with_options(StepSettings(c.name, "")).timeout for c in tried}
        job = stack.enter_context(healthy_job(walked, self._site, timeouts, progress))
        self.jobs.append(job)
        self.findings += switched_off(job, work.all_live)
        checks = sorted(checks, key=lambda each: each.task.key)
        for check in checks:
            self._start(check, job)
        for check in checks:  # after all the verdicts, in case the time runs out
            self._map(check)

    def _resume(self, started: Started, is_last_turn: bool) -> None:
        check, job, examination = started
        probing = examination.probing
        if probing is None or not probing.is_open:
            return
        try:
            probing.runs.resume()
            probing.try_faults(_LIKELIEST)
            if is_last_turn and job and probing.is_open and examination.settings.accidents:
                progress = self._progress_of(check.job, check.name)
                probing.other_cases += lost_set_up_cases(job, check, probing, progress)
            if is_last_turn:
                probing.finish()
        except CheckoutChanged:
            raise
        except ENDS_THE_JOB as error:
            self._left[check.name] = str(error), Verdict.NO_SCORE
        except UnearnedError as error:
            self._reports[check.name] = unprobed(examination.settings, error)

    def _open_checks(self) -> list[Started]:
        ended = self._left.keys() | self._reports.keys()
        return [each for name, each in self.started.items() if each.is_open and name not in ended]

    def _finish_open_checks(self) -> None:
        for is_last_turn in (False, True):
            for started in self._open_checks():
                self._resume(started, is_last_turn)

    def _leave(self, checks: Sequence[LiveCheck], reason: str, unless: set[str]) -> None:
        for check in checks:
            if check.name not in unless and check not in self._work.other_steps:
                self._left[check.name] = reason, Verdict.NO_SCORE

    def _is_slow_to_judge(self, check: LiveCheck) -> bool:
        """Each of its tools needs a run of them all, as the hooks of pre-commit do."""
        return len(followed(self._work.root, check.task).tasks) > _FEW_TASKS

    def _in_sandbox(self) -> None:
        legs = by_leg([*self._work.live, *self._work.other_steps])
        with ExitStack() as stack:
            open_jobs = 0
            for walked, checks in sorted(legs, key=lambda leg: self._is_slow_to_judge(leg[1][0])):
                try:
                    if not self.no_sandbox:
                        self._start_leg(walked, checks, stack)
                except NoSandbox as error:
                    self.no_sandbox = str(error)
                except UnearnedError as error:
                    self._leave(checks, str(error), unless=self._mapper.names | self.set_up)
                if self.no_sandbox:
                    self._leave(checks, "no sandbox could be made", unless=self.done)
                open_jobs += 1
                if open_jobs >= _MOST_OPEN_JOBS or not self._open_checks():
                    self._finish_open_checks()
                    stack.close()
                    open_jobs = 0
            self._finish_open_checks()

    def _without_sandbox(self) -> None:
        """Each check is a job by itself."""
        plain = [check for check in self._work.live if check.plain]
        for check, settings in ((c, self._work.with_options(c.plain)) for c in plain if c.plain):
            progress = self._progress_of(check.job, check.name)
            try:
                with open_runs(settings, progress) as runs:
                    self._examine(check, None, runs)
                    self._map(check)
                    self._finish_open_checks()
            except UnearnedError as error:
                self._reports[check.name] = unprobed(settings, error)
                if isinstance(error, CheckoutChanged):
                    self._leave(plain, "the checkout changed while an earlier check ran", self.done)
                    return

    def run(self) -> None:
        if missing := foreseen(self._work):
            self._progress(Milestone(f"missing here: {missing.told}"))
        self._without_sandbox()
        self._in_sandbox()
