"""The catalogue of defects, and the search for some that a step rejects."""

import pytest
from supposing import GREEN, RED, having_read, scripted_runs

from unearned.checks.guards.defects import catalogue
from unearned.checks.guards.defects.candidates import candidates
from unearned.checks.guards.defects.search import Search
from unearned.checks.model.edits import edited

GO_TEST = "func TestA(t *testing.T) {}"
CRUDE = "load_error! conflict_marker! syntax_error!"


def recipes(path, text):
    seen = having_read({path: text})
    return list(catalogue.recipes(seen, seen.read[0]))


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.py", "", f"lint_error type_error format_error fake_secret {CRUDE}"),
        ("test_a.js", "it('a', f)", f"failing_test lint_error format_error fake_secret {CRUDE}"),
        ("test_a.js", "a.test(b)", f"lint_error format_error fake_secret {CRUDE}"),
        ("a.rs", "#[test]\nfn a() {}", f"failing_test lint_error format_error fake_secret {CRUDE}"),
        ("a_test.go", GO_TEST, f"failing_test lint_error format_error fake_secret {CRUDE}"),
        ("a_test.go", "", f"lint_error format_error fake_secret {CRUDE}"),
        ("a.sh", "", "lint_error format_error fake_secret conflict_marker! syntax_error!"),
        ("a.json", "{}", "format_error conflict_marker! syntax_error!"),
        ("a.md", "", "lint_error format_error fake_secret misspelling broken_link conflict_marker"),
        ("a.xml", "<testsuites>", "failed_test"),
    ],
)
def test_the_defects_for_a_file_with_the_crude_ones_marked(path, text, names):
    assert " ".join(each.name + "!" * each.crude for each in recipes(path, text)) == names


ONE_TEST = "def test_a():\n    pass\n"
SKIPPED = "@skip\ndef test_off():\n    pass\n"
PLANTED = f'{ONE_TEST}\n    raise AssertionError("planted_0_1")\n'


@pytest.mark.parametrize(
    ("text", "planted"),
    [(ONE_TEST, PLANTED), (ONE_TEST.rstrip(), PLANTED), (f"{ONE_TEST}a()\n", f"{PLANTED}a()\n")],
)
def test_the_first_test_that_is_not_skipped_fails(text, planted):
    edit = recipes("test_a.py", SKIPPED + text)[0].edit
    assert edited(edit, (SKIPPED + text).encode()).decode() == SKIPPED + planted


def test_a_lint_error_in_javascript_has_something_for_any_linter():
    planted = edited(recipes("a.js", "")[0].edit, b"")
    assert b"debugger" in planted
    assert b"eval(" in planted


def test_the_defects_for_a_script_that_reads_data():
    seen = having_read({"data/a.csv": "a\nb"})
    edits = {each.name: each.edit for each in catalogue.last_resorts(seen, seen.read[0])}
    after = {name: edited(edit, b"a\nb") for name, edit in edits.items()}
    assert after == {"line_repeated": b"a\nb\nb\n", "emptied": b"", "new_file": b"a\nb\n"}
    assert edits["new_file"].path == "data/a_planted.csv"


@pytest.mark.parametrize("text", ["def helper(): pass\n", "def test_a(:\n"])
def test_a_file_with_no_test_gets_none(text):
    assert recipes("test_a.py", text)[0].name == "lint_error"


def test_a_python_defect_that_is_not_crude_still_loads():
    for recipe in recipes("test_a.py", ONE_TEST):
        source = edited(recipe.edit, ONE_TEST.encode())
        if recipe.crude:
            with pytest.raises((SyntaxError, RuntimeError)):
                exec(source, {})
        else:
            exec(source, {})


def test_tests_come_first_and_each_kind_gets_its_plainest_file():
    paths = ("a.md", "top.py", "src/_b.py", "src/c.py", "tests/a.py", "tests/test_b.py", "setup.py")
    seen = having_read({path: ONE_TEST * ("test_" in path) for path in paths})
    firsts = [kind[0].file.path for kind in candidates(seen)]
    assert firsts == ["tests/test_b.py", "src/c.py", "a.md"]


@pytest.mark.parametrize(("first", "runs_used"), [(RED, 4), (GREEN, 8)])
def test_half_of_the_runs_are_kept_for_faults_once_a_defect_is_rejected(first, runs_used):
    runs = scripted_runs([first, *[GREEN] * 9], max_runs=10)
    Search(runs, having_read({"a.py": "", "b.js": "", "c.md": ""})).try_catalogue()
    assert runs.count == runs_used
