"""Tries a repair for each finding that has one, and keeps those that are proved."""

import os
from collections.abc import Mapping, Sequence

from unearned.checks.audit.logic import guarded_by_job
from unearned.checks.audit.replaying import at_check
from unearned.checks.audit.result import AuditReport, Patch, Repair
from unearned.checks.audit.running import Started
from unearned.checks.audit.work import Work
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import Pipeline
from unearned.checks.gates.scripts import open_scripts, stage_with
from unearned.checks.guards.controls import Green
from unearned.checks.guards.map.mapper import Mapper
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.plan.checks import LiveCheck, live_checks
from unearned.checks.jobs.plan.roles import followed
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding
from unearned.checks.model.guards import GuardMap, Standing
from unearned.checks.model.result import CheckStatus
from unearned.checks.repairs.draft import Draft, NotProved
from unearned.checks.repairs.of_steps import BY_ADVICE, Proposal, Target
from unearned.checks.repairs.of_workflows import WorkflowRepairs
from unearned.checks.repairs.step_proof import StepProof, place_of
from unearned.checks.repairs.yaml_edits import CannotEdit
from unearned.errors import UnearnedError
from unearned.system.paths import is_within, work_tree_of
from unearned.system.progress import Progress
from unearned.system.shell.quoting import shell_line

_MOST_GREENS = 2  # that one repair is tried on


def _place(check: LiveCheck) -> object:
    return check.walked and (place_of(check.walked.leg), check.task.key)


def _command(path: str, top: str) -> str:
    """In a subfolder, `git apply` passes over the files outside it, and succeeds."""
    if top == os.path.realpath("."):
        return shell_line(["git", "apply", os.path.join(".", path) if path[:1] == "-" else path])
    return shell_line(["git", "-C", os.path.relpath(top), "apply", os.path.abspath(path)])


class Patcher:
    """Each repair is made on top of those before it, so the patch as a whole has been tried."""

    def __init__(self, work: Work, progress: Progress) -> None:
        self._work, self._progress = work, progress
        self._pipeline = work.pipeline or Pipeline(work.root, (), ())
        self._top = work_tree_of(work.root)
        self._draft = Draft()
        self._repairs: list[Repair] = []
        self._started: Mapping[str, Started] = {}
        self._proof = StepProof(work, self._pipeline, progress)
        self._runs = 0

    def patch(self) -> Patch:
        command = _command(self._work.options.patch or "", self._top)
        runs = self._runs + self._proof.runs
        return Patch(self._draft.diff(self._top), self._repairs, runs, command)

    def _as_drafted(self, check: LiveCheck, draft: Draft) -> LiveCheck:
        work = self._work
        checks = live_checks(
            draft.pipeline(self._pipeline), Stage(work.root), work.options.is_online
        )
        for same in (each for each in checks if _place(each) == _place(check)):
            return same._replace(name=check.name)
        raise UnearnedError("the check is no longer there")

    def _require_red(self, started: Started, draft: Draft, greens: Sequence[Scenario]) -> None:
        """In a job set up anew, the healthy tree is green, and a run that was green is red."""
        check = self._as_drafted(started.check, draft)
        work = self._work._replace(skipped=frozenset(self._proof.skipped_in(draft)))
        with at_check(work, check, self._progress, draft.files(self._top)) as (step, job):
            runs, purpose = step.first_runs(), f"a repair of {check.name}"
            runs.timeout = started.probing.runs.timeout
            is_green = runs.afresh(Scenario(), purpose).passed
            tried = (runs.afresh(each, purpose) for each in greens[:_MOST_GREENS])
            is_red = is_green and any(run.attempt.rejected for run in tried)
        self._runs += job.runs + runs.count
        if not is_green:
            raise NotProved("the check is then not green on the healthy tree")
        if not is_red:
            raise NotProved("the check then still does not fail where it should")

    def _readers(self, file: str) -> set[object]:
        """The legs with a check that was seen to read it, as a linter of YAML reads a workflow."""
        path, places = os.path.relpath(os.path.realpath(file), self._top), set()
        for started in self._started.values():
            seen, walked = started.probing.controls.seen, started.check.walked
            if seen and walked and path in seen.run.read:
                places.add(place_of(walked.leg))
        return places

    def _why_not(self, started: Started, proposal: Proposal, greens: Sequence[Scenario]) -> str:
        draft = self._draft.with_text(proposal.file, proposal.text)
        if not is_within(os.path.realpath(proposal.file), self._top):
            return "that file lies outside the repository"
        try:
            legs = self._proof.legs_to_run(self._draft, proposal, self._readers(proposal.file))
            self._require_red(started, draft, greens)
            for leg in legs:
                self._proof.require_green(leg, draft)
        except NotProved as reason:
            return str(reason)
        except UnearnedError as error:
            return f"it could not be tried: {error}"
        return ""

    def _proposals(self, started: Started, advice: str) -> list[Proposal]:
        walked, seen = (
            self._as_drafted(started.check, self._draft).walked,
            started.probing.controls.seen,
        )
        if walked is None or seen is None or not started.check.job:
            return []
        job = walked.leg.job
        task = started.check.task
        step = followed(self._work.root, task)
        target = Target(self._draft, job, job.steps[task.key[0]], seen, step)
        try:
            return list(BY_ADVICE[advice](target))
        except CannotEdit:
            return []

    def _repair(self, started: Started, advice: str, greens: Sequence[Scenario]) -> None:
        tried = None
        for proposal in self._proposals(started, advice):
            why_not = self._why_not(started, proposal, greens)
            tried = Repair(started.check.name, proposal.file, proposal.change, why_not)
            if not why_not:
                self._draft = self._draft.with_text(proposal.file, proposal.text)
                break
        self._repairs += filter(None, [tried])

    def repair_checks(
        self, report: AuditReport, started: Mapping[str, Started], mapper: Mapper
    ) -> None:
        self._started = started
        missed = report.map.of(Standing.FINDING) if report.map else []
        for check in (check for check in report.judged if check.name in started):
            own = started[check.name]
            greens = [] if check.status is CheckStatus.ACCEPTED else own.probing.greens
            # A glob that the shell has already caught is why files are unguarded today.
            entries = [entry for entry in missed if entry.check == check.name][:1]
            greens += (Green(s, causes.GLOB.repair) for s in map(mapper.green_behind, entries) if s)
            for advice in BY_ADVICE:
                if scenarios := [green.scenario for green in greens if advice in green.advice]:
                    self._repair(own, advice, scenarios)

    def repair_workflows(self, findings: Sequence[Finding], found: GuardMap | None) -> None:
        work = self._work
        mendable = (each for each in findings if each.cause is causes.PATHS or each.is_of_a_gate)
        faulty = dict.fromkeys(
            (f.location.file, f.job, f.cause is causes.PATHS) for f in mendable if f.location
        )
        with open_scripts(work.root, work.options.has_sandbox) as scripts:
            stage = stage_with(work.root, scripts)
            repairs = WorkflowRepairs(self._pipeline, stage, guarded_by_job(work, found))
            for file, job, is_a_filter in faulty:
                if is_a_filter:
                    repaired = repairs.of_filters(self._draft, file)
                else:
                    accepted = list(work.words[job].accept) if job in work.words else []
                    repaired = repairs.of_gate(self._draft, file, job, accepted)
                draft, changes, why_not = repaired
                self._draft = self._draft if why_not else draft
                change = ", and ".join(changes) or "the usual repair"
                self._repairs.append(Repair(job, file, change, why_not))
        self._runs += scripts.runs
