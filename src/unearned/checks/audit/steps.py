"""`map --step`: the map of steps that the command line gives."""

from collections.abc import Mapping, Sequence

from unearned.checks.audit.mapping import Acceptance, map_plainly, with_acceptances
from unearned.checks.audit.reasons import how_it_failed
from unearned.checks.audit.result import AuditReport
from unearned.checks.guards.map.doubts import untried
from unearned.checks.guards.map.mapper import Doubts, Mapper
from unearned.checks.guards.map.sources import sources_in
from unearned.checks.model.exits import NotAudited
from unearned.checks.model.settings import StepSettings
from unearned.errors import Interrupted
from unearned.system.progress import Progress


def map_steps(
    root: str,
    steps: Sequence[StepSettings],
    accept: Mapping[str, str],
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
            tried = map_plainly(mapper, step, progress)
            mapper.add(step.name, None, tried, Doubts())
            waiting.remove(step)
            if not tried.passed:
                hint = ". It had no network: if it needs it, add --online"
                reason = how_it_failed(tried.healthy)
                reason += hint if step.sandbox and not step.online else ""
                red.append(NotAudited(step.name, None, reason))
    except KeyboardInterrupt:
        raise Interrupted(so_far()._replace(is_interrupted=True)) from None
    return so_far()
