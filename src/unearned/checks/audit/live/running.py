"""Runs the live checks of an audit, job by job."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial

from unearned.checks.audit.acceptances import with_acceptances
from unearned.checks.audit.handing_on import HIDDEN_HINT, unless_handed_on
from unearned.checks.audit.live.choosing import WalkedLeg
from unearned.checks.audit.live.doubts import doubts_about
from unearned.checks.audit.live.job import JobRun
from unearned.checks.audit.live.plan import LiveCheck, by_leg
from unearned.checks.audit.live.reasons import why_it_is_red, why_no_verdict
from unearned.checks.audit.logic.result import NotAudited
from unearned.checks.audit.mapping import map_plainly, of_cases
from unearned.checks.audit.result import JobReport
from unearned.checks.audit.sealing import Sealed, map_sealed, probe_sealed
from unearned.checks.audit.search import NOT_IN_WORKFLOWS
from unearned.checks.audit.work import Work
from unearned.checks.isolation.sandbox.workspace import open_workspace
from unearned.checks.isolation.scenario import CannotRestore, CheckoutChanged, NoSandbox
from unearned.checks.model.result import ScoreReport
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.map.checking import Tried
from unearned.checks.probe.map.mapper import Mapper
from unearned.checks.probe.prober import blank_report, run_probe, unprobed
from unearned.errors import UnearnedError
from unearned.system.progress import Progress

_HIDDEN = "Its step has `continue-on-error: true`, and no later step fails in its place."
_OR_WITHOUT = "Or add --no-sandbox, which tries only the checks that look safe to repeat"


def _replay_words(work: Work, name: str) -> list[str]:
    words = [f"--check={name}"] if name.startswith("-") else ["--check", name]
    if work.file:
        words += ["--file", str(work.file)]
    elif work.root != ".":
        words += ["--in", work.root]
    return [*words, "--online"] if work.options.is_online else words


class LiveAudit:
    """What it knows besides the reports grows as they are taken."""

    def __init__(self, work: Work, mapper: Mapper, progress: Progress) -> None:
        self._work, self._mapper, self._progress = work, mapper, progress
        self.not_audited: list[NotAudited] = []
        self.jobs: list[JobReport] = []
        self.no_sandbox = ""
        self.done: set[str] = set()
        self._is_checkout_changed = False

    def _leave(self, check: LiveCheck, reason: str) -> None:
        self.done.add(check.name)
        self.not_audited.append(NotAudited(check.name, check.location, reason))

    def _progress_of(self, *names: str) -> Progress:
        place = f"[{len(self.done) + 1}/{len(self._work.live)}] {': '.join(filter(None, names))}"
        return lambda text: self._progress(f"{place}: {text}")

    def _finished(
        self, check: LiveCheck, settings: StepSettings, report: ScoreReport, job: JobRun | None
    ) -> ScoreReport:
        self.done.add(check.name)
        if check.walked:
            report = unless_handed_on(report, check.stand_in)
            where = f"{check.walked.title}." if check.job else NOT_IN_WORKFLOWS
            if not report.has_verdict:
                is_online = self._work.options.is_online or job is None
                failed = job.failed if job else ()
                reason = why_no_verdict(report, check, failed, is_online)
                self._leave(check, reason)
                report = report._replace(hints=(f"{reason[0].upper()}{reason[1:]}.",))
            report = report._replace(job_notes=(where, *(job.notes if job else ())))
        word = self._work.words.get(check.name)
        accept = of_cases(word.accept if word else {}, self._mapper)
        accept = {key: why for key, why in accept.items() if not self._work.is_of_the_logic(key)}
        report = with_acceptances(report, accept, settings)
        return report._replace(location=check.location)

    def _map(self, check: LiveCheck, job: JobRun | None, attempt: Callable[[], Tried]) -> None:
        """In an audit, its probe has already said why a check is red."""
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
        if reason and self._work.options.only_maps:
            self._leave(check, reason)
        self.done.add(check.name)

    def _in_job(self, check: LiveCheck, step: Sealed, job: JobRun) -> Iterator[ScoreReport]:
        if self._work.options.only_maps:
            self._map(check, job, partial(map_sealed, step, self._mapper))
            return
        try:
            report = probe_sealed(step)
        except (NoSandbox, CannotRestore):
            raise
        except UnearnedError as error:
            report = unprobed(step.settings, f"It could not be probed: {error}.")
        yield self._finished(check, step.settings, report, job)
        if report.was_healthy:  # with the network only if the probe needed it
            runs = step.runs(step.workspace.sandbox.is_online)
            self._map(check, job, partial(self._mapper.try_check, runs, step.settings))

    def _of_leg(self, walked: WalkedLeg, checks: Sequence[LiveCheck]) -> Iterator[ScoreReport]:
        work = self._work

        def progress(text: str) -> None:
            self._progress_of(walked.leg.job_name)(text)

        with open_workspace(work.root, progress) as space:
            job = JobRun(walked, work.root, space, work.options.is_online, progress)
            try:
                for check, settings, why_not, may_be_online in job.reaching(checks, work.skipped):
                    if settings is None:
                        self._leave(check, why_not)
                        continue
                    settings = work.with_options(settings._replace(name=check.name))
                    words = _replay_words(work, check.name)
                    own_progress = self._progress_of(check.job, check.name)
                    step = Sealed(space, settings, may_be_online, words, own_progress)
                    yield from self._in_job(check, step, job)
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
            for check in (check for check in checks if check.name not in self.done):
                self._leave(check, reason)

    def _without_sandbox(self, check: LiveCheck, plain: StepSettings) -> Iterator[ScoreReport]:
        settings, progress = (
            self._work.with_options(plain),
            self._progress_of(check.job, check.name),
        )
        if not self._work.options.only_maps:
            try:
                report = run_probe(settings, progress)
            except UnearnedError as error:
                self._is_checkout_changed = isinstance(error, CheckoutChanged)
                report = unprobed(settings, f"It could not be probed: {error}.")
            yield self._finished(check, settings, report, None)
            if not report.was_healthy:
                return
        self._map(check, None, partial(map_plainly, self._mapper, settings, progress))

    def reports(self) -> Generator[ScoreReport, None, None]:
        for check in self._work.live:
            if check.why_not:
                self._leave(check, check.why_not)
            elif check.cannot_fail and self._work.options.only_maps:
                self._leave(check, "it has `continue-on-error: true`, so it guards nothing")
            elif check.cannot_fail:
                settings = StepSettings(check.name, check.task.script)
                report = blank_report(settings).unable_to_fail(_HIDDEN)
                yield self._finished(check, settings, report._replace(hints=(HIDDEN_HINT,)), None)
            elif self._is_checkout_changed:
                self._leave(check, "the checkout changed while an earlier check ran")
            elif check.plain:
                yield from self._without_sandbox(check, check.plain)
        yield from self._in_sandbox()
