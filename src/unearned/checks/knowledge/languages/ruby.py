"""Ruby, with minitest, test-unit and RSpec."""

import re
from collections.abc import Iterator

from unearned.checks.knowledge.languages.braces import STRING, Braces
from unearned.checks.knowledge.languages.language import Language, OwnTest
from unearned.checks.model.duties import Duty

_HERE_DOCUMENT = r"""<<[~-]?["']?([A-Z_]+)\b(?s:.*?)^[ \t]*\1\b"""
_NOT_CODE = rf"(?m)#.*|{STRING}|'(?>[^'\\\n]|\\.)*+'|{_HERE_DOCUMENT}|^=begin(?s:.*?)^=end"
_BLOCK = r"\b[ (]*+(?!=)(?P<name>_*).*?(?:\bdo|\{)(?: *\|.*\|)?"
_EXAMPLE = rf"(?:[xf]?(?:it|specify|example|scenario)|test|should){_BLOCK}"
_METHOD = r"def (?P<name>test_\w+[?!]?)(?:\(\))?"
_ON_ONE_LINE = r"(?m)^ *[xf]?(?:it|specify)\(?(?P<name>_*)\)? *\{(?=.*\S)"
_GROUP = rf"(?:RSpec\.)?x?(?:describe|context|feature){_BLOCK}"
_OFF = re.compile(r"\s*(RSpec\.)?x|.*(:(skip|pending)\b(?! *=>)|\b(skip|pending): (true|_))")
_SKIP = r"(?<![\w.:@])(skip|omit|pend|pending)(_\w+)?\b(?!:| *=)"
_OUTRIGHT = r"(skip|omit|pend|pending)\b(?!:| *=|.*\b(if|unless)\b)"
_FAILING = 'Integer("planted_{n}_{i}")'  # to a linter, the code after a `raise` is unreachable


def _blocks(braces: Braces, head: str) -> Iterator[re.Match[str]]:
    """Each is taken to close on the next line that is indented as its head, and begins so."""
    for found in re.finditer(rf"(?m)^([ \t]*){head}(?=[ \t\r]*$)", braces.code):
        closing = re.compile(rf"\n{found[1]}(end\b|\}}|rescue\b)").search(braces.code, found.end())
        if closing and closing[1] != "rescue":  # which might take the planted failure too
            braces.closings[found.end() - 1] = closing.start(1)
            yield found


def _tests_in(name: str, text: str, is_among_tests: bool) -> list[OwnTest]:
    if not is_among_tests:
        return []
    braces = Braces(text, _NOT_CODE, _SKIP, _OUTRIGHT, leaves=r"\b(return|next)\b")
    heads = [*braces.heads(_ON_ONE_LINE), *_blocks(braces, _EXAMPLE)]
    if re.search(r"class .*<.*(Test|Case)", braces.code):  # elsewhere such a method is a helper
        heads += _blocks(braces, _METHOD)
    off = [head for head in (*heads, *_blocks(braces, _GROUP)) if _OFF.match(head[0])]
    return [
        braces.function(head, _FAILING, braces.is_within(head, off))
        for head in sorted(heads, key=re.Match.start)
    ]


def _place(text: str, template: str) -> tuple[int, str]:
    data = re.search(r"(?m)^__END__\r?$", text)
    return data.start() if data else len(text), template


RUBY = Language(
    name="ruby",
    suffixes=".rb",
    comment="# {}",
    indent="  ",
    tests_in=_tests_in,
    interpreter="ruby",
    manifests="Gemfile",
    has_two_quotes=True,
    defects={
        Duty.LINT: (
            "\ndef planted{n}\n\tleft = 1\nend\n",
            "\ndef planted{n}_again(text)\n\treturn text == text\n\n\teval(text)\nend\n",
        )
    },
    ill_spaced="\ndef planted{n}_spaced   \n\t[ 1,2 ]\nend\n",
    load_error='raise "planted"',
    negation="!",
    place=_place,
    may_end_in_text=True,
    diagnostics={
        Duty.TEST: r'for Integer\(\): "planted',
        Duty.LINT: r"\b(Lint|Security)/[A-Z]",
        Duty.FORMAT: r"\bLayout/[A-Z]",
    },
    test_names=r"""\bdef (test_\w+)|\b(?:it|describe) ["']([^"'\n]+)""",
    skips=r"""^\s*(skip\b|(omit|pend|pending)(_if|_unless)?[ (]["']|x(it|describe|context) )""",
    switches={Duty.LINT: "^# *(rubocop|standard): *disable all"},
)
