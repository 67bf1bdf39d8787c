"""Tells you whether a checking tool's green was earned. `__all__` is the whole public surface."""

from importlib import import_module
from typing import TYPE_CHECKING

from unearned.version import VERSION

if TYPE_CHECKING:
    from unearned.bench.artifacts.corpus import read_corpus
    from unearned.bench.artifacts.data import Data
    from unearned.bench.checks import collides, detects, equals, merges, preserves
    from unearned.bench.declarations import Check, Item, Need, Provenance, Suite
    from unearned.bench.runner import run
    from unearned.checks.accidents.prober import probe
    from unearned.checks.score.scorer import score
    from unearned.errors import UnearnedError
    from unearned.stats import clopper_pearson

__version__ = VERSION
__all__ = [
    "Check",
    "Data",
    "Item",
    "Need",
    "Provenance",
    "Suite",
    "UnearnedError",
    "clopper_pearson",
    "collides",
    "detects",
    "equals",
    "merges",
    "preserves",
    "probe",
    "read_corpus",
    "run",
    "score",
]

# Names load on first use, so that each command pays only for the modules that it needs.
_HOMES = {
    "checks.score.scorer": ("score",),
    "checks.accidents.prober": ("probe",),
    "bench.artifacts.corpus": ("read_corpus",),
    "bench.artifacts.data": ("Data",),
    "errors": ("UnearnedError",),
    "bench.checks": ("collides", "detects", "equals", "merges", "preserves"),
    "bench.declarations": ("Check", "Item", "Need", "Provenance", "Suite"),
    "bench.runner": ("run",),
    "stats": ("clopper_pearson",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"unearned.{module}"), name)
    raise AttributeError(f"module 'unearned' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
