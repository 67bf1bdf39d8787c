"""Figures that independent scripts measured, on the publishers' data with real disarm."""

import sys
from pathlib import Path

import pytest
from support import cached, cli, cli_json, disarm, figures, need

from unearned import run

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
    done = cli("--run", *subjects, "--tier", "normative", "--report", "r.md")
    assert done.returncode == 0
    assert "disarm 0.14.1 disarm 0.15.0 mixed numbers flagged 0 of 75 75 of 75" in done.words
    assert "right-to-left code points missed 1,796 of 3,018 0 of 3,018" in done.words
    assert "ucd is not the pinned edition: Unicode 16.0.0" in done.words
    assert "disarm 0.15.0 is built from icann-lgr" in done.words
    assert "disarm 0.14.1 is built from icann-lgr" not in done.words
    assert "better: U+07C0 NKO DIGIT ZERO" in Path("r.md").read_text(encoding="utf-8")


def test_disarm_measures_18_suites_and_jobs_change_nothing(real_data):
    one, many = (cli_json("--run", "--subject", disarm(), "--jobs", jobs) for jobs in (1, 3))
    statuses = [outcome["status"] for outcome in one["outcomes"]]
    assert (statuses.count("OK"), statuses.count("ERROR")) == (18, 0)
    assert one == many


def test_debians_unicode_data(real_data, monkeypatch):
    need(
        sys.platform == "linux" and Path("/usr/share/unicode/Scripts.txt").exists(), "unicode-data"
    )
    monkeypatch.setenv("UNEARNED_UCD", "/usr/share/unicode")
    outcomes = run(disarm(), tiers="normative").outcomes
    assert [outcome.status for outcome in outcomes] == ["OK"] * 12
    editions = [s.edition for o in outcomes for s in o.sources if "Scripts.txt" in s.files]
    assert len(editions) == 2
    assert all(edition.startswith("Unicode 1") for edition in editions)
