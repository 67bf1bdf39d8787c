"""A filter as a subject: each answer is the one that the program gives to that text alone."""

import json
import random
import subprocess
from pathlib import Path

import pytest
from support import EXAMPLES, cli_json, figures, refused, script, tool, write

from unearned import run
from unearned.bench.subjects.filter_adapter import _between

TEXTS = [
    *("one", "two\nlines", "three\n", "\nfour", "five\r\nfive\r", "", "\n", "drop me", "one\none"),
    *("b\na", "7394826", "73948268", "73948269\n73948262", "caf\u00e9", "x\u2028y", "nul\0", "end"),
    *("\ufeffmark", " padded ", *(f"line {n} &amp; more" for n in range(20))),
]


def answers(filter_, texts=TEXTS, more="", **options):
    """What each text was answered with, or `None`, by way of a suite that every answer misses."""
    write("s.toml", f'name = "s"\nfilter = {json.dumps(filter_)}\n{more}')
    script(
        "echo.py",
        f"""
        from unearned import Item, Provenance, Suite, equals
        SUITES = [Suite(
            "echo", "dataset", "?", Provenance("a test"),
            lambda data: [Item(str(n), text, "never") for n, text in enumerate({texts!a})],
            [equals("equal", "equal", better="higher")],
        )]
        """,
    )
    (outcome,) = run("s.toml", plugins="echo.py", select="echo", show=1000, **options).outcomes
    assert outcome.status == "OK", outcome.reason
    return [miss.exchanges[0].answer for miss in outcome.measurements[0].misses]


def alone(line, text):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line], input=f"{text}\n".encode(), capture_output=True
    )
    return None if done.returncode else done.stdout.decode().removesuffix("\n")


@pytest.mark.parametrize(
    "line",
    [
        "cat",
        "tr a-z A-Z | sed s/O/0/",
        "sort",
        "sort -u",
        "tac",
        "uniq",
        "sed /drop/d",
        "sed '/^$/d'",
        "sed 1d",
        "sed 20d",
        "sed 20q",
        "sed '20a more'",
        "sed p",
        "head -n 1",
        "tail -n 1",
        "cat -n",
        "tr -d '\\n'",
        "tr -d 0-9",
        "tr '\\r' '\\n'",
        "fold -w 9",
        "paste - -",
        "awk '!seen[$0]++'",
        "awk '/^[0-9]+$/ { print; next } { print last; last = $0 }'",
        "awk '/^[0-9]+$/ { print; next } NR > 20 { $0 = NR } 1'",
        "sed '1s/^\\xef\\xbb\\xbf//'",
        "perl -0777 -pe 's/^ +| +$//g; s/ (\\n)$/$1/'",
        # One text switches how all the others are treated.
        "perl -0777 -pe 's/&amp;/and/g if /drop/'",
        "perl -0777 -pe 's/&amp;/and/g unless /drop/'",
        "echo header; cat",
        "cat; echo footer",
        "iconv -f utf-8 -t ascii",
        "awk '/drop/ { exit 3 } 1'",
    ],
)
def test_no_answer_moves_to_another_text(line):
    assert answers(line) == [alone(line, text) for text in TEXTS]


def test_nor_on_random_texts():
    chance = random.Random(13)
    pieces = ["a", "b", "\n", "\r", " ", "7394826", "8", "\u00e9"]
    texts = sorted({"".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in range(150)})
    for line in ("sed /a/d", "uniq", "awk '!seen[$0]++'"):
        assert answers(line, texts) == [alone(line, text) for text in texts]


def test_nor_where_one_rare_text_spills_into_the_next():
    texts = [f"text {number}" for number in range(200)]
    line = """awk '/^text/ { now = $0; if (last == "text 7") $0 = last; last = now } 1'"""
    # With every text changed, the spot checks have no reason to pick the odd one.
    assert answers(f"{line} | tr a-z A-Z", texts) == list(map(str.upper, texts))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("1 a 2 b c 3", [b"a", b"b\nc"]),
        ("1 2 3", [b"", b""]),
        *((lines, None) for lines in ("2 a 1 b 3", "1 a 3", "1 a 2 2 3", "a 1 2 3", "1 2 3 a", "")),
    ],
)
def test_answers_are_taken_only_from_between_markers_that_are_all_in_place(lines, expected):
    assert _between(lines.replace(" ", "\n").encode() + b"\n", [b"1", b"2", b"3"]) == expected


def test_a_line_filter_is_not_started_for_each_text():
    texts = [f"text {number}\nits second line" for number in range(900)]
    assert answers("echo >> starts; cat", texts) == texts
    assert len(Path("starts").read_text()) < 30


def test_a_line_that_grep_drops_is_empty_in_a_batch_or_alone():
    for texts in (TEXTS, ["drop me", "end"]):
        assert answers("grep -av drop", texts) == answers("sed /drop/d", texts)


def test_batches_can_be_switched_off():
    texts = [f"text {number}" for number in range(60)]
    line = "perl -0777 -pe 's/text 7$/seven/m if /text 8/'"
    assert answers(line, texts, more="batch = false") == texts


def test_a_line_that_is_not_ascii_runs_in_an_ascii_locale():
    write("s.toml", 'name = "s"\nfilter = "sed s/\u2010//"\n')
    locale = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    report = cli_json("--run", "--subject", "s.toml", "--select", "uax29-word-*", env=locale)
    assert report["outcomes"][0]["measurements"][0]["items"] == ["U+2010"]


def test_a_list_of_words_needs_no_shell():
    assert answers(["tr", "$;", "ab"], ["$;"]) == ["ab"]


def test_what_cannot_be_sent_or_read_is_unanswered_and_spoils_no_other_text():
    texts = ["a", "\ud800", "b", "\ud800\udc00", "bad", "c", "d", "flood"]
    line = "LC_ALL=C awk '/flood/ { while (1) print } /bad/ { $0 = \"\\377\" } 1'"
    many = list(map(str, range(40)))
    assert answers(line, texts + many) == ["a", None, "b", None, None, "c", "d", None, *many]


def test_a_filter_that_hangs_on_one_text_loses_only_that():
    line = "awk '/hang/ { system(\"sleep 60\") } 1'"
    assert answers(line, ["a", "hang", "b"], timeout=2) == ["a", None, "b"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('filter = "no-such-program | cat"', "no-such-program: command not found"),
        ('filter = ["no-such-program"]', "the filter cannot be run"),
        ('filter = "false"', "exited with 1. It must read stdin"),
        ('filter = " "', "'filter' is empty"),
        ('batch = false\n[surfaces]\nkey = "a:b"', "'batch' is for a filter"),
        ("filter = []", "'filter' is empty"),
        ("filter = [1]", "must be text"),
        ('filter = "cat"\ncommand = "cat"', "Remove it or 'filter'"),
        ('filter = "cat"\n[surfaces]\nkey = "a:b"', "a filter is one `transform`"),
        ('filter = "cat"\nrefusals = ["ValueError"]', "is for Python targets"),
    ],
)
def test_a_filter_that_cannot_work_is_refused(lines, message):
    write("s.toml", f'name = "s"\n{lines}\n')
    assert message in refused("--run", "--subject", "s.toml", "--select", "uax29-word-joiners")


@pytest.mark.tools
def test_icus_nfkc_agrees_with_pythons(real_data):
    tool("uconv")
    subjects = ("--subject", EXAMPLES / "uconv_subject.toml", "--subject", "stdlib")
    for suite in ("udhr-benign", "reverse-captcha"):
        uconv, stdlib = cli_json("--run", *subjects, "--select", suite)["outcomes"]
        assert figures(uconv) == figures(stdlib)
        assert uconv["functions"] == {"transform": "uconv -x any-nfkc"}
