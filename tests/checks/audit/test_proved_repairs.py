"""A repair is in the patch only if all that shares its lines stays as healthy as it was."""

import subprocess
from pathlib import Path

import pytest
from jobs import CHECKOUT, job, project, run, workflow
from probing import git
from support import cli, cli_json, tool

pytestmark = pytest.mark.usefixtures("sandbox")
CI = ".github/workflows/ci.yml"
SCRIPT = {"src/x.sh": "#!/bin/sh\necho hi\n"}
LINT = run("bash -n src/x.sh", name="Lint")
PIPED = run("bash -n src/x.sh | tee /dev/null", name="Lint")


def repaired(text, files=()):
    """The repository with the patch applied, and the repairs that the report lists."""
    repo, patch = project(text, {**SCRIPT, **dict(files)}), Path("fix.patch").absolute()
    report = cli_json("audit", "--patch", patch, cwd=repo)
    assert report["exit_code"] == 1
    if patch.read_bytes():
        git(repo, "apply", patch)
    return repo, report["repairs"]


@pytest.mark.parametrize(
    ("machine", "head"),
    [
        ("${{ matrix.os }}", "strategy: {matrix: {os: [ubuntu-latest, windows-latest]}}"),
        ("ubuntu-latest", "container: alpine"),
    ],
)
def test_a_repair_that_a_leg_elsewhere_shares_is_only_advice(machine, head):
    repo, repairs = repaired(workflow(a=job(CHECKOUT, PIPED, head=head, machine=machine)))
    assert git(repo, "diff") == ""
    assert [(each["proved"], bool(each["why_not"])) for each in repairs] == [(False, True)]


def test_a_repair_of_one_target_leaves_the_others_green():
    make = tool("make")
    makefile = "lint:\n\tbash -n src/x.sh | tee /dev/null\ncount:\n\tgrep -r TODO src | wc -l\n"
    text = workflow(a=job(CHECKOUT, run("make lint"), run("make count")))
    repo, _ = repaired(text, {"Makefile": makefile})
    assert subprocess.run([make, "count"], cwd=repo).returncode == 0
    (repo / "src/x.sh").write_text("if")
    assert subprocess.run([make, "lint"], cwd=repo).returncode != 0


@pytest.mark.parametrize("name", ["all-green", "allgood"])
def test_a_gate_fails_before_its_other_steps_can_say_that_all_is_well(name):
    says = run('echo "passed=true" >> "$GITHUB_OUTPUT"', id="ok")
    repo, _ = repaired(workflow(a=job(CHECKOUT, LINT), **{name: job(says, head="needs: [a]")}))
    text = (repo / CI).read_text()
    assert "always()" in text
    assert text.index("exit 1") < text.index("passed=true")


def test_a_job_that_a_filter_may_skip_is_allowed_to():
    changes = job(
        "uses: dorny/paths-filter@v3\nid: f\nwith: {filters: \"sh: ['**.sh']\"}",
        head="outputs:\n  sh: ${{ steps.f.outputs.sh }}",
    )
    lint = job(CHECKOUT, LINT, head="needs: changes\nif: needs.changes.outputs.sh == 'true'")
    gate = job(
        "uses: re-actors/alls-green@release/v1\nwith:\n  jobs: ${{ toJSON(needs) }}",
        head="if: always()\nneeds: [changes]",
    )
    repo, _ = repaired(workflow(changes=changes, lint=lint, check=gate))
    text = (repo / CI).read_text()
    assert ("[changes, lint]" in text, "allowed-skips: lint" in text) == (True, True)


def test_a_patch_changes_the_ending_of_no_other_line():
    before = workflow(a=job(CHECKOUT, PIPED)).replace("\n", "\r\n", 1)
    repo, _ = repaired(before)
    after = (repo / CI).read_bytes().decode()
    assert ("pipefail" in after or "shell: bash" in after, after.count("\r\n")) == (True, 1)


def test_the_command_in_the_report_applies_the_patch_from_a_subfolder():
    repo = project(workflow(a=job(CHECKOUT, PIPED)), SCRIPT)
    report = cli_json("audit", "--patch", "fix.patch", cwd=repo / "src")
    assert report["apply"] in cli("audit", "--patch", "fix.patch", cwd=repo / "src").words
    subprocess.run(["sh", "-c", report["apply"]], cwd=repo / "src", check=True)
    assert git(repo, "diff", "--name-only") == f"{CI}\n"
