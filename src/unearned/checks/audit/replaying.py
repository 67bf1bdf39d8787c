"""Comes to one live check by itself, after a set-up of its own: to repeat or to vary a run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from unearned.checks.audit.work import Work
from unearned.checks.isolation.sandbox.workspace import open_workspace
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.jobs.job import JobRun
from unearned.checks.jobs.plan.checks import LiveCheck, by_leg
from unearned.checks.jobs.replay import replay_in
from unearned.checks.jobs.sealing import Sealed
from unearned.errors import UnearnedError
from unearned.system.processes import Reader
from unearned.system.progress import Progress


def replay_words(work: Work, name: str) -> list[str]:
    words = [f"--check={name}"] if name.startswith("-") else ["--check", name]
    if work.file:
        words += ["--file", str(work.file)]
    elif work.root != ".":
        words += ["--in", work.root]
    return [*words, "--online"] if work.options.is_online else words


@contextmanager
def at_check(
    work: Work, check: LiveCheck, progress: Progress, files: Mapping[str, bytes] | None = None
) -> Iterator[tuple[Sealed, JobRun]]:
    """`files` take the place of the checkout's from the job's start."""
    reason = check.why_not or "it has `continue-on-error`, which needs no run to be seen"
    for walked, checks in by_leg([check]):
        with open_workspace(work.root, progress) as space:
            space.replace_files(files or {})
            job = JobRun(walked, work.root, space, work.options.is_online, progress)
            _, settings, reason = next(job.reaching(checks, work.skipped))
            if settings:
                settings, words = settings._replace(name=check.name), replay_words(work, check.name)
                yield Sealed(space, work.with_options(settings), words, progress), job
                return
    raise UnearnedError(f"{check.name} is not run, because {reason}")


def replay_check(
    work: Work,
    scenario: Scenario,
    timeout: float | None,
    reader: Reader,
    progress: Progress,
) -> tuple[Run, list[str]]:
    if len(work.live) != 1:
        raise UnearnedError("--check needs the name of one check of the workflows")
    with at_check(work, work.live[0], progress) as (step, job):
        step = step._replace(settings=step.settings._replace(timeout=timeout))
        run, notes = replay_in(step.first_runs(), scenario, reader)
        return run, [*job.notes, *notes]
