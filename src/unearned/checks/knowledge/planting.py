"""The two defects of each duty. The second confirms a miss, in case the first's rule is off.

A defect is written as its file is, or a formatter would reject it first. None but a failing test
changes what the code does, since a step may run the files that it checks. The file's own tests are
made to fail: a new one could be collected where they are not, and the other way round.
"""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import mode
from typing import NamedTuple

from unearned.checks.knowledge.kinds import is_among_tests
from unearned.checks.knowledge.languages import LANGUAGES, family_of
from unearned.checks.knowledge.languages.language import Language, text_of
from unearned.checks.knowledge.languages.language import OwnTest as OwnTest
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import Insert, Splice, inserting

FIRST, SECOND = 0, 1
MARKER = re.compile(r"(?i)planted_?(\d+)")  # with the file's number
TEST_MARKER = re.compile(r"planted_(\d+)_(\d+)")  # and the test's index
# What tools say of these defects, and never of the lines themselves, which they may print too.
_IN_ANY_LANGUAGE = {
    Duty.TEST: r"planted_[\d_]+'? failed(?!\")|\bFAIL(ED)?\b(?!\(\"planted)|not ok",
    Duty.TYPE: "(?i)incompatible (types|return)|not assignable",
    Duty.LINT: "(?i)unused|never used|undefined|self-?assign|uninit|unreachable code",
    Duty.FORMAT: "(?i)reformat|unformatted",
}
DIAGNOSTICS = {
    duty: "|".join([words, *(each.diagnostics.get(duty, "(?!)") for each in LANGUAGES.values())])
    for duty, words in _IN_ANY_LANGUAGE.items()
}
_INDENT = re.compile(r"(?m)^([ \t]*+)\S.*[:{]\r?\n(?=\1(\t| {2,8})[^\s*])")


class Source(NamedTuple):
    path: str  # from the top of the work tree
    name: str  # from the folder that is mapped
    number: int  # which its defects carry, so that a check's output shows whose they were
    language: str
    duties: frozenset[Duty] = frozenset()  # that it can have
    aside: str = ""  # what kind of file it is, if that is one that checks usually leave alone

    @property
    def family(self) -> str:
        return family_of(self.language)


class Addition(NamedTuple):
    at: int
    text: str


def _style(text: str, language: Language) -> dict[str, str]:
    """What a template has, and what this file has in its place."""

    def count(pattern: str) -> int:
        return len(re.findall(pattern, text))

    indents = [step for _, step in _INDENT.findall(text)]
    style = {"\t": mode(indents) if indents else language.indent}
    if language.has_two_quotes and count(r"[(\[= ]'") > count(r'[(\[= ]"(?!")'):
        style['"'] = "'"
    if language.has_optional_semicolons and count(r"[)'\"]\r?\n") > count(r";\r?\n"):
        style[";\n"] = "\n"
    return style


class Planter:
    """Writes the defects of one file."""

    def __init__(self, source: Source, content: bytes) -> None:
        self._source, self._content, self._text = source, content, text_of(content)
        self._language = LANGUAGES[source.language]
        self._newline = "\r\n" if b"\r\n" in content else "\n"

    @cached_property
    def _replacements(self) -> dict[str, str]:
        return {"{n}": str(self._source.number), **_style(self._text, self._language)}

    @cached_property
    def _tests(self) -> Sequence[OwnTest]:
        name = self._source.name
        return self._language.tests_in(name, self._text, is_among_tests(name))

    def _addition(self, at: int, template: str, before: str = "") -> Addition:
        for old, new in self._replacements.items():
            template = template.replace(old, new)
        text = before + template
        if not self._text.strip():
            text = text.lstrip("\n")
        elif at == len(self._text) and not self._text.endswith("\n"):
            text = f"\n{text}"
        return Addition(at, text.replace("\n", self._newline))

    def code(self, template: str) -> Addition:
        return self._addition(*self._language.place(self._text, template))

    def _comment(self, blank_lines: int) -> Addition:
        comment = "\n" * blank_lines + self._language.comment.format("planted") + "\n"
        if self._language.may_end_in_text:
            return self.code(comment)
        return self._addition(len(self._text), comment)

    def duties(self) -> list[Duty]:
        """Those that it has a defect for."""
        duties = [Duty.TEST] if any(test.spot for test in self._tests) else []
        duties += self._language.defects
        if self._source.name.endswith(self._language.untyped_suffixes):
            duties.remove(Duty.TYPE)
        return [*duties, Duty.FORMAT] if self._language.ill_spaced else duties

    def has_named_tests(self) -> bool:
        """A mere script, or a program with a `main`, may be a sample that tests are given."""
        return any(test.name for test in self._tests)

    def tests(self) -> Sequence[OwnTest]:
        """A script that is a test goes by the name of its file."""
        name = os.path.basename(self._source.name)
        return [test._replace(name=test.name or name) for test in self._tests]

    def failing(self, indexes: Iterable[int]) -> list[Addition]:
        """Each of these tests then fails with a `TEST_MARKER`, unless it has no body."""
        return [
            self._addition(spot.at, spot.template.replace("{i}", str(index)), spot.before)
            for index in indexes
            if (spot := self._tests[index].spot)
        ]

    def _doubts_that_it_runs(self, index: int) -> tuple[bool, bool]:
        test, skips = self._tests[index], self._language.skips
        return test.is_off, bool(skips and re.search(skips, test.text, re.MULTILINE))

    def defect(self, duty: Duty, which: int) -> list[Addition]:
        if duty is Duty.TEST:  # at first one test fails, to keep the output short
            indexes = [index for index, test in enumerate(self._tests) if test.spot]
            likeliest = sorted(indexes, key=self._doubts_that_it_runs)[:1]
            return self.failing(likeliest if which == FIRST else indexes)
        if duty is not Duty.FORMAT:
            return [self.code(self._language.defects[duty][which])]
        if which == FIRST:  # every formatter minds so many blank lines, and no other tool does
            return [self._comment(blank_lines=5)]
        return [self.code(self._language.ill_spaced)]

    def harmless(self) -> list[Addition]:
        """A check that rejects this rejects any change, as one of checksums does."""
        return [self._comment(self._language.blank_lines)]

    def edits(self, additions: Iterable[Addition]) -> list[Insert | Splice]:
        """From the end of the file, so that none moves the place of the next."""
        texts: dict[int, str] = {}
        for at, text in additions:
            texts[at] = texts.get(at, "") + text
        path, content = self._source.path, self._content
        return [inserting(path, content, at, texts[at]) for at in sorted(texts, reverse=True)]
