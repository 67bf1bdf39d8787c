"""The built-in families. Each module is imported only when its family is asked for."""

from importlib import import_module

from unearned.checks.model.cases import Family
from unearned.errors import UnearnedError, suggest

CORE = ("graph", "chain", "certificate")
REAL = (
    "checksum",
    "junit",
    "tap",
    "sarif",
    "coverage",
    "lcov",
    "python-coverage",
    "sbom-licences",
    "json-schema",
    "python-source",
    "python-tests",
    "javascript-tests",
    "tar",
    "x509",
    "openpgp",
)


def built_in(name: str) -> Family:
    if name in CORE:
        from unearned.checks.score.families.core import FAMILIES

        return FAMILIES[name]
    if name not in REAL:
        raise UnearnedError(f"there is no family {name!r}. {suggest(name, CORE + REAL)}")
    family: Family = import_module(f"{__name__}.{name.replace('-', '_')}").FAMILY
    return family
