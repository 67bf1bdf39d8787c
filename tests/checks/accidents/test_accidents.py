"""Accidents that really happen, each with a step that it fools and one that it does not."""

import subprocess
from pathlib import Path

import pytest
from probing import APP, CAREFUL, DEFECT, advisories, findings, on_path, probed, repository
from support import cli, tool

LINT = "! grep -r debugger src"
CALC = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": "import unittest, calc\nclass Calc(unittest.TestCase):\n"
    "    def test_sums(self):\n        assert calc.add(1, 2) == 3\n",
}
# It searches for each pattern of its settings. With `strict`, it insists on having some.
SCAN = """import json, pathlib, sys, tomllib
text = pathlib.Path(sys.argv[1]).read_text()
settings = json.loads(text) if text.startswith("{") else tomllib.loads(text)
words = settings.get("banned", settings.get("not", {}).get("enum", []))
sources = "".join(path.read_text() for path in pathlib.Path("src").iterdir())
sys.exit(any(word in sources for word in words) or ("strict" in sys.argv and not words))
"""
SCANNER = {**APP, "tools/scan.py": SCAN}
SCANNING = "python3 tools/scan.py {}".format
IGNORING = (
    'set -- $(find src -name "*.js" | grep -vFf .lintignore); '
    '{} ! cat "$@" </dev/null | grep debugger'
).format

ACCIDENTS = {
    "name_stale:sums": (
        CALC,
        "python3 -B -m unittest -k sums || [ $? = 5 ]",
        "python3 -B -m unittest -k sums 2>log; grep '^Ran [1-9]' log",
    ),
    "name_stale:lint": (
        {**APP, "Makefile": f".PHONY: lint\nlint:\n\t{LINT}\n%:\n\t@:\n"},
        "make lint",
        "grep -q ^lint: Makefile; make lint",
    ),
    "target_shadowed:check": (
        {**APP, "Makefile": f"check:\n\t{LINT}\n"},
        "make check",
        "make -B check",
    ),
    "sources_ignored:.lintignore": (
        {**APP, ".lintignore": "build/\n"},
        IGNORING(""),
        IGNORING("test $# != 0;"),
    ),
    "content_moved:src/app.js": (
        APP,
        "test -f src/app.js; ! grep debugger src/app.js",
        "grep let src/app.js; ! grep debugger src/app.js",
    ),
    "list_emptied:scan.toml": (
        {**SCANNER, "scan.toml": 'name = "x"\nbanned = [\n  "debugger",\n]\n'},
        SCANNING("scan.toml"),
        SCANNING("scan.toml strict"),
    ),
    "key_misspelt:rules.json": (
        {**SCANNER, "rules.json": '{"banned": ["debugger"]}'},
        SCANNING("rules.json"),
        SCANNING("rules.json strict"),
    ),
    "schema_replaced:schema.json": (
        {**SCANNER, "schema.json": '{"not": {"enum": ["debugger"]}}'},
        SCANNING("schema.json"),
        SCANNING("schema.json strict"),
    ),
}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_exposes_the_flawed_step_and_not_its_repair(name):
    tool("make")
    files, flawed, repaired = ACCIDENTS[name]
    repo = repository(files)
    report = probed(repo, flawed)
    assert name in findings(report)
    (case,) = (each for each in report["cases"] if each["name"] == name)
    assert subprocess.run(case["reproduce"], shell=True, capture_output=True).returncode == 0
    (case,) = (each for each in probed(repo, repaired)["cases"] if each["name"] == name)
    assert case["outcome"] == "rejected"


def test_a_phony_target_is_not_shadowed_and_one_that_is_shadowed_today_cannot_fail():
    tool("make")
    phony = repository({**APP, "Makefile": f".PHONY: lint\nlint:\n\t{LINT}\n"}, "phony")
    assert "target_shadowed" not in [case["fault"] for case in probed(phony, "make lint")["cases"]]
    report = probed(repository({**APP, "Makefile": f"src:\n\t{LINT}\n"}), "make src")
    assert (report["cannot_fail"], report["cause"]) == (True, "not-phony")


def test_a_nested_file_is_as_valid_as_its_neighbours():
    parsing = "import glob, json, sys\nfor each in sys.argv[1:]:\n"
    parsing += "    [json.load(open(name)) for name in glob.glob(each, recursive=True)]\n"
    repo = repository({"data/a.json": "[1]\n", "v.py": parsing})
    report = probed(repo, "python3 v.py data/**/*.json", "--defect", "echo , >>data/a.json")
    assert "nested_file_added:data/**/*.json" in findings(report)


def test_a_known_tool_gets_its_own_defect_first(monkeypatch):
    on_path(monkeypatch, "codespell", "! cat src/* docs/* | grep recieve")
    files = {**APP, "src/a.py": "a = 1\n", "src/b.sh": "true\n", "docs/a.md": "Text\n"}
    report = probed(repository(files), "codespell")
    assert (report["defects"][0]["name"], report["defects"][0]["rejected"]) == (
        "misspelling:markdown",
        True,
    )


def test_defects_that_a_step_ignores_are_planted_together():
    names = ("a.py", "a.ts", "a.go", "a.rs", "a.c", "a.sh", "a.yml", "a.md")
    repo = repository(dict.fromkeys((f"src/{name}" for name in names), "a\n"))
    report = probed(repo, "cat src/* >/dev/null; ! grep Planted src/a.md")
    assert len(report["defects"]) > 30
    assert (report["verdict"], report["left_out"]) == ("SCORED", [])


def test_a_folder_of_fixtures_is_one_fault():
    fixtures = {f"tests/data/valid/{n}.toml": "a = 1\n" for n in range(200)}
    report = probed(repository({**APP, **fixtures}), f"cat tests/data/*/* >/dev/null; {CAREFUL}")
    lost = [case["name"] for case in report["cases"] if case["fault"] == "files_gone"]
    assert (lost, report["left_out"]) == (["files_gone:test_data"], [])


def test_a_check_of_every_file_is_not_accused_while_it_checks_those_that_are_left():
    files = {"README.md": "Text\n", "Makefile": "a:\n"}
    report = probed(repository(files), "! cat * | grep recieve")
    assert "all_gone" in advisories(report) - findings(report)


SEEK = '! grep debugger "$@"'
TWO = {**APP, "src/zed.js": "let z;\n"}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("seek src/app.js &\nseek src/zed.js &\nwait", "bare-wait"),
        ("sh -c 'for f in src/*.js; do seek $f; done'", "last-status"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--defect", DEFECT]])
def test_a_lost_exit_code_has_its_own_cause(monkeypatch, step, cause, options):
    on_path(monkeypatch, "seek", SEEK)
    report = probed(repository(TWO), step, *options)
    assert (report["cause"], report["cannot_fail"]) == (cause, cause == "bare-wait")
    assert "pipe" not in " ".join(report["hints"] + report["open_questions"])


@pytest.mark.parametrize(
    ("defect", "hint"),
    [
        ("echo debugger >> other.js", "It did not read other.js"),
        ("echo 'alert(1)' >> src/app.js", "It reads src/app.js, and no program of it objects"),
    ],
)
def test_a_step_that_rejects_other_defects_only_misses_the_users(defect, hint):
    repo, step = repository({**APP, "other.js": ""}), "cat src/*.js | (! grep debugger)"
    done = cli("probe", step, "--in", repo, "--defect", defect)
    assert (done.returncode, "This step misses your defect." in done.words) == (1, True)
    assert hint in done.words
    assert "cannot fail" not in done.words.lower()
    assert "pipe" not in done.words.replace(str(Path.cwd()), "")


def test_all_that_one_pipe_hides_is_one_finding(monkeypatch):
    on_path(monkeypatch, "render", "cat src/app.js")
    repo = repository()
    report = probed(repo, "render | (! grep debugger)")
    passes = [case for case in report["cases"] if case["name"] in findings(report)]
    assert len(passes) > 3
    assert {(case["cause"], "pipefail" in case["repair"]) for case in passes} == {
        ("tool-did-not-run", True)
    }


@pytest.mark.parametrize(
    ("step", "helps"), [("x=$(list | sort); set -- $x", True), ("set -- $(list | sort)", False)]
)
def test_pipefail_is_advised_only_where_it_helps(monkeypatch, step, helps):
    on_path(monkeypatch, "list", "ls src/*")
    report = probed(repository(), f'{step}\n! grep debugger /dev/null "$@"')
    (case,) = (each for each in report["cases"] if each["name"] == "folder_renamed:src")
    assert (case["outcome"], "pipefail" in case["repair"]) == ("passed", helps)


def test_advice_names_the_tools_own_setting(monkeypatch):
    on_path(monkeypatch, "mocha", "! cat test/* | grep planted")
    report = probed(repository({"test/a.js": "it('a', () => {});\n"}), "mocha")
    (case,) = (each for each in report["cases"] if each["name"] == "tests_renamed")
    assert "--fail-zero" in case["repair"]
