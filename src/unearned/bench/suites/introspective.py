"""Suites in which the subject is its own oracle. A moved number here proves nothing by itself."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, groupby
from operator import ne, not_

from unearned.bench.artifacts import ucd
from unearned.bench.artifacts.data import Data
from unearned.bench.batching import CodePoints, texts_of
from unearned.bench.checks import COST, HIGHER, collides, expected_text
from unearned.bench.declarations import Ask, Check, Item, Provenance, Suite
from unearned.bench.suites.shared import framed, in_disarm

_PUNCTUATION = frozenset("!\"#$%&'()*+,./:;<=>?@[\\]^`{|}~")
_NONCHARACTERS = (
    *range(0xFDD0, 0xFDF0),
    *(plane + end for plane in range(0, 0x110000, 0x10000) for end in (0xFFFE, 0xFFFF)),
)
_BLANKS = (0x00AD, 0x1680, 0x180E, 0x200B, 0x200C, 0x200D, 0x2060, 0x2800, 0xFEFF)
_NO_ORACLE = Provenance(
    "unearned; there are no outside answers, so the subject is compared with itself",
    "After the meta-benchmark of disarm 0.15.0",
    "https://github.com/raeq/disarm",
    "the code points of the UCD in use",
    "Apache-2.0",
    external=False,
)


def _unstable(ask: Ask, items: Sequence[Item]) -> Iterable[bool]:
    once = ask("transform", texts_of(items))
    return map(ne, once, ask("transform", once))


def _gains(ask: Ask, items: Sequence[Item]) -> list[bool]:
    outputs = ask("transform", texts_of(items))
    together = "".join(outputs)
    if not any(map(together.__contains__, _PUNCTUATION)):  # as in nearly every batch
        return [False] * len(items)
    return list(map(not_, map(_PUNCTUATION.isdisjoint, outputs)))


def _explanations(ask: Ask, items: Sequence[Item]) -> dict[int, bool]:
    """For the position of each item that gains punctuation, whether NFKC gives it some too."""
    gains = _gains(ask, items)
    gaining = compress(enumerate(items), gains) if any(gains) else ()
    return {at: not _PUNCTUATION.isdisjoint(ucd.nfkc(i.text, i.expected)) for at, i in gaining}


def _by_other_steps(ask: Ask, items: Sequence[Item]) -> dict[int, bool]:
    return {at: not nfkc for at, nfkc in _explanations(ask, items).items()}


def _unflagged(ask: Ask, items: Sequence[Item]) -> dict[int, bool]:
    beyond = [at for at, nfkc in _explanations(ask, items).items() if not nfkc]
    words: list[str | None] = [None] * len(items)
    for at in beyond:
        words[at] = f"ord{items[at].text}end"
    flags = ask("detect", words) if beyond else []
    return {at: not flags[at] for at in beyond}


def _characters_by_use(data: Data) -> Iterator[Item]:
    """`expected` says whether a code point is private use or a surrogate."""
    runs = groupby(ucd.characters(data), lambda chars: chars.category in ("Co", "Cs"))
    return chain.from_iterable(
        CodePoints(array("I", chain.from_iterable(chars.points for chars in run)), is_private)
        for is_private, run in runs
    )


def _differ(ask: Ask, items: Sequence[Item]) -> Iterable[bool]:
    texts = texts_of(items)
    return map(ne, ask("transform", texts), ask("key", texts))


_differing = partial(Check, surfaces=("transform", "key"), judge=_differ)
_introspective = partial(
    Suite, tier="introspective", uses=["identifiers"], provenance=_NO_ORACLE, census=True
)

SUITES = (
    _introspective(
        name="fixed-point-census",
        question="Does a second pass of the transform change anything?",
        finding=in_disarm("#723 and #751", "3 of its 7 profiles were not stable."),
        method="Each assigned code point c, private use and surrogates included, is unstable if "
        "`transform` of `transform` of c differs from `transform` of c. The figure is descriptive, "
        "since a function that does nothing is perfectly stable.",
        needs=[ucd.UCD_OR_INTERPRETER],
        load=lambda data: CodePoints(array("I", ucd.assigned(data))),
        checks=[Check("unstable", "unstable code points", ("transform",), _unstable)],
    ),
    _introspective(
        name="ascii-producing-steps",
        uses=["identifiers", "llm-input"],
        question="Which characters turn into ASCII punctuation, and is anyone told?",
        finding=in_disarm(
            "#719",
            "493 code points did so, 261 by NFKC and 232 by its fold. Of those, 174 were not "
            "flagged.",
        ),
        method="Every non-ASCII code point c, assigned or not, goes to `transform`, and counts if "
        "the output holds ASCII punctuation other than `-` and `_`. Where NFKC, by the UCD in use, "
        "gives none, `detect` gets c between `ord` and `end`. The figures are descriptive.",
        needs=[ucd.UCD_OR_INTERPRETER],
        load=lambda data: CodePoints(range(0x80, 0x110000), ucd.decompositions(data)),
        checks=[
            Check("gain_punctuation", "code points that gain punctuation", ("transform",), _gains),
            Check("by_nfkc", "of those, as NFKC does", ("transform",), _explanations),
            Check("by_other_steps", "of those, by another step", ("transform",), _by_other_steps),
            Check("unflagged", "of the latter, not flagged", ("transform", "detect"), _unflagged),
        ],
    ),
    _introspective(
        name="key-builder-collisions",
        question="Can an invisible character give a word a second key?",
        provenance=_NO_ORACLE._replace(edition="the 66 noncharacters and 9 blanks"),
        finding=in_disarm("#805 to #807", "noncharacters got past each of its key builders."),
        method="With each noncharacter, and each of nine invisible or blank characters, between "
        "`wo` and `rd`, the `key` should be that of `word`. With an ASCII letter there, it "
        "should not.",
        load=lambda _: framed(sorted(_NONCHARACTERS + _BLANKS), "wo", "rd", "word"),
        controls=lambda _: framed(range(ord("a"), ord("z") + 1), "wo", "rd", "word"),
        checks=[
            collides("collided", "keyed as the plain word", surface="key", **HIGHER),
            collides("merged", "other words keyed as it", surface="key", on_controls=True, **COST),
        ],
    ),
    _introspective(
        name="surface-agreement",
        question="Where do two of the subject's functions disagree?",
        finding=in_disarm("#834", "two of its functions differed on 68 code points."),
        method="Each assigned code point goes to `transform` and to `key`; a subject names other "
        "functions with an override. Private use and surrogates are counted apart. The figures are "
        "descriptive.",
        needs=[ucd.UCD_OR_INTERPRETER],
        load=_characters_by_use,
        checks=[
            _differing("differ", "characters that differ", where=lambda item: not item.expected),
            _differing(
                "differ_private", "private use and surrogates that differ", where=expected_text
            ),
        ],
    ),
)
