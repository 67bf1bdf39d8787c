"""Java, with JUnit and TestNG."""

import re

from unearned.checks.knowledge.languages.braces import COMMENT, STRING, Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest
from unearned.checks.model.duties import Duty

_NOT_CODE = rf'''{COMMENT}|"""(?s:.*?)"""|{STRING}|'\\?.\''''
_BRACKETS = r"\((?>[^()]|\([^()]*\))*+\)"
_MARKS = rf"(?m)^[ \t]*(?P<marks>(?>@[\w.]+(?:{_BRACKETS})?\s*)*+)(?:[a-z]+ )*?"
_METHOD = rf"{_MARKS}void (?P<name>\w+) *{_BRACKETS}[\w\s,.]*\{{"
_CLASS = rf"{_MARKS}class \w[^{{;]*\{{"
# What a test expects to be thrown might be the planted failure.
_MARKED = re.compile(r"@([\w.]+\.)?(Parameterized|Repeated)?Test\b(?!\([^)]*expected)")
_NAMED = re.compile(r"\s*public void test\w*\(\)")  # for JUnit 3, or its `@Test` was forgotten
_OFF = re.compile(r"@(Disabled|Ignore)\b|\benabled *= *false")
_SKIP = r"\bassum(e[A-Z]\w*|ingThat)\(|\bSkipException\b"
# The first whose package a file names is sure to be on its class path.
_ASSERTIONS = {
    "org.junit.jupiter": "api.Assertions",
    "org.testng": "Assert",
    "org.junit": "Assert",
    "junit.framework": "Assert",
}


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    package = next((each for each in _ASSERTIONS if re.search(f"import .*{each}", text)), None)
    if package is None:
        return []
    braces = Braces(text, _NOT_CODE, _SKIP, r"[\w.]*assumeTrue\(false", r"return|throw|\.expect")
    failing = f'{package}.{_ASSERTIONS[package]}.fail("planted_{{n}}_{{i}} failed");'
    heads = [h for h in braces.heads(_METHOD) if _MARKED.search(h["marks"]) or _NAMED.match(h[0])]
    off = [head for head in (*heads, *braces.heads(_CLASS)) if _OFF.search(head["marks"])]
    return [braces.function(head, failing, braces.is_within(head, off)) for head in heads]


def _place(text: str, template: str) -> tuple[int, str]:
    """No class may follow the declaration of a module."""
    return len(text), "\n// planted\n" if re.search(r"(?m)^(open )?module ", text) else template


JAVA = Language(
    name="java",
    suffixes=".java",
    comment="// {}",
    indent="    ",
    tests_in=_tests_in,
    manifests="pom.xml build.gradle build.gradle.kts",
    defects={
        Duty.LINT: (
            "\nclass Planted{n} {\n\tvoid planted() {\n\t\tlong Left = 7l;\n\t}\n}\n",
            "\nclass planted_{n}_again {\n\tpublic long Left = 7l;\n\n\tboolean Is(String a) {\n"
            '\t\tif (a == "") return true;\n\t\telse return false;\n\t}\n}\n',
        )
    },
    ill_spaced="\nclass   Planted{n}Spaced{ int a=1 ; }   \n",
    load_error="\nclass Planted { String text = 1; }",
    place=_place,
    diagnostics={Duty.LINT: r"\.java:[\d:]+ .* \[[A-Z]\w+\]$"},  # Checkstyle ends with its rule
    test_names=r"\bclass (\w+Tests?)\b|\bvoid (test\w+)",
    skips=rf"{_SKIP}|@(Disabled|Enabled|Ignore)",
    switches={
        Duty.TEST: "^(public )?abstract class",  # it may be there for other projects to extend
        Duty.LINT: "CHECKSTYLE[:.]OFF",
        Duty.FORMAT: "(spotless|@formatter):off",
    },
)
