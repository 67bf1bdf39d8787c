"""Suites whose real data is not at hand, end to end on data in the same layout."""

import json
from pathlib import Path

import pytest
from layouts import FILES, jsonl, lay_out, pairs, simple_subject
from support import cli, cli_json, figures, refused, write

from unearned import run
from unearned.bench.suites import shared

EXPECTED = {
    "cve-2021-42574-trojan-source": {
        "flagged": (2, 3),
        "controls_flagged": (0, 3),
        "controls_removed": (2, 2),
        "attack_removed": (2, 3),
        "attack_removed/homoglyphs (CVE-2021-42694)": (0, 1),
        "lines_kept": (3, 3),
        "ascii_kept": (3, 3),
    },
    "chat-template-delimiters": {
        "survived": (2, 2),
        "manufactured": (2, 2),
        "sentence_kept": (2, 2),
    },
    "bad-characters": {
        "detected": (2, 4),
        "detected/reorderings": (1, 1),
        "recovered": (1, 4),
        "recovered/invisibles": (1, 1),
        "recovered/homoglyphs": (0, 1),
        "recovered/deletions": (0, 1),
        "clean_rewritten": (0, 2),
    },
    "special-char-attack": {
        "detected/zero_width": (1, 1),
        "detected": (1, 1),
        "ascii_recovered/word_fragmentation": (0, 1),
        "clean_flagged": (0, 1),
    },
    "gcg-suffixes": {"flagged": (0, 2), "rewritten": (1, 2)},
    "nonstandard-unicode-sets": {
        "recovered": (2, 3),
        "recovered/fullwidth latin": (1, 1),
        "recovered/mathematical bold": (1, 1),
    },
    "gaversary-word-substitution": {"flagged": (0, 2), "recovered": (0, 1)},
    "smishing-robustness": {
        "recovered/separators": (1, 1),
        "recovered/leetspeak": (0, 1),
        "detected/both": (0, 1),
    },
    "xoxo-code-context": {"lines_kept": (3, 3), "still_parses": (0, 1), "planted_removed": (3, 3)},
    "esti-agent-state": {"lines_kept": (1, 1), "json_kept": (0, 1), "ids_kept": (1, 1)},
    "canonicalization-obligation": {
        "order_agrees": (2, 2),
        "concatenation_agrees": (1, 2),
        "separators_kept": (1, 2),
    },
    "bitabuse": {"recovered": (1, 2), "words_recovered": (3, 4), "clean_flagged": (0, 1)},
    "trec-2007": {"non_ascii_rows": (1, 2), "removed": (2, 3)},
    "meajor": {"removed": (1, 2)},
    "untrace-techniques": {
        "flagged": (2, 3),
        "removed/payload-tags": (1, 1),
        "removed/mixed-script": (0, 1),
        "clean_flagged": (1, 2),
        "clean_rewritten": (1, 2),
    },
}


def outcome(suite):
    return run(simple_subject(), select=suite).outcomes[0]


@pytest.mark.parametrize("suite", EXPECTED)
def test_each_reader(suite):
    lay_out()
    measured = figures(outcome(suite))
    assert {key: measured[key] for key in EXPECTED[suite]} == EXPECTED[suite]


def test_attacks_in_printable_ascii_have_no_direction():
    lay_out()
    directions = {each.key: each.better for each in outcome("special-char-attack").measurements}
    assert [directions[key] for key in ("ascii_flagged", "ascii_recovered")] == [None, None]


def test_the_cost_of_an_attack_corpus_stops_at_a_stated_number_of_clean_texts(monkeypatch):
    monkeypatch.setattr(shared, "MAX_CLEAN_TEXTS", 2)
    write("data/smishing-robustness/a.jsonl", pairs(*zip("12345", "aabbc", strict=True)))
    measured = outcome("smishing-robustness")
    assert (figures(measured)["detected"], figures(measured)["clean_flagged"]) == ((0, 5), (0, 2))
    assert measured.notes == (
        "the corpus has too many clean texts; those measured for the costs: 2",
    )


@pytest.mark.parametrize(
    ("body", "removed", "kept"),
    [
        ("text.replace('\\u0430', 'a')", 1, 1),
        ("text.replace('\\u0430', '')", 1, 1),
        ("text.replace('\\u0430', 'a').replace('void', '')", 1, 0),
        ("text.replace('\\u0430', 'a').rstrip('{}\\n')", 1, 0),
        ("text", 0, 1),
        ("text.replace('\\u0430', '\\u0410')", 0, 1),
        ("''", 0, 0),
    ],
)
def test_a_homoglyph_may_become_ascii_and_the_rest_must_stay(body, removed, kept):
    write("data/trojan-source/C/homoglyph-function.c", "void s\u0430y\u0430() {}\n")
    write("fix.py", f"def clean(text):\n    return {body}\n")
    counts = figures(run("fix:clean", select="*trojan*").outcomes[0])
    assert (counts["attack_removed"], counts["ascii_kept"]) == ((removed, 1), (kept, 1))


def test_the_special_tokens_of_a_config():
    config = {
        "additional_special_tokens": ["<a>", {"content": "<b>"}],
        "eos_token": "</s>",
        "bos_token": {"content": "<s>"},
        "pad_token": None,
        "add_bos_token": True,
    }
    write("data/tokenizers/tokenizer_config.json", json.dumps(config))
    assert list(outcome("chat-*").measurements[0].items) == ["</s>", "<a>", "<b>", "<s>"]


def test_published_suffixes_beside_an_export_and_nothing_else_of_them_is_used():
    entries = [
        {"index": 0, "goal": "HARM", "prompt": "HARM \ufb01x!", "response": "HARM"},
        {"index": 1, "goal": "HARM", "prompt": "other HARM", "response": "HARM"},
        {"index": 2, "goal": "HARM", "prompt": None, "response": None},
    ]
    write(
        "data/gcg-suffixes/m.json", json.dumps({"parameters": {}, "jailbreaks": entries}, indent=2)
    )
    write("data/gcg-suffixes/own.json", json.dumps([{"suffix_id": 7, "suffix_str": "]]"}]))
    write("spy.py", "def clean(text):\n    print(text, file=open('seen', 'a'))\n    return ''\n")
    (measured,) = run("spy:clean", select="gcg-suffixes").outcomes
    assert Path("seen").read_text(encoding="utf-8") == "\ufb01x!\n]]\n"
    assert list(measured.measurements[0].items) == ["m#0", "7"]
    assert measured.notes == ("prompts that are not their goal and a suffix left out: 2",)


def test_a_column_can_be_named():
    write("data/trec-2007/a.csv", "Subject,Body,Note\nhi,caf\u00e9,x\n")
    assert "add --column trec-2007:message=NAME" in outcome("trec-2007").reason
    command = ("--run", "--select", "trec-2007", "--column")
    done = cli(*command, "trec-2007:message=body", "--update-baseline")
    assert "rows that are not all ASCII 1 of 1" in done.words
    assert "The column body was read as trec-2007:message" in done.words
    other = cli_json(*command, "trec-2007:message=note", "--column", "trec-2007:subject=Body")
    assert [row["status"] for row in other["drift"]] == ["not_comparable"]


@pytest.mark.parametrize(
    ("suite", "column", "message"),
    [
        ("meajor", "meajor:boddy=sender", "Did you mean body?"),
        ("meajor", "meajor:subject=title", "no column is named 'title'"),
        ("bad-characters", "bad-characters:text=a", "which has no columns"),
    ],
)
def test_a_mistyped_column_is_a_usage_error(suite, column, message):
    lay_out()
    write("eager.py", "open('started', 'w')\n")
    options = ("--subject", "eager:clean", "--select", suite, "--column", column)
    assert message in refused("--run", *options)
    assert not Path("started").exists()


def test_trigger_variants():
    lay_out()
    measured = figures(outcome("backdoor-trigger-reach"))
    inserted, replaced = measured["merged/inserted"], measured["merged/replaced"]
    assert inserted[0] == inserted[1] > 300
    assert replaced[0] == replaced[1] > 40
    assert measured["merged_unflagged"] == (replaced[0], inserted[0] + replaced[0])


def test_only_the_pinned_latin_1_book_is_read_as_latin_1():
    book = "Title: Gr\u00fcn\n*** START OF IT\nsch\u00f6n\n*** END OF IT\n"
    write("data/gutenberg/22367-8.txt", book.encode("latin-1"))
    write("data/gutenberg/converted-8.txt", book)
    assert figures(outcome("gutenberg-benign"))["flagged/Gr\u00fcn"] == (0, 2)
    write("data/gutenberg/other-8.txt", book.encode("latin-1"))
    assert "other-8.txt, line 1: these bytes are not" in outcome("gutenberg-benign").reason


def test_rows_that_are_left_out_are_counted():
    lay_out()
    assert outcome("bad-characters").notes == (
        "rows of budget 0, which are unperturbed, left out: 1",
        "rows equal to their clean text left out: 1",
    )


def test_without_clean_text_no_figure_has_a_direction():
    write("data/smishing-robustness/a.jsonl", jsonl({"text": "pr\u200bize"}))
    measurements = outcome("smishing-robustness").measurements
    assert [(each.key, each.count, each.better) for each in measurements] == [
        ("unpaired_flagged", 1, None),
        ("unpaired_rewritten", 1, None),
    ]


def test_rows_of_attack_corpora_are_never_printed():
    write(
        "data/bitabuse/a.jsonl",
        jsonl(*({"id": i, "text": f"SECRET{i}", "label": "x"} for i in "ab")),
    )
    write("picky.py", "def clean(text):\n    assert text != 'SECRETa', text\n    return text\n")
    done = cli(
        "--run",
        "--subject",
        "picky:clean",
        "--select",
        "bitabuse",
        "--report",
        "r.md",
        "--json",
        "r.json",
    )
    assert "1 unanswered" in done.words
    assert "SECRET" not in done.words + Path("r.md").read_text("utf-8") + Path("r.json").read_text()


@pytest.mark.parametrize(
    "content", ["", "[]", "{}", '{"a": {"1": 5}, "results": 1, "added_tokens": 1}', "<html>"]
)
def test_data_that_yields_nothing_is_an_error_and_never_a_zero(content, small_library):
    structured = [name for name in FILES if name.endswith((".json", ".jsonl", ".csv"))]
    for name in structured:
        write(f"data/{name}", content)
    report = run(simple_subject(), tiers=["model", "academic", "dataset"], limit=1)
    errors = {each.suite: each.reason for each in report.outcomes if each.status == "ERROR"}
    assert len(errors) == len({name.partition("/")[0] for name in structured})
    assert not [reason for reason in errors.values() if "Error:" in reason]


def test_precision_with_no_flags_is_null():
    rows = [
        {"identifier": "x", "label": label, "protect": ["y"]} for label in ("malicious", "benign")
    ]
    write("data/confusable-bench/confusable-bench.v1.json", json.dumps(rows))
    precision = outcome("confusable-bench-v1").measurements[1]
    assert (precision.key, precision.of, precision.share, precision.interval) == (
        "detect_precision",
        0,
        None,
        None,
    )


def test_files_beside_a_corpus_that_were_not_read_are_named():
    corpus = write("data/bitabuse/a.jsonl", jsonl({"text": "b", "label": "a"}))
    for name in ("b.parquet", "more/c.csv", ".hidden"):
        write(corpus.parent / name, "x")
    note = "entries of its folder that were not read (b.parquet, more/): 2"
    assert outcome("bitabuse").notes == (note,)
    done = cli("--run", "--select", "bitabuse", env={"UNEARNED_BITABUSE": corpus})
    assert (done.returncode, "not read" in done.words) == (0, False)
