"""`unearned audit`."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from unearned.checks.audit.audit_file import find_audit, read_audit, selected
from unearned.checks.audit.auditor import LABEL, audit
from unearned.commands import console
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, Interrupted
from unearned.report.checks.audit_view import audit_blocks
from unearned.report.writers import Result


def main(args: Namespace) -> ExitCode:
    path = find_audit() if args.file is None else Path(args.file)
    listed = read_audit(path, args.fail_undecided)
    checks = selected(listed, args.only or ())
    names = {check.name for check in checks}
    others = [check.name for check in listed if check.name not in names]
    outputs = Outputs(args, [path, *(each for check in listed for each in check.inputs())])
    view = partial(audit_blocks, verbose=args.verbose)
    try:
        with console.progress() as progress:
            report = audit(path, checks, others, progress)
    except Interrupted as interrupt:
        outputs.write(Result("audit", interrupt.report, view))
        raise
    outcomes = [check.outcome() for check in report.checks]
    drift = outputs.drift(outcomes, lambda row: row.suite == LABEL and row.subject not in others)
    outputs.write(Result("audit", report, view, drift))
    outputs.remember(outcomes)
    return report.exit_code
