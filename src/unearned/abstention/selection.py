"""Which cases a `score` uses: built-in families, the user's examples, or a corpus on disk."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from unearned.abstention.cases import SOUND, Case, Family
from unearned.abstention.families import CORE, built_in
from unearned.errors import UnearnedError, suggest


def _path(given: str, base: str | None) -> Path:
    if not given:
        raise UnearnedError("a path is empty. Name a file or a folder")
    return Path(base or "", os.path.expanduser(given))


class CaseSource(NamedTuple):
    families: tuple[str, ...] = ()
    good: str | None = None
    bad: str | None = None
    format: str | None = None
    corpus: str | None = None

    @property
    def is_default(self) -> bool:
        return self == CaseSource()

    @property
    def label(self) -> str:
        """The name under which a baseline keeps the score."""
        kind = ["corpus"] if self.corpus else ["examples"] if self.good else []
        return "score:" + ("+".join([*kind, *sorted(set(self.families))]) or "core")

    def paths(self, base: str | None = None) -> list[Path]:
        return [_path(given, base) for given in (self.good, self.bad, self.corpus) if given]

    def export_options(self, case: Case) -> list[str]:
        """The options with which `export` writes this case."""
        if self.good and self.bad:
            return [
                "--good",
                self.good,
                "--bad",
                self.bad,
                *(["--format", self.format] if self.format else []),
            ]
        return [*(["--corpus", self.corpus] if self.corpus else []), "--family", case.family]


def load_families(source: CaseSource, base: str | None = None) -> list[Family]:
    """Paths are taken from `base`, or from the current folder."""
    if (source.good is None) != (source.bad is None):
        raise UnearnedError("--good and --bad go together: they are the two controls")
    if source.good is not None and source.bad is not None:
        if source.families or source.corpus:
            raise UnearnedError(
                "--good and --bad make a family of their own. Drop --family and --corpus"
            )
        from unearned.abstention.derive import derive

        return [derive(_path(source.good, base), _path(source.bad, base), source.format)]
    if source.format is not None:
        raise UnearnedError("--format describes the examples. Add --good and --bad, or drop it")
    if source.corpus is None:
        return list(map(built_in, dict.fromkeys(source.families or CORE)))
    from unearned.abstention.exchange import read_families

    own = {family.name: family for family in read_families(_path(source.corpus, base))}
    for name in source.families:
        if name not in own:
            raise UnearnedError(f"{source.corpus} has no family {name!r}. {suggest(name, own)}")
    return [own[name] for name in dict.fromkeys(source.families or own)]


def cases_of(families: Sequence[Family], allow_empty: bool = False) -> list[Case]:
    """Every case of the families, with each shared one once."""
    distinct: dict[tuple[str, str], Case] = {}
    for case in (case for family in families for case in family.cases):
        distinct.setdefault((case.digest() if case.shared else case.family, case.name), case)
    cases = list(distinct.values())
    if not allow_empty:
        return cases
    # An input that may pass under one name cannot be a finding under another.
    allowed = {case.digest() for case in cases if case.zero_items}
    return [
        case._replace(category=SOUND, zero_items=True)
        if case.scored and (case.zero_items or (case.shared and case.digest() in allowed))
        else case
        for case in cases
    ]
