"""The parsers of publishers' tables."""

import random
import unicodedata

import pytest
from support import write

from unearned import Data, UnearnedError
from unearned.bench.artifacts import tables, ucd
from unearned.bench.artifacts.data import Memo

SAMPLES = {
    tables.unicode_data: "0041;A;Lu;0;L;;;;;N;;;;0061;\n"
    "3400;<X, First>;Lo;0;L;;;;;N;;;;;\n3402;<X, Last>;Lo;0;L;;;;;N;;;;;\n",
    tables.properties: "# Scripts\n0041..005A ; Latin # L& [26]\n00AA ; Latin\n0391 ; Greek\n",
    tables.confusables: "\ufeff0430 ;\t0061 ;\tMA\t# a\r\n006D ;\t0072 006E ;\tMA\r\n",
    tables.emoji_tests: "263A FE0F ; fully-qualified # smile\n",
    tables.grapheme_tests: "\u00f7 000D \u00d7 000A \u00f7 0061 \u00f7\t# comment\n",
    tables.stringprep_b3: "- Start Table B.3 -\n   0041; 0061; x\n\fRFC 3454 [Page 9]\n"
    "   0042; 0062; x\n- End Table B.3 -\n   0043; x\n",
    tables.spoken_names: '<l><annotation cp="{">a | b</annotation>'
    '<annotation cp="{" type="tts">brace</annotation></l>',
    tables.label_rules: '<lgr xmlns="urn:x"><data><char cp="0073 0073">'
    '<var cp="00DF" type="blocked" comment="c"/></char><range first-cp="0061" last-cp="0062"/>'
    '</data><rules><rule><char cp="002D"/></rule></rules></lgr>',
    tables.canonical_equivalents: "@Part0 # cases\n00C5;00C5;0041 030A;00C5;0041 030A; # ring\n",
    tables.declaration: '<udhr xmlns="urn:x" iso15924="Latn"><title>t</title><article>'
    "<para>All\n  are <b>free</b>.</para><para> </para></article></udhr>",
}
EXPECTED = [
    [(range(0x41, 0x42), "Lu", "L", "", "", "a"), (range(0x3400, 0x3403), "Lo", "L", "", "", "")],
    {"Latin": [range(0x41, 0x5B), range(0xAA, 0xAB)], "Greek": [range(0x391, 0x392)]},
    [("m", "rn"), ("\u0430", "a")],
    [("\u263a\ufe0f", "fully-qualified")],
    [["\r\n", "a"]],
    {0x41, 0x42},
    {"{": "brace"},
    (["ss", "a", "b"], [("ss", "\u00df", "blocked", "c")]),
    [("\u00c5", "\u00c5", "A\u030a", "\u00c5")],
    ("Latn", ["All are free."]),
]


@pytest.mark.parametrize(("parser", "expected"), [*zip(SAMPLES, EXPECTED, strict=True)])
def test_a_sample(parser, expected):
    assert parser(write("table", SAMPLES[parser])) == expected


@pytest.mark.parametrize("parser", SAMPLES)
def test_damage_gives_a_result_or_an_error_that_names_the_file(parser):
    chance = random.Random(11)
    messages = []
    for turn in range(300):
        content = bytearray(SAMPLES[parser].encode())
        at = chance.randrange(len(content))
        content[at : at + chance.randint(0, 9)] = chance.choice(
            [b"", b";", b"..", b"-", b"F" * 20, b"\xff", b"\n", b"<"]
        )
        try:
            parser(write(f"{turn}-damaged.txt", bytes(content)))
        except UnearnedError as error:
            messages.append(str(error))
    assert messages
    assert all("damaged.txt" in message for message in messages)


def test_random_property_files_round_trip():
    chance = random.Random(12)
    for _ in range(50):
        expected, text = {}, ""
        for _ in range(chance.randint(1, 20)):
            first, size, value = (
                chance.randrange(0x10FF00),
                chance.randint(1, 3),
                chance.choice("ABC"),
            )
            expected.setdefault(value, []).append(range(first, first + size))
            text += (
                f"{first:04X}"
                + f"..{first + size - 1:04X}" * (size > 1)
                + f" ;\t{value} # a;b\r\n\n"
            )
        assert tables.properties(write("table", text)) == expected


def test_the_interpreter_stands_in_for_every_assigned_code_point():
    data = Data({"ucd": {}}, Memo())
    categories = {point: chars.category for chars in ucd.characters(data) for point in chars.points}
    every = ((point, unicodedata.category(chr(point))) for point in range(0x110000))
    assert categories == {point: category for point, category in every if category != "Cn"}
    steps = ucd.decompositions(data)
    assert all(
        ucd.nfkc(chr(point), steps) == unicodedata.normalize("NFKC", chr(point)) for point in steps
    )
