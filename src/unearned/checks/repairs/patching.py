"""Tries a repair for each finding that has one, and keeps those that are proved."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import product
from typing import NamedTuple

from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import JobKey
from unearned.checks.gates.paths import Guarded
from unearned.checks.gates.scripts import open_scripts, stage_with
from unearned.checks.guards.advice import PIPEFAIL
from unearned.checks.guards.controls import Green
from unearned.checks.guards.stand_ins import StandIns
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.job import Site
from unearned.checks.jobs.observation import Observation
from unearned.checks.jobs.plan.checks import LiveCheck, live_checks
from unearned.checks.jobs.plan.roles import followed
from unearned.checks.jobs.runs import at_check
from unearned.checks.knowledge.tools import all_tools_in
from unearned.checks.model import causes
from unearned.checks.model.findings import Finding
from unearned.checks.repairs.draft import Draft, NotProved, Patch, Repair
from unearned.checks.repairs.of_steps import BY_ADVICE, Proposal, Target, pipefail_for
from unearned.checks.repairs.of_workflows import WorkflowRepairs
from unearned.checks.repairs.step_proof import StepProof
from unearned.checks.repairs.yaml_edits import CannotEdit
from unearned.errors import UnearnedError
from unearned.system.paths import is_within, work_tree_of
from unearned.system.progress import Progress
from unearned.system.shell.commands import commands_in, without_comments
from unearned.system.shell.quoting import shell_line

_ONLY_COPIES = re.compile(r"&?\s*(tee|cat)\b")
_MOST_GREENS = 2  # that one repair is tried on


def _place(check: LiveCheck) -> object:
    return check.walked and (check.walked.leg.place, check.task.key)


def _command(path: str, top: str) -> str:
    """In a subfolder, `git apply` passes over the files outside it, and succeeds."""
    if top == os.path.realpath("."):
        return shell_line(["git", "apply", os.path.join(".", path) if path[:1] == "-" else path])
    return shell_line(["git", "-C", os.path.relpath(top), "apply", os.path.abspath(path)])


class Mendable(NamedTuple):
    """A check that has run, with the runs that should have been red."""

    check: LiveCheck
    seen: Observation
    greens: Sequence[Green]
    timeout: float


class Patcher:
    """Each repair is made on top of those before it, so the patch as a whole has been tried."""

    def __init__(self, site: Site, path: str, progress: Progress) -> None:
        self._site, self._pipeline, self._path, self._progress = site, site.pipeline, path, progress
        self._top = work_tree_of(site.root)
        self._draft = Draft()
        self._repairs: list[Repair] = []
        self._checks: Sequence[Mendable] = ()
        self._proof = StepProof(site, progress)
        self._runs = 0

    def patch(self) -> Patch:
        runs, command = self._runs + self._proof.runs, _command(self._path, self._top)
        return Patch(self._draft.diff(self._top), self._repairs, runs, command)

    def _as_drafted(self, check: LiveCheck, draft: Draft) -> LiveCheck:
        site = self._site
        checks = live_checks(draft.pipeline(self._pipeline), Stage(site.root), site.is_online)
        for same in (each for each in checks if _place(each) == _place(check)):
            return same._replace(name=check.name)
        raise UnearnedError("the check is no longer there")

    def _require_red(self, started: Mendable, draft: Draft, greens: Sequence[Scenario]) -> None:
        """In a job set up anew, the healthy tree is green, and a run that was green is red."""
        check = self._as_drafted(started.check, draft)
        site = self._site._replace(skipped=self._proof.skipped_in(draft))
        with at_check(site, check, self._progress, files=draft.files(self._top)) as (runs, job):
            runs.timeout, runs.healthy = started.timeout, job.steps[check.task.key].run
            is_green = runs.healthy.passed
            purpose = f"a repair of {check.name}"
            tried = (runs.afresh(each, purpose) for each in greens[:_MOST_GREENS])
            is_red = is_green and any(run.attempt.rejected for run in tried)
        self._runs += job.runs + runs.count
        if not is_green:
            raise NotProved("the check is then not green on the healthy tree")
        if not is_red:
            raise NotProved("the check then still does not fail where it should")

    def _readers(self, file: str) -> set[object]:
        """The legs with a check that was seen to read it, as a linter of YAML reads a workflow."""
        path = os.path.relpath(os.path.realpath(file), self._top)
        legs = (each.check.walked for each in self._checks if path in each.seen.run.read)
        return {walked.leg.place for walked in legs if walked}

    def _why_not(self, started: Mendable, proposal: Proposal, greens: Sequence[Scenario]) -> str:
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

    def _proposals(self, started: Mendable, advice: str) -> list[Proposal]:
        task, walked = started.check.task, None
        with suppress(UnearnedError):  # a step that only a run showed to be a check has no proof
            walked = self._as_drafted(started.check, self._draft).walked
        if walked is None or not started.check.job:
            return []
        job, step = walked.leg.job, followed(self._site.root, task)
        target = Target(self._draft, job, job.steps[task.key[0]], started.seen, step)
        try:
            return list(BY_ADVICE[advice](target))
        except CannotEdit:
            return []

    def _repair(self, started: Mendable, advice: str, greens: Sequence[Scenario]) -> None:
        tried = None
        for proposal in self._proposals(started, advice):
            why_not = self._why_not(started, proposal, greens)
            tried = Repair(started.check.name, proposal.file, proposal.change, why_not)
            if not why_not:
                self._draft = self._draft.with_text(proposal.file, proposal.text)
                break
        self._repairs += filter(None, [tried])

    def repair_checks(self, checks: Sequence[Mendable]) -> None:
        self._checks = checks
        for check, advice in product(checks, BY_ADVICE):
            if scenarios := [green.scenario for green in check.greens if advice in green.advice]:
                self._repair(check, advice, scenarios)

    def _prove_with_stand_ins(self, check: LiveCheck, proposal: Proposal) -> None:
        """Only real programs can show what `pipefail` does to any pipe but one into `tee`."""
        for line in without_comments(check.task.script).replace("||", ";").split("\n"):
            first, *rest = line.split("|")
            is_a_tool = all_tools_in(command.words for command in commands_in(first))
            if rest and not (is_a_tool and all(_ONLY_COPIES.match(each) for each in rest)):
                raise NotProved("only a run of the real programs can show what its pipes then do")
        self._proof.legs_to_run(self._draft, proposal, ())
        with ExitStack() as stack:
            stand_ins = StandIns(self._site.root, stack)
            lost = stand_ins.lost_in(
                self._as_drafted(check, self._draft.with_text(proposal.file, proposal.text))
            )
        self._runs += stand_ins.runs
        if lost != []:
            raise NotProved("the check then still does not fail where it should")

    def repair_pipes(self, findings: Sequence[Finding], checks: Sequence[LiveCheck]) -> None:
        """Those that stand-ins have shown to hide a failure."""
        names = {
            f.about for f in findings if f.cause is causes.STATUS_LOST and f.advice == PIPEFAIL
        }
        for check in (check for check in checks if check.name in names):
            with suppress(CannotEdit, UnearnedError):
                walked = self._as_drafted(check, self._draft).walked
                assert walked
                job, why_not = walked.leg.job, ""
                proposal = pipefail_for(self._draft, job, job.steps[check.task.key[0]])
                try:
                    self._prove_with_stand_ins(check, proposal)
                    self._draft = self._draft.with_text(proposal.file, proposal.text)
                except NotProved as reason:
                    why_not = str(reason)
                self._repairs.append(Repair(check.name, proposal.file, proposal.change, why_not))

    def repair_workflows(
        self,
        findings: Sequence[Finding],
        guarded: Guarded,
        accepted: Mapping[str, Sequence[str]],
        observed: Collection[JobKey],
        has_sandbox: bool,
    ) -> None:
        """`accepted` has, for each gate, the jobs that it may leave out."""
        root = self._site.root
        mendable = (each for each in findings if each.cause is causes.PATHS or each.is_of_a_gate)
        faulty = dict.fromkeys(
            (f.location.file, f.job, f.cause is causes.PATHS) for f in mendable if f.location
        )
        with open_scripts(root, has_sandbox) as scripts:
            stage = stage_with(root, scripts)
            repairs = WorkflowRepairs(self._pipeline, stage, guarded, observed)
            for file, job, is_a_filter in faulty:
                if is_a_filter:
                    repaired = repairs.of_filters(self._draft, file)
                else:
                    repaired = repairs.of_gate(self._draft, file, job, accepted.get(job, ()))
                draft, changes, why_not = repaired
                self._draft = self._draft if why_not else draft
                change = ", and ".join(changes) or "the usual repair"
                self._repairs.append(Repair(job, file, change, why_not))
        self._runs += scripts.runs
