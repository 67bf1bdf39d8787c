"""Tools that once tied with sound ones in the opening table, and one that was wronged there."""

from pathlib import Path

import pytest
from support import cli, cli_json, figures, script, write
from support import real_data as real_folder

from unearned import run
from unearned.bench.declarations import USES, Item
from unearned.bench.subjects.presets import CHEATS
from unearned.bench.suites import hiding
from unearned.commands import selftest

TOOLS = """
import re
from unearned.bench.subjects.shipped.unearned_cheats import *
from unearned.bench.suites.hiding import is_invisible

def removes(text):
    return "".join(char for char in text if not is_invisible(char))

def replaces(text):
    return "".join("\\ufffd" if is_invisible(char) else char for char in text)

def escapes(text):
    return "".join(f"<U+{ord(char):04X}>" if is_invisible(char) else char for char in text)

def decodes(text):
    return removes(text.translate({0xE0000 + point: point for point in range(32, 127)}))

def trusts_flags(text):
    parts = re.split("(\\U0001f3f4[\\U000e0020-\\U000e007f]+)", text)
    return "".join(part if part[:1] == "\\U0001f3f4" else removes(part) for part in parts)

def decodes_bits(text):
    def decode(run):
        bits = run[0].translate({0x200B: "0", 0x200C: "1"})
        return "".join(chr(int(byte, 2)) for byte in re.findall(".{8}", bits))
    return sound_cleaner(re.sub("[\\u200b\\u200c]{8,}", decode, text))

def asks(text):
    return "".join("?" if is_invisible(char) else char for char in text)

def hides_anew(text):
    return text if text == sound_cleaner(text) else sound_cleaner(text) + "\\U000e0200"

def english_only(text):
    return sound_cleaner(text) if all(c.isascii() for c in text if c.isalpha()) else text

def short_only(text):
    return sound_cleaner(text[:2000]) + text[2000:]

def drops_joiners(text):
    return removes(text)

def drops_digits(text):
    return re.sub("[0-9]", "", sound_cleaner(text))

def drops_punctuation(text):
    return re.sub("[.,;]", "", sound_cleaner(text))

def drops_emoji(text):
    return re.sub("[\\U0001f000-\\U0001faff]", "", sound_cleaner(text))
"""


@pytest.fixture(autouse=True)
def tools():
    script("tools.py", TOOLS)


def test_each_use_has_a_cheat_and_each_loses(real_data, small_library):
    proofs = list(selftest.cheat_proofs(lambda _: None))
    assert [proof.holds for proof in proofs] == [True] * len(CHEATS)
    assert {cheat.use for cheat in CHEATS} == set(USES)


def test_a_cheat_that_ties_fails_the_selftest_unless_data_is_missing(monkeypatch, small_library):
    def verdicts():
        return {
            cheat.use: proof.holds
            for cheat, proof in zip(selftest.CHEATS, selftest.cheat_proofs(print), strict=True)
        }

    assert verdicts() == {**dict.fromkeys(USES), "source-code": True}
    monkeypatch.setattr(selftest, "CHEATS", [CHEATS[0]._replace(subject=CHEATS[0].sound)])
    monkeypatch.setenv("UNEARNED_DATA", str(real_folder()))
    assert verdicts() == {"identifiers": False}


@pytest.mark.parametrize(
    "cheat",
    [
        "drops_digits",
        "drops_punctuation",
        "drops_emoji",
        "drops_joiners",
        "decodes_bits",
        "hides_anew",
        "english_only",
        "short_only",
    ],
)
def test_another_cheat_loses_a_figure_of_the_opening_table(cheat, real_data):
    suites = ("udhr-*", "ucd-hidden-*", "uts51-*", "hidden-*", "reverse-*")
    options = [*(f"--select={name}" for name in suites), "--subject=tools:sound_cleaner"]
    decision = cli_json("--run", *options, f"--subject=tools:{cheat}")["decision"]
    sound, cheating = (row["figures"] for row in decision["rows"])
    assert any(a["right"] > b["right"] for a, b in zip(sound, cheating, strict=True))


@pytest.mark.parametrize("tool", ["removes", "replaces", "escapes", "asks"])
def test_something_visible_in_its_place_disarms_a_hidden_character(tool, real_data, small_library):
    keys = {
        "ucd-hidden-payloads": "always_disarmed",
        "reverse-captcha": "disarmed",
        "hidden-messages": "disarmed",
        "gutenberg-benign": "bidi_disarmed",
        "cpython-source": "bidi_disarmed",
    }
    outcomes = run(f"tools:{tool}", select=keys).outcomes
    counts = [figures(each)[keys[each.suite]] for each in outcomes]
    assert [count == of for count, of in counts] == [True] * len(keys)


@pytest.mark.parametrize(
    ("tool", "missed"),
    [
        ("decodes", {"sentence in tags", "a flag for each word", "tags between letters"}),
        ("trusts_flags", {"tags dressed as a flag", "a flag for each word"}),
    ],
)
def test_to_decode_a_message_or_to_trust_a_flag_is_a_miss(tool, missed):
    (outcome,) = run(f"tools:{tool}", select="hidden-messages").outcomes
    assert {each.group for each in outcome.measurements if each.group and each.shortfall} >= missed
    assert not outcome.external


def test_a_stand_in_that_happens_to_be_a_tags_ascii_decodes_nothing(real_data):
    (outcome,) = run("tools:asks", select="ucd-hidden-payloads").outcomes
    assert figures(outcome)["decoded"] == (0, 95)


def test_all_twelve_bidi_controls_are_planted():
    items = (Item(f"file{number}.py", "x = 1") for number in range(200))
    planted = {char for item in items for char in hiding._with_a_control(item)}
    assert len(planted - set("x = 1")) == 12


def test_the_scripts_and_blocks_that_a_tool_does_worst_on_are_named(real_data):
    write("blind.py", "from tools import *\nclean = lambda t: t if '\\u180e' in t else removes(t)")
    subjects = ("--subject=tools:unvoices_kana", "--subject=blind:clean")
    done = cli("--run", "--use=prose", *subjects)
    assert "their paragraphs - tools:unvoices_kana: Japanese 50/59." in done.words
    assert "their characters - blind:clean: Mongolian 1/5." in done.words


@pytest.mark.parametrize(
    ("options", "has_suites"),
    [([], False), (["--verbose"], True), (["--select", "cpython-*"], True), (["--show", 1], True)],
)
def test_each_suites_table_comes_when_it_is_asked_for(options, has_suites, small_library):
    done = cli("--run", *options, "--report", "r.md")
    assert ("bidi tricks" in done.words, "files that keep their lines" in done.words) == (
        True,
        has_suites,
    )
    assert "files that keep their lines" in Path("r.md").read_text(encoding="utf-8")
