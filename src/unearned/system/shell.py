"""Puts paths into a shell line, whatever quotes stand around the placeholders."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import starmap

_TOKEN = re.compile(r"\$\{|\$\(|\{input\}|\{dir\}|<<<|.", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""<<-? *[\\'"]?([A-Za-z_]\w*)""")
_QUOTES = ("'", '"')
_COMMENT, _DOCUMENT = "#", "<<"
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", _COMMENT: "\n"}


def _document_end(line: str, start: int, mark: str) -> int:
    end = re.compile(rf"^\t*{mark}$", re.MULTILINE).search(line, start)
    return end.end() if end else len(line)


def _scan(line: str) -> Iterator[tuple[str, str]]:
    """Each token, with what it lies in: a quote, a comment, a here-document, or nothing."""
    opened = [""]
    marks: list[str] = []
    at = document_end = 0
    while match := _TOKEN.match(line, at):
        token, inside = match[0], opened[-1]
        literal, bare = inside in ("'", _COMMENT), inside not in (*_QUOTES, _COMMENT)
        if at < document_end:
            inside = _DOCUMENT
        elif token == "\\" and not literal:
            token = line[at : at + 2]
        elif token == _CLOSERS.get(inside):
            opened.pop()
        elif not literal and token in ("$(", "`"):
            opened.append(token[-1])
        elif bare and token in (*_QUOTES, "("):
            opened.append(token)
        elif bare and token == _COMMENT and line[at - 1 : at] in " \t\n;&|(":
            opened.append(inside := _COMMENT)
        elif bare and (document := _HERE_DOCUMENT.match(line, at)):
            marks.append(document[1])
        if token == "\n" and marks and inside not in (*_QUOTES, _DOCUMENT):
            document_end = _document_end(line, at, marks[-1])
            marks.clear()
        ends_comment = inside == _COMMENT and token == "\n"
        yield token, "" if inside in ("`", "(") or ends_comment else inside
        at += len(token)


def fill(command: str, input_word: str, dir_word: str) -> str:
    """Replace the placeholders by shell words. With no placeholder, the input is appended."""
    words = {"{input}": input_word, "{dir}": dir_word}
    tokens = [(token, inside) for token, inside in _scan(command) if inside != _COMMENT]
    if not any(token in words for token, _ in tokens):
        return "".join(token for token, _ in tokens).rstrip(" \t\n;") + f" {input_word}"

    def filled(token: str, inside: str) -> str:
        # An open quote is closed around the word, which carries quotes of its own if it needs any.
        quote = inside if inside in _QUOTES else ""
        return quote + words[token] + quote if token in words else token

    return "".join(starmap(filled, tokens))


def unquoted(command: str) -> str:
    """The part of a line in which operators mean something."""
    return "".join(token for token, inside in _scan(command) if not inside and token[0] != "\\")


def shell_words(command: str) -> list[str]:
    """The line's words without their quotes, and the values of its `--option=value` words."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    found = []
    with suppress(ValueError):  # an open quote, which the shell will report
        for word in lexer:
            found += [word, word.partition("=")[2]]
    return list(filter(None, found))
