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
    """Who published a benchmark. `external` is false when nobody else did."""

    origin: str
    citation: str = ""
    url: str = ""
    edition: str = ""
    licence: str = ""
    external: bool = True


class Need(NamedTuple):
    """Files that a suite reads from an artifact.

    In `files`, each plain name must be there, and of the globs at least one must match. Without
    `files` it is a corpus, in any format that `read_corpus` takes. `how` tells users where to get
    what cannot be fetched. Globs do not enter the folders named in `skip`.
    """

    artifact: str
    files: tuple[str, ...] = ()
    how: str = ""
    optional: bool = False
    skip: tuple[str, ...] = ()


class Item(NamedTuple):
    """One probe. An integer `id` is a code point. `expected` never leaves the harness."""

    id: int | str
    text: str
    expected: Any = None
    group: str = ""


class Part(NamedTuple):
    """The verdict on an item that counts for more or less than one, such as 3 of its 5 words."""

    hits: int
    of: int
    tally: Sequence[str] = ()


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


class Check(NamedTuple):
    """How one measurement is made. `judge` gives a verdict for each item of a batch."""

    key: str
    label: str
    surfaces: tuple[str, ...]
    judge: Judge
    better: Better = None
    cost: bool = False
    where: Callable[[Item], object] | None = None
    on_controls: bool = False
    by_group: bool = False
    together: bool = False  # the judge compares items, so it needs them in one batch
    unit: str = ""  # what a `Part` counts, if not items


class Suite(NamedTuple):
    """A benchmark. `load` and `controls` take a `Data` and yield items.

    Raise `revision` whenever the probes or the checks change, so that drift does not subtract.
    """

    name: str
    tier: str
    question: str
    provenance: Provenance
    load: Callable[[Any], Iterable[Item]]
    checks: Sequence[Check]
    needs: Sequence[Need] = ()
    controls: Callable[[Any], Iterable[Item]] | None = None
    method: str = ""
    finding: str = ""
    census: bool = False  # a whole table, to which no interval applies
    revision: int = 1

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
    """What a suite read of one artifact. `pinned` is `None` where no pin exists."""

    artifact: str
    edition: str
    sha256: str | None
    pinned: bool | None = None
    files: Mapping[str, str] = {}


class OutcomeKind(Enum):
    SUITE = "suite"  # from `--run`
    SCORE = "score"  # from `score`, or from one check of `audit`


class Outcome(NamedTuple):
    """What one suite, or one `score`, found of one subject."""

    suite: str
    tier: str
    external: bool
    subject: str
    subject_version: str | None = None
    status: Status = "OK"
    reason: str | None = None
    population: int = 0
    measurements: tuple[Measurement, ...] = ()
    subject_spec: str = ""
    functions: Mapping[str, str] = {}
    revision: int = 1
    limit: int | None = None  # set only when it left items out
    fingerprint: str | None = None
    sources: tuple[Source, ...] = ()
    built_from: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    kind: OutcomeKind = OutcomeKind.SUITE

    def fingerprinted(self) -> "Outcome":
        """Seal what the figures were measured on. The subject is no part of that."""
        from hashlib import sha256

        read = [f"{source.artifact}={source.sha256 or source.edition}" for source in self.sources]
        basis = f"{self.revision} {self.population} {self.limit} {' '.join(read)}"
        return self._replace(fingerprint=sha256(basis.encode()).hexdigest()[:16])
