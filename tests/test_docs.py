"""The README and the manual are true of the product."""

import re
import subprocess
import sys

import pytest
import suites_page
from probing import CARELESS, probed, repository
from support import ROOT, VACUOUS, cli, cli_json, module, tool, write

from unearned.abstention.audit_file import read_audit
from unearned.abstention.families import CORE, REAL, built_in
from unearned.bench.subjects.spec import parse_subject
from unearned.bench.suites import BUILT_IN
from unearned.version import VERSION

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
MANUAL = "\n".join(PAGES.values())


def blocks(language, text=MANUAL):
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.partition("\n")[0])
def test_the_readmes_examples_show_real_output(block):
    tool("unearned"), tool("sha256sum")
    command, *lines = block.splitlines()
    printed = subprocess.run(
        command.removeprefix("$ "), shell=True, cwd=ROOT, capture_output=True, encoding="utf-8"
    ).stdout
    pattern = "".join(r"(.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines)
    assert re.fullmatch(pattern, printed), printed


@pytest.mark.parametrize("block", blocks("python"), ids=["probe", "run", "score"])
def test_the_python_examples(block):
    assert subprocess.run([sys.executable, "-c", block], cwd=ROOT).returncode == 0


def test_the_toml_examples():
    steps, audit, subject = blocks("toml")
    write("web/package.json", "{}")
    assert read_audit(write("steps.toml", steps))[0].plan.folder.endswith("web")
    assert list(read_audit(write("a.toml", audit))[0].accept) == ["all_skipped"]
    assert parse_subject(str(write("s.toml", subject)), BUILT_IN).name == "mytool"


def test_the_suites_page_is_in_step_with_the_registry():
    assert PAGES[suites_page.PAGE] == suites_page.page(), "run: python tests/suites_page.py"


def test_the_families_page_is_in_step():
    for family in map(built_in, CORE + REAL):
        scored = sum(case.scored for case in family.shapes()[0].cases)
        assert (
            f"| `{family.name}` | `{family.cases[0].input}` | {scored} | {family.claim} |" in MANUAL
        )


def test_every_option_is_documented():
    helps = "".join(
        cli(*command, "--help").stdout
        for command in ([], ["score"], ["probe"], ["replay"], ["audit"], ["fetch"])
    )
    options = set(re.findall(r"--[a-z][a-z-]+[a-z]\b(?!-)", helps)) - {"--help", "--version"}
    assert options >= {"--strict", "--sample", "--update-baseline"}
    assert {option for option in options if option not in MANUAL} == set()


def test_every_json_key_is_documented():
    score, run = (
        cli_json("score", "--subject", VACUOUS),
        cli_json("--run", "--select", "uax29-word-*"),
    )
    outcome = run["outcomes"][0]
    probe, plan = (probed(repository(), CARELESS, *options) for options in ([], ["--plan"]))
    records = [
        score,
        score["cases"][0],
        probe,
        probe["cases"][0],
        probe["defects"][0],
        probe["observed"],
        plan,
        run,
        run["suites"][0],
        outcome,
        outcome["measurements"][0],
        outcome["artifacts"][0],
    ]
    assert {
        key
        for record in records
        for key in record
        if f"`{key}`" not in PAGES[ROOT / "docs/formats.md"]
    } == set()


def test_every_link_leads_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            page = (path.parent / target).resolve() if target else path
            assert page.exists()
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in PAGES[page].lower()


@pytest.mark.tools
def test_the_citation_is_valid_and_of_this_release():
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\nversion: {VERSION}\n" in citation
    assert f"\n## {VERSION}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    module("cffconvert").Citation(citation).validate()
