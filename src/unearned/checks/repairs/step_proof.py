"""Proves that an edit leaves green every leg of every job that shares the edited lines."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from unearned.checks.ci.github.contexts import Runner
from unearned.checks.ci.github.legs import Leg, legs_by_job, started_workflows
from unearned.checks.ci.github.play.steps import Key, Stage
from unearned.checks.ci.github.walk import Task, Walk
from unearned.checks.ci.github.workflows import read_action
from unearned.checks.ci.model import NOTHING, Pipeline
from unearned.checks.jobs.job import Site
from unearned.checks.jobs.needs import open_job
from unearned.checks.jobs.plan.choosing import WalkedLeg
from unearned.checks.jobs.plan.roles import Role, followed, part_of, parts_of, why_it_is_not_run
from unearned.checks.model.location import Location
from unearned.checks.repairs.draft import Draft, NotProved
from unearned.checks.repairs.of_steps import Proposal, tasks_in
from unearned.checks.tasks.file_names import MAKEFILES, PACKAGE
from unearned.errors import UnearnedError
from unearned.system.paths import work_tree_of
from unearned.system.progress import Progress

_MOST_LEGS = 12  # that differ in what they run here
_STARTED_BY = {PACKAGE: r"\b(p?npm|yarn|bun)\b", **dict.fromkeys(MAKEFILES, r"\bg?make\b")}


class Walked(NamedTuple):
    leg: Leg
    tasks: Sequence[Task]

    @property
    def what_runs(self) -> object:
        """Equal for two legs that differ only in what this machine passes over, as a version."""
        parts = (part_of(task) for task in self.tasks if not task.false_condition)
        tasks = (t for t, role, *_ in parts if role is not Role.PASSED_OVER or t.is_own_checkout)
        steps = [(t.key, t.script, t.shell, t.folder, t.env, t.inputs) for t in tasks]
        return self.leg.job.key, self.leg.event, repr(steps)


class Sharing(NamedTuple):
    at: int  # its place among all the legs
    walked: Walked
    keys: Collection[Key]  # of the steps that share the edited lines


def _walked(pipeline: Pipeline) -> Iterator[Walked]:
    root = pipeline.root
    for legs in (
        own for each in started_workflows(pipeline) for own in legs_by_job(pipeline, each)
    ):
        for leg in legs if isinstance(legs, list) else ():
            # One that is allowed to fail is run like any other, and should not begin to.
            leg = leg._replace(job=leg.job._replace(continue_on_error=NOTHING))
            walk = Walk(leg, root, Runner(os.path.realpath(root)), read_action)
            with suppress(UnearnedError):  # the audit names that job as one that it cannot read
                yield Walked(leg, list(walk.tasks()))


def _shares(old: Task, new: Task, proposal: Proposal, root: str) -> bool:
    if (old.script, old.shell, old.inputs) != (new.script, new.shell, new.inputs):
        return True
    step, name = followed(root, old), os.path.basename(proposal.file)
    if not tasks_in(proposal.file, step).isdisjoint(proposal.tasks):
        return True
    may_start = re.search(_STARTED_BY.get(name, re.escape(name)), "\n".join(step.scripts))
    return bool(may_start) and not step.is_whole


def _why_beyond_us(leg: Leg, task: Task, root: str) -> str:
    if not leg.is_linux:
        return f"runs on {leg.machine} too"
    if leg.job.machine and not leg.machine.strip():
        return "runs on a machine that only GitHub knows"
    if leg.templates(Runner(root)).filled(leg.job.container).text:
        return "runs in a container, whose shell and programs are not this machine's"
    reason = why_it_is_not_run(leg, task, followed(root, task)) if task.script else ""
    return f"cannot be run here: {reason}" if reason else ""


class StepProof:
    def __init__(self, site: Site, progress: Progress) -> None:
        self._site, self._pipeline, self._progress = site, site.pipeline, progress
        self._today: dict[int, Mapping[Key, bool]] = {}  # by the place of each leg in that list
        self.runs = 0

    @cached_property
    def _real(self) -> list[Walked]:
        return list(_walked(self._pipeline))

    def skipped_in(self, draft: Draft) -> set[Location]:
        """The steps that their owner skips, at the lines that the draft has moved them to."""
        pairs = zip(self._real, _walked(draft.pipeline(self._pipeline)), strict=True)
        tasks = (each for real, new in pairs for each in zip(real.tasks, new.tasks, strict=True))
        return {new.location for real, new in tasks if real.location in self._site.skipped}

    def _run(self, walked: Walked, draft: Draft) -> Mapping[Key, bool]:
        site, leg = self._site, walked.leg
        whole = WalkedLeg(leg, parts_of(leg, walked.tasks, Stage(site.root)), ())
        site = site._replace(skipped=self.skipped_in(draft))
        with open_job(whole, site, self._progress, draft.files(work_tree_of(site.root))) as job:
            job.run({})
        self.runs += job.runs
        return {key: step.run.passed for key, step in job.steps.items()}

    def require_green(self, leg: Sharing, draft: Draft) -> None:
        """A step that does not share the lines may be red here, if it is so without the edit."""
        at, walked, sharing = leg
        passed = self._run(walked, draft)
        for task in (task for task in walked.tasks if not passed.get(task.key)):
            where = f"`{task.name}` of the job {walked.leg.job_name}"
            if task.key in sharing and task.script:
                raise NotProved(f"{where} shares those lines, and is not green here with it")
            if task.key in passed:
                if at not in self._today:
                    self._today[at] = self._run(self._real[at], Draft())
                if self._today[at].get(task.key):
                    raise NotProved(f"{where} turns red with it")

    def legs_to_run(
        self, before: Draft, proposal: Proposal, readers: Collection[object]
    ) -> list[Sharing]:
        """`readers` are the places of the legs that were seen to read the file."""
        root, after = self._site.root, before.with_text(proposal.file, proposal.text)
        both = (_walked(draft.pipeline(self._pipeline)) for draft in (before, after))
        legs: dict[object, Sharing] = {}
        idle, active = dict[Location, Task](), set[Location]()
        for at, (old, new) in enumerate(zip(*both, strict=True)):
            pairs = zip(old.tasks, new.tasks, strict=True)
            sharing = [task for was, task in pairs if _shares(was, task, proposal, root)]
            idle |= {task.location: task for task in sharing if task.false_condition}
            sharing = [task for task in sharing if not task.false_condition]
            for task in sharing:
                active.add(task.location)
                if reason := _why_beyond_us(new.leg, task, root):
                    raise NotProved(f"`{task.name}` of the job {new.leg.job_name} {reason}")
            if sharing or new.leg.place in readers:
                legs.setdefault(new.what_runs, Sharing(at, new, {task.key for task in sharing}))
        for location in sorted(idle.keys() - active):
            name = idle[location].name
            raise NotProved(f"`{name}` shares those lines, and its `if` is false here")
        if len(legs) > _MOST_LEGS:
            raise NotProved(f"over {_MOST_LEGS} different legs share those lines")
        return list(legs.values())
