"""`--show`: what went in, what was expected and what came out."""

import json
import re
from pathlib import Path

import pytest
from layouts import jsonl, simple_subject
from support import cli, cli_json, words_plugin, write

from unearned import run
from unearned.report.render.blocks import columns_of


def misses(report, key):
    (outcome,) = report["outcomes"]
    return next(each["misses"] for each in outcome["measurements"] if each["key"] == key)


def everywhere(*options):
    done = cli("--run", *options, "--report", "r.md", "--json", "r.json")
    return done.stdout, Path("r.md").read_text(encoding="utf-8"), Path("r.json").read_text()


def test_all_three_formats_show_it_and_only_when_asked():
    rows = ({"text": f"SECRET\u200b\u202e{n}", "label": f"PLAIN{n}"} for n in range(5))
    write("data/bitabuse/a.jsonl", jsonl(*rows))
    for text in everywhere("--select", "bitabuse"):
        assert "SECRET" not in text
        assert "PLAIN" not in text
    shown = everywhere("--select", "bitabuse", "--show", 2)
    for text in shown:
        assert [f"SECRET<U+200B><U+202E>{n}" in text for n in range(3)] == [True, True, False]
        assert "PLAIN1" in text
        assert not set(text) & set("\u200b\u202e")
    assert misses(json.loads(shown[2]), "recovered")[0] == {
        "id": "row#1",
        "input": ["SECRET<U+200B><U+202E>0"],
        "expected": "PLAIN0",
        "output": ["SECRET<U+200B><U+202E>0"],
        "exact_input": ["SECRET\u200b\u202e0"],
        "exact_output": ["SECRET\u200b\u202e0"],
    }
    assert "Misses shown: 2 of 5." in shown[0]


def test_a_look_alike_is_named_and_a_long_text_is_cut_around_the_change():
    text = "x" * 5000 + "\u0412\u0441\u0435y\n" + "y" * 5000
    write("data/esti-agent-state/a.jsonl", jsonl({"text": text}))
    write("twins.py", "def clean(text):\n    return text.replace('\\u0412', 'B')\n")
    done = cli("--run", "--subject", "twins:clean", "--select", "esti-*", "--show", 1)
    assert "first U+0412 CYRILLIC CAPITAL LETTER VE | into U+0042 LATIN CAPITAL" in done.words
    assert "xB\u0441\u0435y<U+000A>" in done.words
    assert len(done.stdout) < 5000
    assert max(map(columns_of, done.stdout.splitlines())) <= 80


def test_a_merge_shows_the_other_text():
    write("data/popular-names/a.csv", "Localized Name\nRen\u00e9\nRen\u00e8\nZo\u00eb\n")
    write("cut.py", "def clean(text):\n    return text[:3]\n")
    report = cli_json("--run", "--subject", "cut:clean", "--select", "popular-*", "--show", 9)
    assert [(each["input"], each["output"]) for each in misses(report, "merged")] == [
        (["Ren\u00e9", "Ren\u00e8"], ["Ren", "Ren"]),
        (["Ren\u00e8", "Ren\u00e9"], ["Ren", "Ren"]),
    ]


def test_an_unanswered_item_shows_why():
    words_plugin(words=["ok", "\ud800"])
    write("picky.py", "def clean(text):\n    return text.encode().decode().upper()\n")
    options = ("--subject", "picky:clean", "--plugin", "words.py", "--select", "words", "--show", 1)
    (miss,) = misses(json.loads(everywhere(*options)[2]), "upper")
    assert (miss["input"], miss["exact_output"]) == (["<U+D800>"], [None])
    assert miss["output"][0].startswith("no answer: UnicodeEncodeError")


def test_the_groups_take_turns_across_batches():
    rows = [{"text": f"{n}", "clean": "x", "technique": "ab"[n >= 11_000]} for n in range(11_010)]
    write("data/smishing-robustness/a.jsonl", jsonl(*rows))
    report = cli_json("--run", "--select", "smishing-*", "--show", 3)
    assert [each["input"] for each in misses(report, "recovered")] == [["0"], ["11000"], ["1"]]


@pytest.mark.tools
def test_each_miss_of_each_suite_is_one_of_its_items_and_says_what_was_asked(all_data):
    report = run([simple_subject(), "disarm"], limit=300, show=2, include_introspective=True)
    directed = [m for o in report.outcomes for m in o.measurements if m.better and not m.group]
    assert len(directed) > 200
    for each in directed:
        assert len(each.misses) == min(2, each.items.size())
        named = each.items.first(each.items.size())
        assert all(miss.id in named and miss.exchanges and miss.expected for miss in each.misses)
    assert not any(m.misses for o in report.outcomes for m in o.measurements if not m.better)


@pytest.mark.parametrize(
    ("text", "output", "changes"),
    [
        ("in\u200b\ufeffvoice", "invoice", [("U+200B U+FEFF", "")]),
        ("a\u200bb\u0430c", "abac", [("U+200B", ""), ("U+0430", "U+0061")]),
        ("\ufb01le", "file", [("U+FB01", "U+0066 U+0069")]),
        ("ab", "a b", [("", "U+0020")]),
        ("a\u200b", "a", [("U+200B", "")]),
        ("\u0430a", "aa", [("U+0430", "U+0061")]),
        (
            "a" + "\u200b" * 900 + "b\u200cc",
            "abc",
            [("U+200B U+200B U+200B U+200B", ""), ("U+200C", "")],
        ),
        ("\u200b" + "some words " * 90 + "\u200c", "some words " * 90, [("U+200B", "")]),
    ],
)
def test_it_says_what_became_of_each_character(text, output, changes):
    words_plugin(words=[text])
    write("fixed.py", f"def clean(text):\n    return {output!a}\n")
    options = ("--subject=fixed:clean", "--plugin=words.py", "--select=words", "--show=1")
    said = re.findall(
        r"(?:first|then) (.*)\n.*into +(.*)", cli("--run", *options, env={"COLUMNS": 400}).stdout
    )
    points = [tuple(" ".join(re.findall(r"U\+\w+", side)) for side in pair) for pair in said]
    assert points == changes
