"""`unearned audit`."""

from argparse import Namespace
from pathlib import Path

from unearned.abstention.audit import LABEL, audit, find_audit, read_audit
from unearned.commands import console
from unearned.commands.delivery import Delivery
from unearned.errors import ExitCode, Interrupted
from unearned.report.audit_view import audit_blocks
from unearned.report.writers import Result


def main(args: Namespace) -> ExitCode:
    path = find_audit() if args.file is None else Path(args.file)
    checks = read_audit(path, args.fail_undecided)
    inputs = (each for check in checks for each in check.inputs())
    delivery = Delivery(args, [path, *inputs])
    try:
        with console.progress() as progress:
            report = audit(path, checks, progress)
    except Interrupted as interrupt:
        delivery.write(Result("audit", interrupt.report, audit_blocks))
        raise
    outcomes = [check.outcome() for check in report.checks]
    drift = delivery.drift(outcomes, lambda stored: stored.suite == LABEL)
    delivery.write(Result("audit", report, audit_blocks, drift))
    delivery.remember(outcomes)
    return report.exit_code
