"""`unearned selftest`: holds the harness to its own rule, with real processes and any data."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from unearned.bench.decision import Decision, decide
from unearned.bench.declarations import Suite
from unearned.bench.headlines import OPENING_PAIRS, PAIRS
from unearned.bench.registry import selected
from unearned.bench.runner import Plan, execute
from unearned.bench.subjects.presets import CHEATS, DEGENERATES, Cheat
from unearned.bench.suites import BUILT_IN
from unearned.checks.accidents.prober import probe
from unearned.checks.model.result import ScoreReport
from unearned.checks.score import reference
from unearned.checks.score.families import CORE
from unearned.checks.score.scorer import score
from unearned.commands import console
from unearned.commands.listing import selection_of, suites_of
from unearned.errors import ExitCode, NoSandbox
from unearned.protocol import Outcome
from unearned.report.render.blocks import Paragraph, Table
from unearned.system.progress import Progress

_WORDS = {True: "ok", False: "FAILED", None: "not tried"}
_STEPS = (
    "grep -r banned src || true",
    "if grep -r banned src; then exit 1; fi",
    'text=$(cat src/*); test -n "$text"; ! grep banned <<<"$text"',
)


class Proof(NamedTuple):
    """`holds` is `None` for what could not be tried."""

    holds: bool | None
    claim: str
    seen: str = ""


def _reference(*arguments: str) -> str:
    return shlex.join([sys.executable, "-I", "-S", reference.__file__, *arguments]) + " {input}"


def _seen(report: ScoreReport) -> str:
    return report.verdict if report.refusals else f"{report.unearned} of {report.n} unearned"


def _scored(claim: str, command: str, holds: Callable[[int | None], bool], *families: str) -> Proof:
    report = score(claim, command, families=families)
    return Proof(holds(report.unearned), claim, _seen(report))


def verifier_proofs() -> Iterator[Proof]:
    commands = {"always-pass": "true", "always-fail": "false", "missing": "/nonexistent/verifier"}
    for kind, command in commands.items():
        yield _scored(f"the {kind} check gets no score", command, lambda found: found is None)
    for family in CORE:
        claim = f"a sound {family} check scores 0"
        yield _scored(claim, _reference(family), lambda found: found == 0, family)
    vacuous = _reference("--without", "has_nodes", "graph")
    yield _scored("a check that passes an empty graph is caught", vacuous, bool)


def probe_proofs() -> Iterator[Proof]:
    defect = "echo banned >> src/words.txt"
    with TemporaryDirectory() as folder:
        Path(folder, "src").mkdir()
        Path(folder, "src/words.txt").write_text("allowed\n", encoding="ascii")
        try:
            blind, careless, careful = (probe(s, folder=folder, defects=defect) for s in _STEPS)
        except NoSandbox as error:
            yield Proof(None, "a probe needs the sandbox", f"{error.cause}. {error.fix}")
            return
    yield Proof(
        blind.cannot_fail and blind.n is None, "a step that cannot fail gets no score", _seen(blind)
    )
    yield Proof(bool(careless.unearned), "a step that hides an error is caught", _seen(careless))
    yield Proof(careful.unearned == 0, "a sound step scores 0", _seen(careful))


def unbeatable(outcome: Outcome) -> bool:
    """Whether no subject could do better on any of the directed measurements."""
    shortfalls = [each.shortfall for each in outcome.measurements if each.shortfall is not None]
    return bool(shortfalls) and not any(shortfalls)


def suite_proofs(suites: Sequence[Suite], progress: Progress) -> Iterator[Proof]:
    directed = [suite for suite in suites if any(check.better for check in suite.checks)]
    outcomes = execute(Plan(suites, directed, DEGENERATES), progress).outcomes
    untried = []
    for suite in directed:
        own = [outcome for outcome in outcomes if outcome.suite == suite.name]
        faults = [f"{each.subject} cannot be beaten" for each in own if unbeatable(each)]
        faults += dict.fromkeys(str(each.reason) for each in own if each.status == "ERROR")
        if faults or any(each.status == "OK" for each in own):
            yield Proof(not faults, f"no degenerate subject wins {suite.name}", "; ".join(faults))
        else:
            untried.append(suite.name)
    if untried:
        yield Proof(None, f"{len(untried)} suites have no data here", ", ".join(untried))


def _losses(cheat: Cheat, decision: Decision) -> list[str]:
    """The figures of its use on which it is behind the sound tool."""
    cells = {row.spec: row.cells for row in decision.rows}
    own, sound = (cells.get(each.spec, ()) for each in (cheat.subject, cheat.sound))
    losses = []
    for column, ours, theirs in zip(decision.columns, own, sound, strict=False):
        if column.use == cheat.use and ours and theirs and ours.measurement and theirs.measurement:
            count, better = ours.measurement.surely_right, theirs.measurement.surely_right
            if count < better:
                losses.append(f"{column.headline.title} {count:,} against {better:,}")
    return losses


def cheat_proofs(progress: Progress) -> Iterator[Proof]:
    """On the table that a report opens with. A tie shows nothing if some of its data is absent."""
    for use, group in groupby(CHEATS, lambda cheat: cheat.use):
        cheats = list(group)
        names = {headline.suite for pair in PAIRS[use][: OPENING_PAIRS[use]] for headline in pair}
        suites = [suite for suite in BUILT_IN if suite.name in names]
        subjects = {each.spec: each for cheat in cheats for each in (cheat.subject, cheat.sound)}
        outcomes = execute(Plan(BUILT_IN, suites, list(subjects.values())), progress).outcomes
        decision = decide(suites, outcomes, asked=())
        lacking = {each.suite for each in outcomes if each.remedy in ("fetch", "supply", "repair")}
        for cheat in cheats:
            claim, losses = f"for {use}, a tool that {cheat.habit} loses", _losses(cheat, decision)
            if lacking and not losses:
                yield Proof(None, claim, f"no data for {', '.join(sorted(lacking))}")
            else:
                yield Proof(bool(losses), claim, "; ".join(losses))


def main(args: Namespace) -> ExitCode:
    suites = selected(suites_of(args), selection_of(args)._replace(include_introspective=True))
    with console.progress(in_a_log=True) as progress:
        proofs = [*verifier_proofs(), *probe_proofs(), *suite_proofs(suites, progress)]
        proofs += cheat_proofs(progress)
    results = [proof.holds for proof in proofs]
    rows = [
        (_WORDS[proof.holds], ": ".join(filter(None, (proof.claim, proof.seen))))
        for proof in proofs
    ]
    code = ExitCode.FAILED if False in results else ExitCode.OK
    summary = f"{results.count(True)} checks hold, {results.count(False)} failed."
    if None in results:
        summary += f" Not tried: {results.count(None)}."
    if None in results and args.strict:
        summary += " Under --strict, that is no pass."
        code = code or ExitCode.NO_RESULT
    console.show([Table((), rows), Paragraph("", summary, "bad" if code else "good")])
    return code
