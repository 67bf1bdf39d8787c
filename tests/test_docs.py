"""The README and the manual are true of the product."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import indent

import pytest
import suites_page
from probing import CARELESS, git, probed, repository
from support import EXAMPLES, ROOT, VACUOUS, cached, cli, cli_json, module, tool, write

from unearned.bench.subjects.spec import parse_subject
from unearned.bench.suites import BUILT_IN
from unearned.checks.audit.audit_file import read_audit
from unearned.checks.ci.github.known_actions import KNOWN
from unearned.checks.model import causes
from unearned.checks.model.cases import MUST_REJECT, SCORED_CATEGORIES
from unearned.checks.score.families import CORE, REAL, built_in
from unearned.system.yaml_subset import parse_yaml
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
def test_the_readmes_examples_show_real_output(block, sandbox, monkeypatch):
    tool("unearned"), tool("git")
    shutil.copytree(EXAMPLES, "clone/examples", ignore=shutil.ignore_patterns("unearned.toml"))
    git("clone", "init", "-q")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "dev")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "dev@example.invalid")
    commands = "\n".join(re.findall(r"(?m)^\$ (.*)", block))
    lines = [line for line in block.splitlines() if not line.startswith("$ ")]
    printed = subprocess.run(
        commands, shell=True, cwd="clone", capture_output=True, encoding="utf-8"
    ).stdout
    pattern = "".join(r"(.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines)
    assert re.fullmatch(pattern, printed), printed


@pytest.mark.parametrize("block", blocks("python"), ids=["probe", "run", "score"])
def test_the_python_examples(block):
    assert subprocess.run([sys.executable, "-c", block], cwd=ROOT).returncode == 0


def test_the_toml_examples():
    live, audit, accepting, subject, a_filter, of_a_gate = blocks("toml")
    assert len(read_audit(write("gate.toml", of_a_gate)).words["success"].accept) == 2
    assert list(read_audit(write("map.toml", live)).accept) == ["tools/legacy"]
    assert list(read_audit(write("live.toml", live)).words) == ["Test"]
    write("web/package.json", "{}")
    step, command = read_audit(write("a.toml", audit)).checks
    assert (step.plan.folder.endswith("web"), list(command.accept)) == (True, ["all_skipped"])
    assert list(read_audit(write("b.toml", accepting)).words["Lint"].accept) == ["only-warns"]
    assert parse_subject(str(write("s.toml", subject)), BUILT_IN).name == "mytool"
    assert a_filter in (EXAMPLES / "uconv_subject.toml").read_text()


@pytest.mark.tools
def test_the_examples_of_choosing_a_tool_are_real_output(real_data):
    table, miss = blocks("text", PAGES[ROOT / "docs/choosing.md"])
    subjects = ("--subject", f"stdlib@{cached('python3.11')}", "--subject", "disarm")
    assert table in cli("--run", "--use", "llm-input", *subjects).stdout
    assert miss in cli("--run", *subjects[2:], "--select", "popular-names", "--show", 1).stdout


@pytest.mark.tools
def test_actionlint_accepts_the_weekly_job_and_the_example():
    (recipe,) = blocks("yaml", PAGES[ROOT / "docs/live-audit.md"])
    example = EXAMPLES / "tiny-repo/.github/workflows/ci.yml"
    (since,) = blocks("yaml", PAGES[ROOT / "docs/since.md"])
    files = [write("a.yml", recipe), write("b.yml", since), example]
    assert subprocess.run([cached("actionlint"), *files]).returncode == 0


def test_the_weekly_job_writes_its_summary_and_the_file_that_it_uploads(sandbox):
    tool("unearned"), tool("make")
    (recipe,) = blocks("yaml", PAGES[ROOT / "docs/live-audit.md"])
    *_, audit, upload = parse_yaml(recipe, "the manual")["jobs"]["audit"]["steps"]
    makefile = "lint:\n\tpython3 -m py_compile a.py | tee lint.log\n"
    repository({"a.py": "a = 1\n", "Makefile": makefile, ".github/workflows/u.yml": recipe}, ".")
    # The job's own `pip install` is set-up for no check, so it does not run.
    assert [job["job"] for job in cli_json("audit", "--plan")["jobs"]] == [None]
    summary = write("summary", "")
    environment = {**os.environ, "GITHUB_STEP_SUMMARY": str(summary)}
    assert subprocess.run(["bash", "-ec", audit["run"]], env=environment).returncode == 1
    assert "| make lint | cannot fail |" in summary.read_text(encoding="utf-8")
    assert '"uri": "Makefile"' in Path(upload["with"]["sarif_file"]).read_text()


def test_the_worked_repair_earns_the_example(sandbox):
    shutil.copytree(EXAMPLES / "tiny-repo", ".", dirs_exist_ok=True)
    (repair,) = blocks("sh", PAGES[ROOT / "docs/findings.md"])
    workflow = Path(".github/workflows/ci.yml")
    piped = "python3 -m unittest 2>&1 | tee test.log\n"
    write(workflow, workflow.read_text().replace(piped, "|\n" + indent(repair, " " * 10)))
    report = cli("audit", "--accidents", "--fail-undecided")
    assert "Audited 2 of 2 checks: 2 earned." in report.words


def test_the_manual_is_short_and_the_four_uses_come_first():
    assert len(MANUAL.split()) <= 16_000
    opening = "\n".join(PAGES[ROOT / "README.md"].splitlines()[:45])
    for text in (opening, cli("--help").stdout.partition("commands:")[0]):
        for use in ("audit", "--list", "--run --select", "score --subject", "selftest"):
            assert f"unearned {use}" in text


def test_every_cause_has_a_section():
    verdicts = ("no-score", "undecided", "accepted")
    known = [each for each in vars(causes).values() if isinstance(each, causes.Cause)]
    for cause in (*known, *causes.OF_CATEGORY.values()):
        wanted = f"`{cause.id}`" if cause.id in verdicts else f"\n### {cause.id}\n"
        assert wanted in PAGES[ROOT / "docs/findings.md"]
    assert set(causes.OF_CATEGORY) == {*SCORED_CATEGORIES, MUST_REJECT}


def test_help_opens_with_the_commands_and_names_the_families():
    text = cli("--help").stdout
    assert text.index("commands:") < text.index("options:")
    words = re.findall(r"[\w-]+", cli("score", "--help").stdout)
    assert set(words) >= {*CORE, *REAL}


def test_the_suites_page_is_in_step_with_the_registry():
    assert PAGES[suites_page.PAGE] == suites_page.page(), "run: python tests/scripts/suites_page.py"


def test_the_families_page_is_in_step():
    for family in map(built_in, CORE + REAL):
        scored = sum(case.scored for case in family.shapes()[0].cases)
        assert (
            f"| `{family.name}` | `{family.cases[0].input}` | {scored} | {family.claim} |" in MANUAL
        )


def test_every_known_action_is_documented():
    page = PAGES[ROOT / "docs/live-audit.md"].lower()
    assert [name for name in KNOWN if name not in page] == []


def test_every_option_is_documented():
    helps = "".join(
        cli(*command, "--help").stdout
        for command in (
            [],
            ["score"],
            ["probe"],
            ["replay"],
            ["audit"],
            ["map"],
            ["init"],
            ["fetch"],
            ["selftest"],
        )
    )
    options = set(re.findall(r"--[a-z][a-z-]+[a-z]\b(?!-)", helps)) - {"--help", "--version"}
    assert options >= {"--strict", "--sample", "--update-baseline"}
    assert {option for option in options if option not in MANUAL} == set()


def test_every_json_key_is_documented(sandbox):
    score, run = (
        cli_json("score", "--subject", VACUOUS),
        cli_json("--run", "--select", "uax29-word-*"),
    )
    outcome = run["outcomes"][0]
    probe, plan = (probed(repository(), CARELESS, *options) for options in ([], ["--plan"]))
    job = (
        "lint:\n    runs-on: ubuntu-latest\n    steps: [uses: actions/checkout@v7, run: make lint]"
    )
    write("repo/.github/workflows/ci.yml", f"on: push\njobs:\n  {job}\n")
    write("repo/Makefile", "lint:\n\ttrue\n")
    audit, audit_plan = (cli_json("audit", *options, cwd="repo") for options in ([], ["--plan"]))
    write("repo/src/a.py", "a = 1\n")
    a_map = cli_json("map", "--step", "ruff check src/app.js --select F401 || true", cwd="repo")
    records = [
        a_map,
        a_map["unguarded"][0],
        a_map["mapped_checks"][0],
        a_map["duties"]["lint"],
        audit,
        audit["jobs"][0],
        audit["steps"][0],
        audit["not_audited"][0],
        audit_plan["jobs"][0],
        audit_plan["jobs"][0]["steps"][0],
        score,
        score["cases"][0],
        probe,
        probe["cases"][0],
        probe["defects"][0],
        probe["observed"],
        plan,
        run,
        run["suites"][0],
        run["decision"],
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
            assert not anchor or f"#-{anchor}\n" in PAGES[page].lower().replace(" ", "-")


@pytest.mark.tools
def test_the_citation_is_valid_and_of_this_release():
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\nversion: {VERSION}\n" in citation
    assert f"\n## {VERSION}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    module("cffconvert").Citation(citation).validate()


def test_the_sound_gate_is_one():
    (gate,) = blocks("yaml", PAGES[ROOT / "docs/findings.md"])
    checks = "".join(
        f"{name}:\n  runs-on: a\n  steps: [run: make {name}]\n"
        for name in ("changes", "lint", "test")
    )
    write(".github/workflows/ci.yml", "on: push\njobs:\n" + indent(checks + gate, "  "))
    plan = cli_json("audit", "--plan")
    assert [each["job"] for each in plan["workflow_logic"]["gates"]] == ["gate"]
