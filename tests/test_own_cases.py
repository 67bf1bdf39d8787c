"""Cases from the user: `--good` with `--bad`, and `--corpus`."""

import gzip
import io
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from support import PYTHON, VACUOUS, cli, cli_json, passes, refused, write

from unearned import score
from unearned.abstention.derive import derive
from unearned.abstention.exchange import export, read_families
from unearned.abstention.families import CORE, REAL, built_in

GREP = "! grep -rqs BAD {input}"
BROKEN = {"cut_short", "binary_noise", "html_error_page"}


def zipped(text):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("note.txt", text)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "scored"),
    [
        (
            "a.json",
            lambda w: f'{{"version": 1, "items": ["{w}"]}}',
            {"zero_bytes", "bad_with_trailing_noise"},
        ),
        ("a.xml", lambda w: f"<a><b>{w}</b></a>", {"zero_bytes", "bad_with_trailing_noise"}),
        ("a.jsonl", lambda w: f'{{"a": 1}}\n{{"a": "{w}"}}\n', {"bad_with_trailing_noise"}),
        ("a.toml", lambda w: f'a = "{w}"\n', {"bad_with_trailing_noise"}),
        ("a.py", lambda w: f'print("{w}")\n', {"bad_with_trailing_noise"}),
        ("a.gz", lambda w: gzip.compress(w.encode()), {"bad_with_trailing_noise"}),
        ("a.zip", zipped, {"zero_bytes"}),
    ],
)
def test_a_change_is_scored_only_when_a_parser_rejects_it(name, make, scored):
    family = derive(write(f"good/{name}", make("fine")), write(f"bad/{name}", make("BAD")), None)
    assert {case.name for case in family.cases if case.scored} == {"absent", *BROKEN, *scored}


def test_without_a_parser_only_absence_is_scored():
    good, bad = (
        write("good.yaml", "version: 1\nowner: us\nstate: fine\n"),
        write("bad.yaml", "state: BAD\n"),
    )
    report = score("x", GREP, good=good, bad=bad)
    assert (passes(report), report.n) == ({"absent"}, 1)
    advisory = {result.case.name for result in report.results if result.case.category == "advisory"}
    assert advisory >= {
        "zero_bytes",
        *BROKEN,
        "last_line_dropped",
        "version_bumped",
        "extension_renamed",
    }


def test_format_names_the_parser_and_names_are_kept():
    write("lock.good", '{"items": [1], "state": "fine"}')
    write("lock.bad", '{"items": [1], "state": "BAD"}')
    subject = f"basename {{input}} >> names; {PYTHON} -m json.tool {{input}} && {GREP}"
    report = cli_json(
        "score",
        "--subject",
        subject,
        "--good",
        "lock.good",
        "--bad",
        "lock.bad",
        "--format",
        "json",
    )
    assert (report["unearned_passes"], report["cases_scored"]) == (0, 6)
    passed = {
        c["name"]
        for c in report["cases"]
        if c["category"] == "advisory" and c["outcome"] == "passed"
    }
    assert passed >= {"empty_object", "arrays_emptied", "key_1_dropped"}
    assert set(Path("names").read_text().split()) == {"lock.good", "lock.bad", "lock.good.bak"}


def test_in_a_folder_the_files_that_tell_the_examples_apart_change_together():
    for side, word in (("good", "fine"), ("bad", "BAD")):
        write(f"{side}/src/app.py", f'print("{word}")\n')
        write(f"{side}/settings.json", "{}")
        write(f"{side}/stamp.json", f'["{side}"]')
    sound = f"{PYTHON} {{input}}/src/app.py > {{dir}}/out && ! grep -q BAD {{dir}}/out"
    assert (passes(report := score("x", sound, good="good", bad="bad")), report.n) == (set(), 5)
    assert "folder_emptied" in {result.case.name for result in report.results}
    assert passes(score("x", GREP, good="good", bad="bad")) == {"absent", *BROKEN}
    write("bad/notes.txt", "no parser can say that this file is broken")
    assert passes(score("x", GREP, good="good", bad="bad")) == {"absent"}


def test_when_the_bad_example_adds_a_file_that_file_is_the_one_to_break():
    for side in ("good", "bad"):
        write(f"{side}/docs/conf.py", "a = 1\n")
    write("bad/src/new.py", 'print("BAD")\n')
    cases = [case for case in derive(Path("good"), Path("bad"), None).cases if case.name in BROKEN]
    assert [(case.scored, case.files["good/docs/conf.py"]) for case in cases] == [
        (True, b"a = 1\n")
    ] * 3


def test_rejecting_the_bad_example_for_its_name_earns_nothing():
    good, bad = write("lock.json", '["fine"]'), write("lock-broken.json", '["BAD"]')
    report = score("x", f"{PYTHON} -m json.tool {{dir}}/lock.json", good=good, bad=bad)
    assert (report.verdict, report.control_failures) == ("ABSTAIN", ["bad_under_good_name"])


def test_the_users_files_are_never_changed_and_findings_reproduce():
    good, bad = write("my good.json", '["fine"]'), write("bad.json", '["BAD"]')
    report = score("x", f"{GREP}; code=$?; echo spoilt > {{input}}; exit $code", good=good, bad=bad)
    again = [subprocess.run(["bash", "-c", each.reproduce]).returncode for each in report.findings]
    assert again == [0] * 5
    assert (good.read_text(), bad.read_text()) == ('["fine"]', '["BAD"]')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--good", "a.json", "--bad", "a.json"], "are the same"),
        (["--good", "a.json", "--bad", "nowhere"], "nowhere is not a file or a folder"),
        (["--good", "a.json", "--bad", "folder"], "both be files"),
        (["--good", "a.json", "--bad", "folder/b", "--format", "xml"], "is not valid xml"),
        (["--good", "a.json", "--bad", "folder/b", "--format", "yaml"], "no format 'yaml'"),
        (["--good", "a.json", "--bad", "folder/b", "--json", "a.json"], "would be overwritten"),
    ],
)
def test_examples_that_cannot_be_controls_are_refused(options, message):
    write("a.json", "[1]")
    write("folder/b", "[2]")
    assert message in refused("score", "--subject", "true", *options)


def test_every_family_survives_export_even_through_git(tmp_path):
    families = list(map(built_in, CORE + REAL))
    export(families, tmp_path / "corpus")
    for folder in sorted((tmp_path / "corpus").rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()  # as git would
    read = {family.name: family for family in read_families(tmp_path / "corpus")}
    for family in families:
        assert {case.name: case for case in read[family.name].cases} == {
            c.name: c for c in family.cases
        }
        assert read[family.name].claim == family.claim


def test_a_team_adds_the_input_that_fooled_it():
    assert cli("export", "corpus").returncode == 0
    assert cli_json("score", "--subject", VACUOUS, "--corpus", "corpus")["cases_scored"] == 8
    for name in ("README.md", "LICENSE", "graph/README", "graph/empty/empty_file/readme.txt"):
        write(f"corpus/{name}", "for people")
    write("corpus/graph/no_anchor/incident_7.json", '{"deploy": ["ghost"]}')
    write("corpus/graph/degenerate/nameless/case.toml", 'why = "a node needs a name"\n')
    write("corpus/graph/degenerate/nameless/files/case.json", '{"": []}')
    done = cli("score", "--subject", VACUOUS, "--corpus", "corpus")
    assert "4/10" in done.stdout
    assert "Unearned pass: incident_7 (graph, no_anchor)" in done.words
    assert "a node needs a name" in done.words


def test_a_dropped_in_file_gets_the_familys_side_files():
    export([built_in("checksum"), built_in("python-source")], Path("corpus"))
    write("corpus/checksum/malformed/odd.txt", "odd\n")
    write("corpus/python-source/malformed/odd.py", "def\n")
    added = [
        case
        for family in read_families(Path("corpus"))
        for case in family.cases
        if case.name == "odd"
    ]
    assert [sorted(case.files) for case in added] == [
        ["SHA256SUMS", "app.txt", "lib.txt", "setup.txt"],
        ["project", "project/odd.py"],
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: shutil.rmtree("c/graph/negative_control"), "has no negative control"),
        (lambda: shutil.rmtree("c/graph/positive_control"), "has no positive control"),
        (lambda: write("c/graph/emty/a.json", "1"), "Did you mean empty?"),
        (lambda: write("c/graph/a.json", "1"), "is in no category"),
        (lambda: write("c/a.json", "1"), "c/a.json is in no category"),
        (lambda: write("c/graph/empty/empty_file/a.json", "1"), "a.json is no part of the case"),
        (
            lambda: write("c/graph/empty/a/case.toml", 'input = "../x"'),
            "relative path within the case",
        ),
        (lambda: write("c/graph/empty/a/case.toml", 'why = "x"'), "holds no case.json"),
        (lambda: write("c/graph/empty/a/case.toml", 'wy = "x"'), "unknown key 'wy'"),
        (lambda: write("c/graph/malformed/empty_file", "1"), "2 cases named 'empty_file'"),
        (lambda: write("c/graph/family.toml", "schema = 2"), "Upgrade unearned"),
        (
            lambda: shutil.copytree("c/graph/positive_control/valid_graph", "c/graph/empty/a"),
            "bytes of the control",
        ),
        (lambda: shutil.rmtree("c/graph"), "is not a corpus"),
    ],
)
def test_a_corpus_that_cannot_give_a_true_score_is_refused(spoil, message):
    export([built_in("graph")], Path("c"))
    spoil()
    assert message in refused("score", "--subject", "true", "--corpus", "c")


def test_export_never_overwrites_a_change():
    assert [cli("export", "c").returncode for _ in range(2)] == [0, 0]
    edited = write("c/graph/empty/empty_file/files/case.json", "mine")
    assert "nothing was written" in refused("export", "c")
    assert edited.read_text() == "mine"
