"""A check that is red with today's packages may be green with those of its commit's day."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from unearned.checks.jobs.job import JobRun, Key, Site
from unearned.checks.jobs.needs import open_job
from unearned.checks.jobs.plan import versions
from unearned.checks.jobs.plan.choosing import WalkedLeg
from unearned.checks.model.attempt import ending_of
from unearned.system import git
from unearned.system.progress import Progress

Timeouts = Mapping[Key, float | None]


def _red(job: JobRun, checks: Timeouts) -> set[Key]:
    return {key for key in checks if key not in job.steps or not job.steps[key].run.passed}


def _may_be_for_a_new_release(job: JobRun, key: Key) -> bool:
    if key not in job.steps:
        return False
    first = [*job.failed_before(key), job.steps[key]][0]
    attempt = (first.first_run or first.run).attempt
    lacks = attempt.network or versions.missing_program(attempt.output, attempt.exit_code)
    installs = any(step.may_install for own, step in job.steps.items() if own <= key)
    installs |= any(each.is_installed for each in job.supplies.provided.values())
    return installs and attempt.rejected and not lacks


def _day_after_the_commit(site: Site) -> str:
    """Empty unless that day has come."""
    if seconds := git.time_of_commit(site.root):
        day = datetime.fromtimestamp(seconds, UTC).date() + timedelta(days=1)
        return day.isoformat() if day < datetime.now(UTC).date() else ""
    return ""


@contextmanager
def healthy_job(
    walked: WalkedLeg,
    site: Site,
    checks: Timeouts,
    progress: Progress,
    files: Mapping[str, bytes] = {},
) -> Iterator[JobRun]:
    """One that has had its healthy run."""
    with open_job(walked, site, progress, files) as job:
        job.run(checks)
        red = _red(job, checks)
        may_mend = site.is_online and any(_may_be_for_a_new_release(job, key) for key in red)
        if may_mend and (day := _day_after_the_commit(site)):
            older = site._replace(packages_before=day, handed=dict(site.handed))
            with open_job(walked, older, progress, files) as dated:
                dated.run(checks)
                job.runs = dated.runs = job.runs + dated.runs
                if (still_red := _red(dated, checks)) < red:
                    for key in sorted((red - still_red) & job.steps.keys()):
                        step = job.steps[key]
                        ending = ending_of((step.first_run or step.run).attempt)
                        dated.notes[f"With today's packages, `{step.task.name}` {ending}."] = ()
                    dated.notes[f"So it {dated.supplies.dating}."] = ()
                    site.handed.update(older.handed)
                    yield dated
                    return
        yield job
