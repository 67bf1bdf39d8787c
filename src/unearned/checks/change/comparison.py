"""What every question about a change works with, and the proof that each finding must have."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from unearned.checks.change.base import Base
from unearned.checks.change.diff import Diff, Hunk
from unearned.checks.change.scope import Scope, covers_of
from unearned.checks.change.sides import GreenCheck, Side
from unearned.checks.isolation.scenario import Scenario
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.checks.knowledge.planting import Source
from unearned.checks.model.causes import Cause
from unearned.checks.model.duties import Duty
from unearned.checks.model.findings import Finding
from unearned.checks.model.settings import short_name
from unearned.checks.model.verdicts import Verdict

Planted = Callable[[GreenCheck], Scenario]  # one defect, as a check of that side is given it
_HIDES_A_FAILURE = re.compile(r"\||continue-on-error|set \+e|exit.(0|zero)|; *true|^\t-|\bif: ")
_LEAVES_OUT = re.compile(r"(?i)ignore|exclude|skip|select|include|paths|files|\s-[km]\s")


class Proof(NamedTuple):
    """The change's checks are green on a defect, twice."""

    reproduce: str | None  # `None` if the change has no check for it at all
    doubt: str = ""  # why CI may catch it all the same


def likeliest(hunks: Iterable[Hunk], names: Sequence[str], check: LiveCheck) -> Hunk | None:
    """To have cost a check its guard of those files or tests. This only places a finding."""
    words = {word for name in names for word in re.split(r"[/:]+|\.\w+$", name) if len(word) > 2}
    commands = {line.strip() for line in check.task.script.split("\n")} - {""}
    programs = {command.split()[0] for command in commands}

    def weight(hunk: Hunk) -> tuple[bool, int, bool, bool]:
        old, new = set(re.findall(r"[\w-]+", "\n".join(hunk.old))), "\n".join(hunk.new)
        differing = old.symmetric_difference(re.findall(r"[\w-]+", new))
        hides = any(_HIDES_A_FAILURE.search(line) for line in hunk.new)
        is_its_step = any(command in line for command in commands for line in hunk.old)
        signs = hides + is_its_step + bool(_LEAVES_OUT.search(hunk.text)) + bool(words & differing)
        distance = abs(hunk.old_line - check.location.line)
        is_near = (
            os.path.basename(hunk.path) == os.path.basename(check.location.file) and distance < 4
        )
        return signs + is_near > 0, signs + is_near, bool(programs & old), bool(hunk.old)

    return max(hunks, key=weight, default=None)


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

    def passes(
        self, planted: Planted, what: str, duty: Duty | None, sources: Sequence[Source] = ()
    ) -> Proof | None:
        """`None` if the change's CI rejects it, or gives no answer."""
        checks = self.of_the_change(duty, sources)
        scenarios = {check: planted(check) for check in checks}
        checks = [c for c in checks if c.seen.plain_paths.issuperset(scenarios[c].defect_files)]
        checks.sort(key=lambda check: check.read.isdisjoint(scenarios[check].defect_files))
        for again in (False, True):
            for check in checks:
                run = check.run(scenarios[check], what, again)
                if run.is_stale or not run.attempt.answered:
                    self.head.leave(check.check, f"it gave no answer with {what}")
                elif again and not run.passed:
                    self.head.leave(check.check, f"it passed {what} once, and not twice")
                if run.is_stale or not run.passed:
                    return None
        reproduce = checks[0].command(scenarios[checks[0]]) if checks else None
        return Proof(reproduce, self._doubt(checks, duty, sources))

    def rejects(self, side: Side, check: GreenCheck, scenario: Scenario, what: str) -> bool:
        """Twice, since a flaky red would accuse the change."""
        run = check.run(scenario, what)
        if run.attempt.rejected:
            run = check.run(scenario, what, again=True)
            if run.passed:
                side.leave(check.check, f"it rejected {what} once, and not twice")
        return run.attempt.rejected

    def found(
        self,
        name: str,
        hunk: Hunk,
        cause: Cause,
        text: str,
        proof: Proof,
        at_base: str | None = None,
        subjects: Sequence[str] = (),
        check: str = "",
    ) -> None:
        """With a doubt, it is a question."""
        finding = Finding(name, self.diff.location(hunk), cause, text, Verdict.UNEARNED)
        if proof.doubt:
            finding = finding._replace(
                text=f"{text} {proof.doubt}", verdict=Verdict.UNDECIDED, sets_exit_code=False
            )
        reproduce = proof.reproduce or at_base
        self.findings.append(
            finding._replace(reproduce=reproduce, at_base=at_base, cases=subjects, about=check)
        )

    def has_found(self, hunks: Iterable[Hunk]) -> bool:
        places = set(map(self.diff.location, hunks))
        return any(each.location in places and each.sets_exit_code for each in self.findings)
