"""What a file is, by its name and first bytes: its language, and its part in a step."""

import re
from enum import StrEnum
from pathlib import PurePosixPath
from typing import NamedTuple

from unearned.checks.knowledge.languages import LANGUAGES


class Role(StrEnum):
    """The values appear in the names of cases."""

    PLAIN = "plain"  # what a step is there to check
    TESTS = "tests"
    REPORT = "report"
    SCRIPT = "script"  # the step runs it
    BUILD = "build"
    VENDORED = "vendored"
    GENERATED = "generated"
    CONFIG = "config"
    RULES = "rules"
    SCHEMA = "schema"
    KEY = "key"
    ENV = "env"
    MANIFEST = "manifest"
    BOOKKEEPING = "bookkeeping"  # lock files and git's own: neither a defect nor a fault fits


class File(NamedTuple):
    path: str  # relative to the work tree
    language: str  # for a report its format, and for an unknown file its extension
    role: Role

    @property
    def kind(self) -> tuple[str, Role]:
        return self.language, self.role

    @property
    def is_code(self) -> bool:
        return self.language in _CODE

    @property
    def is_checkable(self) -> bool:
        return self.role in (Role.PLAIN, Role.TESTS, Role.REPORT)


_CODE = {name: language.suffixes for name, language in LANGUAGES.items()} | {
    "kotlin": ".kt",
    "swift": ".swift",
    "csharp": ".cs",
    "perl": ".pl .pm",
    "lua": ".lua",
}
_DATA = {"json": ".json", "yaml": ".yaml .yml", "toml": ".toml", "markdown": ".md .markdown"}
_DATA |= {"terraform": ".tf .tofu", "dockerfile": ".dockerfile"}
_LANGUAGES = {
    suffix: language
    for language, suffixes in (_CODE | _DATA).items()
    for suffix in suffixes.split()
}

# By the family that knows the format.
_REPORTS = {
    "junit": rb"(?s)\s*(<[?!].*?>\s*)*<testsuites?\b",
    "coverage": rb"(?s)\s*(<[?!].*?>\s*)*<coverage\b",
    "tap": rb"TAP version \d|1\.\.\d+\r?\n(not )?ok\b|ok 1\b",
    "lcov": rb"(TN:.*\n)?SF:",
    "sarif": rb'(?s)\s*\{(?=.*("version": ?"2\.1\.0"|sarif)).*"runs"',
    "sbom-licences": rb'(?s)\s*\{.*"bomFormat"',
}

# The first that matches the lower-cased path decides. These hold for source code too.
_ROLES_OF_ANY_FILE = {
    Role.BOOKKEEPING: r"\.lock$|-lock\.(json|yaml)$|/go\.sum$|/\.git(ignore|attributes|modules)$"
    r"|\.(egg|dist)-info/|/\.[\w-]+-version$|/\.tool-versions$|\.pyc$",
    Role.VENDORED: r"/(_?vendor(ed)?|third[_-]?party|external|deps)/",
    Role.BUILD: r"/((gnu)?makefile|justfile|rakefile|taskfile\.ya?ml|cmakelists\.txt|setup\.py"
    r"|build\.rs|noxfile\.py|package\.json|cargo\.toml|go\.(mod|work)|pom\.xml|meson\.build"
    r"|configure(\.ac)?|gemfile|(gulp|grunt)file\.js|composer\.json|build\.xml|(gradle|mvn)w)$"
    r"|\.(mk|cmake|gradle(\.kts)?|ninja|gemspec|rake)$",
    Role.ENV: r"/\.env(\.[\w.]+)?$|\.env$",
    Role.CONFIG: r"[./]config\.[cm]?[jt]s$|/\.[\w-]+rc(\.\w+)?$|/\.php[_-]cs[^/]*$",
    Role.TESTS: r"/(tests?|specs?|__tests__|testdata)/|/(conftest\.py|tests?[_.-][^/]*)$"
    r"|[_.-](test|spec)s?\.\w+$|\.bats$",
}
# For a file that is not code. This `CONFIG` takes the place of the one above, in the order too.
_ROLES_OF_DATA = {
    Role.KEY: r"\.(pem|key|pub|gpg|asc|crt|sig)$|/(allowed_signers|keys)$",
    Role.SCHEMA: r"schema|\.xsd$",
    Role.RULES: r"rule|polic(y|ies)|(allow|deny|block)[_-]?list|\.rego$",
    Role.MANIFEST: r"sums?(\.txt)?$|\.(sha\d+|md5)$|/(manifest|index\.txt|requirements)[^/]*$",
    Role.CONFIG: r"\.(toml|ini|cfg|conf|properties)$|/\.[^/]+$|config[^/]*$|/biome\.json"
    r"|/(phpunit|phpcs|psalm|checkstyle)\.xml|\.neon(\.dist)?$",
}


def _language(path: str, head: bytes) -> str:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in _LANGUAGES:
        return _LANGUAGES[suffix]
    if re.search(r"(^|/)(Docker|Container)file[^/]*(?<!ignore)$", path):
        return "dockerfile"
    for name, language in LANGUAGES.items():
        if language.interpreter and re.match(rf"#!.*[/ ]{language.interpreter}\b".encode(), head):
            return name
    return suffix.removeprefix(".") or "text"


def classify(path: str, head: bytes) -> File:
    language = _language(path, head)
    roles = _ROLES_OF_ANY_FILE if language in _CODE else _ROLES_OF_ANY_FILE | _ROLES_OF_DATA
    lowered = "/" + path.lower()
    role = next((role for role, names in roles.items() if re.search(names, lowered)), Role.PLAIN)
    is_fixture = role is Role.TESTS and re.search(r"/(tests?|testdata|fixtures)/", lowered)
    if language not in _CODE and not is_fixture:
        for report, opening in _REPORTS.items():
            if re.match(opening, head):
                return File(path, report, Role.REPORT)
    return File(path, language, role)


def is_among_tests(name: str) -> bool:
    return classify(name, b"#!/bin/sh").role is Role.TESTS
