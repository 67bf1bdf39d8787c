"""Real steps on which a probe could accuse the innocent, or call earned what it never measured."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from probing import (
    APP,
    CAREFUL,
    DEFECT,
    counting,
    faults,
    findings,
    git,
    on_path,
    probed,
    replayed,
    repository,
    snapshot,
    under,
)
from support import tool, write

from unearned.checks.accidents import machine_faults
from unearned.checks.isolation.programs import named_programs

HIDES_ITS_LINTER = 'test -s src/app.js; test -z "$({})"'
UNSEEN = ["program_missing", "program_killed"]


def test_a_green_that_does_not_recur_is_no_finding_and_leaves_the_step_undecided(no_sandbox):
    report = probed(
        repository(), counting(f"[ $run != 3 ] || exit 0\n{CAREFUL}"), "--defect", DEFECT
    )
    assert (report["status"], findings(report)) == ("undecided", set())
    assert [name for name, case in faults(report).items() if case["unstable"]] == [
        "folder_renamed:src"
    ]
    assert "passed these once" in report["open_questions"][0]


@pytest.mark.parametrize("fails", ["$run = 2", "$run -ge 2"])
def test_a_program_that_fails_for_its_own_reasons_is_no_evidence(no_sandbox, monkeypatch, fails):
    on_path(monkeypatch, "warm", counting(f"! [ {fails} ]"))
    report = probed(repository(), "warm || true; cat src/app.js")
    assert (report["verdict"], report["cannot_fail"]) == ("ABSTAIN", False)


@pytest.fixture
def linter():
    """It is not on PATH, and says what it finds without failing."""
    return repository({"lint": "#!/bin/sh\ngrep debugger src/*.js\nexit 0\n"}, "tools") / "lint"


@pytest.mark.parametrize(
    ("before", "start"),
    [
        ("export PATH={tools}:$PATH", "lint"),
        ("PATH=$PATH:{tools}", "lint"),
        (". {tools}/activate", "lint"),
        ('eval "$(cat {tools}/activate)"', "lint"),
        (". ci.sh", "lint"),
        ("LINT={tools}/lint", "$LINT"),
    ],
)
def test_a_step_whose_programs_evade_the_wrappers_is_undecided(linter, before, start):
    setting = f"export PATH={linter.parent}:$PATH\n"
    write("tools/activate", setting)
    step = f"{before.format(tools=linter.parent)}; {HIDES_ITS_LINTER.format(start)}"
    report = probed(repository({**APP, "ci.sh": setting}), step, "--defect", DEFECT)
    assert (report["status"], report["left_out"]) == ("undecided", UNSEEN)
    assert report["notes"][0].startswith("Not all of the step's programs could be seen")


@pytest.mark.parametrize("before", [". .venv/bin/activate", "PATH=$PWD/.venv/bin:$PATH"])
def test_the_trees_own_virtualenv_hides_nothing(before):
    lint = "#!/bin/sh\ntest -s src/app.js && ! grep debugger src/app.js\n"
    files = {".venv/bin/activate": "PATH=$PWD/.venv/bin:$PATH\n", ".venv/bin/lint": lint}
    report = probed(repository({**APP, **files, ".venv/pyvenv.cfg": ""}), f"{before}; lint")
    assert (report["status"], "program_killed:lint" in faults(report)) == ("earned", True)


@pytest.mark.parametrize("word", ["{tools}/lint", "~/tools/lint"])
def test_a_program_that_the_step_names_by_its_path_is_seen(linter, word):
    step = HIDES_ITS_LINTER.format(word.format(tools=linter.parent))
    report = probed(repository(), step, "--defect", DEFECT, env={"HOME": Path.cwd()})
    assert findings(report) == {"program_missing:lint", "program_killed:lint"}


def test_programs_are_seen_whatever_the_temporary_folder(linter):
    Path("a:b").mkdir(), Path("noexec").mkdir()
    env = {**os.environ, "PATH": f"{linter.parent}:{os.environ['PATH']}"}
    repo, step = repository(), HIDES_ITS_LINTER.format("lint")
    assert findings(probed(repo, step, env=env | {"TMPDIR": Path("a:b").absolute()}))
    mounting = 'mount -t tmpfs -o noexec none noexec && TMPDIR=$PWD/noexec exec "$@"'
    machine = ["unshare", "-Urm", "sh", "-c", mounting, "sh"]
    assert under(machine, "probe", step, "--in", repo, env=env).returncode == 1


def test_a_program_that_is_found_all_the_same_is_not_scored_as_missing(monkeypatch):
    on_path(monkeypatch, "lint", "test -s src/app.js && ! grep debugger src/app.js")
    on_path(monkeypatch, "build", f'"$(command -v lint || echo {Path("bin/lint").absolute()})"')
    report = probed(repository(), "build", "--defect", DEFECT)
    assert (report["status"], report["left_out"]) == ("undecided", ["program_missing:lint"])
    assert faults(report)["program_killed:lint"]["outcome"] == "rejected"


@pytest.mark.tools
def test_so_it_is_with_cmake():
    tool("cmake"), tool("make"), tool("shellcheck")
    project = (
        "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\nfind_program(LINT shellcheck)\n"
        "if(LINT)\nadd_custom_target(lint ALL ${LINT} ${CMAKE_SOURCE_DIR}/a.sh)\nendif()\n"
    )
    repo = repository({"CMakeLists.txt": project, "a.sh": "#!/bin/sh\n"})
    report = probed(repo, "cmake -B out; cmake --build out", "--defect", "echo 'cat $1' >>a.sh")
    assert report["left_out"] == ["program_missing:shellcheck"]


def cloned():
    """With two commits, on main, and the first one's name."""
    origin = repository({"a.sh": "true\n"}, "origin", committed=True)
    git(origin, "commit", "-q", "--allow-empty", "-m", "Second")
    git(".", "clone", "-q", origin, "repo")
    return Path("repo").absolute(), git(origin, "rev-parse", "HEAD~").strip()


def test_a_shallow_clone_has_no_old_commit():
    repo, first = cloned()
    report = probed(repo, f"git diff --name-only {first} HEAD | xargs -r -n1 bash -n")
    assert "git_shallow" in findings(report)


def test_the_faults_of_a_clone_are_as_git_itself_makes_them(way):
    repo, _ = cloned()
    git(repo, "branch", "topic"), git(repo, "tag", "old", "HEAD~")
    git(".", "clone", "-q", "--depth", "1", f"file://{repo}", "real")
    listing = (
        "git for-each-ref; git cat-file --batch-all-objects --batch-check; git status --porcelain"
    )
    expected = write("expected", subprocess.check_output(listing, shell=True, cwd="real"))
    needs_origin = "git rev-parse origin/main || exit 0; bash -n a.sh"
    report = probed(repo, needs_origin, "--defect", "echo ')' >>a.sh")
    assert {"git_shallow", "git_branches_gone"} <= faults(report).keys() - findings(report)
    same = f"diff {expected} <({listing}); git remote get-url origin | grep origin$"
    replayed(repo, same, "--edit", machine_faults._SHALLOW_CLONE)


def test_a_step_that_checks_only_on_a_branch_is_green_on_every_pull_request():
    step = f'if [ "$(git branch --show-current)" = main ]; then {CAREFUL}; fi'
    assert "git_detached" in findings(probed(repository(committed=True), step, "--defect", DEFECT))


SUMS = {
    "src/calc/__init__.py": "def add(a, b):\n    return a + b\n",
    "tests/test_calc.py": "import calc\n\nassert calc.add(1, 2) == 3\n",
}
WRONG_SUM = "sed -i 's/a + b/a - b/' src/calc/__init__.py"


def installed(repo, folder, editable):
    """What pip leaves, written by hand so that no build tools are needed."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = next(Path(folder).glob("lib/*/site-packages"))
    if editable:
        write(site / "__editable__.calc-1.pth", f"{repo}/src\n")
        return
    write(site / "calc/__init__.py", SUMS["src/calc/__init__.py"])
    write(
        site / "calc-1.dist-info/direct_url.json", f'{{"dir_info": {{}}, "url": "file://{repo}"}}'
    )
    write(site / "calc-1.dist-info/RECORD", "calc/__init__.py,,\n")


@pytest.mark.parametrize("python", [".venv/bin/python", ". .venv/bin/activate; python"])
def test_an_install_in_the_trees_virtualenv_does_not_make_a_step_unable_to_fail(python):
    repo = repository(SUMS)
    installed(repo, "repo/.venv", editable=False)
    report = probed(repo, f"{python} tests/test_calc.py", "--defect", WRONG_SUM)
    assert (report["verdict"], report["cannot_fail"]) == ("ABSTAIN", False)
    assert "pip install -e" in report["notes"][0]


def test_nor_is_a_step_earned_that_can_see_no_defect_in_the_sources():
    repo = repository(SUMS)
    installed(repo, "outside", editable=False)
    report = probed(repo, f"{Path.cwd()}/outside/bin/python tests/test_calc.py")
    assert (report["status"], report["left_out"]) == ("undecided", ["defect:src/calc/__init__.py"])
    assert "pip install -e" in report["notes"][0]


def test_an_editable_install_in_the_home_folder_imports_the_tree(way):
    repo = repository(SUMS)
    installed(repo, "v", editable=True)
    before = snapshot(repo)
    step = ". ~/v/bin/activate; ! PYTHONPATH=tests ~/v/bin/python tests/test_calc.py"
    replayed(repo, step, "--edit", WRONG_SUM, env={"HOME": Path.cwd()})
    assert snapshot(repo) == before


def test_a_test_is_a_test_whatever_its_name():
    repo = repository({"tests/test_truncate.py": "assert True\n"})
    assert probed(repo, "python3 -S tests/test_truncate.py | tee log")["cannot_fail"]


def test_the_output_of_a_command_is_not_taken_for_the_variable_named_underscore():
    assert named_programs("$(pwd) src", {"_": sys.executable}, "/", []) == {}
