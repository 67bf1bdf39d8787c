"""Figures that independent scripts measured, on the publishers' data with real disarm."""

import sys
from pathlib import Path

import pytest
from support import cached, cli, cli_json, disarm, figures, need, script, write

from unearned import run
from unearned.bench.artifacts import tables
from unearned.bench.artifacts.data import Data, Memo
from unearned.bench.suites import payloads
from unearned.bench.suites.hiding import is_invisible

pytestmark = pytest.mark.tools

# For each measurement: the count on disarm 0.14.1, that on 0.17.2, and the denominator.
UNICODE_17 = {
    "uts39-confusables": {"collided": (3753, 3793, 6565)},
    "uts39-equivalence-classes": {"collided": (1582, 1600, 3416)},
    "uts39-mixed-numbers": {"flagged": (0, 76, 76)},
    "uts39-augmented-scripts": {
        "single_flagged/Han with Hiragana": (64, 0, 64),
        "single_flagged/Han with Katakana": (64, 0, 64),
        "mixed_flagged": (192, 192, 192),
    },
    "ucd-scripts": {
        "agree": (115_457, 115_682, 150_059),
        "contradict": (33, 0, 150_059),
        "silent": (150_059 - 115_457 - 33, 150_059 - 115_682, 150_059),
    },
    "uax29-word-joiners": {"flagged": (12, 21, 37)},
    "ucd-toNFKC-casefold": {"removed": (383, 395, 405)},
    "icann-lgr-latin": {"collided": (2, 21, 23)},
    "cldr-emoji-annotations": {"others_named": (307, 3, 367), "emoji_named": (1354, 1374, 1401)},
    "uax29-graphemes": {"correct": (766, 766, 766)},
    "uts51-emoji-sequences": {"planted_flagged": (3944, 3944, 3944)},
    "cve-2026-17084-stringprep": {"collided": (708, 708, 739)},
    "youtube-spam": {"non_ascii_rows": (1580, 1580, 1956), "removed": (2541, 1876, 3104)},
    "gutenberg-benign": {"flagged/Alice\u2019s Adventures in Wonderland": (0, 700, 820)},
    "confusable-bench-v1": {
        "detect_recall": (43, 91, 120),
        "collision_recall": (49, 50, 120),
        "detect_false_positives": (0, 0, 20),
        "collision_false_positives": (0, 0, 20),
    },
    "confusable-vision": {"collided": (267, 280, 1397)},
    "key-builder-collisions": {"collided": (7, 73, 75)},
    "fixed-point-census": {"unstable": (0, 0, 299_382)},
}
UNICODE_16 = {
    "uts39-mixed-numbers": {"flagged": (0, 75, 75), "controls_flagged": (0, 7, 75)},
    "ucd-bidi-class": {"missed": (1796, 0, 3018)},
    "cve-2026-17084-stringprep": {"collided": (708, 708, 711)},
    "surface-agreement": {"differ": (4304, 4256, 294_579 - 139_516)},
}
# For each measurement: the count on NFKC, that on disarm 0.17.2, and the denominator.
BESIDE_NFKC = {
    "udhr-benign": {
        "unchanged": (2017, 812, 2375),
        "nfc_equal": (2197, 889, 2375),
        "flagged": (None, 252, 2375),
        "joiners_kept": (173, 0, 173),
    },
    "popular-names": {"kept": (1232, 891, 1232), "flagged": (None, 24, 1232)},
    "reverse-captcha": {"removed": (0, 40, 40), "flagged": (None, 40, 40)},
    "ucd-hidden-payloads": {
        "flagged": (None, 401, 405),
        "decoded": (0, 0, 95),
    },
    "uts39-intentional": {"collided": (0, 51, 77)},
    "uax15-equivalents": {"collided": (19_852, 20_015, 20_034)},
    "icann-lgr-latin": {"merged": (0, 47, 231)},
}


@pytest.fixture
def unicode_16(real_data, monkeypatch):
    monkeypatch.setenv("UNEARNED_UCD", str(real_data / "ucd-16"))


def measured(suite, *subjects):
    return list(map(figures, run(subjects, select=suite, include_introspective=True).outcomes))


def assert_reproduces(suite, expected):
    old, new = measured(suite, disarm("0.14.1"), disarm())
    assert {key: (old[key][0], *new[key]) for key in expected} == expected
    assert all(old[key][1] == new[key][1] for key in expected)


@pytest.mark.parametrize("suite", UNICODE_17)
def test_unicode_17(suite, real_data):
    assert_reproduces(suite, UNICODE_17[suite])


@pytest.mark.parametrize("suite", UNICODE_16)
def test_unicode_16(suite, unicode_16):
    assert_reproduces(suite, UNICODE_16[suite])


@pytest.mark.parametrize("suite", BESIDE_NFKC)
def test_beside_nfkc(suite, real_data):
    nfkc, new = measured(suite, f"stdlib@{cached('python3.11')}", disarm())
    expected = BESIDE_NFKC[suite]
    assert {key: (nfkc.get(key, [None])[0], *new[key]) for key in expected} == expected


def test_the_declaration_comes_in_29_scripts(real_data):
    (counts,) = measured("udhr-benign", "stdlib")
    groups = {key: of for key, (_, of) in counts.items() if key.startswith("unchanged/")}
    assert (len(groups), sum(groups.values())) == (29, 2375)


def test_a_changed_quote_differs_from_a_ruined_word(real_data):
    write("quotes.py", "def straight(text):\n    return text.replace('\\u2019', chr(39))\n")
    write("twins.py", "def latin(text):\n    return text.replace('\\u043e', 'o')\n")
    quotes, twins = measured("udhr-benign", "quotes:straight", "twins:latin")
    assert quotes["unchanged"][0] < quotes["all_letters_kept"][0] == 2375
    assert quotes["wording_kept"][0] == 2375 > twins["wording_kept"][0]
    assert quotes["letters_kept"][0] == quotes["letters_kept"][1] > twins["letters_kept"][0]
    assert twins["unchanged"] == twins["all_letters_kept"]


def test_a_detector_that_is_blind_to_one_block_shows(real_data):
    write("blind.py", "def flag(text):\n    return any(127 < ord(c) < 0xE0100 for c in text)\n")
    write("s.toml", 'name = "s"\n[surfaces]\ndetect = "blind:flag"\n')
    (counts,) = measured("ucd-hidden-payloads", "s.toml")
    missed = {key: pair for key, pair in counts.items() if "/" in key and pair[0] < pair[1]}
    assert missed == {
        "flagged/Variation Selectors Supplement": (0, 240),
        "always_flagged/Variation Selectors Supplement": (0, 240),
        "always_flagged/controls": (32, 60),
        "always_flagged/noncharacters": (60, 66),
        "always_flagged/private use": (128, 384),
        "always_flagged/unassigned ignorables": (169, 3769),
    }


def test_the_blocks_of_hidden_payloads_are_unicodes(real_data):
    blocks = Path("/usr/share/unicode/Blocks.txt")
    need(blocks.exists(), "unicode-data")
    listed = tables.properties(blocks)
    data = Data(
        {"ucd": {name: real_data / "ucd" / name for name in payloads.SUITE.needs[0].files}}, Memo()
    )
    items = [item for item in payloads.SUITE.load(data) if item.expected]
    assert len(items) == 405
    assert all(is_invisible(chr(item.id)) for item in items)
    assert [item for item in items if item.id not in listed[item.group][0]] == []


def test_the_general_security_profile_is_perfect_on_identifier_types(real_data):
    """It reads IdentifierStatus.txt, and the suite does not."""
    script(
        "general.py",
        f"""
        allowed = set()
        for line in open({str(real_data / "uts39/IdentifierStatus.txt")!r}, encoding="utf-8"):
            if points := line.partition("#")[0].partition(";")[0].strip():
                first, _, last = points.partition("..")
                allowed.update(map(chr, range(int(first, 16), int(last or first, 16) + 1)))

        def restricted(text):
            return not allowed.issuperset(text)
        """,
    )
    write("s.toml", 'name = "s"\n[surfaces]\ndetect = "general:restricted"\n')
    (counts,) = measured("uts39-identifier-types", "s.toml")
    assert (counts["flagged"], counts["controls_flagged"]) == ((126_016, 126_016), (0, 33_731))
    assert {"flagged/Exclusion", "flagged/Not_NFKC", "flagged/Uncommon_Use"} <= set(counts)


def test_a_skeleton_function_meets_the_confusable_suites(real_data):
    script(
        "uts39.py",
        f"""
        from unicodedata import normalize

        table = {{}}
        for line in open({str(real_data / "uts39/confusables.txt")!r}, encoding="utf-8-sig"):
            if ";" in (row := line.partition("#")[0]):
                source, target, _ = row.split(";")
                table[int(source, 16)] = "".join(chr(int(point, 16)) for point in target.split())

        def skeleton(text):
            return normalize("NFD", normalize("NFD", text).translate(table))
        """,
    )
    write("s.toml", 'name = "s"\n[surfaces]\nkey = "uts39:skeleton"\n')
    outcomes = run("s.toml", uses="identifiers").outcomes
    counts = {each.suite: figures(each) for each in outcomes if each.status == "OK"}
    assert set(counts) >= {"uts39-equivalence-classes", "confusable-vision", "icann-lgr-latin"}
    assert counts["uts39-confusables"]["key_collided"][0] > 6400
    assert counts["uts39-intentional"]["key_collided"][0] > 70
    assert counts["confusable-bench-v1"]["key_recall"][0] > 0


def test_a_key_may_fold_case_at_no_cost(real_data):
    for suite in ("uax15-equivalents", "popular-names", "uts39-intentional"):
        assert measured(suite, "stdlib")[0]["key_merged"][0] == 0


def test_the_real_t5_tokenizer(monkeypatch):
    monkeypatch.setenv("UNEARNED_TOKENIZERS", str(cached("t5-small")))
    # 100 sentinels, and the tokens for an end, an unknown word and padding.
    assert measured("chat-template-delimiters", "stdlib")[0]["survived"] == (103, 103)


def test_the_census_of_strip_obfuscation(unicode_16):
    subjects = [
        disarm(v).replace("disarm", "disarm:strip_obfuscation", 1) for v in ("0.14.1", "0.17.2")
    ]
    assert measured("fixed-point-census", *subjects) == [
        {"unstable": (4, 294_579)},
        {"unstable": (0, 294_579)},
    ]


def test_ascii_producing_steps(unicode_16):
    assert measured("ascii-producing-steps", disarm("0.14.1")) == [
        {
            "gain_punctuation": (493, 0x110000 - 128),
            "by_nfkc": (261, 493),
            "by_other_steps": (232, 493),
            "unflagged": (174, 232),
        }
    ]


def test_nfkc_alone(real_data):
    (nfkc,) = measured("uts39-confusables", f"stdlib@{cached('python3.11')}")
    assert nfkc["collided"] == (2899, 6565)


def test_the_real_smollm2_tokenizer(monkeypatch):
    monkeypatch.setenv("UNEARNED_TOKENIZERS", str(cached("tokenizers")))
    outcomes = run([disarm("0.14.1"), disarm(), "stdlib"], select="chat-template-*").outcomes
    counts = [[count for count, _ in figures(outcome).values()] for outcome in outcomes]
    assert counts == [[14, 14, 17], [14, 14, 17], [17, 17, 17]]
    assert (outcomes[0].population, outcomes[0].sources[0].pinned) == (17, True)


def test_two_releases_side_by_side(unicode_16):
    subjects = ("--subject", disarm("0.14.1"), "--subject", disarm("0.15.0"))
    done = cli("--run", *subjects, "--tier", "normative", "-v", "--report", "r.md")
    assert done.returncode == 0
    assert "0.14.1 disarm 0.15.0 \u2191 mixed numbers flagged 0 of 75 75 of 75" in done.words
    assert "right-to-left code points missed 1,796 of 3,018 0 of 3,018" in done.words
    assert "ucd is not the pinned edition: Unicode 16.0.0" in done.words
    assert "disarm 0.15.0 is built from icann-lgr" in done.words
    assert "disarm 0.14.1 is built from icann-lgr" not in done.words
    assert "better: U+07C0 NKO DIGIT ZERO" in Path("r.md").read_text(encoding="utf-8")


def test_disarm_measures_27_suites_and_jobs_change_nothing(real_data):
    one, many = (
        cli_json("--run", "--subject", disarm(), "--show", 3, "--jobs", jobs) for jobs in (1, 3)
    )
    statuses = [outcome["status"] for outcome in one["outcomes"]]
    assert (statuses.count("OK"), statuses.count("ERROR")) == (27, 0)
    assert one == many


def test_debians_unicode_data(real_data, monkeypatch):
    need(
        sys.platform == "linux" and Path("/usr/share/unicode/Scripts.txt").exists(), "unicode-data"
    )
    monkeypatch.setenv("UNEARNED_UCD", "/usr/share/unicode")
    outcomes = run(disarm(), tiers="normative").outcomes
    assert {each.status for each in outcomes} == {"OK"}
    editions = [s.edition for o in outcomes for s in o.sources if "Scripts.txt" in s.files]
    assert len(editions) == 3
    assert all(edition.startswith("Unicode 1") for edition in editions)
