"""`map --step`, with real tools: the pitfalls of planting many defects at once."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mapping import CODE, RUFF, TEST, guarded, levels, mapped, reasons
from probing import (
    NOT_ROOT,
    SANDBOX_DENIALS,
    git,
    own_index,
    repository,
    scratch,
    snapshot,
    under,
    visit,
    with_no_namespaces,
)
from support import beside_the_data, cli, refused, write

pytestmark = [pytest.mark.tools, pytest.mark.usefixtures("sandbox")]
PYTEST = "python -m pytest -q -p no:xdist -p no:cacheprovider"


def project(files):
    return repository({**RUFF, **files}, committed=True)


def pasted(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True)


@pytest.mark.parametrize(
    "name", ["linter-selects-no-rules", "package-outside-lint-paths", "tests-listed-by-name"]
)
def test_the_reported_holes_and_their_repairs(name):
    repo = Path(shutil.copytree(beside_the_data("unguarded") / name, "repo"))
    found = levels(mapped(repo, (repo / "step.sh").read_text()))
    listed = set((repo / "repro/unguarded.txt").read_text().split())
    assert listed <= set(found)
    assert {found[file] for file in found.keys() - listed} <= {"aside"}
    repaired = mapped(repo, (repo / "fixed.sh").read_text())
    assert (repaired["unguarded"], repaired["unknown"], repaired["exit_code"]) == ([], [], 0)


def test_each_level_and_the_command_that_shows_a_miss():
    names = ["src/in/a.py", "src/out/b.py", "tools/c.py", "src/vendor/d.py", "src/in/old.py"]
    settings = {"ruff.toml": 'exclude = ["old.py"]\n[lint]\nselect = ["F"]\n'}
    repo = project({**dict.fromkeys(names, CODE), **settings, "src/e.py": f"# ruff: noqa\n{CODE}"})
    write(repo / "src/untracked.py", CODE)
    before = snapshot(repo)
    report = mapped(repo, "ruff check src/in src/e.py")
    assert levels(report) == {
        "src/out/b.py": "finding",
        "tools/c.py": "question",
        **dict.fromkeys(["src/vendor/d.py", "src/in/old.py", "src/e.py"], "aside"),
    }
    assert (report["kind"], report["exit_code"], report["runs"]) == ("map", 1, 5)
    assert report["duties"] == {"lint": {"files": 6, "guarded": 1, "unknown": 0}}
    (command,) = (each["reproduce"] for each in report["unguarded"] if each["level"] == "finding")
    assert pasted(command).returncode == 0
    assert "F401" in pasted(command.replace("src/in ", "src ")).stdout
    assert (snapshot(repo), scratch()) == (before, [])


def test_a_file_that_any_check_guards_is_guarded():
    repo = project({"src/a.py": CODE, "src/b.py": CODE, "src/c.py": CODE})
    report = mapped(repo, "ruff check src/a.py", "ruff check src/b.py")
    assert (levels(report), guarded(report)) == ({"src/c.py": "finding"}, {"src/a.py", "src/b.py"})


def test_a_check_that_is_red_may_cover_what_it_is_given():
    repo = project({"src/a.py": CODE, "src/b.py": CODE, "src/c.py": CODE})
    report = mapped(repo, "ruff check src/a.py", "false; ruff check src/b.py")
    assert levels(report) == {"src/c.py": "finding"}
    assert "may cover it, and was not audited" in reasons(report, "unknown")["src/b.py"]
    assert "exited 1" in report["not_audited"][0]["reason"]


def test_a_formatter_and_a_linter_hide_no_hole_of_the_type_checker():
    code = "def add(a: int) -> str:\r\n\treturn 'a' * a\r\n"
    settings = '[lint]\nselect = ["F"]\n[format]\nquote-style = "single"\nindent-style = "tab"\n'
    repo = project({"src/a.py": code, "src/b.py": code, "ruff.toml": settings})
    report = mapped(repo, "ruff format --check .; ruff check .; mypy src/a.py")
    assert (levels(report), report["unknown"]) == ({"src/b.py": "finding"}, [])
    assert guarded(report, "lint") == guarded(report, "format") == {"src/a.py", "src/b.py"}
    assert all(runs <= 6 for runs in report["mapped_checks"][0]["runs_by_duty"].values())


def test_a_linter_that_rejects_the_planted_type_error_guards_no_types():
    repo = project({"src/a.py": CODE, "src/b.py": CODE})
    report = mapped(repo, "if grep -rin planted src/b.py; then exit 1; fi; mypy src/a.py")
    assert guarded(report, "type") == {"src/a.py"}


def test_the_tests_of_types_speak_only_for_their_own_folder():
    names = ["tests/typing/a.py", "tests/typing/b.py", "tests/unit/test_c.py", "tests/test_d.py"]
    repo = project(dict.fromkeys(names, CODE))
    report = mapped(repo, "mypy tests/typing/a.py")
    assert levels(report) == {names[1]: "finding", **dict.fromkeys(names[2:], "question")}
    assert "only the tests of the types" in reasons(report)[names[2]]
    assert levels(mapped(repo, "mypy tests/typing tests/unit")) == {names[3]: "finding"}


def test_a_module_that_asserts_another_system_is_aside():
    windows = f'import sys\n\nassert sys.platform == "win32"\n{CODE}'
    report = mapped(project({"src/a.py": CODE, "src/console.py": windows}), "mypy src")
    assert (levels(report), report["exit_code"]) == ({"src/console.py": "aside"}, 0)


@pytest.mark.parametrize(
    ("claim", "level"),
    [
        (f'== "{sys.platform}"', "finding"),
        (f'.startswith("{sys.platform}")', "finding"),
        ('!= "win32"', "finding"),
        (f'!= "{sys.platform}"', "aside"),
        (".startswith('cygwin')", "aside"),
    ],
)
def test_an_assertion_that_holds_on_this_system_excuses_no_miss(claim, level):
    module = f"import sys\n\nassert sys.platform{claim}\n{CODE}"
    report = mapped(project({"src/a.py": CODE, "src/b.py": module}), "mypy src/a.py")
    assert levels(report) == {"src/b.py": level}


def test_a_rule_that_is_off_for_one_file():
    settings = '[lint]\nselect = ["F"]\n[lint.per-file-ignores]\n"__init__.py" = ["F401", "F841"]\n'
    report = mapped(
        project({"a/__init__.py": CODE, "a/b.py": CODE, "ruff.toml": settings}), "ruff check"
    )
    assert (report["unguarded"], report["unknown"]) == ([], [])
    assert report["runs"] <= 6


def test_files_whose_errors_are_printed_and_swallowed():
    repo = project({f"src/{folder}/{name}.py": CODE for folder in "ab" for name in "xyz"})
    report = mapped(repo, "ruff check src/a || true; ruff check src/b")
    assert levels(report) == {f"src/a/{name}.py": "finding" for name in "xyz"}


def test_a_check_that_names_no_file_is_halved_within_the_limit():
    repo = project({f"src/{name}.py": CODE for name in "abcde"})
    step = "cat src/* >/dev/null; ruff check src/[abde].py >/dev/null"
    report = mapped(repo, step)
    assert (levels(report), report["unknown"]) == ({"src/c.py": "finding"}, [])
    short = mapped(repo, step, options=["--max-runs", "5"])
    assert (short["runs"] <= 5, short["unguarded"], short["exit_code"]) == (True, [], 2)
    assert all("ran out of runs" in reason for reason in reasons(short, "unknown").values())


def test_a_check_of_checksums_performs_no_duty():
    repo = project({"src/a.py": CODE, "src/b.py": CODE})
    subprocess.run("sha256sum src/a.py >SUMS", shell=True, cwd=repo, check=True)
    report = mapped(repo, "sha256sum -c SUMS")
    assert (report["duties"], report["exit_code"]) == ({}, 2)


def test_a_formatter_that_mends_guards_only_with_a_look_at_the_diff():
    repo = project({"src/a.py": CODE, "src/b.py": CODE})
    assert set(levels(mapped(repo, "ruff format src")).values()) == {"question"}
    report = mapped(repo, "ruff format -q src/a.py; git diff --quiet")
    assert (levels(report), guarded(report)) == ({"src/b.py": "finding"}, {"src/a.py"})


def test_a_files_own_tests_are_the_ones_that_fail():
    skipping = "import pytest\n\n\ndef test_it():\n    pytest.skip()\n"
    files = {
        "tests/test_class.py": TEST,
        "tests/test_one_line.py": "def test_it(): assert 1",
        "tests/test_returns.py": "def test_it():\n    if 1:\n        return\n",
        "tests/test_second_runs.py": f"{skipping}\n\ndef test_too():\n    assert 1\n",
        "tests/test_skips.py": skipping,
        "tests/test_filtered.py": "def test_other():\n    assert 1\n",
        "tests/test_slow.py": "import pytest\n@pytest.mark.slow\ndef test_it():\n    assert 1\n",
        "tests/test_windows.py": "import pytest, sys\n"
        '@pytest.mark.skipif(sys.platform != "win32", reason="")\ndef test_it():\n    assert 1\n',
        "tests/testing.py": TEST,
        "tests/test_helpers.py": "import pytest\n@pytest.fixture\ndef test_db():\n    assert 1\n",
        "tests/test_data.py": "def test_rows():\n    return [1]\n",
        "tests/simulator.py": "class Simulator:\n    def test_branch(self):\n        print()\n",
        "src/db.py": "def test_connection():\n    assert 1\n",
    }
    report = mapped(project(files), f"{PYTEST} -k 'not other' -m 'not slow'")
    assert levels(report) == {
        **dict.fromkeys(["tests/test_skips.py", "tests/test_filtered.py"], "finding"),
        **dict.fromkeys(["tests/test_slow.py", "tests/test_windows.py"], "aside"),
        "tests/testing.py": "finding",
    }
    assert (len(guarded(report)), report["mapped_checks"][0]["skipped_tests"]) == (4, 3)


def test_unittest_ignores_a_bare_function():
    files = {"tests/test_a.py": TEST, "tests/test_b.py": "def test_it():\n    assert 1\n"}
    report = mapped(project(files), "python -m unittest discover tests")
    assert levels(report) == {"tests/test_b.py": "finding"}


def test_a_suite_whose_tests_all_skip():
    skipped = TEST.replace("class ", '@unittest.skip("later")\nclass ')
    repo = project({"tests/test_a.py": skipped, "tests/test_b.py": skipped})
    done = cli("map", "--in", repo, "--step", "python -m unittest discover tests")
    assert "tests: 0 of 2 files run" in done.words
    assert "skipped 2 tests" in done.words


def test_a_script_that_the_step_runs_keeps_its_exit_code():
    script = "#!/bin/sh\n# It exits as its last command does.\nshellcheck bin/a lint.sh\n"
    repo = project({"lint.sh": script, "bin/a": "#!/bin/sh\ntrue\n", "bin/b": "#!/bin/bash\ntrue"})
    report = mapped(repo, "./lint.sh")
    assert (levels(report), guarded(report)) == ({"bin/b": "finding"}, {"bin/a", "lint.sh"})


def test_files_as_users_name_and_save_them():
    odd = ["src/with space.py", "src/-dash.py", "src/caf\xe9 (1).py", "src/$(touch x)'\".py"]
    repo = project(
        {**dict.fromkeys([*odd, "src/out/a\nb.py"], CODE), "src/bom.py": f"\ufeff{CODE}"}
    )
    (repo / "src/out/latin.py").write_bytes(b"# coding: latin-1\nname = '\xe9'")
    (repo / "src/link.py").symlink_to("bom.py")
    write(repo / "src/gone.py", CODE)
    git(repo, "add", "-A")
    (repo / "src/gone.py").unlink()
    report = mapped(repo, "ruff check src/*.py")
    assert guarded(report) == {*odd, "src/bom.py"}
    assert levels(report) == {"src/out/a\nb.py": "finding", "src/out/latin.py": "finding"}
    assert [pasted(each["reproduce"]).returncode for each in report["unguarded"]] == [0, 0]


def test_a_read_only_file_is_mapped_for_any_user():
    repo = project({"src/a.py": CODE, "src/b.py": CODE})
    for path in repo.glob("src/*"):
        path.chmod(0o444)
    done = under(NOT_ROOT, "map", "--in", repo, "--step", "ruff check src/a.py")
    assert (done.returncode, "lint: 1 of 2 files checked" in done.stdout) == (1, True)


def test_only_the_folder_that_is_named_is_mapped():
    repo = project({"one/src/a.py": CODE, "one/src/b.py": CODE, "two/c.py": CODE})
    assert levels(mapped(repo / "one", "ruff check src/a.py")) == {"src/b.py": "finding"}


def test_a_step_has_the_network_only_when_it_is_given(monkeypatch):
    repo = project({"src/a.py": CODE})
    with own_index(monkeypatch) as (address, visits):
        step = f"test -e ~/cache || {visit(address)}; touch ~/cache; ruff check"
        sealed = mapped(repo, step)
        assert (sealed["exit_code"], visits) == (2, [])
        assert "--online" in sealed["not_audited"][0]["reason"]
        assert guarded(mapped(repo, step, options=["--online"])) == {"src/a.py"}
        assert len(visits) == 1
        step = f"{visit(address)}; ruff check"
        assert guarded(mapped(repo, step, options=["--no-sandbox"])) == {"src/a.py"}


def test_with_no_sandbox_no_step_runs():
    repo, mark = project({"src/a.py": CODE}), Path("ran").absolute()
    wrapper = with_no_namespaces(SANDBOX_DENIALS[0])
    done = under(wrapper, "map", "--in", repo, "--step", f"touch {mark}")
    assert (done.returncode, "--no-sandbox" in done.stdout, mark.exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--in", "nowhere"], "nowhere is not a folder"),
        (["--step", " "], "the step must be text that is not empty"),
        (["--step", "true", "--only", "a"], "With --step, drop it"),
        (["--step", "true", "--max-runs", "1"], "max_runs"),
        (["--step", "true", "--html", "nowhere/map.html"], "nowhere"),
        ([], "no check was found"),
    ],
)
def test_bad_options(options, message):
    assert message in refused("map", *options)
