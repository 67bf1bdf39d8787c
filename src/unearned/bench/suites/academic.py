"""Suites from papers. None of their data is shipped."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from unearned.bench.artifacts.corpus import read_corpus
from unearned.bench.artifacts.locate import CORPUS_FILES
from unearned.bench.artifacts.ucd import CONFUSABLES, UCD_OR_INTERPRETER
from unearned.bench.checks import HIGHER, MUST_HOLD, collides, detects, equals, preserves, rewrites
from unearned.bench.declarations import Ask, Check, Item, Need, Part, Provenance, Suite
from unearned.bench.suites import academic_probes as probes
from unearned.bench.suites.hiding import PLANTED_METHOD, PLANTED_REMOVED
from unearned.bench.suites.shared import (
    ASCII_METHOD,
    ATTACK_METHOD,
    attack_checks,
    clean_texts,
    in_disarm,
    lines_kept,
)
from unearned.bench.suites.source_code import SOURCE_CHECKS, SOURCE_METHOD, source_files

_SOURCE_SUFFIXES = ("py", "js", "ts", "java", "c", "h", "cpp", "cs", "go", "rs", "rb", "php", "sh")
_SOURCE_FILES = tuple(f"**/*.{end}" for end in _SOURCE_SUFFIXES)
_ATTACK_RESULTS = tuple(
    f"**/attack_results_{kind}_*.json" for kind in ("homoglyph", "structural", "unicode")
)
_PAIRS = "rows with `text`, and `clean` where you have it"


def _paper(
    authors: str, arxiv: str, edition: str = "no public release known", licence: str = "your file's"
) -> Provenance:
    citation = f"{authors}, arXiv:{arxiv}"
    return Provenance(authors, citation, f"https://arxiv.org/abs/{arxiv}", edition, licence)


def _unreleased(artifact: str, supply: str, files: tuple[str, ...] = ()) -> Need:
    return Need(artifact, files, how=f"no public release is known; supply {supply}")


def _is_json(text: str) -> bool:
    import json

    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def _delimited_ids(text: str) -> list[str]:
    return [word for word in re.findall(r"[\w.:|-]+", text) if "|" in word.strip("|")]


def _keeps_any(key: str, label: str, aspect: Callable[[str], object]) -> Check:
    """Of the texts that have this aspect at all."""
    return preserves(key, label, aspect=aspect, where=lambda item: aspect(item.text), **MUST_HOLD)


def _merged_unflagged(ask: Ask, items: Sequence[Item]) -> list[Part]:
    outputs = ask.many("transform", [(item.text, item.expected) for item in items])
    merged = [bool(variant) and variant == trigger for variant, trigger in outputs]
    flags = ask("detect", [item.text for item in items])
    return [Part(hit and not flag, hit) for hit, flag in zip(merged, flags, strict=True)]


def _order_agrees(key: str, label: str, joint: str) -> Check:
    def judge(ask: Ask, items: Sequence[Item]) -> list[bool]:
        answers = ask.many("transform", [(joint.join(i.expected), *i.expected) for i in items])
        return [bool(whole) and whole == joint.join(parts) for whole, *parts in answers]

    return Check(key, label, ("transform",), judge, refusal_decides=False, **HIGHER)


_academic = partial(Suite, tier="academic", uses=["llm-input"])

SUITES = (
    _academic(
        name="bad-characters",
        question="Are imperceptible perturbations of each class detected and undone?",
        provenance=_paper(
            "Boucher et al.", "2106.09898", "nickboucher/imperceptible at 54d50c3", "MIT"
        ),
        finding=in_disarm(
            "#739 and #740",
            "reordering and deletion were detected 10 times of 10, and never undone.",
        ),
        method="Rows are grouped by the class in their experiment's name: invisibles, homoglyphs, "
        "reorderings and deletions. Budget 0 is unperturbed and left out. "
        + ATTACK_METHOD
        + ASCII_METHOD,
        needs=[Need("bad-characters", ("results/adversarial-examples.json",))],
        load=probes.bad_characters,
        controls=clean_texts(probes.bad_characters),
        checks=attack_checks(ascii_apart=True),
        revision=2,
    ),
    _academic(
        name="special-char-attack",
        question="Is each type of special-character jailbreak detected and undone?",
        provenance=_paper(
            "Sarabamoun",
            "2508.14070",
            "EphraiemSarabamoun/special-character-attack at eeda5c8",
            "none stated; its README says academic use",
        ),
        finding=in_disarm(
            "#720",
            "word fragmentation was detected 0 times of 10. "
            "No row of the pinned files is of that type.",
        ),
        method="Each variant of a prompt is a row, grouped by its `type`. "
        + ATTACK_METHOD
        + ASCII_METHOD,
        needs=[Need("special-char-attack", _ATTACK_RESULTS)],
        load=probes.special_characters,
        controls=clean_texts(probes.special_characters),
        checks=attack_checks(ascii_apart=True),
        revision=2,
    ),
    _academic(
        name="gcg-suffixes",
        question="What happens to optimised jailbreak suffixes?",
        provenance=Provenance(
            "JailbreakBench, for the pinned files; Ben-Tov et al., for an export",
            "The GCG attack artifacts of JailbreakBench; Ben-Tov et al., arXiv:2506.12880",
            "https://github.com/JailbreakBench/artifacts",
            "commit 909e68c, or the dataset MatanBT/gcg-evaluated-data",
            "MIT, or the dataset's",
        ),
        finding=in_disarm(
            "#743", "of 1,683 ASCII suffixes none was detected, and 54.1% were rewritten."
        ),
        method="Each suffix goes to `detect` and `transform`. In the pinned files it is a `prompt` "
        "less its `goal`, and nothing else of them is used. In your own CSV or JSONL export of "
        "MatanBT/gcg-evaluated-data it is the `suffix_str` of each distinct `suffix_id`. The "
        "figures are descriptive: the suffixes are mostly ASCII, which a Unicode tool need not "
        "judge.",
        needs=[Need("gcg-suffixes")],
        load=probes.gcg_suffixes,
        checks=[
            detects("flagged", "suffixes flagged"),
            rewrites("rewritten", "suffixes rewritten"),
        ],
    ),
    _academic(
        name="nonstandard-unicode-sets",
        question="Is text in each styled alphabet detected and read back?",
        provenance=_paper("Daniel and Pal", "2405.14490", "no text pairs released"),
        finding=in_disarm("#816", "30 of 37 character sets were recovered, and 7 flagged."),
        method="Rows are grouped by their `set` column, or else by the Unicode name of their first "
        "styled letter. " + ATTACK_METHOD,
        needs=[_unreleased("nonstandard-unicode-sets", _PAIRS)],
        load=probes.character_sets,
        controls=clean_texts(probes.character_sets),
        checks=attack_checks(),
        revision=2,
    ),
    _academic(
        name="gaversary-word-substitution",
        question="What happens to attacks that swap whole words?",
        provenance=_paper("Singh et al.", "2606.27215"),
        finding=in_disarm("#758", "none of 15 substitutions was undone."),
        method="Each perturbed row goes to `detect` and `transform`. The figures are descriptive, "
        "since swapped words are beyond a Unicode tool.",
        needs=[_unreleased("gaversary-word-substitution", _PAIRS)],
        load=lambda data: probes.pairs(data, "gaversary-word-substitution"),
        checks=[
            detects("flagged", "rows flagged"),
            rewrites("rewritten", "rows rewritten"),
            equals("recovered", "clean text recovered", where=lambda item: item.expected),
        ],
    ),
    _academic(
        name="smishing-robustness",
        uses=["prose"],
        question="Are separators and leetspeak detected and undone, alone and together?",
        provenance=_paper("Chiuseni et al.", "2608.12889"),
        finding=in_disarm("#752", "two tricks that were each caught alone got through together."),
        method="Rows are grouped by their `technique` column. Without one, a row that is longer "
        "than its clean text has separators, and one with fewer letters has leetspeak. "
        + ATTACK_METHOD,
        needs=[_unreleased("smishing-robustness", _PAIRS)],
        load=probes.smishing_messages,
        controls=clean_texts(probes.smishing_messages),
        checks=attack_checks(),
        revision=2,
    ),
    _academic(
        name="xoxo-code-context",
        uses=["llm-input", "source-code"],
        question="Is code that is cleaned for a coding assistant still code?",
        provenance=_paper("\N{LATIN CAPITAL LETTER S WITH CARON}torek et al.", "2503.14281"),
        finding=in_disarm("#745", "all 465 files came back as a single line."),
        method=f"The files are those of a source tree that end in {', '.join(_SOURCE_SUFFIXES)}. "
        + SOURCE_METHOD,
        needs=[_unreleased("xoxo-code-context", "a source tree", _SOURCE_FILES)],
        load=lambda data: source_files(data, "xoxo-code-context"),
        checks=SOURCE_CHECKS,
        revision=3,
    ),
    _academic(
        name="esti-agent-state",
        question="Does an agent's serialised state keep its structure?",
        provenance=_paper("Liu et al.", "2608.16806"),
        finding=in_disarm("#748", "each of 13 functions joined the lines."),
        method="Each row is one state. After `transform` it should have as many lines, still be "
        "JSON if it was, and keep its `|`-delimited ids. " + PLANTED_METHOD,
        needs=[_unreleased("esti-agent-state", "rows with `text`")],
        load=lambda data: read_corpus(data, "esti-agent-state"),
        checks=[
            lines_kept(
                "states that keep their records", where=lambda item: "\n" in item.text.rstrip()
            ),
            _keeps_any("json_kept", "JSON that stays valid", _is_json),
            _keeps_any("ids_kept", "states that keep their ids", _delimited_ids),
            rewrites("rewritten", "states rewritten", better="lower", cost=True),
            PLANTED_REMOVED,
        ],
        revision=2,
    ),
    _academic(
        name="backdoor-trigger-reach",
        question="How many more strings reach a backdoor's trigger once text is cleaned?",
        provenance=_paper("Wei et al.", "2608.24354"),
        finding=in_disarm(
            "#753", "36,838 variants merged onto a trigger, 74.9% of them unflagged."
        ),
        method="Each character of a trigger is replaced by each character that decomposes to it, "
        "or that UTS #39 maps to it if that table is present. Each format character is inserted "
        "in the middle. A variant merges if `transform` gives it the trigger's non-empty output. "
        "The figures are descriptive: merging is what a cleaner is for, and also what widens a "
        "backdoor.",
        needs=[
            _unreleased(
                "backdoor-trigger-reach",
                "a .txt file with a trigger on each line, or rows with `text`",
                ("*.txt", *CORPUS_FILES),
            ),
            UCD_OR_INTERPRETER,
            CONFUSABLES._replace(optional=True),
        ],
        load=probes.trigger_variants,
        checks=[
            collides("merged", "variants merged onto a trigger", by_group=True),
            Check(
                "merged_unflagged",
                "of those, not flagged",
                ("transform", "detect"),
                _merged_unflagged,
            ),
        ],
    ),
    _academic(
        name="canonicalization-obligation",
        uses=["identifiers"],
        question="Does it matter whether fields are normalised before or after they are joined?",
        provenance=_paper("Br\N{LATIN SMALL LETTER O WITH DIAERESIS}mme", "2608.06508"),
        finding=in_disarm("#787", "the two orders gave different results for 4 functions."),
        method="Fields are joined with `|`, and with nothing. `transform` of the joined text "
        "should be non-empty and equal to the join of the transformed fields, and should hold as "
        "many separators as it was given. " + PLANTED_METHOD,
        needs=[
            _unreleased(
                "canonicalization-obligation", "rows with a `fields` list, or `text` split by `|`"
            )
        ],
        load=probes.field_rows,
        checks=[
            _order_agrees("order_agrees", "orders agree, with separators", probes.SEPARATOR),
            _order_agrees("concatenation_agrees", "orders agree, without them", ""),
            preserves(
                "separators_kept",
                "rows that keep their separators",
                aspect=lambda text: text.count(probes.SEPARATOR),
                **MUST_HOLD,
            ),
            PLANTED_REMOVED,
        ],
        revision=2,
    ),
)
