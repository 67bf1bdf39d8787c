"""The table of tools, and what asks it."""

import json

import pytest
from probing import repository

from unearned.checks.knowledge.purpose import looks_like_a_check, only_builds
from unearned.checks.knowledge.settings_files import parsed
from unearned.checks.knowledge.tools import TOOLS, all_tools_in, set_up_in
from unearned.checks.tasks.following import FollowedStep
from unearned.checks.tasks.repository import read_tasks
from unearned.system.shell.commands import commands_in

# For the rows whose name is not a whole command.
SAMPLES = {
    "sphinx": "sphinx-build -W docs out",
    "mkdocs": "mkdocs build --strict",
    "coverage report": "python -m coverage report -m --fail-under=90",
    "diff-cover": "diff-cover coverage.xml --fail-under 90",
    "gcovr": "gcovr --fail-under-line 90",
    "git diff": "git diff --quiet",
    "checkstyle": "mvn -B checkstyle:check",
    "spotless": "./gradlew :app:spotlessCheck",
    "sha256sum": "sha256sum -c SUMS",
}


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_each_row_is_a_check_whatever_its_step_is_named(tool):
    command = SAMPLES.get(tool.name, tool.name)
    assert tool in all_tools_in([command.split()])
    assert looks_like_a_check("", command)
    assert looks_like_a_check("Generate the report", command) == tool.checks


@pytest.mark.parametrize(
    "step",
    [
        "command -v shellcheck || apt-get install shellcheck",
        "pip uninstall -y mypy",
        "pre-commit install",
        "npm audit fix",
        "composer require --dev phpunit/phpunit",
        "mvn -B install -DskipTests",
        "./gradlew build -x test",
        "vendor/bin/phpcs --config-set colors 1",
        "coverage report",
        "git diff",
        "sha256sum dist/* > SUMS",
    ],
)
def test_to_name_a_checker_is_not_to_check(step):
    assert not looks_like_a_check("Set up", step)


@pytest.mark.parametrize(
    ("command", "tools"),
    [
        ("./mvnw install", ["mvn test"]),
        ("mvn -DskipTests=false package", ["mvn test"]),
        ("mvn package -D maven.test.skip=true", []),
        ("mvn verify spotless:check", ["mvn test", "spotless"]),
        ("mvn checkstyle:checkstyle", []),
        ("./gradlew :core:integrationTest checkstyleMain", ["gradle test", "checkstyle"]),
        ("./gradlew testClasses", []),
        ("bundle exec rake db:create spec", ["rspec"]),
        ("bundle exec rake --trace", ["rake"]),
        ("bundle exec rake standard", ["standardrb"]),
        ("bin/rails test:prepare", []),
        ("php tools/phpstan.phar analyse", ["phpstan"]),
        ("find . -name *.php -exec php -l {} ;", ["php -l"]),
        ("tofu -chdir=infra fmt -check", ["terraform fmt"]),
        ("docker build .", []),
        ("hatch run dev:pytest", ["pytest"]),
        ("pipx run tox==4.1", ["tox"]),
        ("pipx run nox[uv]", ["nox"]),
    ],
)
def test_the_tools_that_a_command_starts(command, tools):
    assert [tool.name for tool in all_tools_in([command.split()])] == tools


@pytest.mark.parametrize(
    ("step", "is_a_check"),
    [
        ("mvn -B clean install", True),
        ("sudo mvn install", True),
        ("./gradlew installDist check", True),
        ("make install test", True),
        ("make install", False),
        ("apt-get install make check", False),
        ("tflint --init", False),
        ("rake db:test:prepare", False),
    ],
)
def test_to_install_may_be_one_task_among_others(step, is_a_check):
    assert looks_like_a_check("", step) == is_a_check


RAKEFILE = """\
RSpec::Core::RakeTask.new(:unit) do |task|
  task.verbose = false
end
RuboCop::RakeTask.new
# task default: :ship
task :shell do
  sh "shellcheck", "bin/a"
  Rake::Task["rubocop"].invoke
end
task(:ship) { sh "git push" }
task :all => names
task default: %i[unit
                 shell]
"""
SCRIPTS = {"test": ["@lint", "@php vendor/bin/phpunit"], "lint": "phpcs", "ship": "git push"}
TASKS = {"Rakefile": RAKEFILE, "composer.json": json.dumps({"scripts": SCRIPTS})}


@pytest.mark.parametrize(
    ("step", "tools"),
    [
        ("bundle exec rake", {"rspec", "shellcheck", "rubocop"}),
        ("rake unit", {"rspec"}),
        ("rake all", {"rspec", "rubocop"}),
        ("rake ship", set()),
        ("gem install rake", set()),
        ("composer test", {"phpcs", "phpunit"}),
        ("composer run-script lint -- -q", {"phpcs"}),
        ("composer ship", set()),
        ("composer install", set()),
    ],
)
def test_the_tasks_of_rake_and_composer_are_followed(step, tools):
    root = str(repository(TASKS))
    followed = FollowedStep(root, root, step)
    commands = (each.words for script in followed.scripts for each in commands_in(script))
    assert {tool.name for tool in all_tools_in(commands) if tool.checks} == tools
    assert bool(followed.publishes) == ("ship" in step)


def test_composers_scripts_are_tasks_of_the_repository():
    root = str(repository(TASKS))
    steps = [each.step for each in read_tasks(root).candidates]
    assert steps == ["composer test", "composer run lint"]
    assert FollowedStep(root, root, steps[1]).tasks == {(f"{root}/composer.json", "lint"): "phpcs"}


def test_a_report_of_coverage_is_never_uploaded():
    assert FollowedStep(".", ".", "php vendor/bin/ocular code-coverage:upload a.xml").publishes


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("phpstan.neon.dist", "a:\n\tb:\n\t\t- c\n", {"a": {"b": ["c"]}}),
        ("pom.xml", '<a xmlns="x"><b c="d">e</b></a>', {"a": [{}, "", {"b": [{"c": "d"}, "e"]}]}),
        ("phpunit.xml.dist", "<a>", None),
    ],
)
def test_the_settings_of_php_and_java(name, text, settings):
    assert parsed(name, text) == settings


def test_docs_that_may_warn_are_only_built():
    assert only_builds("Docs", "sphinx-build docs out")
    assert not only_builds("Docs", "sphinx-build -W docs out")


@pytest.mark.parametrize(
    ("name", "text", "tools"),
    [
        ("pyproject.toml", "[tool.mypy]\n[tool.ruff]\nline-length = 99", ["mypy", "ruff"]),
        ("pyproject.toml", "[tool.ruff.format]", ["ruff format"]),
        ("pyproject.toml", "[tool.mypy", []),
        ("pyproject.toml", "tool = 1", []),
        ("ruff.toml", "[lint]\n[format]", ["ruff", "ruff format"]),
        ("setup.cfg", "[flake8]\n[metadata]", ["flake8"]),
        ("package.json", '{"prettier": "a", "devDependencies": {"xo": "1"}}', ["prettier"]),
        ("biome.json", '{"linter": {}, "formatter": {"enabled": false}}', ["biome lint"]),
        ("eslint.config.mjs", "", ["eslint"]),
        ("web/tsconfig.json", "{}", []),
    ],
)
def test_the_tools_that_a_repository_has_set_up(name, text, tools):
    found = set_up_in(str(repository({name: text})))
    assert [(tool.name, path) for tool, path in found] == [(tool, name) for tool in tools]
