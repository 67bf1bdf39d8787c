"""`unearned --run`."""

from argparse import Namespace
from functools import partial

from unearned.bench.registry import matching, usable_checks
from unearned.bench.runner import TIMEOUT, execute, make_plan
from unearned.commands import console
from unearned.commands.listing import files_read, selection_of, suites_of
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, Interrupted, UnearnedError
from unearned.history.drift import gate_of
from unearned.protocol import Outcome, OutcomeKind
from unearned.report.bench.run_view import run_blocks
from unearned.report.writers import Result


def main(args: Namespace) -> ExitCode:
    suites, selection = suites_of(args), selection_of(args)
    timeout = TIMEOUT if args.timeout is None else args.timeout
    specs, jobs = args.subject or ["stdlib"], args.jobs or 0
    show, columns = args.show or 0, args.column or ()
    planned = partial(make_plan, suites, specs, selection, args.limit, jobs, timeout, show, columns)
    plan = planned()
    names = [subject.name for subject in plan.subjects]
    outputs = Outputs(args, files_read(args, plan.suites, plan.subjects))
    if outputs.updates and len(set(names)) < len(names):
        raise UnearnedError(
            "a baseline has one row for each subject name, and two subjects here share theirs. "
            "Update it with one of them"
        )
    if args.fail_on_worse:
        outputs.require_a_baseline("--fail-on-worse")
    view = partial(run_blocks, verbose=bool(args.verbose or selection.select or show))
    asked = matching(suites, selection) if selection.only_available else plan.suites
    if args.fetch:
        from unearned.bench.artifacts.fetch import TIMEOUT as FETCH_TIMEOUT
        from unearned.commands.fetch import fetch_for

        wanted = [suite for suite in asked if any(usable_checks(suite, s) for s in plan.subjects)]
        console.tell(f"files: {fetch_for(wanted, min(timeout, FETCH_TIMEOUT))[0]}")
        plan = planned()  # more may be available now

    try:
        with console.progress(in_a_log=True) as progress, console.plugins_muted():
            report = execute(plan, progress)
    except Interrupted as interrupt:
        outputs.write(Result("run", interrupt.report, view))
        raise

    def expected(stored: Outcome) -> bool:
        """Whether this run should have had the row: it was asked for, or its suite is no more."""
        if stored.kind is not OutcomeKind.SUITE or stored.subject not in names:
            return False
        if any(suite.name == stored.suite for suite in suites):
            return not selection.sample and any(suite.name == stored.suite for suite in asked)
        return not selection.narrowed

    drift = outputs.drift(report.outcomes, expected)
    gate = gate_of(drift) if args.fail_on_worse else None
    report = report._replace(gate=gate.code) if gate else report
    outputs.write(Result("run", report, view, drift))
    if gate:
        console.tell(f"--fail-on-worse: {gate.reason}")
    if report.gate is ExitCode.OK or drift is None:
        outputs.remember(report.outcomes)
    elif outputs.updates:  # or the next run would pass
        console.tell("the baseline was left alone. To accept this, leave out --fail-on-worse")
    return report.exit_code
