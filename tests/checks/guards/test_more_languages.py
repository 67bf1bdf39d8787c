"""Audits of Ruby, PHP and Java with their real tools, and of Dockerfiles and Terraform files."""

import json

import pytest
from mapping import guarded, levels, reasons
from probing import on_path, repository
from support import cli_json, tool

from unearned.checks.jobs.traces import skipped_tests

pytestmark = pytest.mark.usefixtures("sandbox")


def audited(files, *steps):
    job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v4"}]}
    job["steps"] += ({"run": step} for step in steps)
    text = json.dumps({"on": "pull_request", "jobs": {"ci": job}}, indent=1)
    files = {**files, ".github/workflows/ci.yml": text}
    return cli_json("audit", cwd=repository(files, committed=True))


def verdicts(report):
    return [check["cause"] or check["status"] for check in report["checks"]]


RAKEFILE = """\
require "rspec/core/rake_task"
require "rubocop/rake_task"
RSpec::Core::RakeTask.new
RuboCop::RakeTask.new { |task| task.options = %w[--only Lint/UselessAssignment --fail-level E] }
task default: %i[spec rubocop]
"""
SPEC = 'RSpec.describe "a" do\n  it "b" do\n    expect(1).to eq 1\n  end\nend\n'


@pytest.mark.tools
def test_each_tool_of_rakes_default_task_answers_for_itself():
    tool("rake"), tool("rspec"), tool("rubocop")
    files = {"Rakefile": RAKEFILE, "spec/a_spec.rb": SPEC, "spec/b_specs.rb": SPEC}
    report = audited(files, "rake")
    assert verdicts(report) == ["only-warns"]
    assert "Drop rubocop's `--fail-level`" in json.dumps(report["checks"])
    assert guarded(report, "test") == {"spec/a_spec.rb"}
    assert levels(report, "test") == {"spec/b_specs.rb": "finding"}


PHP_TEST = """\
<?php

namespace A;

class ATest extends \\PHPUnit\\Framework\\TestCase
{
    public function testIt(): void
    {
        $this->assertTrue(true);
    }

    public function testWithADatabase(): void
    {
        if (!getenv("DATABASE")) {
            $this->markTestSkipped();
        }
    }
}
"""


@pytest.mark.tools
def test_composers_scripts_and_the_syntax_check():
    tool("composer"), tool("phpunit"), tool("phpcs")
    scripts = {
        "test": ["@style", "phpunit tests"],
        "style": "phpcs --standard=PSR12 tests src/a.php",
    }
    files = {"composer.json": json.dumps({"scripts": scripts}), "tests/ATest.php": PHP_TEST}
    files |= dict.fromkeys(("src/a.php", "src/b.php"), "<?php\n\necho 1;\n")
    report = audited(files, "composer -n test", "php -l src/a.php")
    assert verdicts(report) == ["earned", "earned"]
    assert "defect:syntax_error:php" in [case["name"] for case in report["checks"][1]["cases"]]
    assert levels(report) == {"tests/ATest.php": "finding", "src/b.php": "finding"}
    assert "no check runs testWithADatabase" in reasons(report)["tests/ATest.php"]


POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>a</groupId><artifactId>a</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
  </properties>
  <dependencies><dependency>
    <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
  </dependency></dependencies>
</project>
"""
JAVA_TEST = "import org.junit.Test;\n\npublic class ATest {\n  @Test\n  public void it() {}\n}\n"


@pytest.mark.tools
def test_maven_runs_the_tests():
    tool("mvn")
    files = {"pom.xml": POM, "src/test/java/ATest.java": JAVA_TEST}
    files[".mvn/jvm.config"] = "-XX:TieredStopAtLevel=1"  # it starts sooner
    report = audited(files, "mvn -B -o -DforkCount=0 -Dmaven.repo.local=/usr/share/maven-repo test")
    assert (verdicts(report), report["exit_code"]) == (["earned"], 0)
    assert guarded(report, "test") == {"src/test/java/ATest.java"}


@pytest.mark.parametrize(
    ("step", "name", "mistake"),
    [
        ("hadolint Dockerfile.dev", "Dockerfile.dev", "^MAINTAINER"),
        ("terraform validate", "main.tf", "= var.nil"),
        ("tflint", "main.tf", "^variable"),
    ],
)
def test_a_checker_of_data_gets_its_own_defect(monkeypatch, step, name, mistake):
    """The stand-in minds one mistake, which it only tells of."""
    on_path(monkeypatch, step.split()[0], f"grep -H '{mistake}' {name}; exit 0")
    assert verdicts(audited({name: "# a\n"}, step)) == ["only-warns"]


@pytest.mark.parametrize(
    "output",
    [
        "6 runs, 3 assertions, 0 failures, 0 errors, 2 skips",
        "4 tests, 0 assertions, 0 failures, 0 errors, 0 pendings, 2 omissions, 0 notifications",
        "Tests: 5, Assertions: 3, Skipped: 2.",
        "Tests run: 3, Skipped: 2, Time elapsed: 1 s\nTests run: 3, Skipped: 2",
    ],
)
def test_the_count_of_skipped_tests(output):
    assert skipped_tests(output.split("\n")) == 2
