"""Comes to one check by itself, in a job that is set up anew: to repeat or to vary a run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from unearned.checks.isolation.sandbox.workspace import open_workspace
from unearned.checks.jobs.job import JobRun, Site
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.runs import Runs, runs_within
from unearned.errors import UnearnedError
from unearned.system.progress import Progress


@contextmanager
def at_check(
    site: Site,
    check: LiveCheck,
    progress: Progress,
    timeout: float | None = None,
    files: Mapping[str, bytes] | None = None,
    replay_words: Sequence[str] = (),
) -> Iterator[tuple[Runs, JobRun]]:
    """`files` take the place of the checkout's from the job's start."""
    reason, key = (
        check.why_not or "it has `continue-on-error`, which needs no run to be seen",
        check.task.key,
    )
    for walked, _ in by_leg([check]):
        with open_workspace(site.root, progress) as space:
            space.replace_files(files or {})
            job = JobRun(walked, site, space, progress)
            job.run({key: timeout})
            if key in job.steps:
                settings = job.steps[key].settings._replace(name=check.name)
                yield runs_within(job, key, settings, replay_words, progress), job
                return
            reason = (
                job.left_out[key].why_not if key in job.left_out else "its job did not come to it"
            )
    raise UnearnedError(f"{check.name} is not run, because {reason}")
