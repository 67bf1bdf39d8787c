"""`unearned --list`. It opens no data file and starts no subject."""

from argparse import Namespace
from itertools import groupby

from unearned.bench.artifacts.locate import data_folder_warnings
from unearned.bench.declarations import Suite
from unearned.bench.registry import Selection, registered, selected, why_no_data, why_no_surface
from unearned.commands import console
from unearned.errors import ExitCode, UnearnedError
from unearned.report.blocks import Block, Heading, Paragraph, Table


def suites_of(args: Namespace) -> list[Suite]:
    with console.plugins_muted():
        return registered(args.plugin or ())


def selection_of(args: Namespace) -> Selection:
    return Selection(
        select=args.select or (),
        tiers=args.tier or (),
        only_available=args.only_available,
        include_introspective=args.include_introspective,
        sample=args.sample,
        seed=args.seed,
    )


def _blocks(suites: list[Suite], reasons: dict[str, str | None], total: int) -> list[Block]:
    runnable = sum(reason is None for reason in reasons.values())
    blocks: list[Block] = [
        Paragraph(f"{total} are registered.", f"{runnable} of {len(suites)} suites can run."),
        *map(Paragraph, data_folder_warnings()),
    ]
    width = max((len(suite.name) for suite in suites), default=0)
    for tier, members in groupby(suites, lambda suite: suite.tier):
        rows = [
            (s.name.ljust(width), "no" if reasons[s.name] else "yes", reasons[s.name] or "")
            for s in members
        ]
        blocks += [Heading(3, tier), Table((), rows)]
    return blocks


def main(args: Namespace) -> ExitCode:
    everything = suites_of(args)
    subjects = []
    for spec in args.subject or ():
        from unearned.bench.subjects.spec import parse_subject

        subjects.append(parse_subject(spec, everything))
    suites = selected(everything, selection_of(args), subjects)
    reasons: dict[str, str | None] = {}
    faults = []
    for suite in suites:
        unfit = [why_no_surface(suite, subject) for subject in subjects]
        try:
            reasons[suite.name] = why_no_data(suite) or (unfit[0] if unfit and all(unfit) else None)
        except UnearnedError as error:
            reasons[suite.name] = str(error)
            faults.append(error)
    if args.json is not None:
        from unearned.report.documents import suite_record, write_document

        rows = [
            {**suite_record(s), "available": not reasons[s.name], "reason": reasons[s.name]}
            for s in suites
        ]
        with console.output(args.json) as stream:
            write_document("list", {"registered": len(everything), "suites": rows}, stream)
    if args.json != console.STDOUT:
        console.show(_blocks(suites, reasons, len(everything)))
    if faults:
        raise faults[0]
    return ExitCode.OK
