"""`unearned --list`. It opens no data file and starts no subject."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path

from unearned.bench.artifacts.locate import (
    INTERPRETER_LIBRARY,
    data_folder_warnings,
    find,
    pins_for,
    variable,
)
from unearned.bench.declarations import Need, Subject, Suite
from unearned.bench.registry import (
    Listing,
    Selection,
    registered,
    selected,
    why_no_data,
    why_no_surface,
)
from unearned.commands import console
from unearned.commands.outputs import Outputs
from unearned.errors import ExitCode, UnearnedError
from unearned.report.render.blocks import Block, Bullets, Heading, Paragraph, Table
from unearned.report.writers import Result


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
        uses=args.use or (),
    )


def files_read(
    args: Namespace, suites: Sequence[Suite], subjects: Sequence[Subject]
) -> Iterator[str | Path]:
    yield from args.plugin or ()
    yield from (subject.file for subject in subjects if subject.file)
    for need in (need for suite in suites for need in suite.needs):
        with suppress(UnearnedError):  # the suite will report it
            yield from find(need).values()


def _how_to_get(need: Need) -> str:
    if need.artifact == INTERPRETER_LIBRARY:
        return "the interpreter's library"
    how = "fetched" if pins_for(need) else need.how
    return f"{variable(need.artifact)} ({how}{', optional' * need.optional})"


def _in_full(suite: Suite, reason: str | None) -> list[Block]:
    from unearned.report.bench.suite_view import background

    figures = (f"{check.key} ({check.better or 'descriptive'})" for check in suite.checks)
    facts = {
        "It cannot run": reason,
        "Uses": ", ".join(suite.uses),
        "Figures, and which way is better": ", ".join(figures),
        "Data": "; ".join(map(_how_to_get, suite.needs)) or "none",
    }
    listed = Bullets([f"{name}: {fact}" for name, fact in facts.items() if fact])
    return [Heading(4, suite.name), Paragraph(suite.question), listed, *background(suite)]


def _blocks(
    verbose: bool, listing: Listing, _drift: Sequence[Block], _compact: bool
) -> list[Block]:
    suites, reasons, total = listing
    runnable = sum(reason is None for reason in reasons.values())
    blocks: list[Block] = [
        Paragraph(f"{total} are registered.", f"{runnable} of {len(suites)} suites can run."),
        *map(Paragraph, data_folder_warnings()),
    ]
    if verbose:
        return blocks + [block for s in suites for block in _in_full(s, reasons[s.name])]
    width = max((len(suite.name) for suite in suites), default=0)
    for tier, members in groupby(suites, lambda suite: suite.tier):
        rows = [
            (s.name.ljust(width), "no" if reasons[s.name] else "yes", reasons[s.name] or "")
            for s in members
        ]
        blocks += [Heading(3, tier), Table((), rows)]
    return [
        *blocks,
        Paragraph("`--verbose` adds each suite's method and citation.", own_words=True),
    ]


def main(args: Namespace) -> ExitCode:
    everything = suites_of(args)
    subjects = []
    for spec in args.subject or ():
        from unearned.bench.subjects.spec import parse_subject

        subjects.append(parse_subject(spec, everything))
    suites = selected(everything, selection_of(args), subjects)
    outputs = Outputs(args, files_read(args, suites, subjects))
    reasons: dict[str, str | None] = {}
    faults = []
    for suite in suites:
        unfit = [why_no_surface(suite, subject) for subject in subjects]
        try:
            reasons[suite.name] = why_no_data(suite) or (unfit[0] if unfit and all(unfit) else None)
        except UnearnedError as error:
            reasons[suite.name] = str(error)
            faults.append(error)
    listing = Listing(suites, reasons, len(everything))
    outputs.write(Result("list", listing, partial(_blocks, args.verbose)))
    if faults:
        raise faults[0]
    return ExitCode.OK
