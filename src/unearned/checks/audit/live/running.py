"""Runs the live checks of an audit, job by job."""

from collections.abc import Generator, Iterator, Sequence

from unearned.checks.audit.acceptances import with_acceptances
from unearned.checks.audit.live.choosing import WalkedLeg
from unearned.checks.audit.live.handing_on import step_that_may_fail_for
from unearned.checks.audit.live.job import JobRun, Reached
from unearned.checks.audit.live.plan import LiveCheck, by_leg
from unearned.checks.audit.live.reasons import why_no_verdict
from unearned.checks.audit.result import JobReport, NotAudited
from unearned.checks.audit.sealing import probe_sealed
from unearned.checks.audit.search import NOT_IN_WORKFLOWS
from unearned.checks.audit.work import Work
from unearned.checks.isolation.sandbox.workspace import Workspace, open_workspace
from unearned.checks.isolation.scenario import CannotRestore, CheckoutChanged, NoSandbox
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.pipelines.walk import Task
from unearned.checks.probe.prober import blank_report, run_probe, unprobed
from unearned.errors import UnearnedError
from unearned.system.progress import Progress

_HIDDEN = "Its step has `continue-on-error: true`, and no later step fails in its place."
_HIDDEN_HINT = "Remove that line, or let a later step fail when this one's outcome is `failure`."
_OR_WITHOUT = "Or add --no-sandbox, which tries only the checks that look safe to repeat"


def _unless_handed_on(report: ScoreReport, task: Task, walked: WalkedLeg) -> ScoreReport:
    tasks = (part.task for part in walked.parts)
    later = step_that_may_fail_for(task, tasks) if report.cannot_fail else None
    if later is None:
        return report
    reason = (
        f"It stays green on a defect, but the later step `{later.name}` may fail in its place. To "
        "audit them together, give both to `unearned probe` as one step."
    )
    refusal = report.refusals[0]._replace(reason=reason)
    return report._replace(cannot_fail=False, blind_spots=(), refusals=(refusal,))


def _replay_words(work: Work, name: str) -> list[str]:
    words = [f"--check={name}"] if name.startswith("-") else ["--check", name]
    if work.file:
        words += ["--file", str(work.file)]
    elif work.root != ".":
        words += ["--in", work.root]
    return [*words, "--online"] if work.options.is_online else words


class LiveAudit:
    """What it knows besides the reports grows as they are taken."""

    def __init__(self, work: Work, progress: Progress) -> None:
        self._work, self._progress = work, progress
        self.not_audited: list[NotAudited] = []
        self.jobs: list[JobReport] = []
        self.no_sandbox = ""
        self._done: set[str] = set()
        self._is_checkout_changed = False

    def _leave(self, check: LiveCheck, reason: str) -> None:
        self._done.add(check.name)
        self.not_audited.append(NotAudited(check.name, check.location, reason))

    def _progress_of(self, *names: str) -> Progress:
        place = f"[{len(self._done) + 1}/{len(self._work.live)}] {': '.join(filter(None, names))}"
        return lambda text: self._progress(f"{place}: {text}")

    def _finished(
        self, check: LiveCheck, settings: StepSettings, report: ScoreReport, job: JobRun | None
    ) -> ScoreReport:
        self._done.add(check.name)
        if check.walked:
            report = _unless_handed_on(report, check.task, check.walked)
            where = f"{check.walked.title}." if check.job else NOT_IN_WORKFLOWS
            if not report.has_verdict:
                is_online = self._work.options.is_online or job is None
                failed = job.failed if job else ()
                reason = why_no_verdict(report, check, failed, is_online)
                self._leave(check, reason)
                report = report._replace(hints=(f"{reason[0].upper()}{reason[1:]}.",))
            report = report._replace(job_notes=(where, *(job.notes if job else ())))
        word = self._work.words.get(check.name)
        report = with_acceptances(report, word.accept if word else {}, settings)
        return report._replace(location=check.location)

    def _probe(self, reached: Reached, settings: StepSettings, space: Workspace) -> ScoreReport:
        check = reached.check
        words = _replay_words(self._work, check.name)
        progress = self._progress_of(check.job, check.name)
        try:
            return probe_sealed(space, settings, reached.may_be_online, words, progress)
        except (NoSandbox, CannotRestore):
            raise
        except UnearnedError as error:
            return unprobed(settings, f"It could not be probed: {error}.")

    def _of_leg(self, walked: WalkedLeg, checks: Sequence[LiveCheck]) -> Iterator[ScoreReport]:
        work = self._work

        def progress(text: str) -> None:
            self._progress_of(walked.leg.job_name)(text)

        with open_workspace(work.root, progress) as space:
            job = JobRun(walked, work.root, space, work.options.is_online, progress)
            try:
                for reached in job.reaching(checks, work.skipped):
                    if reached.settings is None:
                        self._leave(reached.check, reached.why_not)
                        continue
                    settings = work.with_options(reached.settings._replace(name=reached.check.name))
                    report = self._probe(reached, settings, space)
                    yield self._finished(reached.check, settings, report, job)
            finally:
                self.jobs.append(JobReport(walked.title, job.notes, job.runs))

    def _in_sandbox(self) -> Iterator[ScoreReport]:
        for walked, checks in by_leg(self._work.live):
            reason = "no sandbox could be made"
            try:
                yield from () if self.no_sandbox else self._of_leg(walked, checks)
            except NoSandbox as error:
                self.no_sandbox = f"{error}. {_OR_WITHOUT}"
            except UnearnedError as error:
                reason = str(error)
            for check in (check for check in checks if check.name not in self._done):
                self._leave(check, reason)

    def _without_sandbox(self, check: LiveCheck, plain: StepSettings) -> ScoreReport:
        settings = self._work.with_options(plain)
        try:
            report = run_probe(settings, self._progress_of(check.job, check.name))
        except UnearnedError as error:
            self._is_checkout_changed = isinstance(error, CheckoutChanged)
            report = unprobed(settings, f"It could not be probed: {error}.")
        return self._finished(check, settings, report, None)

    def reports(self) -> Generator[ScoreReport, None, None]:
        for check in self._work.live:
            if check.why_not:
                self._leave(check, check.why_not)
            elif check.cannot_fail:
                settings = StepSettings(check.name, check.task.script)
                report = blank_report(settings).unable_to_fail(_HIDDEN)
                yield self._finished(check, settings, report._replace(hints=(_HIDDEN_HINT,)), None)
            elif self._is_checkout_changed:
                self._leave(check, "the checkout changed while an earlier check ran")
            elif check.plain:
                yield self._without_sandbox(check, check.plain)
        yield from self._in_sandbox()
