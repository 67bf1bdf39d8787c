"""The order of imports, and what is promised for good."""

import ast
import inspect
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from support import ROOT, VACUOUS, cli, cli_json, figures

import unearned
from unearned import run
from unearned.bench.runner import RunReport
from unearned.checks.model.attempt import Attempt
from unearned.checks.model.cases import Case
from unearned.checks.model.result import CaseResult, Refusal, ScoreReport
from unearned.history.records import read_outcomes
from unearned.measurement import Measurement
from unearned.protocol import Outcome, Source
from unearned.system.config import read_json

PACKAGE = ROOT / "src/unearned"
STORED = Path(__file__).parent / "stored/schema-1"


@cache
def imports(path):
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names += (f"{node.module}.{alias.name}" for alias in node.names)
    return names


# In each package, a part imports only from its own row and those before it.
ORDERS = {
    "": [
        "version errors ids stats",
        "measurement protocol",
        "system",
        "checks bench",
        "history",
        "report",
        "commands cli",
    ],
    "checks": [
        *("model", "knowledge", "tasks", "isolation", "ci", "score", "jobs"),
        *("guards", "gates", "accidents", "repairs", "audit", "change"),
    ],
    "report": ["render", "drift_view", "checks bench", "documents", "writers"],
}


@pytest.mark.parametrize("package", ORDERS)
def test_imports_follow_the_order(package):
    rank = {name: number for number, row in enumerate(ORDERS[package]) for name in row.split()}
    folder, prefix = PACKAGE / package, f"unearned.{package}".rstrip(".") + "."
    for path in set(folder.rglob("*.py")) - set(folder.glob("__*")):
        own = rank[path.relative_to(folder).parts[0].removesuffix(".py")]
        for name in (name for name in imports(path) if name.startswith(prefix)):
            assert rank[name.removeprefix(prefix).split(".")[0]] <= own, (path, name)


def test_nothing_is_imported_from_outside_the_standard_library():
    tops = {name.split(".")[0] for path in PACKAGE.rglob("*.py") for name in imports(path)}
    assert tops - sys.stdlib_module_names == {"unearned"}


@pytest.mark.parametrize(("wing", "other"), [("checks", "bench"), ("bench", "checks")])
def test_the_wings_never_import_each_other(wing, other):
    names = {name for path in (PACKAGE / wing).rglob("*.py") for name in imports(path)}
    assert any(name.startswith(f"unearned.{wing}.") for name in names)
    # A public name would lead there too, by way of the package's lazy imports.
    barred = {other, *unearned.__all__}
    ours = [name.split(".") for name in names if name.startswith("unearned.")]
    assert [parts for parts in ours if parts[1] in barred] == []


@pytest.mark.parametrize(
    "kind",
    [
        *(unearned.Check, unearned.Item, unearned.Need, unearned.Provenance, unearned.Suite),
        *(RunReport, Outcome, Measurement, Source),
        *(ScoreReport, CaseResult, Refusal, Case, Attempt),
    ],
)
def test_each_field_of_a_public_type_says_what_it_means(kind):
    explained = re.findall(
        r"^    (\w+): .*  # (?!type: \S+$)", inspect.getsource(kind), re.MULTILINE
    )
    assert tuple(explained) == kind._fields


def test_files_that_are_launched_by_path_import_nothing_of_ours():
    alone = [
        PACKAGE / "bench/subjects/worker.py",
        PACKAGE / "checks/score/reference.py",
        PACKAGE / "checks/isolation/copy/python_hook.py",
        *PACKAGE.glob("bench/subjects/shipped/*.py"),
    ]
    assert not [name for path in alone for name in imports(path) if name.startswith("unearned")]


@pytest.mark.parametrize(
    "command", [["--list"], ["--run", "--select", "uax29-word-*"], ["score", "--subject", VACUOUS]]
)
def test_slow_modules_are_not_imported_unasked(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "unearned", *command],
        capture_output=True,
        text=True,
    )
    loaded = set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))
    assert "unearned.cli" in loaded
    assert loaded.isdisjoint({"urllib.request", "importlib.metadata", "dataclasses"})


def test_the_public_surface():
    promised = "Check Data Item Need Provenance Suite UnearnedError clopper_pearson"
    promised += " collides detects equals merges preserves probe read_corpus run score"
    assert unearned.__all__ == promised.split()
    assert all(callable(getattr(unearned, name)) for name in unearned.__all__)
    assert cli("--version").stdout == f"unearned {unearned.__version__}\n"


def test_a_stored_baseline_and_stored_reports_open_whole():
    for report, moved in (("run.json", ["beta"]), ("score.json", []), ("audit.json", [])):
        comparison = cli_json("compare", STORED / "baseline.json", STORED / report)
        changes = [change for row in comparison["drift"] for change in row["changes"]]
        assert comparison["rows_compared"] == 1
        assert [item for change in changes for item in change["flips"]["worse"]] == moved


def test_a_suite_that_changed_since_a_release_is_not_comparable():
    stored = STORED / "baseline-0.4.0.json"
    (row,) = cli_json("--run", "--select=hidden-messages", "--baseline", stored)["drift"]
    assert (row["status"], "revision went from 1 to 2" in row["reason"]) == ("not_comparable", True)


def test_stored_outcomes_are_of_the_right_kind():
    def kinds(name, key):
        stored = read_outcomes(read_json(STORED / name)[key], STORED / name)
        return [outcome.kind.value for outcome in stored]

    reports = [kinds(f"{name}.json", "outcomes") for name in ("run", "score", "audit")]
    assert reports == [["suite"], ["score"], ["score"]]
    assert kinds("baseline.json", "rows") == ["score", "score", "suite"]


def test_a_stored_corpus_and_audit_file_open_whole():
    (check,) = cli_json("audit", STORED / "audit.toml")["checks"]
    assert (check["unearned_passes"], check["cases_scored"], check["exit_code"]) == (1, 2, 0)


def test_a_stored_subject_file_opens_whole():
    (outcome,) = run(str(STORED / "subject.toml"), select="uax29-word-joiners").outcomes
    assert (outcome.subject_version, outcome.functions["transform"]) == (
        "1.0",
        "builtins:str.lower",
    )
    assert (list(figures(outcome)), outcome.built_from) == (["flagged", "joined"], ("ucd",))


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before 3.11.5, as on Debian 12, `(?:a|b)*+` may match wrongly. `(?>a|b)*+` does not."""
    for path in PACKAGE.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        assert len(re.findall(r"(?<![\\(])\)[*+]\+", text)) <= text.count("(?>"), path
