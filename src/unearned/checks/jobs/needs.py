"""Opens a job, after the jobs whose outputs or artifacts it uses have had their healthy runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from unearned.checks.ci.github.contexts import CALL, Runner
from unearned.checks.ci.github.expressions.values import Unknown, Value
from unearned.checks.ci.github.legs import Leg, legs_of
from unearned.checks.ci.github.play.jobs import ancestors, in_order
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import Job, Workflow
from unearned.checks.isolation.sandbox.workspace import open_workspace
from unearned.checks.jobs.artifacts import DOWNLOAD, UPLOAD
from unearned.checks.jobs.job import JobRun, Site
from unearned.checks.jobs.plan.choosing import WalkedLeg, walked_legs
from unearned.checks.jobs.supplies import Handed
from unearned.checks.tasks.nodes import mapping_at, text_at
from unearned.errors import UnearnedError
from unearned.system.progress import Progress


def _reads_outputs(job: Job, name: str) -> bool:
    """Its own `if` does not count, since that is taken to be true."""
    texts = repr((job.texts(), job.matrix, job.machine, job.inputs, job.outputs))
    return bool(re.search(rf"(?i)\bneeds\W+{re.escape(name)}\W+outputs\b", texts))


class _Needs:
    """Of one leg, and of the jobs that call its workflow."""

    def __init__(self, walked: WalkedLeg, site: Site, progress: Progress) -> None:
        self._leg, self._site, self._progress = walked.leg, site, progress
        self._downloads = any(part.task.action == DOWNLOAD for part in walked.parts)
        jobs = {job.key: (each, job) for each in site.pipeline.workflows for job in each.jobs}
        self._chain = [*(jobs[key] for key in self._leg.calls), (self._leg.workflow, self._leg.job)]
        self._outputs: dict[str, Value] = {}
        self.handed: dict[str, Handed] = {}  # by the name of each job
        self.runs = 0

    def _legs(self, top: Job, ids: Sequence[str]) -> list[Leg]:
        """Those of the job at the end of that way, or of the workflow that it calls."""
        found = legs_of(self._site.pipeline, self._chain[0][0], top, self._outputs)
        legs = (each for each in found if isinstance(each, Leg) and each.event == self._leg.event)
        return [leg for leg in legs if (*leg.callers, leg.job.id)[: len(ids)] == tuple(ids)]

    def _run(self, legs: Sequence[Leg], for_outputs: bool) -> None:
        """The one that fits this machine best stands for them all."""
        site = self._site
        walked = next(walked_legs(legs, Stage(site.root), site.is_online))
        uploads = self._downloads and any(part.task.action == UPLOAD for part in walked.parts)
        if not walked.leg.is_linux or walked.leg.false_condition or not (uploads or for_outputs):
            return
        if walked.leg.place not in site.handed:
            with open_job(walked, site, self._progress) as job:
                job.run({})
            self.runs += job.runs
        handed = site.handed[walked.leg.place]
        self.handed[walked.leg.job_name] = handed._replace(has_other_legs=len(legs) > 1)

    def _outputs_of(self, legs: Sequence[Leg], name: str) -> Value:
        """A called workflow's are made of those of its jobs."""
        if name in self.handed:
            return dict(self.handed[name].outputs)
        own = {leg.job.id: leg for leg in legs if "/".join(leg.callers) == name}
        if not own or any(leg.job_name not in self.handed for leg in own.values()):
            return Unknown(f"the outputs of {name}")
        jobs: Value = {
            id: {"outputs": dict(self.handed[leg.job_name].outputs)} for id, leg in own.items()
        }
        leg = next(iter(own.values()))
        templates = leg.templates(Runner(self._site.root)).with_contexts(jobs=jobs)
        declared = mapping_at(leg.workflow.filters(CALL), "outputs")
        return {
            k: templates.filled(text_at(mapping_at(declared, k), "value")).value for k in declared
        }

    def _run_those_of(self, depth: int, workflow: Workflow, job: Job) -> None:
        jobs = in_order(workflow)
        above = ancestors(jobs)[job.id]
        for other in (other for other in jobs if other.id in above):
            ids, for_outputs = (*self._leg.callers[:depth], other.id), _reads_outputs(job, other.id)
            if not (for_outputs or self._downloads):
                continue
            legs = self._legs(self._chain[0][1] if depth else other, ids)
            for name in dict.fromkeys(leg.job_name for leg in legs):
                self._run([leg for leg in legs if leg.job_name == name], for_outputs)
            self._outputs["/".join(ids).lower()] = self._outputs_of(legs, "/".join(ids))

    def leg(self) -> Leg:
        """With their outputs, and with the row and the inputs that come of those."""
        leg = self._leg
        for depth, (workflow, job) in enumerate(self._chain):
            self._run_those_of(depth, workflow, job)
        if not self._outputs:
            return leg
        legs = self._legs(self._chain[0][1], (*leg.callers, leg.job.id))
        legs = [
            each for each in legs if each.is_linux and each.values.items() >= leg.values.items()
        ]
        if not legs:
            raise UnearnedError("with the outputs that its `needs` gave here, it has no Linux leg")
        best = next(walked_legs(legs, Stage(self._site.root), self._site.is_online)).leg
        return leg._replace(inputs=best.inputs, row=best.row, rows=best.rows, outputs=best.outputs)


@contextmanager
def open_job(
    walked: WalkedLeg, site: Site, progress: Progress, files: Mapping[str, bytes] = {}
) -> Iterator[JobRun]:
    """It has yet to run. `files` take the place of the checkout's from its start."""
    needs = _Needs(walked, site, progress)
    leg = needs.leg()
    with open_workspace(site.runs_in, progress) as workspace:
        workspace.replace_files(files)
        job = JobRun(walked, leg, needs.handed, site, workspace, progress)
        job.runs += needs.runs
        yield job
