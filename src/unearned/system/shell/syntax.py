"""Puts paths into a shell line, whatever quotes stand around the placeholders."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_PLACEHOLDERS = ("{input}", "{dir}")
_TOKEN = re.compile(r"\$\{|\$?\(\(|\$\(|\$'|\{input\}|\{dir\}|<<<|.", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""<<-?[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|\\?([\w.-]+))""")
_BEFORE_COMMENT = ("", " ", "\t", "\n", ";", "&", "|", "(", "$(", "`")

# What a token can lie in, named by what opens it. Commands stand in the first three.
_COMMANDS = ("", "(", "`")
_QUOTES = ("'", '"', "$'")
_COMMENT, _DOCUMENT, _PARAMETER, _ARITHMETIC = "#", "<<", "${", "(("
_CLOSERS = {"(": ")", "`": "`", "'": "'", '"': '"', "$'": "'"}
_CLOSERS |= {_COMMENT: "\n", _PARAMETER: "}", _ARITHMETIC: ")"}


def _document_end(line: str, start: int, mark: str) -> int:
    end = re.compile(rf"^\t*{re.escape(mark)}$", re.MULTILINE).search(line, start)
    return end.end() if end else len(line)


def _opened_by(token: str, inside: str, previous: str) -> list[str]:
    if inside in ("'", "$'", _COMMENT):
        return []
    if token == "$((" or (token == "((" and inside in (*_COMMANDS, _ARITHMETIC)):
        return [_ARITHMETIC, _ARITHMETIC]
    if token == "$(":
        return ["("]
    if token in ("`", _PARAMETER) or (token in _QUOTES and inside != '"'):
        return [token]
    if token == "(" and inside in (*_COMMANDS, _ARITHMETIC):
        return [_ARITHMETIC if inside == _ARITHMETIC else "("]
    if token == _COMMENT and inside in _COMMANDS and previous in _BEFORE_COMMENT:
        return [_COMMENT]
    return []


def _scan(line: str) -> Iterator[tuple[str, str]]:
    """Each token, with what it lies in. That is nothing for a token of a command itself."""
    opened = [""]
    marks: list[str] = []
    previous = ""
    at = document_end = 0
    while match := _TOKEN.match(line, at):
        token, inside = match[0], opened[-1]
        if token == "$'" and inside in _QUOTES:  # the quote may be the closing one
            token = "$"
        if at < document_end:
            inside = _DOCUMENT
        elif token == "\\" and inside not in ("'", _COMMENT):
            token = line[at : at + 2]
        elif token == "`" and opened[-2:] == ["`", _COMMENT]:
            del opened[-2:]
            inside = "`"
        elif token == _CLOSERS.get(inside):
            opened.pop()
            if inside == _COMMENT:
                inside = opened[-1]
        elif inside in _COMMANDS and (document := _HERE_DOCUMENT.match(line, at)):
            marks.append(document[1] or document[2] or document[3])
        else:
            opened += _opened_by(token, inside, previous)
            if opened[-1] == _COMMENT:
                inside = _COMMENT
        if token == "\n" and marks and inside in _COMMANDS:
            document_end = at
            for mark in marks:
                document_end = _document_end(line, document_end, mark)
            marks.clear()
        yield token, "" if inside in _COMMANDS else inside
        at += len(token)
        if token != "\\\n":
            previous = token


@lru_cache(maxsize=1)  # each case of a score fills the same line
def _tokens(line: str) -> Sequence[tuple[str, str]]:
    return tuple(_scan(line))


def _with_input_appended(tokens: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """`{input}` goes after the last word, and so before a closing comment or here-document."""
    end = 0
    for position, (token, inside) in enumerate(tokens, 1):
        if inside not in (_COMMENT, _DOCUMENT) and (inside or token not in " \t\n;"):
            end = position
    return [*tokens[:end], (" ", ""), ("{input}", ""), *tokens[end:]]


def has_placeholder(command: str) -> bool:
    return any(token in _PLACEHOLDERS and inside != _COMMENT for token, inside in _tokens(command))


def fill(
    command: str, input_word: str, dir_word: str, in_document: tuple[str, str] | None = None
) -> str:
    """Replace the placeholders by shell words. With no placeholder, the input is appended.

    A here-document takes the two words of `in_document`, if they are given.
    """
    tokens = _tokens(command)
    if not has_placeholder(command):
        tokens = _with_input_appended(tokens)
    parts = []
    for token, inside in tokens:
        words = in_document if in_document and inside == _DOCUMENT else (input_word, dir_word)
        if token not in _PLACEHOLDERS or inside == _COMMENT:
            parts.append(token)
        elif inside in _QUOTES:
            # An open quote is closed around the word, which has its own if it needs any.
            parts += [_CLOSERS[inside], words[_PLACEHOLDERS.index(token)], inside]
        else:
            parts.append(words[_PLACEHOLDERS.index(token)])
    return "".join(parts)


def unquoted(command: str) -> str:
    """The part of a line in which operators mean something."""
    return "".join(token for token, inside in _tokens(command) if not inside and token[0] != "\\")


def lacks_errexit(command: str) -> bool:
    """Whether it has several commands in a row, and goes on after one that fails."""
    operators = re.sub(r"(?<=[|&])\s+", " ", unquoted(command))
    if re.search(r"\bset\b[^;\n]*\s(-\w*e|-\w*o\s+errexit)", operators):
        return False
    no_command_of_its_own = r"\s*($|(set|then|else|elif|fi|do|done|esac)\b|[})])"
    parts = re.split(r"[;\n]", operators)
    return sum(not re.match(no_command_of_its_own, part) for part in parts) > 1


def files_named(command: str, folder: str) -> list[Path]:
    """Those of the line's words that are files, as seen from the folder."""
    paths = (Path(folder, os.path.expanduser(word)) for word in shell_words(command))
    return list(filter(os.path.isfile, paths))


def shell_words(command: str) -> list[str]:
    """The line's words without their quotes, and the values of its `--option=value` words."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    found = []
    with suppress(ValueError):  # an open quote, which the shell will report
        for word in lexer:
            found += [word, word.partition("=")[2]]
    return list(filter(None, found))
