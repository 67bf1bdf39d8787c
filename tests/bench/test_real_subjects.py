"""Subjects as people write them: a detector that lists its findings, or one that is broken."""

import json
from pathlib import Path

import pytest
from support import cli, cli_json, figures, script, write

from unearned import run

TOOL = """
import os, re
HIDDEN = re.compile("[\\u202a-\\u202e\\u2066-\\u2069\\u200e\\u200f\\u061c]")
def strip(text): return HIDDEN.sub("", text)
def texts(text): return HIDDEN.findall(text)
def matches(text): return HIDDEN.finditer(text)
def records(text): return [{"at": found.start()} for found in HIDDEN.finditer(text)]
def verdict_and_findings(text): return bool(texts(text)), texts(text)
def raises(text): raise OSError("no table")
def dies(text): os._exit(3)
"""


def subject(detect):
    script("tool.py", TOOL)
    surfaces = f'transform = "tool:strip"\ndetect = "tool:{detect}"\n'
    return write("t.toml", f'name = "t"\n[surfaces]\n{surfaces}').name


@pytest.mark.parametrize("detect", ["texts", "matches", "records"])
def test_a_list_of_findings_flags_a_text_unless_it_is_empty(detect, small_library):
    (outcome,) = run(subject(detect), select="cpython-source").outcomes
    assert (figures(outcome)["bidi_flagged"], figures(outcome)["flagged"]) == ((5, 5), (0, 5))


@pytest.mark.parametrize(
    ("detect", "why"),
    [
        ("verdict_and_findings", "returned list, not true, false or a list of findings"),
        ("raises", "OSError: no table"),
        ("dies", "restart budget of its detect"),
    ],
)
def test_a_broken_surface_is_an_error_of_its_own(detect, why):
    options = ("--run", "--select=cpython-source", "--limit=30", "--subject=stdlib")
    done = cli(*options, "--subject", subject(detect), "--json", "r.json", "--update-baseline")
    assert (done.returncode, why in done.words, f"t {detect} error error" in done.words) == (
        1,
        True,
        True,
    )
    decision = json.loads(Path("r.json").read_text())["decision"]
    (row,) = (
        r for r in decision["rows"] if (r["subject_spec"], r["surface"]) == ("t.toml", "transform")
    )
    assert [each["right"] for each in row["figures"]] == [30, 30]
    assert "t.toml" not in decision["beaten_by"]
    # A row with half its figures would leave the other half unguarded.
    rows = json.loads(Path("baselines/default.json").read_text())["rows"]
    assert [each["subject"] for each in rows] == ["stdlib"]


def test_a_surface_that_breaks_fails_the_gate(small_library):
    options = ("--run", "--select=cpython-source", "--subject")
    assert cli(*options, subject("texts"), "--update-baseline").returncode == 0
    done = cli(*options, subject("raises"), "--fail-on-worse")
    assert (done.returncode, "no longer measured: 3" in done.words) == (1, True)


def test_only_what_untraces_expected_files_list_is_a_carrier():
    family = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
    cases = "data/untrace-techniques/testdata/cases"
    write(f"{cases}/emoji-adjacent-attack/in/a.txt", f"{family} \u2764\ufe0f\nac\u200dcount\n")
    write(f"{cases}/emoji-adjacent-attack/in/b.txt", "not listed \u200b\n")
    write(f"{cases}/emoji-adjacent-attack/want.txt", "\na.txt\n  2:3  detected  U+200D Joiner\n")
    write(f"{cases}/payload-vs/in/a.txt", "\u2764\ufe0f\U000e0141\U000e0142 \u2764\ufe0f\n")
    write(f"{cases}/payload-vs/want.txt", "\na.txt\n  !! hidden payload (vs) across 2 characters\n")
    write(f"{cases}/legitimate-unicode/in/a.txt", family)
    write("sound.py", "from unearned.bench.subjects.shipped.unearned_cheats import sound_cleaner")
    report = cli_json(
        "--run", "--select=untrace-*", "--subject=sound:sound_cleaner", "--subject=stdlib"
    )
    assert [figures(each)["removed"][0] for each in report["outcomes"]] == [2, 0]
    assert report["outcomes"][0]["notes"] == ["files in which want.txt lists no marker left out: 1"]
