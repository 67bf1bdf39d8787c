"""`replay --check`: one run of a live check, after the set-up of its job."""

from unearned.checks.audit.live.job import JobRun
from unearned.checks.audit.live.plan import by_leg
from unearned.checks.audit.sealing import fill_caches
from unearned.checks.audit.work import Work
from unearned.checks.isolation.sandbox.workspace import open_workspace
from unearned.checks.isolation.scenario import Run, Scenario
from unearned.checks.probe.replay import replay_in
from unearned.checks.probe.runs import Runs
from unearned.errors import UnearnedError
from unearned.system.processes import Reader
from unearned.system.progress import Progress


def replay_check(
    work: Work,
    scenario: Scenario,
    keeps_network: bool,
    timeout: float | None,
    reader: Reader,
    progress: Progress,
) -> tuple[Run, list[str]]:
    if len(work.live) != 1:
        raise UnearnedError("--check needs the name of one check of the workflows")
    reason = work.live[0].why_not or "it has `continue-on-error`, which needs no run to be seen"
    for walked, checks in by_leg(work.live):
        with open_workspace(work.root, progress) as space:
            job = JobRun(walked, work.root, space, work.options.is_online, progress)
            _, settings, reason, may_be_online = next(job.reaching(checks, work.skipped))
            if settings:
                settings = settings._replace(timeout=timeout)
                if may_be_online:
                    fill_caches(space, settings, progress)
                space.sandbox.is_online = may_be_online and keeps_network
                runs = Runs(space.trees(settings), settings, progress)
                run, notes = replay_in(runs, scenario, reader)
                return run, [*job.notes, *notes]
    raise UnearnedError(f"{work.live[0].name} is not run, because {reason}")
