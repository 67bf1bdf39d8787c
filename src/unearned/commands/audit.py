"""`unearned audit`."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from unearned.checks.audit.preview import audit_plan
from unearned.checks.audit.result import AuditReport
from unearned.checks.audit.work import Options, find_audit, work_of
from unearned.commands import console
from unearned.commands.outputs import Outputs, require_no_result_files
from unearned.errors import ExitCode, Interrupted, UnearnedError
from unearned.report.checks.audit_view import audit_blocks
from unearned.report.checks.plan_view import audit_plan_blocks
from unearned.report.writers import Result, View
from unearned.system.deadline import Deadline
from unearned.system.paths import report_first
from unearned.system.progress import Progress

_PLAN_SECONDS = 4  # so that it ends within 5, with its start and its report


@report_first()
def run_and_report(
    kind: str, run: Callable[[Progress], AuditReport], view: View, outputs: Outputs
) -> ExitCode:
    try:
        with console.progress() as progress:
            report = run(progress)
    except Interrupted as interrupt:
        outputs.write(Result(kind, interrupt.report, view))
        raise
    outcomes = report.outcomes()
    outputs.write(Result(kind, report, view, outputs.drift(outcomes, report.expects)))
    if not report.is_out_of_time:
        outputs.remember(outcomes)
    elif outputs.updates:
        console.tell("the time ran out, so the baseline was left alone")
    if report.no_sandbox and not outputs.shows_the_report:
        console.tell(report.no_sandbox)
    return report.exit_code


def main(args: Namespace) -> ExitCode:
    if args.budget is not None and not 0 < args.budget < float("inf"):
        raise UnearnedError(f"--budget must be a positive number of seconds, not {args.budget}")
    deadline = Deadline(args.budget or (_PLAN_SECONDS if args.plan else None))
    root, file = (
        find_audit() if args.file is None else (str(Path(args.file).parent), Path(args.file))
    )
    options = Options(args.only or (), args.online, args.sandbox, args.fail_undecided)
    if args.since is not None:
        from unearned.commands import since

        return since.main(args, root, options, deadline)
    work = work_of(
        root,
        file,
        options._replace(plays=True, accidents=args.accidents, patch=args.patch),
        deadline,
    )
    if args.patch is not None and not work.is_live:
        raise UnearnedError(
            f"--patch repairs the workflows, and {file} holds only checks of your own. Put "
            "`live = true` at its top"
        )
    if args.plan:
        require_no_result_files(args)
    outputs = Outputs(args, work.inputs())
    if args.plan:
        plan = audit_plan(work, deadline)
        outputs.write(Result("audit-plan", plan, partial(audit_plan_blocks, verbose=args.verbose)))
        return plan.exit_code
    from unearned.checks.audit.auditor import audit  # a plan should not wait for all its modules

    view = partial(audit_blocks, verbose=args.verbose)
    return run_and_report("audit", partial(audit, work, deadline=deadline), view, outputs)
