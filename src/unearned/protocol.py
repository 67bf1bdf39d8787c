"""What both wings hand to the reports and to the history. Frozen, with no I/O.

These are named tuples because `dataclasses` alone would add a fifth to the start-up time.
"""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Literal, NamedTuple

from unearned.measurement import Measurement

Status = Literal["OK", "SKIPPED", "ERROR"]
# What to do about a skip: fetch the data, supply it, repair it, add a surface, or run again.
Remedy = Literal["fetch", "supply", "repair", "surface", "rerun"] | None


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
    offered: Mapping[str, str] = {}  # as `functions`, but for each surface that it has here
    overridden: tuple[str, ...] = ()  # the surfaces whose function is special to this suite
    columns: Mapping[str, str] = {}  # from `--column`: the name in the file of each that it named
    remedy: Remedy = None  # for a skip about which something can be done
    broken: Mapping[str, str] = {}  # if it is OK: why a surface gave no figures, as others did

    @property
    def errors(self) -> list[str]:
        return [self.reason or ""] if self.status == "ERROR" else list(self.broken.values())

    def has_failed_on(self, surfaces: Iterable[str]) -> bool:
        return self.status == "ERROR" or not self.broken.keys().isdisjoint(surfaces)

    def fingerprinted(self) -> "Outcome":
        """Hash what the figures were measured on. The subject is no part of that."""
        from hashlib import sha256

        read = [f"{source.artifact}={source.sha256 or source.edition}" for source in self.sources]
        basis = f"{self.revision} {self.population} {self.limit} {' '.join(read)}"
        basis += "".join(f" {wanted}={name}" for wanted, name in self.columns.items())
        return self._replace(fingerprint=sha256(basis.encode()).hexdigest()[:16])
