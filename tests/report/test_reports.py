"""What people read: its order, its width, and that other people's text stays text."""

import html
import io
import json
import os
import pty
import random
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from layouts import lay_out, simple_subject
from support import GATE, UNEARNED, cli, module, refused, words_plugin, write

from unearned.history.records import dump
from unearned.ids import Ids
from unearned.report.render import markdown, terminal
from unearned.report.render.blocks import (
    Bullets,
    Code,
    Heading,
    Paragraph,
    Table,
    columns_of,
    visible,
)
from unearned.report.render.figures import bar, percent

HOSTILE = "a|b `c` ``` <img src=x> [l](http://x) \x1b[31m \u202e \u200b \ufe0f \r# h"
PIECES = [
    *"|`*_~<>&[]()!#\\-+=:.$@ 1a\n\x1b\u202e\u6f22",
    "```",
    "&lt;",
    "1.",
    "http://x.y",
    "www.x.y",
    "3%, ",
]


def rendered(text):
    return (
        module("markdown_it")
        .MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(text)
    )


@pytest.mark.tools
def test_any_text_stays_text_in_markdown_and_fits_a_terminal():
    chance = random.Random(14)
    for _ in range(500):
        text = "".join(chance.choices(PIECES, k=chance.choice([1, 3, 8, 90]))).strip(" ") or "a"
        blocks = [
            Heading(2, text),
            Paragraph(text),
            Bullets([text]),
            Table(["h"], [[text]]),
            Code(text),
        ]
        page = rendered(markdown.render(blocks))
        tags = [
            "h2",
            "p",
            "ul",
            "li",
            "table",
            "thead",
            "tr",
            "th",
            "tbody",
            "tr",
            "td",
            "pre",
            "code",
        ]
        assert re.findall(r"<(\w+)", page) == tags
        for tag in ("h2", "p", "li", "td"):
            assert html.unescape(re.search(f"<{tag}>(.*?)</{tag}>", page)[1]) == visible(text)
        for line in terminal.render(blocks, terminal.Style()).split("\n"):
            assert line.isprintable()
            assert columns_of(line) <= 80


def assert_harmless(done):
    report = Path("r.md").read_text(encoding="utf-8")
    for text in (done.stdout, report):
        assert not set(text) & set("\x1b\u202e\u200b\ufe0f\r")
        assert "U+202E" in text
    assert not re.search("<img|<a href=.http://x", rendered(report))
    assert all(len(line) <= 80 or '"$CASES"' in line for line in done.stdout.splitlines())


@pytest.mark.tools
def test_text_from_a_command_line_and_its_output():
    subject = f"echo {shlex.quote(HOSTILE)}; {GATE}"
    assert_harmless(cli("score", "--subject", subject, "--name", HOSTILE, "--report", "r.md"))


def test_a_command_to_paste_is_never_wrapped():
    done = cli("score", "--subject", f"true {'x' * 90}; {GATE}", "--json", "r.json")
    cases = json.loads(Path("r.json").read_text())["cases"]
    commands = [case["reproduce"] for case in cases if case["reproduce"]]
    assert [f"\n{command}\n" in done.stdout for command in commands] == [True, True]


@pytest.mark.tools
def test_text_from_a_subject_and_a_corpus():
    write("tool.py", f"__version__ = {HOSTILE!a}\nclean = str\n")
    words_plugin(words=[HOSTILE, "\ud800a"])
    options = ("--plugin", "words.py", "--select", "words", "--report", "r.md", "--json", "r.json")
    assert_harmless(cli("--run", "--subject", "tool:clean", *options))
    assert json.loads(Path("r.json").read_bytes())["outcomes"][0]["subject_version"] == HOSTILE


def test_the_order_of_a_report():
    lay_out()
    write("b.json", '{"schema": 1, "rows": []}')
    selection = [f"--select={name}" for name in ("bitabuse", "key-builder-*", "uts39-confusables")]
    subjects = ("--subject", simple_subject(), "--subject", "stdlib")
    cli(
        "--run",
        *subjects,
        *selection,
        "--include-introspective",
        "--baseline",
        "b.json",
        "--report",
        "r.md",
    )
    report = Path("r.md").read_text(encoding="utf-8")
    parts = [
        "**What each tool catches",
        "1 of 2 external suites run, 1 skipped, 0 errored",
        "## Drift",
        "## External benchmarks",
        "**Measured now.**",
        "| 1 of 2 | 50.0% \u2588\u2588\u2588\u2588\u2591\u2591\u2591\u2591 | [1.3%, 98.7%] |",
        "| cost: clean texts rewritten",
        "**How it is measured.**",
        "**History, not from this run.** About disarm 0.12.0, by disarm's own harness",
        "**Provenance.**",
        "Called in simple: simple:hidden as detect, simple:clean as transform",
        "## Introspective",
        "## Not run",
    ]
    places = list(map(report.index, parts))
    assert places == sorted(places)


@pytest.mark.parametrize(
    "command", [["--run", "--limit", 9], ["--list"], ["corpus"], ["--help"], ["score", "--help"]]
)
def test_the_terminal_form_fits_80_columns(command, small_library):
    lay_out()
    if "--run" in command:
        command = [
            *command,
            *(f"--subject=builtins:{name}" for name in ("str", "ascii", "repr", "str.lower")),
        ]
    assert 40 < max(map(len, cli(*command).stdout.splitlines())) <= 80


def on_a_terminal(**environment):
    leader, follower = pty.openpty()
    argv = [*UNEARNED, "score", "--subject", f"sleep 0.1; {GATE}", "--jobs", "1"]
    shown = b""
    with subprocess.Popen(
        argv, stdout=follower, stderr=follower, env={**os.environ, "TERM": "xterm", **environment}
    ):
        os.close(follower)
        with suppress(OSError):
            while chunk := os.read(leader, 4096):
                shown += chunk
    os.close(leader)
    return shown


def test_colour_and_progress_are_for_terminals_only():
    assert b"\x1b[1;31m2/8" in on_a_terminal()
    plain = on_a_terminal(NO_COLOR="1")
    assert (b"\x1b[K" in plain, re.search(rb"\x1b\[[\d;]*m", plain)) == (True, None)
    piped = cli("score", "--subject", f"sleep 0.1; {GATE}", "--jobs", 1)
    assert ("\x1b" in piped.stdout, piped.stderr) == (False, "")


def test_an_unwritable_path_is_found_before_the_run():
    write("eager.py", "open('started', 'w')\n")
    for options in (
        ["--report", "no/r.md"],
        ["--json", "no/r.json"],
        ["--update-baseline", "--baseline", "eager.py/b.json"],
    ):
        assert "cannot write" in refused("--run", "--subject", "eager:clean", *options)
    assert not Path("started").exists()


def test_rounding_never_makes_some_into_none_or_most_into_all():
    assert list(map(percent, (0, 1e-6, 0.99999, 1, None))) == [
        "0.0%",
        "<0.1%",
        ">99.9%",
        "100.0%",
        "n/a",
    ]
    assert [bar(share).count("\u2588") for share in (0, 1e-6, 0.99999, 1)] == [0, 1, 7, 8]


def test_json_is_strict_and_one_flip_changes_little_of_it():
    def text(document):
        dump(document, stream := io.StringIO())
        return stream.getvalue()

    tokens = [f"U+{point:04X}" for point in range(0, 4000, 2)]
    before, after = (text({"a": [{}], "items": Ids(ids)}) for ids in (tokens, tokens[1:]))
    assert json.loads(before) == {"a": [{}], "items": tokens}
    assert set(before.splitlines()) ^ set(after.splitlines()) == {'  "U+0000",'}
    with pytest.raises(ValueError, match="JSON"):
        text({"share": float("nan")})
