"""Tries a repair for each finding that has one, and keeps those that are proved."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from unearned.checks.audit.live.plan import LiveCheck, live_checks
from unearned.checks.audit.live.replaying import at_check
from unearned.checks.audit.live.running import Started
from unearned.checks.audit.logic.reporting import guarded_by_job
from unearned.checks.audit.logic.result import WorkflowFinding
from unearned.checks.audit.logic.scripts import open_scripts, stage_with
from unearned.checks.audit.repairs.draft import Draft
from unearned.checks.audit.repairs.of_steps import BY_ADVICE, Proposal, Target
from unearned.checks.audit.repairs.of_workflows import WorkflowRepairs
from unearned.checks.audit.repairs.yaml_edits import CannotEdit
from unearned.checks.audit.result import AuditReport, Patch, Repair
from unearned.checks.audit.sealing import fill_caches
from unearned.checks.audit.work import Work
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.model import causes
from unearned.checks.model.edits import COMMIT, Edit, Overwrite
from unearned.checks.model.guards import GuardMap, Standing
from unearned.checks.model.result import CheckStatus
from unearned.checks.pipelines.github import is_workflow
from unearned.checks.pipelines.model import Pipeline
from unearned.checks.pipelines.play.steps import Stage
from unearned.checks.probe.controls import Green
from unearned.checks.probe.map.mapper import Mapper
from unearned.errors import UnearnedError
from unearned.system.paths import work_tree_of
from unearned.system.progress import Progress

_MOST_GREENS = 2  # that one repair is tried on


def _place(check: LiveCheck) -> object:
    leg = check.walked.leg if check.walked else None
    return leg and (leg.job.key, leg.job_name, leg.event, leg.values, check.task.key)


class Patcher:
    """Each repair is made on top of those before it, so the patch as a whole has been tried."""

    def __init__(self, work: Work, progress: Progress) -> None:
        self._work, self._progress = work, progress
        self._pipeline = work.pipeline or Pipeline(work.root, (), ())
        self._top = work_tree_of(work.root)
        self._draft = Draft()
        self._repairs: list[Repair] = []
        self._runs = 0

    def patch(self) -> Patch:
        return Patch(self._draft.diff(self._top), self._repairs, self._runs)

    def _as_drafted(self, check: LiveCheck, draft: Draft) -> LiveCheck:
        work = self._work
        checks = live_checks(
            draft.pipeline(self._pipeline), Stage(work.root), work.options.is_online
        )
        for same in (each for each in checks if _place(each) == _place(check)):
            return same._replace(name=check.name)
        raise UnearnedError("the check is no longer there")

    def _edits(self, draft: Draft) -> Iterator[Edit]:
        for file in (file for file in draft.changed if not is_workflow(file)):
            path = os.path.relpath(os.path.realpath(file), self._top)
            yield Overwrite((path,), tuple(draft.to_save(file).removesuffix("\n").split("\n")))

    def _is_proved(self, started: Started, draft: Draft, greens: Sequence[Scenario]) -> bool:
        """In a job set up anew, the healthy tree is green, and a run that was green is red."""
        check, edits = self._as_drafted(started.check, draft), tuple(self._edits(draft))
        with at_check(self._work, check, self._progress) as (step, job):
            if step.may_be_online:
                fill_caches(step.workspace, step.settings, self._progress)
            runs = step.runs(started.is_online)
            runs.timeout = started.probing.runs.timeout
            commit = (COMMIT,) if edits and COMMIT in greens[0].edits else ()
            repaired = (
                each._replace(edits=(*edits, *each.edits)) for each in greens[:_MOST_GREENS]
            )
            purpose = f"a repair of {check.name}"
            is_proved = runs.afresh(Scenario((*edits, *commit)), purpose).passed and any(
                runs.afresh(scenario, purpose).attempt.rejected for scenario in repaired
            )
        self._runs += job.runs + step.may_be_online + runs.count
        return is_proved

    def _proposals(self, started: Started, advice: str) -> list[Proposal]:
        walked, seen = (
            self._as_drafted(started.check, self._draft).walked,
            started.probing.controls.seen,
        )
        if walked is None or seen is None or not started.check.job:
            return []
        job = walked.leg.job
        target = Target(self._draft, job, job.steps[started.check.task.key[0]], seen)
        try:
            return list(BY_ADVICE[advice](target))
        except CannotEdit:
            return []

    def _repair(self, started: Started, advice: str, greens: Sequence[Scenario]) -> None:
        tried = None
        for file, text, change in self._proposals(started, advice):
            draft, is_proved = self._draft.with_text(file, text), False
            with suppress(UnearnedError):  # the edit has broken something
                is_proved = self._is_proved(started, draft, greens)
            tried = Repair(started.check.name, file, change, is_proved)
            if is_proved:
                self._draft = draft
                break
        self._repairs += filter(None, [tried])

    def repair_checks(
        self, report: AuditReport, started: Mapping[str, Started], mapper: Mapper
    ) -> None:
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

    def repair_workflows(self, findings: Sequence[WorkflowFinding], found: GuardMap | None) -> None:
        work = self._work
        mendable = (each for each in findings if each.cause is causes.PATHS or each.is_of_a_gate)
        faulty = dict.fromkeys((f.source.file, f.job, f.cause is causes.PATHS) for f in mendable)
        with open_scripts(work.root, work.options.has_sandbox) as scripts:
            stage = stage_with(work.root, scripts)
            repairs = WorkflowRepairs(self._pipeline, stage, guarded_by_job(work, found))
            for file, job, is_a_filter in faulty:
                if is_a_filter:
                    repaired = repairs.of_filters(self._draft, file)
                else:
                    accepted = list(work.words[job].accept) if job in work.words else []
                    repaired = repairs.of_gate(self._draft, file, job, accepted)
                self._draft, changes = repaired or (self._draft, ["the usual repair"])
                self._repairs.append(Repair(job, file, ", and ".join(changes), bool(repaired)))
        self._runs += scripts.runs
