"""The data that every part shares. Frozen, with no I/O.

These are named tuples because `dataclasses` alone would add a fifth to the start-up time.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from typing import Any, Literal, NamedTuple, Protocol

from unearned.measurement import Better, Measurement

TIERS = ("normative", "cve", "model", "academic", "dataset", "comparator", "introspective")
SURFACES: Mapping[str, type] = {
    "transform": str,
    "key": str,
    "detect": bool,
    "mixed_script": bool,
    "bidi_conflict": bool,
    "scripts": list,
    "graphemes": list,
}

Status = Literal["OK", "SKIPPED", "ERROR"]


class Provenance(NamedTuple):
    """Where a benchmark comes from."""

    origin: str  # who published it
    citation: str = ""  # the title of the paper, standard or file
    url: str = ""  # where it is published
    edition: str = ""  # the release that the suite was written against
    licence: str = ""  # of the data
    external: bool = True  # false if it is the subject's author's own, and so enters no total


class Need(NamedTuple):
    """Files that a suite reads. Without `files` it is a corpus, in any form that can be read."""

    artifact: str  # the id that names its data folder, and its `UNEARNED_<ID>` variable
    files: tuple[str, ...] = ()  # each plain name must be there, and at least one glob must match
    how: str = ""  # tells users where to get what cannot be fetched
    optional: bool = False  # the suite runs without it too
    skip: tuple[str, ...] = ()  # names of folders that globs do not enter


class Item(NamedTuple):
    """One probe."""

    id: int | str  # a code point or a name, by which reports and drift know it
    text: str  # what the subject is asked about
    expected: Any = None  # what checks compare the answer with; it never leaves the harness
    group: str = ""  # for checks that are counted `by_group`


class Part(NamedTuple):
    """The verdict on an item that counts for more or less than one, such as 3 of its 5 words."""

    hits: int
    of: int
    tally: Sequence[str] = ()  # the code points behind the hits, for `commonest`


class Ask(Protocol):
    """How a check calls the subject: one entry for each item, in the items' order.

    An item on which the subject fails gets an empty answer here, and is counted as unanswered
    whatever the check makes of that.
    """

    def __call__(self, surface: str, texts: Sequence[str | None]) -> list[Any]:
        """One answer for each text. `None` is not sent."""

    def many(self, surface: str, texts: Sequence[Sequence[str]]) -> list[list[Any]]:
        """The same, with several texts for each item."""


Judge = Callable[[Ask, Sequence[Item]], Iterable[bool] | Iterable[Part]]
Loader = Callable[[Any], Iterable[Item]]  # it is given a `Data`


class Check(NamedTuple):
    """How one measurement is made."""

    key: str  # its name in JSON and baselines
    label: str  # what is counted, in words
    surfaces: tuple[str, ...]  # those that `judge` asks; a subject that lacks one is left out
    judge: Judge  # gives a verdict for each item of a batch
    better: Better = None  # `None` for a descriptive figure
    cost: bool = False  # it counts harm to honest input
    where: Callable[[Item], object] | None = None  # picks the items to judge; the default is all
    on_controls: bool = False  # it judges the suite's `controls`, and not its items
    by_group: bool = False  # it also gives a figure for each `group` of items
    together: bool = False  # the judge compares items, so it needs them in one batch
    unit: str = ""  # what a `Part` counts, if not items


class Suite(NamedTuple):
    """A benchmark."""

    name: str  # as `--select` matches it
    tier: str  # one of `TIERS`
    question: str  # what it asks of a tool, in one sentence
    provenance: Provenance  # who published it
    load: Loader  # yields the items
    checks: Sequence[Check]  # one for each measurement
    needs: Sequence[Need] = ()  # the files that the loaders read
    controls: Loader | None = None  # yields separate items, for the checks that are `on_controls`
    method: str = ""  # how it is measured, for the report
    finding: str = ""  # what it once found of some tool; history, never edited to match a run
    census: bool = False  # a whole table, to which no interval applies
    revision: int = 1  # raise it when probes or checks change, so that drift does not subtract

    @property
    def external(self) -> bool:
        return self.provenance.external and self.tier != "introspective"


class Subject(NamedTuple):
    """A tool under `--run`, as declared before the run."""

    name: str
    spec: str
    surfaces: Mapping[str, str]
    overrides: Mapping[str, Mapping[str, str]] = {}
    built_from: Mapping[str, str] = {}  # artifact id -> the first version built from it
    version: str = ""
    command: tuple[str, ...] = ()  # empty for Python targets
    python: str = ""
    folder: str = ""  # where a command runs, or where targets are imported from

    def functions(self, suite: str) -> dict[str, str]:
        return {**self.surfaces, **self.overrides.get(suite, {})}


class Source(NamedTuple):
    """What a suite read of one artifact."""

    artifact: str  # its id
    edition: str  # the release that the files are from, as far as can be told
    sha256: str | None  # of the file, or of the listing of several; `None` for the interpreter's
    pinned: bool | None = None  # whether that is the pinned edition; `None` where no pin exists
    files: Mapping[str, str] = {}  # each file's name and SHA-256


class OutcomeKind(Enum):
    SUITE = "suite"  # from `--run`
    SCORE = "score"  # from `score`, or from one check of `audit`


class Outcome(NamedTuple):
    """What one suite, or one `score`, found of one subject."""

    suite: str  # its name; for a score, `score:` and the source of its cases, or `audit`
    tier: str  # the suite's, or `verifier` for a score
    external: bool  # somebody else published the benchmark
    subject: str  # its name
    subject_version: str | None = None  # if it states one
    status: Status = "OK"  # only an outcome that is OK has measurements
    reason: str | None = None  # why it is not OK
    population: int = 0  # how many items there were, separate controls apart
    measurements: tuple[Measurement, ...] = ()  # each total, followed by its groups
    subject_spec: str = ""  # as given to `--subject`
    functions: Mapping[str, str] = {}  # the function behind each surface that was used
    revision: int = 1  # the suite's
    limit: int | None = None  # `--limit`, if it left items out
    fingerprint: str | None = None  # figures are comparable only where this is equal
    sources: tuple[Source, ...] = ()  # what was read
    built_from: tuple[str, ...] = ()  # those of the artifacts that the subject was built from
    notes: tuple[str, ...] = ()  # what a reader must know, such as rows that were left out
    kind: OutcomeKind = OutcomeKind.SUITE  # which wing it is from

    def fingerprinted(self) -> "Outcome":
        """Hash what the figures were measured on. The subject is no part of that."""
        from hashlib import sha256

        read = [f"{source.artifact}={source.sha256 or source.edition}" for source in self.sources]
        basis = f"{self.revision} {self.population} {self.limit} {' '.join(read)}"
        return self._replace(fingerprint=sha256(basis.encode()).hexdigest()[:16])
