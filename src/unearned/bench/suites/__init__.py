"""The built-in suites: one or two modules a tier, and `shared` for what several of them use."""

from unearned.bench.suites import (
    academic,
    comparator,
    cve,
    dataset,
    honest_text,
    introspective,
    messages,
    model,
    normative,
    uts39,
)

BUILT_IN = (
    *uts39.SUITES,
    *normative.SUITES,
    *cve.SUITES,
    *model.SUITES,
    *messages.SUITES,
    *academic.SUITES,
    *dataset.SUITES,
    *honest_text.SUITES,
    *comparator.SUITES,
    *introspective.SUITES,
)
BUILT_IN_NAMES = frozenset(suite.name for suite in BUILT_IN)
