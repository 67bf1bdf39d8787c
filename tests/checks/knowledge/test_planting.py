"""A file's own tests, and the mark that each leaves in the output of its real runner."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import samples
from probing import repository
from support import cached, tool

from unearned.checks.knowledge.kinds import classify
from unearned.checks.knowledge.planting import (
    DIAGNOSTICS,
    FIRST,
    SECOND,
    TEST_MARKER,
    Planter,
    Source,
)
from unearned.checks.model.duties import Duty
from unearned.checks.model.edits import edited

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
# A test is named for what becomes of it: it runs, is off, or skips by a condition.
PYTEST = """\
import os

import pytest


def test_runs() -> None:
    assert os.sep


@pytest.mark.parametrize("number", [1, 2])
def test_runs_and_returns(number: int) -> None:
    \"""A docstring.\"""
    if number:
        return


@pytest.mark.skip(reason="é")
class TestClass:
    def test_off(self) -> None:
        os.getcwd()


@pytest.mark.xfail(reason="a")
def test_off_too() -> None:
    assert not os.sep


@pytest.mark.xfail(not os.sep, reason="a")
def test_runs_here() -> None:
    os.getcwd()


def test_skips() -> None:
    if os.sep:
        pytest.skip("a")
"""
UNITTEST = """\
import unittest


class Case(unittest.TestCase):
    def test_runs(self):
        self.assertTrue(1)

    def test_runs_too(self):
        assert 1

    @unittest.expectedFailure
    def test_off(self):
        self.fail()

    def test_off_too(self):
        self.skipTest("a")

    @unittest.skipIf(True, "a")
    def test_skips(self):
        pass
"""
JAVASCRIPT = """\
function f() {}
it("runs", () => {
  f();
});
it.skip("off", () => f());
it("runs as an expression", () => f());
it("runs by name", f);
describe.skip("a", () => {
  it("off too", () => {});
});
"""
NODE = f"""\
const {{ it, test, describe }} = require("node:test");
{JAVASCRIPT}it.todo("off for now");
it("off by an option", {{ skip: true }}, () => {{}});
test("outer", async (t) => {{
  await t.test("runs within", () => {{}});
}});
"""
GO = """\
package a

import "testing"

func TestRuns(t *testing.T) {}

func TestOff(t *testing.T) {
	t.Skip("a")
}

func TestSkips(t *testing.T) {
	if true {
		t.Skip("a")
	}
}

func TestRunsToo(tt *testing.T) {
	tt.Log("}")
}
"""
RUST = "macro_rules! made { ($runs:ident) => {\n#[test]\nfn $runs() {}\n} }\nmade!(a);\n"
RUST += "#[test]\nfn runs() {}\n#[ignore]\n#[test]\nfn off() {}\n#[test]\nfn runs_too() {\n}\n"
BATS = """\
@test "runs" {
  true
}
@test "off" {
  skip "a"
}
@test "skips" {
  false || skip
}
@test "runs too" { true; }
"""
C_ASSERTS = "#include <assert.h>\nint main(void) {\n  assert(1);\n  return 0;\n}\n"
JUNIT = "-cp /usr/share/java/junit4.jar:."
JAVA = f"javac {JUNIT} ATest.java && java {JUNIT} org.junit.runner.JUnitCore ATest"
PROJECT = {
    "package.json": "{}",
    "go.mod": "module m\n\ngo 1.19\n",
    "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
}


def planter_of(name, text):
    return Planter(Source(name, name, 7, classify(name, b"").language), text.encode())


def with_additions(planter, text, additions):
    content = text.encode()
    for edit in planter.edits(additions):
        content = edited(edit, content)
    return content.decode()


def run(command, files):
    folders = [os.path.dirname(sys.executable), os.environ["PATH"]]
    if command.startswith(("mocha", "jest", "tsc")):
        folders.append(str(cached("javascript/node_modules/.bin")))
    elif not command.startswith(("python", "pytest", "ruff", "mypy")):
        tool(command.split()[0])
    env = {**os.environ, "PATH": os.pathsep.join(folders), "RUSTUP_HOME": RUSTUP_HOME}
    folder = repository({**PROJECT, **files})
    done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def run_failing(command, name, text):
    planter = planter_of(name, text)
    additions = planter.failing(range(len(planter.tests())))
    return run(command, {name: with_additions(planter, text, additions)})


@pytest.mark.tools
@pytest.mark.parametrize(
    ("command", "name", "text", "count"),
    [
        ("pytest -q", "test_a.py", PYTEST, 6),
        ("python -m unittest", "test_a.py", UNITTEST, 5),
        ("node --test", "a.test.js", NODE, 8),
        ("mocha", "test/a.js", JAVASCRIPT, 5),
        ("jest", "a.test.js", JAVASCRIPT, 5),
        ("go test", "a_test.go", GO, 4),
        ("cargo test", "src/lib.rs", RUST, 4),
        ("bats .", "a.bats", BATS, 4),
        ("ruby a_test.rb", "a_test.rb", samples.MINITEST, 5),
        ("ruby a_test.rb", "a_test.rb", samples.TEST_UNIT, 4),
        ("rspec", "spec/a_spec.rb", samples.RSPEC, 7),
        ("phpunit tests", "tests/ATest.php", samples.PHPUNIT, 5),
        (JAVA, "ATest.java", samples.JUNIT_4, 5),
        ("sh test_runs.sh", "test_runs.sh", "true\n", 1),
        ("python test_runs.py", "test_runs.py", "assert 1", 1),
        ("gcc -Wall -Werror test_runs.c && ./a.out", "test_runs.c", C_ASSERTS, 1),
        ("gcc -Wall -Werror test_runs.c && ./a.out", "test_runs.c", "int main(void) {\n}\n", 1),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_each_test_that_runs_leaves_its_mark(command, name, text, count):
    tests = planter_of(name, text).tests()
    assert [test.is_off for test in tests] == ["off" in test.name.lower() for test in tests]
    assert len(tests) == count
    code, output = run_failing(command, name, text)
    ran = {("7", str(at)) for at, test in enumerate(tests) if "runs" in test.name.lower()}
    assert set(TEST_MARKER.findall(output)) == ran, output
    assert code
    assert re.search(DIAGNOSTICS[Duty.TEST], output)


@pytest.mark.parametrize(
    ("name", "text", "tests"),
    [
        ("tests/A.php", samples.PEST, {"runs": False, "is off": True, "skips": False}),
        ("BTest.java", samples.JUNIT_5, {"runs": False, "off": True, "runsToo": False}),
        ("a_spec.rb", "it('a', :slow) do\nend\nxit 'b' do\nend\n", {"a": False, "b": True}),
        ("lib/a.rb", samples.MINITEST, {}),
        ("spec/a_spec.rb", "def test_connection\n  1\nend\n", {}),
        ("src/A.php", "<?php class A extends UseCase {\nfunction testIt() {}\n}", {}),
        ("src/test/A.java", "class A {\npublic void testIt() {}\n}", {}),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_which_functions_are_tests(name, text, tests):
    assert {test.name: test.is_off for test in planter_of(name, text).tests()} == tests


@pytest.mark.tools
@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("a.rb", "print DATA.read\n__END__\nsame", "ruby a.rb"),
        ("a.php", "sa<?= substr('me?>', 0, 2) ?>\n", "php a.php"),
        ("a.php", "<?php\nnamespace A {\n  class A {}\n  echo 'same';\n}\n", "php a.php"),
        ("a.php", "<?php\n\nreturn 'same';\n", "php -r \"require 'a.php'; echo require 'a.php';\""),
    ],
    ids=["data", "template", "namespace", "loaded twice"],
)
def test_no_defect_changes_what_a_file_does(name, text, command):
    planter = planter_of(name, text)
    defects = [planter.defect(duty, each) for duty in planter.duties() for each in (FIRST, SECOND)]
    for additions in (planter.harmless(), *defects):
        assert run(command, {name: with_additions(planter, text, additions)}) == (0, "same")


def test_a_test_is_told_by_its_name_line_and_text():
    first, second = planter_of("test_a.py", PYTEST).tests()[2:4]
    assert (first.name, first.line) == ("TestClass.test_off", 19)
    assert second.text.startswith('@pytest.mark.xfail(reason="a")\ndef test_off_too')
    assert planter_of("test_a.py", "pytestmark = [mark.skip]\ndef test_a(): ...").tests()[0].is_off


@pytest.mark.tools
@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("gcc -DNDEBUG test_a.c && ./a.out", "test_a.c", C_ASSERTS),
        ("python -O -m unittest -k test_runs_too", "test_a.py", UNITTEST),
    ],
    ids=["NDEBUG", "-O"],
)
def test_what_hides_a_files_assertions_hides_the_planted_one(command, name, text):
    assert run_failing(command, name, text)[0] == 0


@pytest.mark.tools
@pytest.mark.parametrize(
    ("duty", "command"),
    [
        (Duty.LINT, "ruff check --isolated ."),
        (Duty.FORMAT, "ruff format --isolated --check ."),
        (Duty.TYPE, "mypy --strict ."),
    ],
)
def test_a_python_defect_passes_the_tools_that_it_is_not_for(duty, command):
    texts = {"test_a": PYTEST, "test_b": "assert __name__\n", "d": ""}
    texts["c"] = '__all__ = ["sep"]\n\nfrom os import sep\n'
    files = {}
    for name, text in texts.items():
        planter = planter_of(f"{name}.py", text)
        for other in set(planter.duties()) - {duty}:
            for which in (FIRST, SECOND):
                additions = planter.defect(other, which)
                files[f"{name}_{other}_{which}.py"] = with_additions(planter, text, additions)
    code, output = run(command, files)
    assert code == 0, output


@pytest.mark.tools
def test_a_failing_test_in_typescript_still_compiles():
    text = f"declare const it: any, describe: any;\n{JAVASCRIPT}"
    text = text.replace("it: any", "it: { (name: string, f: () => undefined): void; skip: any }")
    text = text.replace("function f()", "function f(): undefined")
    assert run_failing("tsc --strict --noEmit a.test.ts", "a.test.ts", text) == (0, "")
