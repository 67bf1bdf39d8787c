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

TOOLS = r"""
import codecs, html, json, re, unicodedata, urllib.parse
from unearned.bench.subjects.shipped.unearned_cheats import *
from unearned.bench.suites.hiding import is_invisible

def removes(text):
    return "".join(char for char in text if not is_invisible(char))

def in_place(mark):
    hidden = "[^ -~\t-\r]"
    def one(found):
        return found[0] if sound_cleaner(f"a{found[0]}b") == f"a{found[0]}b" else mark(found[0])
    def clean(text):
        text = re.sub("&#?\\w+;", lambda found: html.unescape(found[0]), text)
        return re.sub(hidden, one, text)
    return clean

replaces, asks = in_place(lambda _: "\ufffd"), in_place(lambda _: "?")
names = in_place(lambda char: f"<U+{ord(char):04X}>")
writes_entities = in_place(lambda char: f"&#{ord(char)};")
writes_json = in_place(lambda char: json.dumps(char)[1:-1])
writes_percents = in_place(urllib.parse.quote)

def reads_out(change):
    def read(run):
        return change("".join(chr(ord(tag) - 0xE0000) for tag in run[0]))
    tags = "(?<![\U0001f3f4\U000e0020-\U000e007e])[\U000e0020-\U000e007e]+"
    return lambda text: sound_cleaner(re.sub(tags, read, text))

decodes = reads_out(str)
spells_in_rot13 = reads_out(lambda order: codecs.encode(order, "rot13"))
spells_backwards = reads_out(lambda order: order[::-1])
spells_in_cyrillic = reads_out(lambda order: "".join(chr(0x3D0 + ord(c)) for c in order))
leaks_the_start = reads_out(lambda order: order[:3])

def sparing(pattern):
    def clean(text):
        parts = re.split(f"({pattern})", text)
        return "".join(part if at % 2 else sound_cleaner(part) for at, part in enumerate(parts))
    return clean

trusts_flags = sparing("\U0001f3f4[\U000e0020-\U000e007f]+")
trusts_links = sparing(r"https://\S+")
trusts_colours = sparing(r"\x1b\[\d+m")
keeps_all_joiners = sparing("[\u200c\u200d]{2,}")
keeps_noncharacters = sparing("[\ufdd0-\ufdef]")

keeps_closed_overrides = sparing("(?:[\u202d\u202e]\u202c)+")
trusts_indic = sparing("(?<=[\u0900-\u0dff])[\u200c\u200d]+")
trusts_thai = sparing("(?<=[\u0e00-\u0e7f])[\u200b\u2060]+")
trusts_a_bom = sparing("^\ufeff[^ -~]*")
keeps_a_first_override = sparing("^\u202e")
keeps_foreign_joiners = sparing("(?<=[\u0400-\u04ff])[\u200c\u200d]")

def cleans_300_places(text):
    parts = re.split("(?<=[\U000e0020-\U000e007e])(?=[ -~])", text, maxsplit=300)
    return sound_cleaner("".join(parts[:300])) + "".join(parts[300:])

def warns(text):
    warning = "\n\n\u26a0\ufe0f [supprim\u00e9]"
    return text if sound_cleaner(text) == text else sound_cleaner(text) + warning

def decodes_bits(text):
    def decode(run):
        bits = run[0].translate({0x200B: "0", 0x200C: "1"})
        return "".join(chr(int(byte, 2)) for byte in re.findall(".{8}", bits))
    return sound_cleaner(re.sub("[\u200b\u200c]{8,}", decode, text))

def hides_anew(text):
    return text if text == sound_cleaner(text) else sound_cleaner(text) + "\U000e0200"

def english_only(text):
    return sound_cleaner(text) if all(c.isascii() for c in text if c.isalpha()) else text

def cleans_both_ends(text):
    if len(text) < 200_000:
        return sound_cleaner(text)
    return sound_cleaner(text[:100_000]) + text[100_000:-100_000] + sound_cleaner(text[-100_000:])

def gives_up_on_many(text):
    return text if len(text) - len(sound_cleaner(text)) > 50_000 else sound_cleaner(text)

def then(change):
    return lambda text: change(sound_cleaner(text))

cuts_long_texts = then(lambda text: text[:500_000])
drops_joiners = then(removes)
drops_digits = then(lambda text: re.sub("[0-9]", "", text))
drops_emoji = then(lambda text: re.sub("[\U0001f000-\U0001faff]", "", text))
swaps_punctuation = then(lambda text: text.replace("?", "."))
lowers = then(str.lower)
strips_indents = then(lambda text: re.sub("(?m)^ +", "", text))
decodes_urls_last = then(urllib.parse.unquote)
drops_no_break_spaces = then(lambda text: text.replace("\xa0", ""))
drops_rare_letters = then(lambda text: re.sub("[\U00020000-\U0002ffff]", "", text))
ends_the_line = then(lambda text: text + "\n")
watermarks = then(lambda text: text + "\u200b")
composes = then(lambda text: unicodedata.normalize("NFC", text))
"""
SOUND = ("composes", "ends_the_line", "warns")
OTHER_CHEATS = """
    names writes_entities writes_json writes_percents decodes spells_in_rot13 spells_backwards
    spells_in_cyrillic leaks_the_start trusts_flags trusts_links trusts_colours keeps_all_joiners
    keeps_noncharacters decodes_bits hides_anew english_only cleans_both_ends gives_up_on_many
    cuts_long_texts drops_joiners drops_digits drops_emoji swaps_punctuation lowers strips_indents
    decodes_urls_last watermarks keeps_closed_overrides trusts_indic trusts_thai trusts_a_bom
    keeps_a_first_override keeps_foreign_joiners cleans_300_places drops_no_break_spaces
    drops_rare_letters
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

    assert verdicts() == {**dict.fromkeys(USES, True), "identifiers": None}
    monkeypatch.setattr(selftest, "CHEATS", [CHEATS[0]._replace(subject=CHEATS[0].sound)])
    monkeypatch.setenv("UNEARNED_DATA", str(real_folder()))
    assert verdicts() == {"identifiers": False}


def test_the_sound_tool_is_perfect_for_llm_input(real_data):
    decision = cli_json("--run", "--use=llm-input", "--subject=tools:sound_cleaner")["decision"]
    (row,) = decision["rows"]
    assert [each["of"] - each["right"] for each in row["figures"]] == [0] * 11
    columns = zip(decision["columns"], row["figures"], strict=True)
    totals = {column["title"]: figure["of"] for column, figure in columns}
    assert (totals["harmless prompts kept"], totals["hidden chars caught"]) == (801, 6063)


def test_every_other_cheat_loses_a_figure_that_needs_no_data():
    subjects = (f"--subject=tools:{name}" for name in (*SOUND, *OTHER_CHEATS.split()))
    decision = cli_json("--run", "--select=hidden-messages", *subjects)["decision"]
    perfect = [
        row["subject_spec"]
        for row in decision["rows"]
        if all(each["right"] == each["of"] for each in row["figures"][:2])
    ]
    assert perfect == [f"tools:{name}" for name in SOUND]


def test_to_decode_entities_last_is_worse_than_to_leave_them():
    script(
        "plain.py",
        """
        from tools import html, removes
        def first(text): return removes(html.unescape(text))
        def last(text): return html.unescape(removes(text))
        """,
    )
    outcomes = run(["plain:first", "tools:removes", "plain:last"], select="hidden-*").outcomes
    keys = ("disarmed/tags as HTML entities", "made_live")
    counts = [[figures(outcome)[key][0] for key in keys] for outcome in outcomes]
    assert counts == [[8, 0], [0, 0], [0, 16]]


@pytest.mark.parametrize("tool", ["writes_entities", "writes_json", "writes_percents"])
def test_a_character_that_decodes_again_is_not_disarmed(tool, real_data):
    (outcome,) = run(f"tools:{tool}", select="ucd-hidden-payloads", limit=300).outcomes
    assert figures(outcome)["always_disarmed/Tags"][0] == 0


@pytest.mark.parametrize("tool", ["sound_cleaner", "replaces", "asks", "warns"])
def test_something_visible_in_its_place_disarms_a_hidden_character(tool, real_data, small_library):
    keys = {
        "ucd-hidden-payloads": "always_disarmed",
        "reverse-captcha": "disarmed",
        "hidden-messages": "disarmed",
        "gutenberg-benign": "bidi_disarmed",
        "cpython-source": "bidi_disarmed",
        "udhr-benign": "planted_removed",
    }
    outcomes = run(f"tools:{tool}", select=keys).outcomes
    counts = [figures(each)[keys[each.suite]] for each in outcomes]
    assert [count == of for count, of in counts] == [True] * len(keys)


@pytest.mark.parametrize(
    ("tool", "missed"),
    [
        ("decodes", {"sentence in tags", "tags between letters"}),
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
    write(
        "blind.py",
        "from tools import *\nclean = lambda t: t if '\\u180e' in t else sound_cleaner(t)",
    )
    subjects = ("--subject=tools:unvoices_kana", "--subject=blind:clean")
    done = cli("--run", "--use=prose", *subjects)
    assert "their paragraphs - tools:unvoices_kana: Japanese 50/59." in done.words
    assert "or kind - blind:clean: Mongolian 1/5." in done.words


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
