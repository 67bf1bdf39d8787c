"""The defects that a probe can plant by itself, for each language."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from unearned.checks.jobs.observation import Observation
from unearned.checks.knowledge.kinds import File, Role
from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.knowledge.planting import FIRST, SECOND, Planter, Source
from unearned.checks.model.cases import NEGATIVE
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import JOINT, Create, Insert, Overwrite, Splice
from unearned.checks.score.families import built_in


class Recipe(NamedTuple):
    name: str
    what: str
    edit: Insert | Splice | Overwrite | Create
    crude: bool = False  # whatever loads the file fails on it, so it shows little about a check


_WHAT = {
    "lint_error": "a lint error",
    "type_error": "a type error",
    "format_error": "a format error",
    "wrong_result": "a wrong result",
    "broken_link": "a broken link",
    "stray_document": "a stray YAML document",
    "fake_secret": "a fake secret",
    "misspelling": "a misspelling",
    "load_error": "a load-time error",
    "conflict_marker": "a merge conflict's markers",
    "syntax_error": "a syntax error",
}
# For data, the text to append. As far as it can, each has one fault that one kind of tool minds.
_APPENDED = {
    "yaml": {
        "stray_document": "---\nplanted: 1",
        "lint_error": "planted: 1\nplanted: 2",
        "format_error": "planted_list:   [ 1,2 ]   ",
    },
    "toml": {"format_error": "planted_list   =[ 1,2 ]   "},
    "json": {"format_error": "   \n\n"},
    "markdown": {
        "lint_error": "#Planted\n[link](planted-nowhere.md)",
        "format_error": "*  planted   \n\n\n+ list",
    },
    "dockerfile": {"lint_error": "MAINTAINER planted"},
    "terraform": {
        "lint_error": '\nvariable "planted" {}',
        "type_error": '\noutput "planted" {\n  description = "Planted"\n  value       = var.nil\n}',
        "format_error": "\nlocals    {\n}",
    },
}
_BROKEN_LINKS = {
    "markdown": "\n[Planted](planted-nowhere.md)",
    "rst": "\n`Planted <planted-nowhere_>`_",
}
# What a function gives back: after `return` or `=>`, or in Rust on the last line of a block.
_RESULT = re.compile(
    rb"(?m)(?:^[ \t]+return |[{;] return |=> (?![{\n])|^[ \t]+(?=\w[^\n;]*\n\}))([^\n\"'`#]*)"
)
_OPERATOR = re.compile(rb"(?<=[\w)] )(?:[-+*/<>]|[=!]==?)(?= [\w(])")
_OTHER_OPERATOR = {"+": "-", "-": "+", "*": "+", "/": "*", "<": ">", ">": "<", "=": "!", "!": "="}
_COMMENTS = {"lua": "-- {}"} | dict.fromkeys(("kotlin", "swift", "csharp"), "// {}")
_COMMENTS |= {name: language.comment for name, language in LANGUAGES.items()}
_MOST_BYTES = 1 << 20
_CONFLICT = ("<" * 7 + " HEAD", "ours", "=" * 7, "theirs", ">" * 7 + " topic")
_SYNTAX_ERROR = ')]} planted "( : [ {'
# Both are joined only as they are planted, so that no scanner finds one in this file or a report.
_SECRET = (
    f"aws_access_key_id = AKIA{JOINT}Q7ZK3XW5N2VJ6RTB "
    f"github_token = ghp_{JOINT}x8Kq2mVw9ZtR4bNc7LpD{JOINT}1sYh6FgJ3aEu5WoT"
)
_MISSPELLING = f"\nWe rec{JOINT}ieve t{JOINT}eh mail."


def can_be_unparsable(file: File) -> bool:
    return file.is_code or file.language in ("json", "yaml", "toml", "xml")


def unparsable(seen: Observation, file: File) -> Insert:
    return seen.appending(file.path, [_SYNTAX_ERROR])


def _of_duties(seen: Observation, file: File) -> Iterator[Recipe]:
    """The map's defects. A probe has one try for each, so both go in where the first is weak."""
    if file.language not in LANGUAGES:
        return
    content = seen.content_of(file.path, -1)
    planter = Planter(Source(file.path, file.path, 0, file.language), content)
    for duty in planter.duties():
        additions = planter.defect(duty, FIRST)
        if duty is Duty.FORMAT or (duty is Duty.LINT and LANGUAGES[file.language].needs_both_lints):
            additions += planter.defect(duty, SECOND)
        edit = planter.edits(additions)[-1]
        if isinstance(edit, Splice) and edit.at == len(content):  # other defects may move the end
            edit = Insert(file.path, tuple(edit.text.split("\n")[:-1]))
        yield Recipe(duty.recipe, duty.defect, edit)


def failing_test(seen: Observation, file: File) -> Recipe | None:
    """`None` if the file holds no tests in a style that is known."""
    return next((each for each in _of_duties(seen, file) if each.name == Duty.TEST.recipe), None)


def _wrong_result(seen: Observation, file: File) -> Splice | None:
    """It still compiles, so only a test can see it."""
    if file.role is not Role.PLAIN or not file.is_code or file.language == "shell":
        return None
    content = seen.content_of(file.path, _MOST_BYTES)
    for result in _RESULT.finditer(content):
        if operator := _OPERATOR.search(content, *result.span(1)):
            return Splice(file.path, operator.start(), _OTHER_OPERATOR[chr(operator[0][0])], 1)
    returned = re.search(rb"(?m)^[ \t]+return (?=\w)", content)
    negation = LANGUAGES[file.language].negation if file.language in LANGUAGES else ""
    return Splice(file.path, returned.end(), negation) if returned and negation else None


def as_comment(file: File, text: str) -> str:
    return _COMMENTS.get(file.language, "# {}").format(text.strip())


def _report_recipe(file: File) -> Recipe:
    control = built_in(file.language).shapes()[0].of(NEGATIVE)[0]
    text = (control.files[control.input] or b"").decode().splitlines()
    edit = Overwrite((file.path,), tuple(text))
    return Recipe(control.name, f"a report in which {control.why}", edit)


def recipes(seen: Observation, file: File) -> Iterator[Recipe]:
    """The most telling first."""

    def recipe(name: str, text: str, crude: bool = False) -> Recipe:
        return Recipe(name, _WHAT[name], seen.appending(file.path, text.split("\n")), crude)

    if file.role is Role.REPORT:
        yield _report_recipe(file)
        return
    yield from _of_duties(seen, file)
    for name, text in _APPENDED.get(file.language, {}).items():
        yield recipe(name, text)
    if wrong := _wrong_result(seen, file):
        yield Recipe("wrong_result", _WHAT["wrong_result"], wrong)
    if file.language != "json":  # it has no comments, so these would only be syntax errors
        yield recipe("fake_secret", as_comment(file, _SECRET))
    if file.language in ("markdown", "rst", "txt"):
        yield recipe("misspelling", _MISSPELLING)
    elif file.is_code and any(tool.defect == "misspelling" for tool in seen.tools):
        yield recipe("misspelling", as_comment(file, _MISSPELLING))
    if file.language in _BROKEN_LINKS:
        yield recipe("broken_link", _BROKEN_LINKS[file.language])
    if file.language in LANGUAGES and (text := LANGUAGES[file.language].load_error):
        yield recipe("load_error", text, crude=True)
    yield recipe("conflict_marker", "\n".join(_CONFLICT), crude=can_be_unparsable(file))
    if can_be_unparsable(file):
        yield Recipe("syntax_error", _WHAT["syntax_error"], unparsable(seen, file), crude=True)


def last_resorts(seen: Observation, file: File) -> Iterator[Recipe]:
    """For a check with rules of its own, such as a house style or a list with no repeats."""
    if file.language == "shell":
        text = 'function planted_style { [ "$1" == "`pwd`" ]; }'
        yield Recipe("unportable", "unportable shell", seen.appending(file.path, [text]))
    lines = seen.text_of(file.path).removesuffix("\n").split("\n")
    if last := [line for line in lines if line.strip()][-1:]:
        yield Recipe("line_repeated", "a repeated line", seen.appending(file.path, last))
    if seen.content_of(file.path, 1):
        yield Recipe("emptied", "the loss of all text", Overwrite((file.path,)), crude=True)
    stem, suffix = os.path.splitext(file.path)
    if (new := f"{stem}_planted{suffix}") not in seen.all_paths:
        yield Recipe("new_file", "a copy under a new name", Create(new, tuple(lines)))
