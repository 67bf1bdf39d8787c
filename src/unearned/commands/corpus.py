"""`unearned corpus`."""

import shlex
from argparse import Namespace
from collections.abc import Iterator

from unearned.checks.model.cases import CATEGORIES, Case, Family
from unearned.checks.score.families import REAL
from unearned.checks.score.selection import DEFAULT_SOURCE, cases_of
from unearned.commands import console
from unearned.commands.score import source_of
from unearned.errors import ExitCode
from unearned.report.render.blocks import Block, Bullets, Code, Heading, Paragraph
from unearned.report.render.figures import plural, sentence


def _reason(case: Case) -> str:
    return f"{case.why} [zero items]" if case.zero_items else case.why


def _listing(cases: list[Case]) -> Iterator[Block]:
    for category in CATEGORIES:
        if own := [case for case in cases if case.category == category]:
            yield Heading(4, f"{category} ({'scored' if own[0].scored else 'not scored'})")
            yield Bullets([f"{case.name}: {_reason(case)}" for case in own])


def _introduction(family: Family) -> Iterator[Block]:
    control = family.cases[0]
    files = [f"{name}/" if content is None else name for name, content in control.files.items()]
    yield Heading(2, family.name)
    yield Paragraph(sentence(family.claim), "Claim:")
    yield Paragraph(f"{', '.join(files)}; {{input}} is {control.input}.", "A case holds:")
    if shapes := dict.fromkeys(case.shape for case in family.cases if case.shape):
        yield Paragraph(f"{', '.join(shapes)}. A command need only read one.", "Other shapes:")
    yield from (Paragraph(note, "Note:") for note in family.notes)
    if family.example:
        yield Paragraph("", "Example:")
        subject = shlex.quote(family.example)
        yield Code(f"unearned score --family {family.name} --subject {subject}", shell=True)


def main(args: Namespace) -> ExitCode:
    source = source_of(args)
    families = source.load()
    cases = [case for case in cases_of(families) if not case.shape]
    scored = sum(case.scored for case in cases)
    blocks: list[Block] = [Paragraph(f"{scored} of them scored.", f"{plural(len(cases), 'case')},")]
    for family in families:
        blocks += _introduction(family)
        blocks += _listing([case for case in family.cases if not case.shared and not case.shape])
    if shared := [case for case in cases if case.shared]:
        blocks += [Heading(2, "Shared by the core families"), *_listing(shared)]
    if source == DEFAULT_SOURCE:
        blocks.append(Heading(2, "Real formats"))
        blocks.append(Paragraph(f"Add --family with one of {', '.join(REAL)}."))
    console.show(blocks)
    return ExitCode.OK
