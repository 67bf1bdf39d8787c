"""Probes for the normative tier, built by rule from the standards' own tables."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain, cycle, repeat
from operator import add

from unearned.bench.artifacts import tables, ucd
from unearned.bench.artifacts.data import Data
from unearned.bench.batching import CodePoints, many_items
from unearned.bench.declarations import Item, Provenance
from unearned.bench.suites.shared import framed, spread, unrelated
from unearned.ids import pair_id, sequence_id, spelled

CORE_PROPERTIES = "DerivedCoreProperties.txt"
SCRIPTS = "Scripts.txt"
SCRIPT_EXTENSIONS = "ScriptExtensions.txt"
IDENTIFIER_STATUS = "IdentifierStatus.txt"
IDENTIFIER_TYPES = "IdentifierType.txt"
INTENTIONAL = "intentional.txt"
NORMALIZATION_TEST = "NormalizationTest.txt"
ANNOTATIONS = "common/annotations/en.xml"
EMOJI_DATA = "emoji/emoji-data.txt"
EMOJI_TEST = "emoji/emoji-test.txt"
GRAPHEME_TEST = "auxiliary/GraphemeBreakTest.txt"

_SHARED_SCRIPTS = ("Common", "Inherited")
_PAIRS_A_PAIRING = 64
_IS_MIXED = {
    ("Han", "Hiragana"): False,
    ("Han", "Katakana"): False,
    ("Han", "Hangul"): False,
    ("Han", "Bopomofo"): False,
    ("Hangul", "Hiragana"): True,
    ("Hangul", "Katakana"): True,
    ("Latin", "Cyrillic"): True,
}


def unicode_report(citation: str) -> Provenance:
    """The citation starts with the report's number, as in `UTS #39, section 5.1`."""
    number = citation.partition(",")[0].partition("#")[2]
    url = f"https://www.unicode.org/reports/tr{number}/"
    return Provenance("Unicode Consortium", citation, url, "Unicode 17.0.0", "Unicode-3.0")


IGNORABLES_REPORT = unicode_report(
    "UAX #44, DerivedCoreProperties.txt, Default_Ignorable_Code_Point"
)


def confusable_pairs(data: Data) -> Iterator[Item]:
    return (Item(sequence_id(source), source, target) for source, target in ucd.confusables(data))


def confusable_classes(data: Data) -> Iterator[Item]:
    classes: dict[str, list[str]] = {}
    for source, target in ucd.confusables(data):
        classes.setdefault(target, []).append(source)
    return (Item(sequence_id(target), target, classes[target]) for target in sorted(classes))


def prototypes(data: Data) -> Iterator[Item]:
    return unrelated(target for _, target in ucd.confusables(data))


def intentional_pairs(data: Data) -> Iterator[Item]:
    for one, other in data.parse(tables.confusables, "uts39", INTENTIONAL):
        yield Item(pair_id(one, other), other, one)


def intentional_characters(data: Data) -> Iterator[Item]:
    links = data.parse(tables.confusables, "uts39", INTENTIONAL)
    return unrelated(chain.from_iterable(links), links)


def _identifiers(data: Data, types: Mapping[str, list[range]]) -> Iterator[Item]:
    """Each character of these types in an identifier of one script. `expected` is that script."""
    scripts = data.parse(tables.properties, "ucd", SCRIPTS)
    recommended = ucd.having(data, IDENTIFIER_TYPES, ["Recommended"], "uts39")
    type_of: dict[int, str] = {}
    for listed, ranges in types.items():
        type_of |= dict.fromkeys(chain.from_iterable(ranges), listed.partition(" ")[0])
    for script, ranges in scripts.items():
        points = sorted(chain.from_iterable(ranges))
        allowed = map(chr, filter(recommended.__contains__, points))
        letters = (char for char in allowed if unicodedata.category(char) in ("Ll", "Lo"))
        first = "a" if script in _SHARED_SCRIPTS else next(letters, "")
        typed = list(filter(type_of.__contains__, points))
        texts = map(add, repeat(first) if first else map(chr, typed), map(chr, typed))
        yield from many_items(zip(typed, texts, repeat(script), map(type_of.__getitem__, typed)))


def restricted_identifiers(data: Data) -> Iterator[Item]:
    types = data.parse(tables.properties, "uts39", IDENTIFIER_TYPES)
    allowed = ("Recommended", "Inclusion")
    return _identifiers(data, {name: types[name] for name in types if name not in allowed})


def recommended_identifiers(data: Data) -> Iterator[Item]:
    types = data.parse(tables.properties, "uts39", IDENTIFIER_TYPES)
    identifiers = _identifiers(data, {"Recommended": types.get("Recommended", [])})
    # An Arabic vowel sign is Inherited, and after a Latin letter it would be rightly flagged.
    return (item for item in identifiers if item.expected not in _SHARED_SCRIPTS)


def digit_systems(data: Data) -> Iterator[Item]:
    for zero in ucd.assigned(data, lambda chars: chars.category == "Nd" and chars.digit == "0"):
        if zero > 0x7F:
            digits = chr(zero) + chr(zero + 1) + chr(zero + 2)
            yield Item(zero, "1" + digits, digits)


def script_pairs(data: Data) -> Iterator[Item]:
    letters = set(ucd.assigned(data, lambda chars: chars.category in ("Lu", "Ll", "Lo")))
    extended = data.parse(tables.properties, "ucd", SCRIPT_EXTENSIONS)
    letters -= ucd.having(data, SCRIPT_EXTENSIONS, extended)
    allowed = ucd.having(data, IDENTIFIER_STATUS, ["Allowed"], "uts39")

    @cache
    def sample(script: str) -> list[int]:
        own = letters & ucd.having(data, SCRIPTS, [script])
        # Unicode 17 allows no Bopomofo in identifiers, yet section 5.1 still names it.
        return spread(sorted(own & allowed or own), _PAIRS_A_PAIRING)

    for (first, second), mixed in _IS_MIXED.items() if allowed else ():
        for one, other in zip(cycle(sample(first)), sample(second)):
            text = chr(one) + chr(other)
            yield Item(sequence_id(text), text, mixed, f"{first} with {second}")


@lru_cache(maxsize=1024)
def plain_script_name(name: str) -> str:
    return name.replace("_", "").replace(" ", "").lower()


def scripted_characters(data: Data) -> Iterator[Item]:
    scripts = data.parse(tables.properties, "ucd", SCRIPTS)
    named = [(points, script) for script, ranges in scripts.items() for points in ranges]
    return chain.from_iterable(
        CodePoints(points, plain_script_name(script))
        for points, script in sorted(named, key=lambda entry: entry[0].start)
        if script not in _SHARED_SCRIPTS
    )


def shared_characters(data: Data) -> CodePoints:
    return CodePoints(sorted(ucd.having(data, SCRIPTS, _SHARED_SCRIPTS)))


def _right_to_left(data: Data) -> list[int]:
    return list(ucd.assigned(data, lambda chars: chars.bidi in ("R", "AL")))


def latin_then_right_to_left(data: Data) -> Iterator[Item]:
    return framed(_right_to_left(data), "hello", "")


def latin_then_left_to_right(data: Data) -> Iterator[Item]:
    letters = ucd.assigned(data, lambda chars: chars.bidi == "L" and chars.category[:1] == "L")
    return framed(spread(list(letters), len(_right_to_left(data))), "hello", "")


def word_joiners(data: Data) -> Iterator[Item]:
    joiners = ucd.assigned(data, lambda chars: chars.category in ("Pd", "Pc"))
    return framed(joiners, "pass", "word", "password")


def all_ignorables(data: Data) -> set[int]:
    return ucd.having(data, CORE_PROPERTIES, ["Default_Ignorable_Code_Point"])


def assigned_ignorables(data: Data) -> list[int]:
    ignorable = all_ignorables(data)
    return list(ucd.assigned(data, lambda chars: chars.points.start in ignorable))


def ignorables(data: Data) -> Iterator[Item]:
    return framed(assigned_ignorables(data), "a", "b", "ab")


def canonical_equivalents(data: Data) -> Iterator[Item]:
    rows = data.parse(tables.canonical_equivalents, "ucd", NORMALIZATION_TEST)
    repeats: Counter[str] = Counter()
    for source, nfc, nfd, _ in rows:
        repeats[source] += 1
        name = sequence_id(source)
        if repeats[source] > 1:  # a few rows stand in two parts of the file
            name = f"{spelled(source)} ({repeats[source]})"
        yield Item(name, source, (nfc, nfd))


def composed_forms(data: Data) -> Iterator[Item]:
    """`expected` is the NFKC form, so that merging compatibility variants is no cost."""
    rows = data.parse(tables.canonical_equivalents, "ucd", NORMALIZATION_TEST)
    forms = {nfc: nfkc for _, nfc, _, nfkc in rows}
    return (Item(sequence_id(text), text, forms[text]) for text in sorted(forms))


def visible_letters(data: Data) -> Iterator[Item]:
    return framed(ucd.assigned(data, lambda chars: chars.category == "Ll"), "a", "b", "ab")


def homoglyph_variants(data: Data) -> Iterator[Item]:
    _, variants = data.parse(tables.label_rules, "icann-lgr")
    blocked = (v for v in variants if v.kind == "blocked" and "homoglyph" in v.comment)
    for one, other in sorted({(min(v.one, v.other), max(v.one, v.other)) for v in blocked}):
        yield Item(pair_id(one, other), one, other)


def repertoire(data: Data) -> Iterator[Item]:
    letters, variants = data.parse(tables.label_rules, "icann-lgr")
    return unrelated(letters, ((variant.one, variant.other) for variant in variants))


def annotated_characters(data: Data) -> Iterator[Item]:
    emoji = ucd.having(data, EMOJI_DATA, ["Emoji"])
    for text, name in sorted(data.parse(tables.spoken_names, "cldr").items()) if emoji else ():
        if len(text) == 1:
            yield Item(ord(text), text, name, "emoji" if ord(text) in emoji else "other")


def grapheme_splits(data: Data) -> Iterator[Item]:
    for clusters in data.parse(tables.grapheme_tests, "ucd"):
        text = "".join(clusters)
        yield Item(sequence_id(text), text, clusters)


def emoji_sequences(data: Data) -> Iterator[Item]:
    tests = data.parse(tables.emoji_tests, "ucd")
    texts = sorted(text for text, status in tests if status == "fully-qualified")
    return (Item(sequence_id(text), text) for text in sorted(texts, key=lambda text: len(text) > 1))
