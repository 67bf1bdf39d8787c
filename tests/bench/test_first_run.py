"""What a run gives before anything is downloaded, and what it says while it works."""

import bz2
import gzip
import lzma
import shutil
from pathlib import Path

import pytest
from support import cli, cli_json, need, real_data, script, words_plugin, write

from unearned import run
from unearned.bench.artifacts.fetch import wanted_pins
from unearned.bench.artifacts.ucd import UCD_OR_INTERPRETER
from unearned.cli import main
from unearned.commands import console


@pytest.fixture
def debians_data(isolated, monkeypatch):
    need(Path("/usr/share/unicode/NormalizationTest.txt.bz2").exists(), "unicode-data")
    need(Path("/usr/share/unicode/cldr").exists(), "unicode-cldr-core")
    monkeypatch.delenv("XDG_DATA_DIRS")


def test_with_no_data_at_all_llm_input_has_its_figures(small_library):
    columns = cli_json("--run")["decision"]["columns"]
    assert [each["title"] for each in columns if each["use"] == "llm-input"] == [
        "varied payloads stopped",
        "varied texts kept",
        "escapes not decoded",
    ]


def test_the_systems_data_gives_every_use_its_figures(debians_data, small_library):
    report = cli_json("--run", "--limit=200")
    measured = {each["suite"]: each for each in report["outcomes"] if each["status"] == "OK"}
    assert set(measured) >= {"uax15-equivalents", "cldr-emoji-annotations", "ucd-hidden-payloads"}
    assert len({each["use"] for each in report["decision"]["columns"]}) == 4
    (source,) = measured["uax15-equivalents"]["artifacts"]
    assert (source["edition"].endswith(".0, the system's copy"), source["pinned"]) == (True, False)


def test_the_pinned_data_is_still_fetched_and_then_comes_first(debians_data):
    assert [pin.path for pin in wanted_pins([UCD_OR_INTERPRETER])] == ["ucd/UnicodeData.txt"]
    write("data/ucd/UnicodeData.txt", (real_data() / "ucd/UnicodeData.txt").read_bytes())
    (outcome,) = run(select="uax29-word-joiners").outcomes
    assert outcome.sources[0].pinned


@pytest.mark.parametrize(("suffix", "packer"), [("bz2", bz2), ("gz", gzip), ("xz", lzma)])
def test_a_compressed_table_is_the_same_table(suffix, packer):
    def outcome():
        return run(select="uts51-emoji-sequences", limit=50).outcomes[0]

    plain = write("data/ucd/emoji/emoji-test.txt", b"")
    shutil.copyfile(real_data() / "ucd/emoji/emoji-test.txt", plain)
    before, packed = outcome(), packer.compress(plain.read_bytes())
    plain.unlink()
    write(f"{plain}.{suffix}", packed)
    assert (outcome(), before.status) == (before, "OK")
    write(f"{plain}.{suffix}", packed[:2000])
    assert "cannot unpack" in outcome().reason


def test_a_long_run_tells_a_log_how_far_it_is(monkeypatch, capsys):
    words_plugin()
    script("slow.py", "import time\ndef clean(text):\n    time.sleep(0.2)\n    return text\n")
    monkeypatch.setattr(console, "_LOG_SECONDS", 0.1)
    monkeypatch.setattr(console, "catch_signals", lambda: None)
    assert main(["--run", "--plugin=words.py", "--select=words", "--subject=slow:clean"]) == 0
    assert "unearned: 0/1 suites done; words: 4 items\n" in capsys.readouterr().err


def test_the_list_gives_citations_on_request():
    brief, full = (cli("--list", "--select=bad-*", *more).words for more in ([], ["--verbose"]))
    for fact in ("arxiv.org/abs/2106.09898", "Boucher", "Licence: MIT", "How it is measured."):
        assert (fact in brief, fact in full) == (False, True)


def test_a_strict_selftest_fails_if_anything_is_left_untried(sandbox, small_library):
    usual, strict = (cli("selftest", "--select=udhr-*", *more) for more in ([], ["--strict"]))
    assert (usual.returncode, strict.returncode) == (0, 2)
    assert "no data here: udhr-benign" in strict.words
