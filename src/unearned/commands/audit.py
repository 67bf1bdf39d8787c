"""`unearned audit`."""

from argparse import Namespace
from pathlib import Path

from unearned.abstention.audit import LABEL, audit, find_audit, read_audit
from unearned.commands import console
from unearned.commands.delivery import Delivery
from unearned.errors import Interrupted
from unearned.report.score_view import audit_blocks


def main(args: Namespace) -> int:
    path = find_audit() if args.file is None else Path(args.file)
    checks = read_audit(path)
    settings = [check.trial.settings for check in checks]
    delivery = Delivery(args, [path, *(p for s in settings for p in s.source.paths(s.folder))])
    try:
        with console.progress() as progress:
            report = audit(path, checks, progress)
    except Interrupted as interrupt:
        delivery.write("audit", interrupt.report, audit_blocks, None)
        raise
    outcomes = [check.outcome() for check in report.checks]
    drift = delivery.drift(outcomes, lambda stored: stored.suite == LABEL)
    delivery.write("audit", report, audit_blocks, drift)
    delivery.remember(outcomes)
    return report.exit_code
