"""`audit --since`: opens both sides, and asks each question of the checks that are affected."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from unearned.checks.audit.audit_file import AuditFile, audit_in, read_audit
from unearned.checks.audit.work import (
    Options,
    Work,
)
from unearned.checks.change import accepting
from unearned.checks.change.base import Base, base_of, files_at, messages_since
from unearned.checks.change.comparison import Comparison
from unearned.checks.change.diff import Diff
from unearned.checks.change.loosened import Loosened
from unearned.checks.change.lost_guards import LostGuards
from unearned.checks.change.matching import Tests
from unearned.checks.change.new_code import NewCode
from unearned.checks.change.other_tools import compare_other_tools, tell_what_was_not_shown
from unearned.checks.change.result import ChangeReport, Compared
from unearned.checks.change.sides import GreenCheck, Side
from unearned.checks.change.silenced import compare_marks, compare_settings
from unearned.checks.change.swaps import Swaps
from unearned.checks.change.weaker_tests import WeakerTests
from unearned.checks.change.workflows import Workflows
from unearned.checks.change.works import works_of
from unearned.checks.jobs.job import Site
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding
from unearned.checks.model.verdicts import NotAudited, Verdict
from unearned.errors import Interrupted
from unearned.system.deadline import Deadline
from unearned.system.paths import work_tree_of
from unearned.system.progress import Progress

_OWN_CHECK = "it is the audit file's own, and --since compares only those of the workflows"


def _most_telling(findings: list[Finding]) -> list[Finding]:
    """One for each line and name. A question gives way to a finding at its line."""
    wrong = {each.location for each in findings if each.sets_exit_code}
    kept: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda each: each.verdict.rank):
        if finding.sets_exit_code or finding.location not in wrong:
            kept.setdefault((finding.location, finding.text), finding)
    return list(kept.values())


class _Comparing:
    def __init__(
        self,
        root: str,
        file: Path | None,
        at: Base,
        options: Options,
        stack: ExitStack,
        progress: Progress,
    ) -> None:
        folder = stack.enter_context(files_at(root, at.commit))
        old_file = Path(folder, file.name) if file else audit_in(Path(folder))
        old_file = old_file if old_file and old_file.exists() else None
        file = file or audit_in(Path(root))
        before, now = (read_audit(each) if each else AuditFile() for each in (old_file, file))
        self._acceptances = list(accepting.in_files(before, now, str(file)))
        self._messages = messages_since(root, at)
        old, new = works_of(root, folder, old_file, options)

        def side(name: str, work: Work, site: Site, *words: str) -> Side:
            def replay_words(check: str) -> list[str]:
                return [*new.replay_words(check), *words]

            return Side(name, work, site, replay_words, stack, progress)

        site = old.site._replace(checkout=root)
        base = side("at the base", old, site._replace(commit=at.commit), "--at", at.short)
        self._mixed = side("with the base's workflows", old, site, "--workflows-at", at.short)
        diff = Diff(work_tree_of(root), work_tree_of(folder), at.commit)
        self._comparison = Comparison(at, diff, base, side("on the change", new, new.site))

    def _start(self) -> None:
        comparison = self._comparison
        base, head, scope = comparison.base, comparison.head, comparison.scope
        for side in (base, head):
            for check in (each for each in side.untried if scope.may_affect(each, side)):
                if side is head or scope.is_reworked(check, side):
                    side.leave(check, check.why_not, check.gap)
            for check in (each for each in side.checks if scope.may_affect(each, side)):
                is_a_check = check in side.work.live
                if is_a_check or scope.is_reworked(check, side):
                    side.start(check)
        comparison.affected = [check for check in base.green if scope.is_affected(check)]

    def run(self) -> None:
        comparison = self._comparison
        if not comparison.diff.files:
            return
        self._start()
        if comparison.affected:
            tests = Tests(comparison)
            swaps = Swaps(comparison, tests)
            lost, new = LostGuards(comparison, tests, swaps), NewCode(comparison, tests, swaps)
            for duty in Duty:
                new.judge(duty, lost.compare(duty, new.targets(duty)))
            compare_marks(comparison)
            for check in comparison.affected:
                compare_settings(comparison, check, self._mixed)
                loosened = Loosened(comparison, check)
                loosened.compare_floors()
                loosened.compare_rules()
                compare_other_tools(comparison, check)
            WeakerTests(comparison, tests, swaps).compare()
        Workflows(comparison).compare()
        for check in comparison.affected:
            tell_what_was_not_shown(comparison, check)

    def _affected(self) -> Iterator[Compared]:
        """A check of the change counts with the first one of the base whose place it has."""
        comparison, counted = self._comparison, set[GreenCheck]()
        for check in comparison.affected:
            twins = [each for each in comparison.scope.twins(check) if each not in counted]
            same = [each for each in twins if each.check.identity == check.check.identity]
            own = [check, *(same or twins[:1])]
            counted.update(own)
            yield Compared(check.check.name, sum(each.run_count for each in own))

    def so_far(self) -> ChangeReport:
        comparison = self._comparison
        base, head, diff = comparison.base, comparison.head, comparison.diff
        findings = _most_telling(comparison.findings)
        names = [name for finding in findings for name in accepting.names_of(finding)]
        acceptances = [*accepting.in_messages(self._messages, names), *self._acceptances]
        findings, acceptances = accepting.accepted(findings, acceptances)
        own = (
            NotAudited(each.name, None, _OWN_CHECK, Verdict.UNDECIDED) for each in base.work.listed
        )
        return ChangeReport(
            base=comparison.at,
            files=list(diff.files),
            found=max(len(base.work.live), len(head.work.live)),
            affected=list(self._affected()),
            findings=findings,
            lines={
                each.location: diff.lines_at(each.location) for each in findings if each.location
            },
            acceptances=acceptances,
            old_holes=len(comparison.old_holes),
            not_audited=[*base.gaps, *head.gaps, *own],
            is_unmeasured=bool(head.gaps) and not (base.checks or head.checks),
            runs=sum(side.run_count for side in (base, head, self._mixed)),
        )


def compare(
    root: str,
    file: Path | None,
    ref: str | None,
    options: Options,
    progress: Progress,
    deadline: Deadline,
) -> ChangeReport:
    """Ctrl-C raises `Interrupted`, with all that was learnt."""
    at = base_of(root, ref)
    with ExitStack() as stack:
        comparing = _Comparing(root, file, at, options._replace(plays=True), stack, progress)
        try:
            with deadline.watched():
                comparing.run()
        except KeyboardInterrupt:
            if not deadline.has_passed:
                raise Interrupted(comparing.so_far()._replace(is_interrupted=True)) from None
        return comparing.so_far()._replace(is_out_of_time=deadline.has_passed)
