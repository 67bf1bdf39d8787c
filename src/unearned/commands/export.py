"""`unearned export`."""

from argparse import Namespace
from pathlib import Path

from unearned.abstention.exchange import export
from unearned.abstention.selection import cases_of, load_families
from unearned.commands import console
from unearned.commands.score import case_source
from unearned.errors import UnearnedError
from unearned.report.figures import plural


def main(args: Namespace) -> int:
    if not args.folder:
        raise UnearnedError("the folder's name is empty. Name a folder to export to")
    families = load_families(case_source(args))
    export(families, Path(args.folder))
    console.tell(f"wrote {plural(len(cases_of(families)), 'case')} to {args.folder}")
    return 0
