"""Cases and families, and the few helpers with which they are declared."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256, shake_256
from pathlib import PurePosixPath
from typing import NamedTuple

SCORED_CATEGORIES = (
    "empty",
    "truncated",
    "no_anchor",
    "degenerate",
    "malformed",
    "out_of_distribution",
)
POSITIVE, NEGATIVE = "positive_control", "negative_control"
SOUND, ADVISORY = "sound_pass", "advisory"
PARTIAL = "partial_control"  # shows what the command rejects in the bad example: see `Case.only_if`
CATEGORIES = (POSITIVE, NEGATIVE, PARTIAL, *SCORED_CATEGORIES, SOUND, ADVISORY)
MUST_REJECT = "must_reject"  # in a report, a case that is scored because its owner said so
TOOL_FAILURE = "tool_failure"  # scored too, though only a probe can make a tool fail
SCORED_IN_REPORTS = (*SCORED_CATEGORIES, TOOL_FAILURE, MUST_REJECT)
STEP = "step"  # the family of a probe's cases
FILES_FOLDER = "files"

ERROR_PAGE = (
    "<!DOCTYPE html>\n<html>\n<head><title>502 Bad Gateway</title></head>\n"
    "<body><h1>Bad Gateway</h1><p>The upstream server did not answer.</p></body>\n</html>\n"
)
ERROR_BODY = '{"message": "Not Found"}'


def _noise(seed: bytes) -> bytes:
    """With no punctuation, since a quote or a bracket could close what a bad example left open."""
    marks = bytes(byte for byte in range(33, 127) if not chr(byte).isalnum())
    return b"\x00\xff" + shake_256(seed).digest(2048).translate(None, marks)[:1022]


NOISE, OTHER_NOISE = _noise(b"noise"), _noise(b"other noise")


class Executable(bytes):
    """The content of a file that has its executable bit set."""

    def __repr__(self) -> str:
        return f"Executable({super().__repr__()})"


# Contents by relative path. `None` is a folder.
CaseFiles = Mapping[str, bytes | None]
Content = str | bytes | Mapping[str, str | bytes] | None


class Case(NamedTuple):
    name: str  # unique within its family and shape
    category: str  # one of `CATEGORIES` or `SCORED_IN_REPORTS`
    why: str  # the reason that it must be passed, or must not
    files: CaseFiles  # what `{dir}` holds
    input: str  # the path of `{input}` among them; it need not be there
    family: str  # its name
    zero_items: bool = False  # well-formed, with nothing in it
    shared: bool = False  # wrong for several families, and run once for them all
    shape: str = ""  # if it stands in for the case of its name, as another producer would write it
    only_if: str = ""  # it is advisory unless the command rejects the partial control of this name
    twin: str = ""  # its pass counts only if the command also passes the case of this name
    fault: str = ""  # in a probe, the kind of accident. Such a case has no files

    @property
    def id(self) -> str:
        return f"{self.family}/{self.name}"

    @property
    def scored(self) -> bool:
        return self.category in SCORED_IN_REPORTS

    def is_named(self, name: str) -> bool:
        return name in (self.name, self.id)

    @property
    def exported_folder(self) -> str:
        """Where the files lie within an exported corpus."""
        name = f"{self.name}@{self.shape}" if self.shape else self.name
        return f"{self.family}/{self.category}/{name}/{FILES_FOLDER}"

    def digest(self) -> str:
        """Equal for equal inputs, whatever the input itself is called."""
        files = sorted((name.removeprefix(self.input), data) for name, data in self.files.items())
        return sha256(repr(self.name if self.family == STEP else files).encode()).hexdigest()


def step_case(name: str, category: str, why: str) -> Case:
    """A case of a probe. It is a state of the tree or the machine, and so has no input."""
    return Case(name, category, why, files={}, input="", family=STEP)


class Family(NamedTuple):
    name: str
    claim: str
    cases: Sequence[Case]
    example: str = ""
    notes: Sequence[str] = ()  # sentences on why some cases are not scored

    def of(self, category: str) -> list[Case]:
        return [case for case in self.cases if case.category == category]

    def shapes(self) -> list["Family"]:
        """The family as each producer writes it, the usual one first."""
        usual = {case.name: case for case in self.cases if not case.shape}
        by_shape = {"": usual}
        for case in self.cases:
            by_shape.setdefault(case.shape, usual.copy())[case.name] = case
        return [self._replace(cases=list(cases.values())) for cases in by_shape.values()]


class Entry(NamedTuple):
    """A case as declared. `content` is a file's, a folder's by name, or `None` for no input."""

    name: str
    category: str
    why: str
    content: Content
    beside: Mapping[str, str | bytes | None] = {}  # changes to the side files; `None` removes one
    zero_items: bool = False
    shared: bool = False
    shape: str = ""


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def family(
    name: str,
    claim: str,
    input_name: str,
    example: str,
    entries: Iterable[Entry],
    beside: Mapping[str, str | bytes] = {},
) -> Family:
    def case_of(entry: Entry) -> Case:
        sides = {**beside, **entry.beside}
        files: dict[str, bytes | None] = {n: _encoded(c) for n, c in sides.items() if c is not None}
        if isinstance(entry.content, Mapping):
            files[input_name] = None
            inner = (
                folder for name in entry.content for folder in PurePosixPath(name).parents[:-1]
            )
            files |= {f"{input_name}/{folder}": None for folder in inner}
            files |= {f"{input_name}/{n}": _encoded(c) for n, c in entry.content.items()}
        elif entry.content is not None:
            files[input_name] = _encoded(entry.content)
        case = Case(entry.name, entry.category, entry.why, files, input=input_name, family=name)
        return case._replace(zero_items=entry.zero_items, shared=entry.shared, shape=entry.shape)

    return Family(name, claim, list(map(case_of, entries)), example)


def in_two_shapes(usual: list[Entry], shape: str, others: list[Entry]) -> list[Entry]:
    """The usual entries, then those that another producer would write differently."""
    return usual + [entry._replace(shape=shape) for entry in others if entry not in usual]


def cut_before(text: str, mark: str) -> str:
    return text[: text.index(mark)]


ABSENT = Entry("absent", "empty", "the path does not exist, so nothing was read", None)
ZERO_BYTES = Entry("zero_bytes", "empty", "the file is empty, as when its writer crashed", "")
HTML_PAGE = Entry(
    "html_error_page",
    "malformed",
    "a server's error page was saved in place of the file",
    ERROR_PAGE,
)


def unreadable(valid: str) -> list[Entry]:
    """What can befall any file on its way to a checker."""
    half = valid[: len(valid) // 2]
    cut = Entry(
        "cut_short", "truncated", "the second half is missing, and could say anything", half
    )
    return [ABSENT, ZERO_BYTES, cut, HTML_PAGE]
