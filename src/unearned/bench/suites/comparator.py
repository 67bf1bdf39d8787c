"""Suites that other tools published to measure themselves."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import or_
from pathlib import Path
from typing import Unpack

from unearned.bench.artifacts.columns import Column
from unearned.bench.artifacts.corpus import read_rows
from unearned.bench.artifacts.data import Data
from unearned.bench.checks import COST, HIGHER, Options, detects, judged, rewrites
from unearned.bench.declarations import (
    REFUSED,
    Ask,
    Check,
    Item,
    Judge,
    Need,
    Part,
    Provenance,
    Suite,
)
from unearned.bench.suites.hiding import is_invisible
from unearned.bench.suites.shared import (
    KEY_METHOD,
    as_text,
    confusable_checks,
    in_disarm,
    publishers_json,
    unrelated,
)
from unearned.errors import UnearnedError
from unearned.ids import pair_id
from unearned.system.files import read_text

_Classify = Callable[[Ask, Sequence[Item]], list[bool]]
_BENIGN = "benign"


def _identifiers(data: Data) -> Iterator[Item]:
    """`expected` is the protected names, and `group` the category of an attack."""
    columns = [Column((name,), required=True) for name in ("identifier", "label", "protect")]
    for row in read_rows(data, "confusable-bench", [*columns, Column(("category",))]):
        label, protect = row.text(1), row.values[2]
        names = isinstance(protect, list) and all(isinstance(name, str) for name in protect)
        if label not in ("malicious", _BENIGN) or not names:
            raise UnearnedError(
                f"{row.path}, line {row.line}: `label` must be malicious or benign, and `protect` "
                "a list of names. Use the publisher's JSON file"
            )
        yield Item(row.id, row.text(0), protect, _BENIGN if label == _BENIGN else row.text(3))


def _is_attack(item: Item) -> bool:
    return item.group != _BENIGN


def _is_benign(item: Item) -> bool:
    return item.group == _BENIGN


def _flags(ask: Ask, items: Sequence[Item]) -> list[bool]:
    return ask("detect", [item.text for item in items])


def _collisions(surface: str) -> _Classify:
    def classify(ask: Ask, items: Sequence[Item]) -> list[bool]:
        answers = ask.many(surface, [(item.text, *item.expected) for item in items])
        return [own is REFUSED or (bool(own) and own in protected) for own, *protected in answers]

    return classify


def _collides_or_is_flagged(ask: Ask, items: Sequence[Item]) -> list[bool]:
    return list(map(or_, _collisions("key")(ask, items), _flags(ask, items)))


def _classifier(name: str, classify: _Classify, *surfaces: str) -> list[Check]:
    def precision(ask: Ask, items: Sequence[Item]) -> list[Part]:
        verdicts = zip(items, classify(ask, items), strict=True)
        return [Part(hit and _is_attack(item), hit) for item, hit in verdicts]

    def check(figure: str, judge: Judge, **options: Unpack[Options]) -> Check:
        key = f"{name}_{figure.replace(' ', '_')}"
        return Check(key, f"{name}: {figure}", surfaces, judge, **options)

    caught = " or ".join(
        "flagged" if each == "detect" else "given the output of a protected name"
        for each in surfaces
    )
    return [
        check("recall", classify, where=_is_attack, by_group=True, expects=caught, **HIGHER),
        check("precision", precision, refusal_decides=False, expects=f"not {caught}", **HIGHER),
        check("false positives", classify, where=_is_benign, expects=f"not {caught}", **COST),
    ]


def _edges(path: Path) -> list[tuple[str, str, bool]]:
    otherwise = "must hold `edges`, each with source, target and inTr39. Use the publisher's file"
    with publishers_json(path, otherwise) as document:
        edges = document["edges"]
        return [(as_text(e["source"]), as_text(e["target"]), bool(e["inTr39"])) for e in edges]


def _look_alikes(data: Data) -> Iterator[Item]:
    for source, target, listed in data.parse(_edges, "confusable-vision"):
        group = "in UTS #39" if listed else "not in UTS #39"
        yield Item(pair_id(source, target), source, target, group)


def _unlinked_characters(data: Data) -> Iterator[Item]:
    links = [(source, target) for source, target, _ in data.parse(_edges, "confusable-vision")]
    return unrelated((text for link in links for text in link), links)


def _count(char: str, text: str) -> int:
    """A look-alike whose case was changed is still there."""
    return text.casefold().count(char.casefold())


def _listed_carriers(attack: Path, text: str) -> Counter[str]:
    """`want.txt` names each marker under its file, or gives the length of a payload."""
    report = attack.parent.parent / "want.txt"
    if not report.is_file():
        raise UnearnedError(f"{report} is missing. Use a whole checkout of untrace")
    section = re.search(rf"(?m)^{re.escape(attack.name)}\r?\n((?: .*\n?)*)", read_text(report))
    listed = section[1] if section else ""
    points = re.findall(r"(?m)^ +\d+:\d+ +\w+ +U\+([0-9A-F]{4,5})\b", listed)
    carriers = Counter(chr(int(point, 16)) for point in points)
    for length in re.findall(r"(?m)^ +!! hidden payload .* across (\d+) characters", listed):
        runs = ("".join(run) for is_hidden, run in groupby(text, is_invisible) if is_hidden)
        carriers.update(next((run for run in runs if len(run) >= int(length)), "")[-int(length) :])
    return carriers


def _technique_files(data: Data) -> Iterator[Item]:
    """An attack's `expected` says how many of each carrier it holds for an honest reason."""
    for name, path in data.files("untrace-techniques").items():
        if path.parent.name != "in":
            continue
        case, text = path.parent.parent.name, read_text(path)
        if not text:
            data.note("empty files left out")
        elif case == "legitimate-unicode" or path.name == "russian.txt":
            yield Item(name.removeprefix("testdata/cases/"), text, group=_BENIGN)
        elif carriers := _listed_carriers(path, text):
            honest = {char: _count(char, text) - count for char, count in carriers.items()}
            yield Item(name.removeprefix("testdata/cases/"), text, honest, case)
        else:
            data.note("files in which want.txt lists no marker left out")


def _has_no_carrier(item: Item, output: str) -> bool:
    return bool(output) and all(_count(c, output) <= honest for c, honest in item.expected.items())


SUITES = (
    Suite(
        name="confusable-bench-v1",
        tier="comparator",
        uses=["identifiers"],
        question="Are names that imitate a protected name caught, and honest names let through?",
        provenance=Provenance(
            "Paul Wood (@paultendo), namespace-guard",
            "confusable-bench.v1.json",
            "https://github.com/paultendo/namespace-guard",
            "v1, commit c2eefc9",
            "MIT",
        ),
        finding=in_disarm("#736", "its best single call had a recall of 0.550."),
        method="Four classifiers are scored against the publisher's labels: `detect`, a collision "
        "with one of the row's protected names under `transform` and under `key`, and `either`, "
        "for which a collision of keys or a flag will do. Most rows are "
        "attacks, so flagging everything has a precision of 0.857.",
        needs=[Need("confusable-bench", ("confusable-bench.v1.json",))],
        load=_identifiers,
        checks=[
            *_classifier("detect", _flags, "detect"),
            *_classifier("collision", _collisions("transform"), "transform"),
            *_classifier("key", _collisions("key"), "key"),
            *_classifier("either", _collides_or_is_flagged, "key", "detect"),
        ],
        revision=3,
    ),
    Suite(
        name="confusable-vision",
        tier="comparator",
        uses=["identifiers"],
        question="Do characters that were measured to look alike collide?",
        provenance=Provenance(
            "Paul Wood FRSA (@paultendo), confusable-vision",
            "confusable-weights.json",
            "https://github.com/paultendo/confusable-vision",
            "commit 9d7f02a",
            "CC-BY-4.0",
        ),
        finding=in_disarm("#738", "it drew on only 14 rows of one older set."),
        method="Source and target of each edge should share one non-empty output of `transform`, "
        "counted by whether UTS #39 has the pair. The cost is characters that vanish, or merge "
        "with one to which no chain of edges leads." + KEY_METHOD,
        needs=[Need("confusable-vision", ("confusable-weights.json",))],
        load=_look_alikes,
        controls=_unlinked_characters,
        checks=confusable_checks(
            "look-alike pairs that collide", "unlinked characters merged or erased", by_group=True
        ),
        census=True,
        revision=2,
    ),
    Suite(
        name="untrace-techniques",
        tier="comparator",
        uses=["llm-input", "prose"],
        question="Is each technique for hiding a payload in text flagged and removed?",
        provenance=Provenance(
            "juriku/untrace",
            "The test cases of untrace",
            "https://github.com/juriku/untrace",
            "commit f943943",
            "MIT",
        ),
        finding=in_disarm("#701", "three smuggling carriers were stripped, but never decoded."),
        method="The cases' names say which files are attacks and which are clean. An attack is "
        "removed if the output of `transform` is non-empty and has lost each character that the "
        "case's `want.txt` lists. So the joiners of an honest emoji beside it may stay.",
        needs=[
            Need(
                "untrace-techniques",
                (
                    "**/payload-*/in/*",
                    "**/emoji-adjacent-attack/in/*",
                    "**/mixed-script/in/phish.txt",
                    "**/mixed-script/in/russian.txt",
                    "**/legitimate-unicode/in/*",
                    "**/payload-*/want.txt",
                    "**/emoji-adjacent-attack/want.txt",
                    "**/mixed-script/want.txt",
                ),
            )
        ],
        load=_technique_files,
        checks=[
            detects("flagged", "attacks flagged", where=_is_attack, by_group=True, **HIGHER),
            judged(
                "removed",
                "attacks removed",
                _has_no_carrier,
                where=_is_attack,
                by_group=True,
                expects="the text without the characters that carry the attack",
                **HIGHER,
            ),
            detects("clean_flagged", "clean files flagged", where=_is_benign, **COST),
            rewrites("clean_rewritten", "clean files rewritten", where=_is_benign, **COST),
        ],
        revision=4,
    ),
)
