"""What suites and subjects are declared with. Frozen, with no I/O."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from unearned.measurement import Better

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
USES: Mapping[str, str] = {
    "identifiers": "identifiers",
    "llm-input": "input to a language model",
    "source-code": "source code",
    "prose": "prose",
}


class _Refused(str):
    __slots__ = ()


# What a check gets for a text that the subject refused. It is empty, and only `is` tells it apart.
REFUSED = _Refused()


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
    at_risk: bool = False  # it is no hit, but another item's missing answer might have made it one
    rival: str | None = None  # another item's text, if the verdict comes from comparing the two


class Ask(Protocol):
    """How a check calls the subject: one entry for each item, in the items' order.

    An item on which the subject fails gets an empty answer here, and is counted as unanswered
    whatever the check makes of that. So does one that it refuses: see `Check.refusal_decides`.
    """

    @property
    def unanswered(self) -> Collection[int]:
        """The positions of the items on which the subject has failed in this check so far."""

    def __call__(self, surface: str, texts: Sequence[str | None]) -> list[Any]:
        """One answer for each text. `None` is not sent."""

    def many(self, surface: str, texts: Sequence[Sequence[str]]) -> list[list[Any]]:
        """The same, with several texts for each item."""


# A dict gives verdicts by position, and the items that it leaves out do not count at all.
Judge = Callable[[Ask, Sequence[Item]], Iterable[bool] | Iterable[Part] | dict[int, bool]]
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
    refusal_decides: bool = True  # refusing an item's first text is a success, or in a cost a harm
    expects: str | Callable[[Item], Any] = ""  # for `--show`: the right answer, or words for it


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
    uses: Sequence[str] = ()  # those of `USES` that it says something about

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
    file: str = ""  # the TOML file that declares it
    refusals: tuple[str, ...] = ()  # the exceptions by which a Python target refuses a text
    is_filter: bool = False  # its command is our adapter, which runs the filter

    def functions(self, suite: str) -> dict[str, str]:
        return {**self.surfaces, **self.overrides.get(suite, {})}
