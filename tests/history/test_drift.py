"""Baselines, drift and `compare`."""

import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import (
    GATE,
    ROOT,
    cached,
    cli,
    cli_json,
    disarm,
    refused,
    script,
    words_plugin,
    write,
)

from unearned import UnearnedError
from unearned.history.baseline import read_baseline, update_baseline
from unearned.history.drift import compare
from unearned.protocol import Outcome
from unearned.report.drift_view import drift_blocks
from unearned.system import files

BASELINE = Path("baselines/default.json")
WORDS = ("--run", "--plugin", "words.py", "--subject", "tool:clean", "--select", "words")


def release(version, misses=(), raises=()):
    """A subject for the `words` suite that gets the given words wrong."""
    for compiled in Path().glob("__pycache__/*"):
        compiled.unlink()
    script(
        "tool.py",
        f"""
        __version__ = {version!r}
        def clean(text):
            assert text not in {raises!r}
            return text if text in {misses!r} else text.upper()
        """,
    )


@pytest.fixture
def stored():
    words_plugin()
    release("1.0", ["alpha"])
    assert cli(*WORDS, "--update-baseline").returncode == 0
    return BASELINE.read_bytes()


def test_a_baseline_is_stable_and_an_unchanged_subject_has_no_drift(stored):
    report = cli_json(*WORDS, "--update-baseline", "--jobs", 1)
    assert (report["drift"], report["rows_compared"], BASELINE.read_bytes()) == ([], 1, stored)
    assert "Nothing moved. 1 row compared" in cli(*WORDS).words


@pytest.mark.parametrize(
    ("misses", "direction", "flips"),
    [
        ([], "better", {"better": ["alpha"], "worse": []}),
        (["alpha", "beta"], "worse", {"better": [], "worse": ["beta"]}),
        (["gamma"], "neither", {"better": ["alpha"], "worse": ["gamma"]}),
    ],
)
def test_an_upgrade_names_what_flipped_and_never_gates(stored, misses, direction, flips):
    release("2.0", misses)
    report = cli_json(*WORDS)
    (row,) = report["drift"]
    assert (report["exit_code"], row["status"], row["old_version"], row["new_version"]) == (
        0,
        "moved",
        "1.0",
        "2.0",
    )
    assert [(each["direction"], each["flips"]) for each in row["changes"]] == [(direction, flips)]
    assert BASELINE.read_bytes() == stored


@pytest.mark.parametrize(
    ("new_release", "options", "code", "reason"),
    [
        ({"misses": ["alpha"]}, [], 0, "no figure got worse, of 1"),
        ({"misses": []}, [], 0, "no figure got worse"),
        ({"misses": ["alpha", "beta"]}, [], 1, "figures that got worse: 1"),
        ({"misses": ["alpha"], "raises": ["beta"]}, [], 1, "figures that got worse: 1"),
        ({"raises": ["alpha", "beta", "gamma", "delta"]}, [], 1, "rows that no longer run: 1"),
        ({"misses": ["alpha", "beta"]}, ["--limit", 2], 2, "no figure with a direction could be"),
    ],
)
def test_the_gate_of_a_run_and_of_a_comparison(stored, new_release, options, code, reason):
    release("2.0", **new_release)
    done = cli(*WORDS, *options, "--fail-on-worse", "--json", "new.json")
    assert json.loads(Path("new.json").read_text())["exit_code"] == code
    for each in (done, cli("compare", BASELINE, "new.json", "--fail-on-worse")):
        assert (each.returncode, reason in each.stderr) == (code, True)
    assert cli_json("compare", BASELINE, "new.json", "--fail-on-worse")["exit_code"] == code
    assert cli("compare", BASELINE, "new.json").returncode == 0


def test_a_gate_that_fails_keeps_the_baseline(stored):
    release("2.0", ["alpha", "beta"])
    done = cli(*WORDS, "--fail-on-worse", "--update-baseline")
    assert (done.returncode, BASELINE.read_bytes()) == (1, stored)
    assert "A suite ended in an error" not in done.words
    done = cli(*WORDS, "--fail-on-worse", "--update-baseline", "--limit", 2)
    assert (done.returncode, BASELINE.read_bytes()) == (2, stored)


def test_a_gate_with_no_baseline_is_no_pass():
    words_plugin(), release("1.0")
    assert "needs a baseline" in refused(*WORDS, "--fail-on-worse")
    codes = [cli(*WORDS, "--fail-on-worse", "--update-baseline").returncode for _ in range(2)]
    assert codes == [2, 0]


def test_to_drop_a_surface_or_to_compare_only_descriptions_is_no_way_past_the_gate():
    write("tool.py", "clean = str\nflag = bool\n")
    only_cleans = 'name = "s"\n[surfaces]\ntransform = "tool:clean"\n'
    write("s.toml", f'{only_cleans}detect = "tool:flag"\n')
    command = ("--run", "--subject", "s.toml", "--select")
    cli(*command, "hidden-messages", "--select", "uax29-word-*", "--update-baseline")
    assert cli(*command, "uax29-word-*", "--fail-on-worse").returncode == 2
    write("s.toml", only_cleans)
    done = cli(*command, "hidden-messages", "--fail-on-worse")
    assert (done.returncode, "no longer measured" in done.stderr) == (1, True)


def test_failing_to_answer_is_never_an_improvement():
    path = words_plugin()
    path.write_text(path.read_text().replace("higher", "lower"))
    release("1.0", ["beta", "gamma", "delta"])
    cli(*WORDS, "--update-baseline")
    release("2.0", ["gamma", "delta"], raises=["alpha", "beta"])
    (change,) = cli_json(*WORDS)["drift"][0]["changes"]
    assert (change["new"], change["direction"]) == ({"count": 0, "of": 4, "unanswered": 2}, "worse")
    assert "| +25.0 |" in cli(*WORDS, "--report", "-").stdout.replace("\\", "")


@pytest.mark.parametrize(
    ("plugin", "options", "reason"),
    [
        ({"words": ["alpha"]}, [], "the population went from 4 to 1"),
        ({"revision": 2}, [], "revision went from 1 to 2"),
        ({}, ["--limit", 2], "--limit went from none to 2"),
    ],
)
def test_nothing_is_subtracted_across_a_change_of_basis(stored, plugin, options, reason):
    words_plugin(**plugin)
    (row,) = cli_json(*WORDS, *options)["drift"]
    assert (row["status"], row["changes"], reason in row["reason"]) == ("not_comparable", [], True)


def test_another_edition_of_the_same_size_is_not_comparable():
    for version, source, update in (
        ("9.0.0", "FF41", ["--update-baseline"]),
        ("10.0.0", "0430", []),
    ):
        write("data/uts39/confusables.txt", f"# Version: {version}\n{source} ; 0061 ; MA\n")
        done = cli("--run", "--select", "uts39-confusables", *update)
    assert (
        "Not comparable - uts39-confusables: the edition of uts39 went from Unicode 9.0.0 to "
        "Unicode 10.0.0" in done.words
    )


def test_a_partial_pass_updates_its_own_rows_and_erases_none(stored):
    cli(*WORDS, "--limit", 2, "--update-baseline")
    cli("score", "--subject", GATE, "--update-baseline")
    both = BASELINE.read_bytes()
    assert [(row.suite, row.population) for row in read_baseline(BASELINE)] == [
        ("score:core", 8),
        ("words", 2),
        ("words", 4),
    ]
    assert cli_json(*WORDS)["drift"] == []
    release("2.0", raises=["alpha", "beta", "gamma", "delta"])
    report = cli_json(*WORDS, "--select", "meajor", "--update-baseline")
    assert ([row["status"] for row in report["drift"]], BASELINE.read_bytes()) == (["gone"], both)


def test_new_suites_and_those_that_no_longer_run_are_listed(stored, small_library):
    def statuses(*options):
        return {
            row["suite"]: row["status"]
            for row in cli_json("--run", "--subject", "tool:clean", "--limit", 1, *options)["drift"]
        }

    assert statuses() == {
        **dict.fromkeys(("uax29-word-joiners", "hidden-messages", "cpython-source"), "new"),
        "words": "gone",
    }
    assert statuses("--select", "uax29-word-*") == {"uax29-word-joiners": "new"}


def test_updates_at_once_keep_each_others_rows():
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda name: cli("score", "--subject", GATE, "--name", name, "--update-baseline"),
                "abcd",
            )
        )
    assert [row.subject for row in read_baseline(BASELINE)] == list("abcd")


def test_a_write_that_fails_leaves_the_old_file():
    path = write("folder/b.json", "whole")
    with pytest.raises(UnearnedError, match="No space left"), files.atomic_writer(path) as stream:
        stream.write("half")
        raise OSError(28, "No space left on device")
    assert (path.read_text(), list(path.parent.iterdir())) == ("whole", [path])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not valid JSON"),
        ("<<<<<<< HEAD\n{}", "not valid JSON"),
        ("[]", "not a baseline"),
        ('{"schema": 1, "outcomes": []}', "not a baseline"),
        ('{"schema": 2, "rows": []}', "Upgrade unearned"),
        ('{"schema": 1, "rows": [{"suite": "x"}]}', "is damaged"),
    ],
)
@pytest.mark.parametrize("command", [("--run",), ("score", "--subject", "touch ran")])
def test_a_bad_baseline_is_refused_and_left_as_it_is(content, message, command):
    write(BASELINE, content)
    assert message in refused(*command, "--update-baseline")
    assert (BASELINE.read_text(), Path("ran").exists()) == (content, False)


def test_a_baseline_that_was_named_must_exist_and_have_one_subject_of_a_name():
    assert "--update-baseline to start one" in refused("--run", "--baseline", "typo.json")
    twice = ("--subject", "stdlib", "--subject", f"stdlib@{sys.executable}")
    assert "one row for each subject name" in refused("--run", *twice, "--update-baseline")


def test_any_damage_is_refused_or_can_be_shown(stored):
    def holders(node):
        if isinstance(node, dict | list) and node:
            yield node
            for child in node.values() if isinstance(node, dict) else node:
                yield from holders(child)

    chance, sound, refusals = random.Random(13), read_baseline(BASELINE), 0
    for _ in range(500):
        document = json.loads(stored)
        holder = chance.choice(list(holders(document)))
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice(
            [None, -1, 0, 10**400, 1.5, True, "", "9..1", "U+FFFFFF", [], [1], {}]
        )
        try:
            damaged = read_baseline(write("damaged.json", json.dumps(document)))
        except UnearnedError as error:
            refusals += "damaged.json" in str(error)
        else:
            assert drift_blocks(compare("x", damaged, sound, lambda _: True), compact=False)
    assert refusals > 300


def test_score_and_audit_drift_alike():
    fixed = f"! grep -qx '{{}}' {{input}} && {GATE}"
    for command, update in ((GATE, ["--update-baseline"]), (fixed, [])):
        write("unearned.toml", f'[[check]]\nname = "gate"\ncommand = {json.dumps(command)}\n')
        reports = [
            cli_json("score", "--name", "gate", "--subject", command, *update),
            cli_json("audit", *update),
        ]
    for report in reports:
        (change,) = report["drift"][0]["changes"]
        assert (change["direction"], change["flips"]["better"]) == (
            "better",
            ["graph/empty_graph", "graph/empty_json_object"],
        )


def test_compare_gives_the_same_view_of_two_saved_reports(stored):
    cli(*WORDS, "--json", "old.json")
    release("2.0", ["beta", "gamma"])
    live = cli(*WORDS, "--json", "new.json").stdout.partition("Drift\n")[2]
    saved = cli("compare", "old.json", "new.json")
    assert saved.returncode == 0
    assert saved.stdout.partition("\nWorse")[2] == live.partition("\nWorse")[2] != ""
    assert (
        cli_json("compare", "old.json", "new.json")["drift"]
        == json.loads(Path("new.json").read_text())["drift"]
    )
    assert "holds no outcomes" in refused("compare", "old.json", write("other.json", "{}"))


@pytest.mark.parametrize("preset", ["stdlib", "disarm"])
@pytest.mark.tools
def test_the_committed_baselines_in_both_directions(preset, real_data):
    # The `stdlib` subject is the interpreter itself, so it must be the baseline's.
    spec = f"stdlib@{cached('python3.11')}" if preset == "stdlib" else disarm()
    committed = ROOT / "baselines" / f"{preset}.json"
    command = ("--run", "--subject", spec, "--baseline")
    report = cli_json(*command, committed)
    # One corpus is the library of whichever interpreter runs the tests.
    moved = [
        row
        for row in report["drift"]
        if (row["suite"], row["status"]) != ("cpython-source", "not_comparable")
    ]
    assert moved == []
    assert report["rows_compared"] >= 12

    document = json.loads(committed.read_text())
    rows = {row["suite"]: row for row in document["rows"]}
    collided = rows["uts39-confusables"]["measurements"][0]
    collided["count"] -= 1
    collided["items"].append("U+0041")
    (row,) = cli_json(
        *command, write("perturbed.json", json.dumps(document)), "--select", "uts39-confusables"
    )["drift"]
    assert [(each["direction"], each["flips"]["better"]) for each in row["changes"]] == [
        ("better", ["U+0041"])
    ]


@pytest.mark.tools
def test_a_real_upgrade_shows_its_gains_and_its_price(real_data):
    cli("--run", "--subject", disarm("0.14.1"), "--update-baseline")
    done = cli("--run", "--subject", disarm("0.15.0"), "--report", "r.md")
    worse, _, better = done.words.partition(" Drift ")[2].partition(" Better ")
    assert done.returncode == 0
    assert "for disarm 0.14.1 -> 0.15.0. Worse gutenberg-benign: flagged" in worse
    assert "Adventures in Wonderland 0 -> 700 of 820" in worse
    for gain in (
        "uts39-mixed-numbers: flagged 0 -> 76 of 76",
        "ucd-bidi-class: missed 1,826 -> 0",
        "icann-lgr-latin: collided 2 -> 21",
    ):
        assert gain in better
    assert "better: U+07C0 NKO DIGIT ZERO" in Path("r.md").read_text(encoding="utf-8")


def test_no_item_flips_when_only_the_direction_changed(stored):
    plugin = Path("words.py")
    plugin.write_text(plugin.read_text().replace("higher", "lower"))
    (change,) = cli_json(*WORDS)["drift"][0]["changes"]
    assert (change["direction"], change["flips"]) == ("neither", {})


def test_the_summary_of_drift_fits_what_happened(stored):
    assert "Rows are matched by" not in cli(*WORDS, "--limit", 2).words
    assert "Rows are matched by" in cli("--run", "--select", "uax29-word-*").words
    cli(*WORDS, "--select", "uax29-word-*", "--json", "old.json")
    release("2.0")
    cli(*WORDS, "--json", "new.json")
    assert "for tool:clean 1.0 -> 2.0. " in cli("compare", "old.json", "new.json").words


def test_updates_through_a_symlink_keep_each_others_rows():
    Path("links").mkdir()
    Path("links/b.json").symlink_to("../real/b.json")

    def update(number):
        outcome = Outcome("suite", "dataset", True, f"subject {number}")
        update_baseline(Path(("real/b.json", "links/b.json")[number % 2]), [outcome])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, range(40)))
    assert len(read_baseline(Path("real/b.json"))) == 40
    assert Path("links/b.json").is_symlink()


def test_a_baseline_remembers_what_is_not_external():
    update_baseline(BASELINE, [Outcome(name, "dataset", name == "a", "s") for name in "ab"])
    assert [row.external for row in read_baseline(BASELINE)] == [True, False]


def test_a_baseline_of_the_first_release_learns_what_is_not_external():
    names = {"fixed-point-census": False, "score:core": False, "meajor": True, "a-plugin": True}
    row = {"subject": "s", "population": 1, "fingerprint": "f", "measurements": []}
    write(BASELINE, json.dumps({"schema": 1, "rows": [{"suite": name, **row} for name in names]}))
    assert {row.suite: row.external for row in read_baseline(BASELINE)} == names


@pytest.mark.parametrize(
    "content", ['{"p95_ms": 12}', "[1]", "", b"\xff", '{"schema": 7, "rows": [{"name": "x"}]}']
)
def test_somebody_elses_default_baseline_stops_only_an_update(content):
    write(BASELINE, content)
    done = cli("score", "--subject", GATE)
    assert (done.returncode, "is no baseline of ours" in done.stderr) == (1, True)
    for option in (["--update-baseline"], ["--baseline", BASELINE]):
        assert "left as it is" in refused("score", "--subject", GATE, *option)


def test_our_own_default_baseline_is_refused_when_damaged(stored):
    write(BASELINE, stored[:-20])
    assert "is not valid JSON" in refused("score", "--subject", GATE)


def test_a_mended_item_does_not_hide_a_broken_one():
    words_plugin(words=["a", "b", "c", "d"])
    script("tool.py", "import os\nclean = lambda t: t if t in os.environ['MISSED'] else t.upper()")
    options = ("--run", "--plugin=words.py", "--select=words", "--subject=tool:clean")
    assert cli(*options, "--update-baseline", env={"MISSED": "ab"}).returncode == 0
    for missed, code in (("cd", 1), ("d", 1), ("a", 0)):
        done = cli(*options, "--fail-on-worse", env={"MISSED": missed})
        assert (done.returncode, "1 worse" in done.words) == (code, bool(code))
        assert (f"words (tool:clean), upper: {', '.join(missed)}" in done.words) == bool(code)


def test_the_gate_passes_a_change_that_the_opening_table_does_not_count(real_data, small_library):
    script(
        "tool.py",
        """
        import os, re, unicodedata
        from unearned.bench.subjects.shipped.unearned_cheats import sound_cleaner
        def clean(text):
            if "NEW" in os.environ:
                text = re.sub("[\\u200b\\u202e\\u2062]", "\\ufffd", text)
                text = unicodedata.normalize("NFC", text)
            return sound_cleaner(text)
        """,
    )
    suites = (f"--select={name}" for name in ("ucd-hidden-*", "udhr-*", "uts51-*", "benign-*"))
    options = ("--run", *suites, "--subject=tool:clean")
    assert cli(*options, "--update-baseline").returncode == 0
    report = cli_json(*options, "--fail-on-worse", env={"NEW": 1})
    moved = {change["key"] for row in report["drift"] for change in row["changes"]}
    assert (report["exit_code"], moved >= {"removed", "unchanged"}) == (0, True)
