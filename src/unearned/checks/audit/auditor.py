"""`audit` and `map`: run the checks of a pipeline."""

from contextlib import closing
from itertools import chain

from unearned.checks.audit.listed import ListedAudit
from unearned.checks.audit.live.running import LiveAudit
from unearned.checks.audit.logic.reporting import whole_logic
from unearned.checks.audit.mapping import map_of
from unearned.checks.audit.result import LABEL, AuditReport
from unearned.checks.audit.work import Work
from unearned.checks.isolation.trees import chosen_way
from unearned.checks.model.result import ScoreReport
from unearned.checks.probe.map.mapper import Mapper
from unearned.checks.probe.map.sources import sources_in
from unearned.errors import Interrupted
from unearned.system.progress import Progress


def audit(work: Work, progress: Progress) -> AuditReport:
    """Ctrl-C raises `Interrupted`, with the checks that had finished."""
    chosen_way()  # a mistake in it is the user's, and not each check's
    reports: list[ScoreReport] = []
    only_maps = work.options.only_maps
    has_map = work.is_live or only_maps
    sources = sources_in(work.root) if has_map else []
    mapper = Mapper(work.root, sources, is_alone=len(work.names) == 1)
    listed = ListedAudit(work, mapper if has_map else None, progress)
    live = LiveAudit(work, mapper, progress)

    def so_far() -> AuditReport:
        found = map_of(work, mapper) if has_map else None
        return AuditReport(
            path=work.path,
            checks=reports,
            not_run=[name for name in work.names if name not in listed.done | live.done],
            not_selected=work.not_selected,
            is_live=work.is_live,
            not_audited=[*listed.not_audited, *live.not_audited],
            jobs=live.jobs,
            no_sandbox=live.no_sandbox,
            map=found,
            is_only_a_map=only_maps,
            logic=whole_logic(work, found) if work.options.plays else work.logic,
        )

    try:
        with closing(live.reports()) as live_reports:  # so that a job's scratch files go at once
            for report in chain(listed.reports(), live_reports):
                reports.append(report._replace(label=LABEL))
    except KeyboardInterrupt:
        raise Interrupted(so_far()) from None
    return so_far()
