"""Which cases a `score` uses: built-in families, the user's examples, or a corpus on disk."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.checks.model.cases import Case, Family
from unearned.checks.score.families import CORE, built_in
from unearned.errors import UnearnedError, suggest


def _path(given: str, base: str | None) -> Path:
    if not given:
        raise UnearnedError("a path is empty. Name a file or a folder")
    return Path(base or "", os.path.expanduser(given))


class BuiltIn(NamedTuple):
    """Families of our own. With none named, the core ones are offered."""

    families: tuple[str, ...] = ()

    def label(self) -> str:
        return "+".join(sorted(set(self.families))) or "core"

    def export_options(self, case: Case) -> list[str]:
        return ["--family", case.family]

    def paths(self, base: str | None) -> list[Path]:
        return []

    def load(self, base: str | None = None) -> list[Family]:
        return list(map(built_in, dict.fromkeys(self.families or CORE)))


class Examples(NamedTuple):
    """One family, derived from `--good` and `--bad`."""

    good: str
    bad: str
    format: str | None

    def label(self) -> str:
        return "examples"

    def export_options(self, case: Case) -> list[str]:
        options = ["--good", self.good, "--bad", self.bad]
        return [*options, "--format", self.format] if self.format else options

    def paths(self, base: str | None) -> list[Path]:
        return [_path(self.good, base), _path(self.bad, base)]

    def load(self, base: str | None = None) -> list[Family]:
        from unearned.checks.score.derive import derive

        return [derive(_path(self.good, base), _path(self.bad, base), self.format)]


class CaseFolder(NamedTuple):
    """The families in the folder that `--corpus` names, or some of them."""

    folder: str
    families: tuple[str, ...]

    def label(self) -> str:
        return "+".join(["corpus", *sorted(set(self.families))])

    def export_options(self, case: Case) -> list[str]:
        return ["--corpus", self.folder, "--family", case.family]

    def paths(self, base: str | None) -> list[Path]:
        return [_path(self.folder, base)]

    def load(self, base: str | None = None) -> list[Family]:
        from unearned.checks.score.exchange import read_families

        own = {family.name: family for family in read_families(_path(self.folder, base))}
        for name in self.families:
            if name not in own:
                raise UnearnedError(f"{self.folder} has no family {name!r}. {suggest(name, own)}")
        return [own[name] for name in dict.fromkeys(self.families or own)]


# Each has a `label` for baselines, the `export_options` that write one of its cases, the user's
# `paths` that it reads, and `load`. Paths start from `base`, or from the current folder.
CaseSource = BuiltIn | Examples | CaseFolder
DEFAULT_SOURCE = BuiltIn()


def case_source(
    families: tuple[str, ...],
    good: str | None = None,
    bad: str | None = None,
    format: str | None = None,
    corpus: str | None = None,
) -> CaseSource:
    """The source that these options name."""
    if good is None and bad is None:
        if format is not None:
            raise UnearnedError("--format describes the examples. Add --good and --bad, or drop it")
        return BuiltIn(families) if corpus is None else CaseFolder(corpus, families)
    if good is None or bad is None:
        raise UnearnedError("--good and --bad go together: they are the two controls")
    if families or corpus:
        raise UnearnedError(
            "--good and --bad make a family of their own. Drop --family and --corpus"
        )
    return Examples(good, bad, format)


def cases_of(families: Sequence[Family]) -> list[Case]:
    """Every case of the families, with each shared one once."""
    distinct: dict[tuple[str, str, str], Case] = {}
    for case in (case for family in families for case in family.cases):
        owner = case.digest() if case.shared else case.family
        distinct.setdefault((owner, case.name, case.shape), case)
    return list(distinct.values())
