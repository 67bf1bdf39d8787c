"""`unearned selftest`."""

from argparse import Namespace

from unearned.commands import console
from unearned.commands.listing import suites_of
from unearned.commands.proofs import suite_proofs, verifier_proofs
from unearned.errors import ExitCode
from unearned.report.blocks import Paragraph, Table

_WORDS = {True: "ok", False: "FAILED", None: "not tried"}


def main(args: Namespace) -> ExitCode:
    suites = suites_of(args)
    with console.progress() as progress:
        proofs = [*verifier_proofs(), *suite_proofs(suites, progress)]
    results = [proof.holds for proof in proofs]
    rows = [
        (_WORDS[proof.holds], ": ".join(filter(None, (proof.claim, proof.seen))))
        for proof in proofs
    ]
    summary = f"{results.count(True)} checks hold, {results.count(False)} failed."
    console.show([Table((), rows), Paragraph("", summary, "bad" if False in results else "good")])
    return ExitCode.FAILED if False in results else ExitCode.OK
