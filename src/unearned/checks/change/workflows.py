"""What the change did to the workflows that needs no real tool: gates, filters, lost exit codes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from unearned.checks.audit.pipeline import whole_logic
from unearned.checks.change.blame import likeliest
from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import Hunk
from unearned.checks.change.sides import Side
from unearned.checks.ci.github.contexts import PUSH
from unearned.checks.ci.github.play.filters import filters_before_a_merge
from unearned.checks.ci.github.play.steps import Stage
from unearned.checks.ci.model import JobKey
from unearned.checks.gates.parts import Parts
from unearned.checks.gates.paths import Guarded, Paths
from unearned.checks.guards.stand_ins import StandIns
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.tools import Tool
from unearned.checks.model import causes
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding
from unearned.checks.model.location import Location
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import Verdict
from unearned.system.shell.quoting import program


def _guarded(side: Side) -> Guarded:
    """By what the checks read."""
    found: dict[JobKey, list[tuple[str, Duty]]] = {}
    for green in side.green:
        assert green.check.walked
        files = found.setdefault(green.check.walked.leg.job.key, [])
        for source in (each for each in side.sources if each.path in green.read):
            files += ((source.name, d) for d in green.own_duties & {Duty.TEST, *source.duties})
    return found


def _findings(side: Side, checks: Sequence[LiveCheck]) -> list[Finding]:
    """The exit codes of those checks are tried with stand-ins."""
    pipeline, root = side.work.site.pipeline, side.work.root
    paths, guarded = Paths(Parts(pipeline, Stage(root))), _guarded(side)
    others = [each for workflow in pipeline.workflows for each in paths.findings(workflow, guarded)]
    with ExitStack() as stack:
        others += StandIns(root, stack).findings(checks if side.work.options.has_sandbox else ())
    return list(whole_logic(side.work, others).findings)


def _tools_of(check: LiveCheck, side: Side) -> set[Tool]:
    started = (each.seen.tools for each in side.green if each.check is check)
    named = Stage(side.work.root).checkers_of(check.task)
    return {tool for tool in (*named, *next(started, ())) if tool.checks}


def _runs_before_a_merge(check: LiveCheck) -> bool:
    leg = check.walked.leg if check.walked else None
    return not leg or leg.event != PUSH or bool(leg.calls or filters_before_a_merge(leg.workflow))


class Workflows:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._diff = comparison, comparison.diff
        self._base, self._head = comparison.base, comparison.head

    def _is_a_loss(self, finding: Finding) -> bool:
        """A new job or step that may fail takes nothing away."""
        base, head = self._base, self._head
        if finding.cause is causes.REFUSED:
            return bool(finding.location and self._diff.old_path(head.path_of(finding.location)))
        if finding.is_of_a_gate:
            return bool(base.work.logic.gates)
        before = [
            c for c in (*base.checks, *base.untried) if finding.job in (c.job, *c.job.split("/"))
        ]
        step = next((each for each in head.work.all_live if each.name == finding.about), None)
        if step is None:
            return bool(before)
        others = (c for c in head.checks if c is not step and c.job == step.job)
        tools = _tools_of(step, head).difference(*(_tools_of(check, head) for check in others))
        return any(c.identity == step.identity or tools & _tools_of(c, base) for c in before)

    def _hunk(self, finding: Finding, where: Location) -> Hunk:
        """The nearest to it, or else one of a file that it is about."""
        comparison, diff, line = self._comparison, self._diff, where.line
        for check in comparison.affected if finding.cause is causes.STATUS_LOST else ():
            hunk = likeliest(comparison.scope.hunks_about(check), (), check.check)
            if hunk and check.check.name == finding.about:
                return hunk
        own = list(diff.hunks_of(self._head.path_of(where)))
        own.sort(key=lambda hunk: (not hunk.touches(line, line), abs(hunk.line - line)))
        others = [hunk for path in (*finding.missing, *diff.files) for hunk in diff.hunks_of(path)]
        return [*own, *others][0]

    def _new_findings(self) -> Iterator[Finding]:
        """Counted by their causes, so that a job's new name makes no old one new."""
        scope, base, head = self._comparison.scope, self._base, self._head
        tried = {
            side: [c for c in side.work.live if scope.may_affect(c, side)] for side in (base, head)
        }
        now = _findings(head, tried[head])
        before = _findings(base, tried[base]) if now else []
        more = Counter(each.cause for each in now) - Counter(each.cause for each in before)
        known = {(each.check, each.cause) for each in before}
        for finding in now:
            is_new = more[finding.cause] and (finding.check, finding.cause) not in known
            if is_new and self._is_a_loss(finding):
                yield finding

    def _add(self, finding: Finding, where: Location) -> None:
        """Unless a defect has shown the same."""
        comparison, hunk = self._comparison, self._hunk(finding, where)
        shown = (each for each in comparison.findings if each.rejected_by and each.sets_exit_code)
        told = {each.about for each in shown}
        if comparison.has_found([hunk]) or finding.about in told:
            return
        if hunk.path != self._head.path_of(where) or not hunk.touches(where.line, where.line):
            where = self._diff.location(hunk)
        name = finding.job if finding.is_of_a_gate else finding.about or finding.job
        finding = finding._replace(check=name, location=where, verdict=Verdict.UNEARNED)
        comparison.findings.append(finding._replace(reproduce=f"{program()} audit --plan"))

    def _ask(self, check: LiveCheck, text: str) -> None:
        """About a check of the base."""
        comparison, diff = self._comparison, self._diff
        path = self._base.path_of(check.location)
        own = [hunk for each in diff.files.values() if each.old_path == path for hunk in each.hunks]
        started = [each for each in comparison.affected if each.check is check]
        hunks = list(comparison.scope.hunks_about(started[0])) if started else []
        hunk = likeliest(hunks or own, (), check)
        if hunk:
            comparison.ask(hunk, causes.GUARD_LOST, f"`{short_name(check.name)}` {text}")

    def _gone_from(self, check: LiveCheck, now: Sequence[LiveCheck]) -> list[str]:
        """Its tools that no check has now, and whose loss no defect could show."""
        was_tried = any(each.check is check for each in self._base.green)
        gone = _tools_of(check, self._base).difference(*(_tools_of(c, self._head) for c in now))
        names = sorted(tool.name for tool in gone if not (tool.defect and was_tried))
        is_gone = not was_tried and all(each.identity != check.identity for each in now)
        return names or ([check.task.action] if check.task.action and is_gone and not gone else [])

    def compare(self) -> None:
        for finding in self._new_findings():
            assert finding.location
            self._add(finding, finding.location)
        base, now = self._base, [*self._head.checks, *self._head.untried]
        for check in (each for each in (*base.checks, *base.untried) if each in base.work.live):
            gone = self._gone_from(check, now)
            if gone and self._comparison.scope.may_affect(check, base):
                self._ask(check, f"ran {' and '.join(gone)}, and no check does now.")
            twins = [each for each in now if each.identity == check.identity]
            if twins and _runs_before_a_merge(check) and not any(map(_runs_before_a_merge, twins)):
                self._ask(check, "ran before a merge, and now runs only after one.")
