"""YAML's scalars. Each reader takes a text and a position, and gives the value and its end."""

import re

_SINGLE = r"'(?>[^']|'')*+'"
_DOUBLE = r'"(?>[^"\\]|\\.)*+"'
_QUOTED = re.compile(f"{_SINGLE}|{_DOUBLE}", re.DOTALL)
_PLAIN_START = r"""(?![,\[\]{}#&*!|>'"%@`]|[-?:](?:[ \t\n]|\Z))"""
# One line's worth of a plain scalar. It ends before `: ` and ` #`.
_WORDS = r"(?>[^ \t\n:]|:(?![ \t\n]|\Z)|[ \t]++(?![#\n]|:[ \t\n]|:?\Z))++"
_FLOW_WORDS = (
    r"(?>[^ \t\n:,\[\]{}]|:(?![ \t\n,\[\]{}]|\Z)|[ \t]++(?![#\n,\[\]{}]|:[ \t\n,\[\]{}]|:?\Z))++"
)
_FIRST_LINE = {
    False: re.compile(_PLAIN_START + _WORDS),
    True: re.compile(f"(?![:?]){_PLAIN_START}{_FLOW_WORDS}"),
}
_NEXT_LINE = {
    in_flow: re.compile(rf"((?>[ \t]*+\n)++)( *+)[ \t]*+(?!#)({words})")
    for in_flow, words in ((False, _WORDS), (True, _FLOW_WORDS))
}
# What can be a key.
ONE_LINE = re.compile(rf"""'(?>[^'\n]|'')*+'|"(?>[^"\\\n]|\\.)*+"|{_PLAIN_START}{_WORDS}""")

_LINE_BREAKS = r"(?P<breaks>[ \t]*+\n[ \t\n]*+)|[ \t]++"
_IN_SINGLE = re.compile(rf"{_LINE_BREAKS}|''")
_IN_DOUBLE = re.compile(rf"{_LINE_BREAKS}|\\(?:\n[ \t\n]*+|x.{{2}}|u.{{4}}|U.{{8}}|.)")
_ESCAPES = dict(
    zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True)
)
_BLOCK_HEADER = re.compile(r"([|>])([+-]?[1-9]?|[1-9][+-])(?:[ \t]+#.*|[ \t]*)(?:\n|\Z)")
_LINE = re.compile(r"( *)(.*)(\n|\Z)")


class Malformed(Exception):
    """The reader adds the file and the line."""


def _folded(breaks: int) -> str:
    """One line break is a space, and each further one is itself."""
    return "\n" * (breaks - 1) or " "


def plain(text: str, at: int, indent: int, in_flow: bool) -> tuple[str, int]:
    """It goes on over the lines that are indented more than `indent`. Empty if there is none."""
    first = _FIRST_LINE[in_flow].match(text, at)
    if not first:
        return "", at
    parts, end = [first[0]], first.end()
    while (more := _NEXT_LINE[in_flow].match(text, end)) and len(more[2]) > indent:
        parts += [_folded(more[1].count("\n")), more[3]]
        end = more.end()
    return "".join(parts), end


def _unescaped(escape: str) -> str:
    if escape[1] == "\n":
        return "\n" * (escape.count("\n") - 1)
    if escape[1:] in _ESCAPES:
        return _ESCAPES[escape[1:]]
    if re.fullmatch("[0-9A-Fa-f]+", escape[2:]):
        point = int(escape[2:], 16)
        if point < 0xD800 or 0xDFFF < point <= 0x10FFFF:
            return chr(point)
    raise Malformed(f"{escape} is no escape of YAML. Double the backslash, or use single quotes")


def _meant(match: re.Match[str]) -> str:
    if match["breaks"]:
        return _folded(match[0].count("\n"))
    if match[0].startswith("\\"):
        return _unescaped(match[0])
    return "'" if match[0] == "''" else match[0]


def quoted(text: str, at: int) -> tuple[str, int]:
    match = _QUOTED.match(text, at)
    if not match:
        raise Malformed("this quote is never closed. Close it")
    special = _IN_SINGLE if text[at] == "'" else _IN_DOUBLE
    return special.sub(_meant, match[0][1:-1]), match.end()


def _margin(text: str, at: int, least: int) -> int:
    """That of the first line with text, unless a blank line before it is longer."""
    margin = least
    for line in _LINE.finditer(text, at):
        margin = max(margin, len(line[1]))
        if line[2]:
            break
    return margin


def _fold_block(body: str) -> str:
    """Lines that are indented further keep the breaks around them."""
    parts = re.split(r"(\n+)", body)
    for at in range(1, len(parts), 2):
        if parts[at - 1][:1].strip(" \t") and parts[at + 1][:1].strip(" \t"):
            parts[at] = _folded(len(parts[at]))
    return "".join(parts)


def block(text: str, at: int, indent: int) -> tuple[str, int]:
    """A literal (`|`) or folded (`>`) scalar, in a block whose entries stand at `indent`."""
    header = _BLOCK_HEADER.match(text, at)
    if not header:
        raise Malformed(
            f"text follows `{text[at]}`. Begin it on the next line, or put it in quotes"
        )
    style, options = header.groups()
    end, least = header.end(), max(indent + 1, 1)
    digit = options.strip("+-")
    margin = least + int(digit) - 1 if digit else _margin(text, end, least)
    lines = []
    for line in _LINE.finditer(text, end):
        if line[2] and len(line[1]) < margin:
            break
        lines.append((line[1] + line[2])[margin:] + line[3])
        end = line.end()
    whole = "".join(lines)
    body = whole.rstrip("\n")
    breaks = whole[len(body) :]
    if "-" in options:
        breaks = ""
    elif "+" not in options:
        breaks = breaks[:1] if body else ""
    return (_fold_block(body) if style == ">" else body) + breaks, end
