"""`--list` and `--run`: selection, isolation, skips, plugins and Ctrl-C."""

import hashlib
import json
import os
import signal
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from layouts import pairs
from support import (
    EXAMPLES,
    UNEARNED,
    alive,
    cli,
    cli_json,
    figures,
    refused,
    script,
    wait_for,
    without_progress,
    words_plugin,
    write,
)

from unearned import Need, run
from unearned.bench.artifacts import tables
from unearned.bench.artifacts.locate import why_missing
from unearned.bench.suites import BUILT_IN
from unearned.system.threads import usable_cores

SAMPLE = ["ucd-scripts", "uax29-word-joiners", "cve-2021-42574-trojan-source"]


def listed(*options):
    return [suite["name"] for suite in cli_json("--list", *options)["suites"]]


def test_the_registry():
    assert len(listed("--include-introspective")) == 47
    assert "of 47 suites can run" in cli("--list", "--include-introspective").stdout
    tiers = Counter(suite["tier"] for suite in cli_json("--list")["suites"])
    assert tiers == {
        "normative": 16,
        "cve": 2,
        "model": 4,
        "academic": 10,
        "dataset": 8,
        "comparator": 3,
    }
    for suite in BUILT_IN:
        assert all([suite.provenance.licence, suite.method, suite.question, suite.uses])
        assert all(suite.provenance[:5]) or not suite.provenance.external
        assert not suite.finding or suite.finding.startswith("About disarm 0.1")
    assert len({suite.question for suite in BUILT_IN}) == 47


def test_list_loads_no_data_and_starts_no_subject():
    write("data/uts39/confusables.txt", b"\xff not a table")
    write("eager.py", "open('started', 'w')\n")
    suites = {s["name"]: s for s in cli_json("--list", "--subject", "eager:clean")["suites"]}
    assert (suites["uts39-confusables"]["available"], suites["uts39-confusables"]["reason"]) == (
        True,
        None,
    )
    assert "UNEARNED_ICANN_LGR" in suites["icann-lgr-latin"]["reason"]
    assert suites["uts39-mixed-numbers"]["reason"] == "the subject has no detect surface"
    assert "no public release is known" in suites["esti-agent-state"]["reason"]
    assert not Path("started").exists()


def test_selection():
    assert listed("--select", "uax29-*", "--select", "meajor") == [
        "uax29-word-joiners",
        "uax29-graphemes",
        "meajor",
    ]
    assert listed("--tier", "model", "--tier", "cve", "--select", "*t*rs") == [
        "chat-template-delimiters"
    ]
    assert listed("--only-available", "--subject", "stdlib") == [
        "uax29-word-joiners",
        "hidden-messages",
        "cpython-source",
    ]


def test_a_sample_is_the_same_on_every_python():
    assert listed("--sample", 3, "--seed", 7) == SAMPLE
    assert listed("--sample", 3, "--seed", 8) != SAMPLE
    assert len(listed("--sample", 99)) == 43


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--select", "uts39-confusable"], "Did you mean uts39-confusables"),
        (["--select", "meajor", "--select", "graphem"], "uax29-graphemes"),
        (["--select", "fixed-point-census"], "Add --include-introspective"),
        (["--select", "meajor", "--tier", "cve"], "Add --tier dataset"),
        (["--tier", "normativ"], "Did you mean normative?"),
        (["--tier", "introspective"], "--include-introspective"),
        (["--use", "identifier"], "Did you mean identifiers?"),
        (["--use", "prose", "--select", "uts39-*"], "matches no suite for prose"),
        (["--show", -1], "0 or more"),
        (["--show", 1001], "at most 1,000"),
        (["--column", "message=body"], "takes ARTIFACT:WANTED=NAME"),
        (["--column", "trec:message=body"], "Did you mean trec-2007?"),
        (["--column", "meajor:body=a", "--column", "meajor:body=b"], "two columns"),
        (["--seed", 1], "Add --sample"),
        (["--sample", 0], "1 or more"),
        (["--limit", 0], "1 or more"),
        (["--timeout", "nan"], "positive, finite"),
        (["--list"], "not allowed with"),
    ],
)
def test_usage_errors(options, message):
    assert message in refused("--run", *options)


def test_options_in_the_wrong_place_are_not_ignored():
    assert "after it" in refused("--report", "r.md", "score", "--subject", "true")
    assert "an option of --run" in refused("--list", "--limit", 3)
    assert "name a command" in refused()


def test_limit_takes_a_stride_and_gets_an_interval():
    words_plugin(words=[f"w#{n}" for n in range(101)])
    outcome = run("builtins:str", plugins="words.py", select="words", limit=3).outcomes[0]
    assert (outcome.population, list(outcome.measurements[0].items)) == (
        3,
        ["w#0", "w#50", "w#100"],
    )
    whole, part = (run(select="uax29-word-*", limit=n).outcomes[0] for n in (1000, 5))
    assert (whole.limit, whole.measurements[0].interval) == (None, None)
    assert (part.limit, part.measurements[0].interval[0]) == (5, 0)


def test_with_no_data_the_interpreter_supplies_some_and_the_rest_is_listed():
    done = cli("--run", "--report", "r.md", "--json", "r.json")
    report = json.loads(Path("r.json").read_text())
    measured = {each["suite"]: each for each in report["outcomes"] if each["status"] == "OK"}
    assert (done.returncode, report["registered"], report["drift"]) == (0, 47, [])
    assert list(measured) == ["uax29-word-joiners", "hidden-messages", "cpython-source"]
    assert unicodedata.unidata_version in measured["uax29-word-joiners"]["artifacts"][0]["edition"]
    for text in (done.words, Path("r.md").read_text(encoding="utf-8")):
        assert "2 of 42 external suites run, 40 skipped, 0 errored" in text
        assert all(each["suite"] in text for each in report["outcomes"] if each["reason"])
        assert "would add 24 suites:" in text
    assert "UNEARNED_BITABUSE" in Path("r.md").read_text(encoding="utf-8")


def test_nothing_measured_is_exit_2():
    for options in ([], ["--only-available"]):
        done = cli("--run", "--select", "meajor", *options)
        assert (done.returncode, "Nothing was measured" in done.words) == (2, True)


def test_a_suite_that_throws_is_an_error_and_the_rest_go_on():
    write("data/uts39/confusables.txt", "0041 ; 0042 ; MA\nnonsense\n")
    report = cli_json("--run", "--select", "uts39-conf*", "--select", "uax29-word-*")
    assert (report["exit_code"], [each["status"] for each in report["outcomes"]]) == (
        1,
        ["ERROR", "OK"],
    )
    assert "confusables.txt, line 2" in report["outcomes"][0]["reason"]


def test_an_override_never_falls_back():
    nowhere = {"UNEARNED_UCD": "nowhere"}
    for options in ([], ["--only-available"]):
        (outcome,) = cli_json("--run", "--select", "uax29-word-*", *options, env=nowhere)[
            "outcomes"
        ]
        assert (outcome["status"], "UNEARNED_UCD points at nowhere" in outcome["reason"]) == (
            "ERROR",
            True,
        )
    assert "UNEARNED_UCD" in refused("--list", env=nowhere)
    Path("empty").mkdir()
    assert cli("--run", "--select", "uax29-word-*", env={"UNEARNED_UCD": "empty"}).returncode == 2


def test_an_outcome_records_the_hash_of_what_it_read_and_its_edition():
    path = write("mine/confusables.txt", "# Version: 9.0.0\nFF41 ; 0061 ; MA\n")
    for override in (path, path.parent):
        report = cli_json(
            "--run", "--select", "uts39-confusables", env={"UNEARNED_UTS39": override}
        )
        (read,) = report["outcomes"][0]["artifacts"]
        assert (read["sha256"], read["pinned"]) == (
            hashlib.sha256(path.read_bytes()).hexdigest(),
            False,
        )
        assert read["edition"] == "Unicode 9.0.0"
        assert figures(report["outcomes"][0])["collided"] == (1, 1)


def test_each_artifact_is_parsed_once_a_run(monkeypatch):
    write("data/uts39/confusables.txt", "FF41 ; 0061 ; MA\n")
    reads, read_text = [], tables.read_text
    monkeypatch.setattr(tables, "read_text", lambda path: reads.append(path) or read_text(path))
    report = run(["stdlib", "builtins:str"], select=["uts39-conf*", "uts39-equiv*"], limit=1)
    assert ([outcome.status for outcome in report.outcomes], len(reads)) == (["OK"] * 4, 1)


def test_the_example_plugin():
    tickets = {"UNEARNED_SUPPORT_TICKETS": EXAMPLES / "tickets.csv"}
    report = cli_json(
        "--run", "--plugin", EXAMPLES / "plugin.py", "--select", "support-*", env=tickets
    )
    assert figures(report["outcomes"][0]) == {"restored": (2, 4), "kept": (4, 4)}
    assert report["outcomes"][0]["measurements"][0]["items"] == ["T2", "T3"]
    assert report["registered"] == 48


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SUITES", "SUITE", "registers no suite"),
        ('"dataset"', '"datset"', "Did you mean dataset?"),
        ('"words"', '"meajor"', "a suite named 'meajor' exists"),
        ('better="higher"', 'surface="detcet"', "Did you mean detect?"),
        ("revision=1", "revision=1 / 0", "words.py, line 6: ZeroDivisionError"),
        ("from", "form", "SyntaxError"),
    ],
)
def test_a_broken_plugin_gets_a_clear_message(old, new, message):
    path = words_plugin()
    path.write_text(path.read_text().replace(old, new))
    assert message in refused("--list", "--plugin", "words.py")


def test_cores_follow_a_containers_quota(tmp_path):
    unlimited = usable_cores(str(tmp_path))
    write("cpu.max", "max 100000\n")
    assert usable_cores(str(tmp_path)) == unlimited
    write("cpu.max", "50000 100000\n")
    assert usable_cores(str(tmp_path)) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_writes_the_suites_that_finished_and_leaves_the_baseline(number):
    write("data/bitabuse/a.jsonl", pairs(("hang", "x")))
    script(
        "slow.py",
        """
        import os, time
        def clean(text):
            if text == "hang":
                print(os.getpid(), file=open("pid", "w"), flush=True)
                time.sleep(600)
            return text
        """,
    )
    before = write("b.json", '{"schema": 1, "rows": []}').read_bytes()
    argv = [
        *UNEARNED,
        "--run",
        "--subject",
        "slow:clean",
        "--select",
        "uax29-word-*",
        "--select",
        "bitabuse",
    ]
    argv += [
        "--jobs",
        "1",
        "--json",
        "r.json",
        "--report",
        "r.md",
        "--baseline",
        "b.json",
        "--update-baseline",
    ]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        wait_for(lambda: os.path.exists("pid") and Path("pid").read_text())
        process.send_signal(number)
        assert process.wait(20) == 128 + number
        assert without_progress(process.stderr.read().decode()) == "unearned: interrupted\n"
    report = json.loads(Path("r.json").read_text())
    assert (report["interrupted"], report["exit_code"]) == (True, 2)
    assert [each["status"] for each in report["outcomes"]] == ["OK", "SKIPPED"]
    assert "**Interrupted.**" in Path("r.md").read_text(encoding="utf-8")
    assert Path("b.json").read_bytes() == before
    assert not alive(Path("pid").read_text().strip())


def slow_loader():
    path = words_plugin()
    hang = "data: open('begun', 'w').close() or __import__('time').sleep(600) or ["
    path.write_text(path.read_text().replace("data: [", hang))
    return ["--run", "--plugin", path, "--select", "words"]


def test_ctrl_c_does_not_wait_for_a_slow_loader():
    with subprocess.Popen([*UNEARNED, *slow_loader()], stdout=subprocess.PIPE) as process:
        wait_for(Path("begun").exists)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(20) == 130
        finally:
            process.kill()  # or a failure would wait for the loader too
        assert b"Interrupted." in process.stdout.read()


def test_a_subject_that_cannot_start_does_not_wait_for_a_slow_loader():
    assert "did not start" in refused(*slow_loader(), "--subject", "nowhere:clean")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("word.upper()", "None", "needs a value that an item lacks"),
        ("word.upper()", "{}[word]", "words.py, line 4: KeyError: 'alpha'"),
        ("Item(word, word,", "Item(-1, word,", "the id -1 is no code point"),
        ("Item(word, word,", "Item(word, word.encode(),", "text and group are str"),
        ('equals("upper", "upper-cased", better="higher")', "CHECK", "one entry for each item"),
    ],
)
def test_a_mistake_in_a_plugin_is_an_error_and_never_a_figure(old, new, message):
    path = words_plugin()
    one_by_one = "lambda ask, items: [ask('transform', [each.text]) == [''] for each in items]"
    check = f"__import__('unearned').Check('k', 'l', ('transform',), {one_by_one})"
    path.write_text(path.read_text().replace(old, new.replace("CHECK", check)))
    (outcome,) = cli_json("--run", "--plugin", "words.py", "--select", "words")["outcomes"]
    assert (outcome["status"], message in outcome["reason"]) == ("ERROR", True)


def test_a_plugin_may_print_and_import_its_neighbours():
    write("mine/neighbour.py", "print('at import')")
    path = words_plugin("mine/words.py")
    path.write_text(
        "import neighbour\n" + path.read_text().replace("data: [", "data: print('x') or [")
    )
    assert cli_json("--run", "--plugin", path, "--select", "words")["exit_code"] == 0


def test_no_report_lands_on_the_corpus():
    corpus = write("data/bitabuse/a.json", pairs(("b", "a")))
    assert "would be overwritten" in refused("--run", "--select", "bitabuse", "--json", corpus)


def test_fetch_is_offered_only_for_files_that_have_a_pin():
    assert "unearned fetch" in why_missing(Need("ucd", ("Scripts.txt",)))
    assert "it cannot be fetched" in why_missing(Need("ucd", ("Blocks.txt",)))


@pytest.mark.parametrize("mode", ["--list", "--run"])
def test_a_data_folder_that_does_not_exist_is_named(mode):
    command = (mode, "--select", "uts39-confusables", "--select", "uax29-word-joiners")
    warning = "UNEARNED_DATA points at typo, which does not exist."
    assert warning in cli(*command, env={"UNEARNED_DATA": "typo"}).words
    Path("typo").mkdir()
    assert warning not in cli(*command, env={"UNEARNED_DATA": "typo"}).words
