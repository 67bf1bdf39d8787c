"""What each language must tell.

Its code is given as templates. They are indented with tabs and have double quotes, and hold `{n}`
for the file's number and `{i}` for a test's.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from unearned.checks.model.duties import Duty


class Spot(NamedTuple):
    """Where a test is made to fail, and how."""

    at: int
    before: str  # white space, as the file has it
    template: str


class OwnTest(NamedTuple):
    name: str  # a language leaves it empty if the whole file is the test
    line: int
    is_off: bool  # it is skipped or expected to fail, with no condition
    text: str  # with its decorators
    spot: Spot | None  # `None` if it has no body

    @property
    def span(self) -> tuple[int, int]:
        """Its first and last line. `line` is that of its name, which decorators may stand above."""
        above = self.text[: max(self.text.find(self.name.rpartition(".")[2]), 0)].count("\n")
        first = max(self.line - above, 1)
        return first, first + self.text.rstrip("\n").count("\n")


class Language(NamedTuple):
    name: str
    suffixes: str
    comment: str  # with `{}` for its text
    indent: str  # the usual one
    # From a file's name and text, and whether it lies among tests. Code that does not may have a
    # `test_connection` or a `main` of its own.
    tests_in: Callable[[str, str, bool], Sequence[OwnTest]]
    dialect_of: str = ""  # the language whose tools serve it too
    interpreter: str = ""  # a pattern for the program of its `#!`
    manifests: str = ""  # the files at the top of a project
    is_compiled: bool = False  # so its build may leave out the files for other systems
    has_two_quotes: bool = False
    has_optional_semicolons: bool = False
    blank_lines: int = 1  # that a formatter wants between definitions

    # For a linter and a type checker: a defect, and a second in case the first one's rule is off.
    defects: Mapping[Duty, tuple[str, str]] = {}
    needs_both_lints: bool = False  # many a linter passes the first by itself
    untyped_suffixes: tuple[str, ...] = ()
    ill_spaced: str = ""
    load_error: str = ""
    fails_at_exit: str = ""  # a test that is a program then exits 1, and prints what it did before
    negation: str = ""  # of a value of any type
    # From a file's text and a template: where it goes, and in what form.
    place: Callable[[str, str], tuple[int, str]] = lambda text, template: (len(text), template)
    may_end_in_text: bool = False  # so a comment too must go where `place` says
    # From the text of a file of tests: another such file, whose test passes.
    passing_test: Callable[[str], str] | None = None

    # The rest are patterns, but for the last.
    diagnostics: Mapping[Duty, str] = {}  # what its tools say of the defects, in no general words
    test_names: str = ""  # its groups are the names by which a runner may pick tests
    skips: str = ""  # a test may be skipped
    switches: Mapping[Duty, str] = {}  # that turn a check off for a file
    ends_early: Callable[[str], bool] = lambda _: False  # to a type checker on this system


def text_of(content: bytes) -> str:
    """With a character for each byte, so that a place in one is the same place in the other."""
    return content.decode("latin-1")


def readable(text: str) -> str:
    return text.encode("latin-1").decode(errors="replace")


def whole_file(text: str, at: int, template: str) -> OwnTest:
    """A plain script that is a test."""
    return OwnTest("", 1, False, readable(text), Spot(at, "", template))
