"""Cases from the user: `--good` with `--bad`, and `--corpus`."""

import ast
import gzip
import io
import json
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from support import PYTHON, VACUOUS, cli, cli_json, passes, peak_megabytes, refused, tool, write

from unearned import UnearnedError, score
from unearned.checks.model.cases import NOISE, OTHER_NOISE
from unearned.checks.score import formats
from unearned.checks.score.derive import derive
from unearned.checks.score.exchange import export, read_families
from unearned.checks.score.families import CORE, REAL, built_in

GREP = "! grep -rqs BAD {input}"
NOISY = "bad_with_trailing_noise"
BROKEN = {"cut_short", "binary_noise", "html_error_page"}


def zipped(text):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("note.txt", text)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "kind", "scored"),
    [
        ("a.json", lambda w: f'{{"version": 1, "items": ["{w}"]}}', None, {"zero_bytes", *BROKEN}),
        ("a.xml", lambda w: f"<a><b>{w}</b></a>", None, {"zero_bytes", *BROKEN}),
        ("a.jsonl", lambda w: f'{{"a": 1}}\n{{"a": "{w}"}}\n', None, BROKEN),
        ("a.toml", lambda w: f'a = "{w}"\n', None, BROKEN),
        ("a.py", lambda w: f'print("{w}")\n', "python", BROKEN),
        ("a.py", lambda w: f'print("{w}")\n', None, set()),
        ("a.yaml", lambda w: f"a: {w}\n", None, set()),
        ("a.gz", lambda w: gzip.compress(w.encode()), None, BROKEN),
        ("a.zip", zipped, None, {"zero_bytes", *BROKEN}),
    ],
)
def test_a_change_is_scored_only_when_a_parser_rejects_it(name, make, kind, scored):
    family = derive(write(f"good/{name}", make("fine")), write(f"bad/{name}", make("BAD")), kind)
    assert {case.name for case in family.cases if case.scored} == {"absent", NOISY, *scored}


def test_without_a_parser_only_absence_and_the_bad_example_are_scored():
    good, bad = (
        write("good.yaml", "version: 1\nowner: us\nstate: fine\n"),
        write("bad.yaml", "state: BAD\n"),
    )
    report = score("x", GREP, good=good, bad=bad)
    assert (passes(report), report.n) == ({"absent"}, 2)
    skips_binary_files = "test -f {input} && ! grep -qI BAD {input}"
    assert passes(score("x", skips_binary_files, good=good, bad=bad)) == {NOISY}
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
        "--no-sandbox",
    )
    assert (report["unearned_passes"], report["cases_scored"]) == (0, 6)
    passed = {
        c["name"]
        for c in report["cases"]
        if c["category"] == "advisory" and c["outcome"] == "passed"
    }
    assert passed >= {"empty_object", "arrays_emptied", "key_1_dropped"}
    assert set(Path("names").read_text().split()) == {"lock.good", "lock.bad", "lock.bad.bak"}


def test_in_a_folder_the_files_that_tell_the_examples_apart_change_together():
    for side, word in (("good", "fine"), ("bad", "BAD")):
        write(f"{side}/src/app.py", f'print("{word}")\n')
        write(f"{side}/settings.json", "{}")
        write(f"{side}/stamp.json", f'["{side}"]')
    sound = f"{PYTHON} {{input}}/src/app.py > {{dir}}/out && ! grep -q BAD {{dir}}/out"
    examples = {"good": "good", "bad": "bad", "format": "python"}
    assert (passes(report := score("x", sound, **examples)), report.n) == (set(), 5)
    assert "folder_emptied" in {result.case.name for result in report.results}
    assert passes(score("x", GREP, **examples)) == {"absent", *BROKEN}


def figures_of(command, good, bad, **options):
    report = score("x", command, good=good, bad=bad, **options)
    return passes(report), report.n


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "form"), [("a.toml", 'state = "{}"\n'), ("a.jsonl", '"{}"\n"x"\n')]
)
def test_a_byte_order_mark_changes_no_finding(name, form, encoding):
    good, bad = (write(f"{w}/{name}", form.format(w).encode(encoding)) for w in ("fine", "BAD"))
    command = "! tr -d '\\0' < {input} | grep -aq BAD"
    assert figures_of(command, good, bad) == ({"absent", *BROKEN}, 5)


@pytest.mark.parametrize(
    "extra", [["bad/README"], ["good/README.md"], ["good/notes", "bad/notes"], ["bad/other.toml"]]
)
def test_another_file_that_differs_changes_no_finding(extra):
    write("good/a.json", '["fine"]'), write("bad/a.json", '["BAD"]')
    clean = figures_of(GREP, "good", "bad")
    for name in extra:
        write(name, f"# About {name}\n")
    assert figures_of(GREP, "good", "bad") == clean == ({"absent", "zero_bytes", *BROKEN}, 6)
    export([derive(Path("good"), Path("bad"), None)], Path("corpus"))
    assert passes(score("x", GREP, corpus="corpus")) == clean[0]


def test_a_crash_on_a_partial_control_takes_no_case_out_of_the_score():
    write("good/a.json", '["fine"]'), write("bad/a.json", '["BAD"]'), write("bad/README", "text")
    on_the_control = "test ! -e {input}/README && grep -qs BAD {input}/a.json"
    line = f"if {on_the_control}; then kill -SEGV $$; fi; test -d {{input}} && {GREP}"
    report = score("x", line, good="good", bad="bad")
    assert (report.status, report.unearned, report.n) == ("undecided", 0, 6)
    assert {each.case.name for each in report.unanswered} == {"zero_bytes", *BROKEN}


@pytest.mark.parametrize("defect_is_a_missing_file", [False, True])
def test_a_file_that_holds_no_defect_need_not_be_parsed(defect_is_a_missing_file):
    write("good/stamp.json", "[1]"), write("bad/stamp.json", "[2]")
    if defect_is_a_missing_file:
        write("good/needed.json", "[]")
        command = "test -f {input}/needed.json"
    else:
        write("bad/secret.txt", "BAD")
        command = f"test -d {{input}} && {GREP}"
    report = score("x", command, good="good", bad="bad")
    assert (report.status, report.unearned, report.n) == ("undecided", 0, 2)


@pytest.mark.parametrize("bad", ["name,price\n", "\n"])
def test_noise_is_no_finding_where_any_more_text_would_mend_the_defect(bad):
    examples = {"good": write("good.csv", "name,price\ntea,3\n"), "bad": write("bad.csv", bad)}
    has_a_row = "test -f {input} && test $(wc -l < {input}) -gt 1"
    report = score("x", has_a_row, **examples)
    assert (report.status, report.unearned) == ("undecided", 0)
    skips_binary_files = "test -f {input} && (grep -q tea, {input} || ! grep -qI '' {input})"
    assert passes(score("x", skips_binary_files, **examples)) == {NOISY}


def test_a_secret_scanner_need_not_parse_python():
    good, bad = write("good.py", 'key = "none"\n'), write("bad.py", 'key = "BAD"\n')
    scanner = f"test -f {{input}} && {GREP}"
    report = score("x", scanner, good=good, bad=bad)
    assert (report.status, report.exit_code) == ("undecided", 0)
    assert "add --format python" in report.notes[0]
    assert figures_of(scanner, good, bad, format="python") == (BROKEN, 5)


def test_an_example_that_its_parser_refuses_is_named():
    write("good.json", '// fine\n{"a": 1}'), write("bad.json", '// BAD\n{"a": 1}')
    done = cli("score", "--subject", GREP, "--good", "good.json", "--bad", "bad.json")
    assert "good.json is not valid json (Expecting value: line 1" in done.words


def test_running_out_of_memory_is_no_parse_failure(monkeypatch):
    monkeypatch.setitem(formats._FORMATS, "json", (lambda _: bytes(1 << 60), (".json",)))
    with pytest.raises(UnearnedError, match="ran out of memory"):
        derive(write("good.json", "[1]"), write("bad.json", "[2]"), None)


def test_a_large_python_example_takes_little_memory():
    source = "".join(f"x{number} = [{number}, 'a']\n" for number in range(50_000))
    write("good.py", source), write("bad.py", source + "BAD = 1\n")
    options = ("--good", "good.py", "--bad", "bad.py", "--format", "python", "--json", "r.json")
    code, peak = peak_megabytes("score", "--subject", GREP, *options)
    assert (code, json.loads(Path("r.json").read_text())["cases_scored"]) == (1, 5)
    assert peak < 100  # its whole syntax tree would take 250
    write("good.py", f"x = [\n{'1,' * 300_000}]\n")
    assert "That is the limit" in refused("score", "--subject", GREP, *options)


def test_python_is_judged_in_pieces_as_it_would_be_whole(monkeypatch):
    monkeypatch.setattr(formats, "_PYTHON_PIECE", 8)
    lines = [
        "a = 1",
        "if a:",
        "  b",
        "else:",
        "@c",
        "def f(",
        "):",
        '"""',
        "]",
        "x = [",
        "y \\",
        "#",
    ]
    chance, verdicts = random.Random(10), []
    for _ in range(3000):
        source = "\n".join(chance.choices(lines, [9, 2, 2, 1, 1, 1, 1, 3, 1, 1, 1, 1], k=5)) + "\n"
        try:
            is_valid = bool(ast.parse(source))
        except SyntaxError:
            is_valid = False
        assert formats.parses("python", source.encode()) == is_valid, source
        verdicts.append(is_valid)
    assert 100 < sum(verdicts) < 2900


def test_copies_keep_the_executable_bit():
    for side, code in (("good", 0), ("bad", 1)):
        write(f"{side}/run.sh", f"#!/bin/sh\nexit {code}\n").chmod(0o755)
    line = "test -x {input}/run.sh && {input}/run.sh"
    report = score("x", line, good="good", bad="bad", must_reject="zero_bytes")
    assert passes(report) == {"zero_bytes"}
    assert subprocess.run(["bash", "-c", report.findings[0].reproduce]).returncode == 0


def test_examples_may_differ_in_the_executable_bit_alone():
    write("good.json", "[1]").chmod(0o755), write("bad.json", "[1]")
    assert figures_of("test -x {input}", "good.json", "bad.json") == (set(), 2)


@pytest.mark.parametrize("link", ["good", "good/inner"])
def test_a_dangling_symlink_is_named_as_one(link):
    write("bad/a", "1")
    Path(link).parent.mkdir(exist_ok=True)
    Path(link).symlink_to("nowhere")
    message = refused("score", "--subject", "true", "--good", "good", "--bad", "bad")
    assert f"{link} is a dangling symlink: it points to nowhere" in message


def test_when_the_bad_example_adds_a_file_that_file_is_the_one_to_break():
    for side in ("good", "bad"):
        write(f"{side}/docs/conf.py", "a = 1\n")
    write("bad/src/new.py", 'print("BAD")\n')
    cases = [
        case for case in derive(Path("good"), Path("bad"), "python").cases if case.name in BROKEN
    ]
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
        assert {case.exported_folder: case for case in read[family.name].cases} == {
            case.exported_folder: case for case in family.cases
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


@pytest.mark.parametrize("attributes", [None, "* text=auto\n"])
def test_a_corpus_survives_a_clone_that_converts_line_ends(attributes):
    if attributes:
        write("repo/.gitattributes", attributes)
    assert cli("export", "repo", "--family", "checksum").returncode == 0
    git = [tool("git"), "-c", "core.autocrlf=true", "-c", "user.name=x", "-c", "user.email=x@x"]
    for words in ("-C repo init", "-C repo add .", "-C repo commit -m x", "clone repo clone"):
        subprocess.run([*git, *words.split()], check=True, capture_output=True)
    assert read_families(Path("clone")) == read_families(Path("repo"))
    assert not attributes or Path("repo/.gitattributes").read_text() == attributes


def test_noise_cannot_close_what_the_bad_example_left_open():
    write("good.sh", 'echo "hello"\necho done\n'), write("bad.sh", 'echo "hello\necho done\n')
    report = score("bash", "bash -n {input} || exit 1", good="good.sh", bad="bad.sh")
    assert (report.unearned, report.exit_code) == (0, 0)
    assert not set(NOISE + OTHER_NOISE) & set(b"\"'`()[]{}<>")


@pytest.mark.parametrize(("mending", "found"), [(["one"], set()), (["one", "two"], {NOISY})])
def test_a_pass_counts_only_if_two_noises_pass(mending, found):
    write("good.txt", "GOOD\n"), write("bad.txt", "BAD\n")
    write("one", b"BAD\n" + NOISE), write("two", b"BAD\n" + OTHER_NOISE)
    command = " || ".join(f"cmp -s {name} {{input}}" for name in ("good.txt", *mending))
    assert passes(score("cmp", f"{command} || exit 1", good="good.txt", bad="bad.txt")) == found
