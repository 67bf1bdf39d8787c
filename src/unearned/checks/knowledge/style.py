"""How a file is written. A defect is written the same way, or a formatter would reject it first."""

import re
from statistics import mode
from typing import NamedTuple

_INDENT = re.compile(r"(?m)^([ \t]*+)\S.*[:{]\r?\n(?=\1(\t| {2,8})[^\s*])")


class Style(NamedTuple):
    indent: str
    quote: str
    semicolon: str
    newline: str

    def written(self, template: str, number: int) -> str:
        """A template is indented with tabs, has double quotes, and `{n}` for the file's number."""
        text = template.replace("{n}", str(number)).replace("\t", self.indent)
        text = text.replace('"', self.quote).replace(";\n", f"{self.semicolon}\n")
        return text.replace("\n", self.newline)


def text_of(content: bytes) -> str:
    """With a character for each byte, so that a place in one is the same place in the other."""
    return content.decode("latin-1")


def _count(pattern: str, text: str) -> int:
    return len(re.findall(pattern, text))


def style_of(text: str, language: str) -> Style:
    is_script = language in ("javascript", "typescript")
    usual = {"go": "\t", "shell": "\t"}.get(language, "  " if is_script else "    ")
    indents = [step for _, step in _INDENT.findall(text)]
    has_single_quotes = _count(r"[(\[= ]'", text) > _count(r'[(\[= ]"(?!")', text)
    has_no_semicolons = is_script and _count(r"[)'\"]\r?\n", text) > _count(r";\r?\n", text)
    return Style(
        indent=mode(indents) if indents else usual,
        quote="'" if has_single_quotes and (is_script or language == "python") else '"',
        semicolon="" if has_no_semicolons else ";",
        newline="\r\n" if "\r\n" in text else "\n",
    )
