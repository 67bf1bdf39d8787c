"""Each language's defects, before its real tools. One file is given to the tool, and one is not."""

import os
from pathlib import Path

import pytest
from mapping import guarded, levels, mapped
from probing import repository
from support import cached, tool

pytestmark = [pytest.mark.tools, pytest.mark.usefixtures("sandbox")]
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))

SHELL = "#!/bin/sh\ntrue\n"
SCRIPT = "export function add(a) {\n  return a + 1;\n}\n"
BARE = "export function add(a) {\n  return a + '1'\n}\n"  # as standard and its like want it
MOCHA = 'describe("a", () => {\n  it("b", function () {\n    void 0;\n  });\n});\n'
ESLINT = {"eslint.config.mjs": 'export default [{ rules: { "no-undef": "error" } }];\n'}
NO_SEMICOLONS = {".prettierrc": '{"semi": false, "singleQuote": true}'}
GO = {"go.mod": "module m\n\ngo 1.19\n"}
GO_CODE = "package a\n\nfunc Add(n int) int {\n\treturn n\n}\n"
GO_TEST = 'package a\n\nimport "testing"\n\nfunc TestIt(tt *testing.T) {\n\ttt.Log("}")\n}\n'
CARGO = {"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'}
CRATE = {**CARGO, "src/lib.rs": "pub mod one;\n"}
RUST = "pub fn first<'a>(text: &'a str, _: &str) -> &'a str {\n    text\n}\n"
RUST_TEST = "#[test]\nfn it() -> Result<(), ()> {\n    Ok(())\n}\n"
C_CODE = "int add(int n) { return n; }\n"
C_TEST = "int main(void) {\n  return 0;\n}\n"


@pytest.fixture(autouse=True)
def toolchains(isolated, monkeypatch):
    programs = cached("javascript/node_modules/.bin")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{programs}")
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)


@pytest.mark.parametrize(
    ("duty", "step", "name", "text", "others"),
    [
        ("lint", "shellcheck -S error bin/one", "bin/{}", SHELL, {}),
        ("format", "shfmt -d bin/one", "bin/{}", SHELL, {}),
        ("test", "sh tests/test_one.sh", "tests/test_{}.sh", SHELL, {}),
        ("test", "bats test/one.bats", "test/{}.bats", '@test "it" {\n  true\n}\n', {}),
        ("lint", "eslint src/one.js", "src/{}.js", SCRIPT, ESLINT),
        ("format", "prettier --check src/one.js", "src/{}.js", SCRIPT, {}),
        ("type", "prettier -c src && tsc --lib es5 src/one.ts", "src/{}.ts", BARE, NO_SEMICOLONS),
        ("test", "mocha test/one.js", "test/{}.js", MOCHA, {}),
        ("test", "jest one", "src/{}.test.js", MOCHA, {"package.json": "{}"}),
        ("lint", "go vet ./a/one", "a/{}/a.go", GO_CODE, GO),
        ("format", 'out=$(gofmt -l a/one); echo "$out"; test -z "$out"', "a/{}/a.go", GO_CODE, GO),
        ("test", "go test ./a/one", "a/{}/a_test.go", GO_TEST, GO),
        ("lint", "cargo clippy -- -D warnings", "src/{}.rs", RUST, CRATE),
        ("format", "cargo fmt --check", "src/{}.rs", RUST, CRATE),
        ("test", "cargo test --test one", "tests/{}.rs", RUST_TEST, {**CARGO, "src/lib.rs": ""}),
        ("format", "clang-format -n -Werror src/one.c", "src/{}.c", C_CODE, {}),
        ("test", "gcc -Wall -Werror tests/one.c -o t; ./t", "tests/{}.c", C_TEST, {}),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) and "\n" not in value else "",
)
def test_the_file_that_a_tool_is_not_given(duty, step, name, text, others):
    one, two = name.format("one"), name.format("two")
    report = mapped(repository({**others, one: text, two: text}, committed=True), step)
    assert (report["not_audited"], report["unknown"]) == ([], [])
    assert one in guarded(report, duty)
    found = {file: level for file, level in levels(report).items() if level != "aside"}
    assert found == {two: "finding"}
    assert report["mapped_checks"][0]["runs_by_duty"][duty] <= 6


def test_the_forms_of_a_javascript_test():
    tool("node")
    runs = {
        "block": MOCHA,
        "one-line": 'it("a", () => { void 0 })',
        "expression": 'it("a (b", async () => Promise.resolve(1))',
        "long": "it(\n  `a ${1}`,\n  function (done) {\n    done()\n  },\n)\n",
        "by-name": 'function f() {}\nit("a", f)\n',
        "second": 'it.skip("a", () => {\n})\nit("b", () => {\n})\n',
    }
    never = {
        "skipped": MOCHA.replace("describe(", "describe.skip("),
        "pending": 'xit("a", () => { void 0 })',
        "skips": 'it("a", function () {\n  if (!process.env.DB) this.skip()\n  void 0\n})\n',
    }
    helper = {"helper": '// it("a", () => {})\nexports.ok = (text) => /a/.test(text)\n'}
    files = {f"test/{name}.js": text for name, text in {**runs, **never, **helper}.items()}
    report = mapped(repository(files, committed=True), "mocha")
    assert guarded(report) == {f"test/{name}.js" for name in runs}
    assert levels(report) == {f"test/{name}.js": "finding" for name in never}
    assert report["mapped_checks"][0]["skipped_tests"] == 4


def test_a_first_nested_test_under_an_unquoted_glob():
    files = dict.fromkeys(["test/a.js", "test/b.js", "test/deep/c.js", "test/deep/d.js"], MOCHA)
    repo = repository(files, committed=True)
    assert set(levels(mapped(repo, "mocha test/**/*.js"))) == {"test/a.js", "test/b.js"}
    assert levels(mapped(repo, "mocha 'test/**/*.js'")) == {}
