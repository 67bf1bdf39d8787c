"""`map --step`: the map of steps that the command line gives."""

from collections.abc import Mapping, Sequence

from unearned.checks.audit.live.doubts import untried
from unearned.checks.audit.live.reasons import how_it_failed
from unearned.checks.audit.logic.result import NotAudited
from unearned.checks.audit.mapping import Acceptance, map_plainly, with_acceptances
from unearned.checks.audit.result import AuditReport
from unearned.checks.audit.sealing import Sealed, map_sealed
from unearned.checks.isolation.sandbox.workspace import open_workspace
from unearned.checks.isolation.scenario import NoSandbox
from unearned.checks.model.settings import StepSettings
from unearned.checks.probe.map.checking import Tried
from unearned.checks.probe.map.mapper import Doubts, Mapper
from unearned.checks.probe.map.sources import sources_in
from unearned.errors import Interrupted, UnearnedError
from unearned.system.progress import Progress


def _tried(mapper: Mapper, step: StepSettings, is_online: bool, progress: Progress) -> Tried:
    if not (is_online and step.sandbox):
        return map_plainly(mapper, step, progress)
    with open_workspace(step.folder, progress) as space:
        # `replay --sandbox` has no network, so the commands that repeat a miss go without it.
        return map_sealed(Sealed(space, step._replace(sandbox=False), True, (), progress), mapper)


def map_steps(
    root: str,
    steps: Sequence[StepSettings],
    accept: Mapping[str, str],
    is_online: bool,
    progress: Progress,
) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with the steps that had finished."""
    mapper, waiting = Mapper(root, sources_in(root), is_alone=len(steps) == 1), list(steps)
    red: list[NotAudited] = []

    def so_far() -> AuditReport:
        others = (step for step in steps if step.name not in mapper.names)
        covers = (c for s in others for c in untried(s.name, s.step, ".", root, mapper.sources))
        found = with_acceptances(
            mapper.result(covers), (Acceptance(*each) for each in accept.items())
        )
        left = [step.name for step in waiting]
        found = found._replace(stale_acceptances=())  # they may be for the workflows' checks
        return AuditReport(root, (), left, not_audited=red, map=found, is_only_a_map=True)

    try:
        for step in steps:
            tried = _tried(mapper, step, is_online, progress)
            mapper.add(step.name, None, tried, Doubts())
            waiting.remove(step)
            if not tried.passed:
                hint = ". It had no network: if it needs it, add --online"
                reason = how_it_failed(tried.healthy) + (
                    hint if step.sandbox and not is_online else ""
                )
                red.append(NotAudited(step.name, None, reason))
    except NoSandbox as error:
        raise UnearnedError(
            f"{error}. Or add --no-sandbox, if the steps are safe to repeat"
        ) from None
    except KeyboardInterrupt:
        raise Interrupted(so_far()._replace(is_interrupted=True)) from None
    return so_far()
