"""The built-in suites: one or two modules a tier, and `shared` for what several of them use."""

from unearned.bench.declarations import Suite
from unearned.bench.suites import (
    academic,
    comparator,
    cve,
    dataset,
    honest_text,
    introspective,
    model,
    normative,
    uts39,
)

_MODULES = (uts39, normative, cve, model, academic, dataset, honest_text, comparator, introspective)
BUILT_IN: tuple[Suite, ...] = tuple(suite for module in _MODULES for suite in module.SUITES)
BUILT_IN_NAMES = frozenset(suite.name for suite in BUILT_IN)
