"""The built-in suites: one module a tier, and `shared` for what several of them use."""

from unearned.bench.suites import (
    academic,
    comparator,
    cve,
    dataset,
    introspective,
    model,
    normative,
)

BUILT_IN = (
    *normative.SUITES,
    *cve.SUITES,
    *model.SUITES,
    *academic.SUITES,
    *dataset.SUITES,
    *comparator.SUITES,
    *introspective.SUITES,
)
