"""What every question about a change works with, and the proof that each finding must have."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from unearned.checks.change.base import Base
from unearned.checks.change.diff import Diff, Hunk
from unearned.checks.change.scope import Scope, covers_of
from unearned.checks.change.sides import GreenCheck, Side
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.planting import Source
from unearned.checks.model import causes
from unearned.checks.model.causes import Cause
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import Verdict

Planted = Callable[[GreenCheck], Scenario]  # one defect, as a check of that side is given it


class Proof(NamedTuple):
    reproduce: str | None = None  # the command that shows what the change does with the defect
    doubt: str = ""  # why it may be meant, or CI may catch it all the same
    rejected_by: str | None = None  # the command that shows the defect rejected
    check: str = ""  # the name of the one that it is about


class Comparison:
    def __init__(self, at: Base, diff: Diff, base: Side, head: Side) -> None:
        self.at, self.diff, self.base, self.head = at, diff, base, head
        self.scope = Scope(diff, base, head)
        self.affected: list[GreenCheck] = []  # of the base
        self.findings: list[Finding] = []  # with the questions
        self.old_holes: set[tuple[Duty, str]] = set()  # where the base passes a defect too

    def _may_do(self, check: LiveCheck, duty: Duty | None, sources: Sequence[Source]) -> bool:
        if duty is None:
            return self.scope.may_affect(check, self.head)
        covers = covers_of(check, self.head)
        return any(cover.may_cover(source, duty) for cover in covers for source in sources)

    def of_the_change(self, duty: Duty | None, sources: Sequence[Source] = ()) -> list[GreenCheck]:
        """All its checks that may reject a defect of that duty there, or with `None` any."""
        every = self.head.every_green(lambda check: self._may_do(check, duty, sources))
        return [each for each in every if duty is None or duty in each.duties]

    def _doubt(
        self, checks: Sequence[GreenCheck], duty: Duty | None, sources: Sequence[Source]
    ) -> str:
        for each in checks:
            shards = each.doubts.shards if duty is Duty.TEST else ""
            if doubt := each.doubts.handed_on or each.doubts.rows or shards:
                return f"`{each.name}` {doubt}."
        for check in self.head.untried:
            is_new = self.scope.is_reworked(check, self.head)
            if is_new if duty is None else self._may_do(check, duty, sources):
                return f"`{short_name(check.name)}` may catch it, and could not be run here."
        return ""

    def is_newly_red(self, duty: Duty | None, sources: Sequence[Source]) -> bool:
        """Whether the change has turned a check of that duty red. CI then passes nothing."""
        were_red = {check.identity for check in self.base.untried}
        red = (c for c in self.head.untried if not c.why_not and c.identity not in were_red)
        return any(self._may_do(check, duty, sources) for check in red)

    def passes(
        self, planted: Planted, what: str, duty: Duty | None, sources: Sequence[Source] = ()
    ) -> Proof | None:
        """Twice. `None` if the change's CI rejects it, or gives no answer."""
        checks = self.of_the_change(duty, sources)
        if self.is_newly_red(duty, sources):
            return None
        scenarios = {check: planted(check) for check in checks}
        checks = [c for c in checks if c.seen.plain_paths.issuperset(scenarios[c].defect_files)]
        checks.sort(key=lambda check: check.read.isdisjoint(scenarios[check].defect_files))
        for again in (False, True):
            for check in checks:
                run = check.run(scenarios[check], what, again)
                if run.is_stale:
                    check.leave(f"it gave no answer with {what}")
                elif again and run.attempt.rejected:
                    check.leave(f"it passed {what} once, and not twice")
                if run.is_stale or not run.passed:
                    return None
        reproduce = checks[0].command(scenarios[checks[0]]) if checks else None
        return Proof(reproduce, self._doubt(checks, duty, sources))

    def loss(
        self,
        check: GreenCheck,
        rejected: Scenario,
        planted: Planted,
        what: str,
        duty: Duty | None,
        sources: Sequence[Source] = (),
    ) -> Proof | None:
        """If the change passes a defect, and `check` rejects it as the base has it."""
        proof = self.passes(planted, what, duty, sources)
        if proof is None or not check.rejects(rejected, what):
            return None
        command = check.command(rejected)
        return Proof(proof.reproduce or command, proof.doubt, command, check.check.name)

    def found(
        self,
        name: str,
        hunk: Hunk,
        cause: Cause,
        text: str,
        proof: Proof,
        subjects: Sequence[str] = (),
    ) -> None:
        """With a doubt, it is a question. The `subjects` are the files and tests that it is of."""
        if proof.doubt and cause is causes.GUARD_LOST:
            cause = causes.GUARD_IN_DOUBT
        finding = Finding(
            check=name,
            location=self.diff.location(hunk),
            cause=cause,
            text=f"{text} {proof.doubt}".strip(),
            verdict=Verdict.UNDECIDED if proof.doubt else Verdict.UNEARNED,
            sets_exit_code=not proof.doubt,
            cases=subjects,
            reproduce=proof.reproduce,
            about=proof.check,
            rejected_by=proof.rejected_by,
        )
        self.findings.append(finding)

    def ask(self, hunk: Hunk, cause: Cause, text: str) -> None:
        """About what no run has shown."""
        self.found(hunk.path, hunk, cause, "", Proof(doubt=text))

    def has_found(self, hunks: Iterable[Hunk]) -> bool:
        places = set(map(self.diff.location, hunks))
        return any(each.location in places and each.sets_exit_code for each in self.findings)
