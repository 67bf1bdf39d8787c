"""No homework graded by its author, and no suite won by doing nothing or everything."""

import subprocess
import sys
from pathlib import Path

import pytest
from layouts import lay_out, pairs, simple_subject
from support import ROOT, cli, cli_json, figures, script, write

import unearned
from unearned import run
from unearned.bench.runner import Plan, execute
from unearned.bench.subjects.presets import DEGENERATES
from unearned.bench.suites import BUILT_IN
from unearned.commands.selftest import suite_proofs


@pytest.mark.tools
def test_no_degenerate_subject_wins_any_suite(all_data):
    proofs = list(suite_proofs(BUILT_IN, lambda _: None))
    assert [proof for proof in proofs if not proof.holds] == []
    assert (
        len(proofs) == sum(any(check.better for check in suite.checks) for suite in BUILT_IN) == 37
    )


def test_selftest_fails_on_a_suite_that_can_be_gamed(small_library):
    script(
        "easy.py",
        """
        from unearned import Item, Provenance, Suite, detects
        SUITES = [Suite("easy", "dataset", "?", Provenance("a test"), lambda _: [Item("a", "x")],
                        [detects("flagged", "flagged", better="higher")])]
        """,
    )
    done = cli("selftest", "--plugin", "easy.py")
    assert done.returncode == 1
    assert "FAILED no degenerate subject wins easy: flag all cannot be beaten" in done.words


def test_the_price_of_doing_everything(real_data):
    suites = [
        suite for suite in BUILT_IN if suite.name in ("uts39-confusables", "confusable-bench-v1")
    ]
    outcomes = execute(Plan(suites, suites, DEGENERATES)).outcomes
    measured = {(each.suite, each.subject): each for each in outcomes}
    assert figures(measured["uts39-confusables", "constant"]) == {
        "collided": (6565, 6565),
        "merged": (3416, 3416),
        "key_collided": (6565, 6565),
        "key_merged": (3416, 3416),
    }
    assert figures(measured["uts39-confusables", "refuse all"]) == figures(
        measured["uts39-confusables", "constant"]
    )
    assert figures(measured["uts39-confusables", "delete all"])["collided"] == (0, 6565)
    assert figures(measured["confusable-bench-v1", "flag all"])["detect_precision"] == (120, 140)


@pytest.mark.tools
def test_no_external_suite_reads_a_file_of_this_project(all_data):
    watcher = script(
        "watch.py",
        """
        import sys, unearned
        from unearned.bench.runner import Plan, execute
        from unearned.bench.subjects.presets import DEGENERATES
        from unearned.bench.suites import BUILT_IN

        def watch(event, arguments):
            # Importing a module of ours is no reading of data.
            if event == "open" and "importlib" not in sys._getframe(1).f_code.co_filename:
                print(arguments[0], flush=True)

        external = [suite for suite in BUILT_IN if suite.external]
        sys.addaudithook(watch)
        outcomes = execute(Plan(external, external, DEGENERATES[::4], limit=20, jobs=1)).outcomes
        assert len({each.suite for each in outcomes if each.status == "OK"}) == 42
        """,
    )
    opened = subprocess.check_output([sys.executable, watcher], text=True).splitlines()
    ours = [
        Path(unearned.__file__).parent,
        *(ROOT / top for top in ("src", "tests", "examples", "baselines", "docs")),
    ]
    assert any(path.endswith("confusables.txt") for path in opened)
    assert not [path for path in opened if any(map(Path(path).absolute().is_relative_to, ours))]


def test_an_artifact_inside_the_subjects_install_is_refused(monkeypatch):
    write("tool/__init__.py", "def clean(text):\n    return text\n")
    Path("link.jsonl").symlink_to(write("tool/data/own.jsonl", pairs(("b", "a"))))
    monkeypatch.setenv("UNEARNED_SMISHING_ROBUSTNESS", "link.jsonl")
    own, other = run(["tool:clean", "stdlib"], select="smishing-*").outcomes
    assert (own.status, own.measurements, other.status) == ("ERROR", (), "OK")
    assert "inside the subject's own install" in own.reason


def test_a_row_that_the_subject_was_built_from_is_marked():
    lay_out()
    spec = Path(simple_subject())
    spec.write_text('built_from = ["bitabuse"]\n' + spec.read_text())
    outcomes = cli_json("--run", "--subject", spec, "--select", "bitabuse", "--select", "meajor")[
        "outcomes"
    ]
    assert [outcome["built_from"] for outcome in outcomes] == [["bitabuse"], []]


def test_introspective_results_stay_out_of_the_external_total():
    selection = ("--select", "key-builder-*", "--select", "uax29-word-*", "--include-introspective")
    done = cli("--run", *selection)
    assert (
        "1 of 1 external suite run, 0 skipped, 0 errored. 1 of 1 non-external suite run"
        in done.words
    )
    assert [each["external"] for each in cli_json("--run", *selection)["outcomes"]] == [True, False]
