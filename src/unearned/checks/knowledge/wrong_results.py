"""Finds a file's functions, and small edits that make one give a wrong result. It has no parser."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.knowledge.languages.braces import COMMENT, STRING

_IN_QUOTES = rf"{STRING}|'(?>[^'\\\n]|\\.)*+'"
_NOT_CODE = {
    "#": re.compile(rf'"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|{_IN_QUOTES}|#.*'),
    "/": re.compile(rf"{COMMENT}|{_IN_QUOTES}|`(?>[^`\\]|\\(?s:.))*+`"),
}
_DEFINITION = re.compile(
    r"(?m)^([ \t]*)(?:[\w()]+ )*?(?:"
    r"(?:def|function\*?|func(?: \(.*?\))?|fn|class|impl) (?:self\.)?(\w+)"
    r"|(?:const|let|var) (\w+)\b.*(?:=>|\bfunction\b)"
    r"|(?:[\w<>\[\]*]+ )*?\*?(?!(?:if|for|while|switch|catch|pub|func)\b)"
    r"(\w+)(?:<.*>)?\([^;\n]*\)[^;\n]* \{\r?$)"
)
_GIVES_A_VALUE = re.compile(r"\b(return|yield)\b|=> *[^{\s]|^[ \t]+\w[^;{:=]*$")
_OTHER = {
    **{" + ": " - ", " - ": " + ", " * ": " + ", " / ": " * ", " // ": " * ", " % ": " * "},
    **{" == ": " != ", " != ": " == ", " === ": " !== ", " !== ": " === ", " += ": " -= "},
    **{
        " < ": " >= ",
        " > ": " <= ",
        " <= ": " > ",
        " >= ": " < ",
        " and ": " or ",
        " or ": " and ",
    },
    **{" && ": " || ", " || ": " && ", "True": "False", "False": "True", "true": "false"},
    **{"false": "true", "min(": "max(", "max(": "min(", "sorted(": "list(", "any(": "all("},
    **{"all(": "any(", "upper(": "lower(", "lower(": "upper(", "toUpperCase(": "toLowerCase("},
    **{"toLowerCase(": "toUpperCase(", "raise ": "_ = ", "throw ": "void "},
}
_SWAPPED = re.compile("|".join(r"\b" * old[0].isalpha() + re.escape(old) for old in _OTHER))
_NUMBER = re.compile(r"(?<![\w.])\d{1,9}\b")
_TEXT = re.compile(r"""(?<=["'`])(?=_)""")
_RETURNED = re.compile(r"\breturn (?=\w)(.*?[\w)\]]);?\r?$")


class Function(NamedTuple):
    name: str
    at: int
    code: str  # with blanks for its comments and texts


class WrongResult(NamedTuple):
    at: int
    length: int
    text: str


def _blank(found: re.Match[str]) -> str:
    """A short text keeps its quotes."""
    text = found[0]
    if text[0] in "#/" or "\n" in text or text.startswith(('"""', "'''")):
        return re.sub(".", " ", text)
    return text[0] + "_" * (len(text) - 2) + text[-1]


def functions_in(text: str, language: str) -> Iterator[Function]:
    """Classes too. Each reaches as far as the lines that are indented under it."""
    code = _NOT_CODE.get(LANGUAGES[language].comment[0], _NOT_CODE["/"]).sub(_blank, text)
    for head in _DEFINITION.finditer(code):
        after = re.compile(rf"\n(?!{head[1]}[ \t)\]{{]|[ \t]*\r?\n)|\Z").search(code, head.end())
        assert after
        yield Function(
            "".join(head.groups("")[1:]), head.start(), code[head.start() : after.start()]
        )


def _in_line(line: str, gives_a_value: bool, language: str) -> Iterator[WrongResult]:
    """Those that change the least come later, so that a loose test is tried with both kinds."""
    for found in _SWAPPED.finditer(line):
        yield WrongResult(found.start(), len(found[0]), _OTHER[found[0]])
    for found in _NUMBER.finditer(line):
        yield WrongResult(found.start(), len(found[0]), str(int(found[0]) + 1))
    if gives_a_value and (text := _TEXT.search(line)):
        yield WrongResult(text.start(), 0, "wrong ")
    if returned := _RETURNED.search(line):
        if re.search(r" [-+*/%]+ |\b(len|sum|round)\(", returned[1]):
            yield WrongResult(returned.end(1), 0, " + 1")
        if LANGUAGES[language].negation:
            yield WrongResult(returned.start(1), 0, LANGUAGES[language].negation)


def wrong_results(function: Function, language: str) -> list[WrongResult]:
    """From the most telling: one for each line that gives a value, and then for the others."""
    ranked, at = [], function.at
    for number, line in enumerate(function.code.split("\n")):
        is_a_head = _DEFINITION.match(line) and not re.search(r"=>|\breturn\b", line)
        gives_a_value = bool(_GIVES_A_VALUE.search(line) or re.search(r"\b(raise|throw) ", line))
        edits = () if is_a_head else _in_line(line, gives_a_value, language)
        for turn, edit in enumerate(edits):
            ranked.append((turn + (not gives_a_value), number, edit._replace(at=at + edit.at)))
        at += len(line) + 1
    return [edit for *_, edit in sorted(ranked)]
