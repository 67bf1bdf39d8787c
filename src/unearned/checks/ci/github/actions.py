"""Whether an action is a check, and the step that does what a known one would."""

import re
from contextlib import suppress

from unearned.checks.ci.github.known_actions import KNOWN, RUNNERS, NoCommand, Use
from unearned.checks.ci.github.walk import Task
from unearned.checks.knowledge import purpose
from unearned.system.shell.commands import words_of_name

_PREPARES = (
    "setup|b?install(er)?|s?c?cache|artifacts?|toolchain|checkout|harden|login|auth|credentials"
    "|cachix|init|autobuild|metadata|matchers?|paths-filter|changed-files|download|token|disk"
    "|ssh-agent|dev-cmd|read|get|matrix|start"
)
_REPORTS = (
    r"publish|\w*release[rs]?|deploy\w*|upload|pages|push|commit|codecov|coveralls\w*|comments?"
    r"|notif\w+|slack|discord|telegram|mail|\w*label\w*|stale|lock|alls-green|pre-commit-ci|autofix"
    r"|attest\w*|dependabot|backport|create|add|close|issues?|assign|auto-?merge|approve|dispatch"
    r"|first-interaction|moderator|bump|tag|sign(ing)?|sigstore|sbom|submission|scorecard|preview"
    r"|badges?|sync|report(er)?|summary|test-results|bot|webhook|tweet|trigger|update"
)
_IS_NO_CHECK = re.compile(rf"\b({_PREPARES}|{_REPORTS})\b")
_IS_A_CHECK = re.compile(
    r"\b(\w*(lint(er)?|check(s|er)?|scan(ner)?)|test(s|er)?|verify|validat\w+|audit|analy[sz]\w+"
    r"|review|required?|enforcer?|ensure|conventional|fuzz\w*)\b"
)
# A name's first or last word says what it does to the rest, as in `setup-tflint`, `test-summary`.
_SERVES_A_CHECK = re.compile(
    r"^(setup|install|upload|download|publish)-(?!(.*-)?check(er)?$)"
    r"|\b(setup|install(er)?|matchers?|report(er)?|summary|test-results|comment)$"
)
_REPORTERS_THAT_FAIL = ("dorny/test-reporter", "artiomtr/jest-coverage-report-action")
_SWITCHES = ("fail-on-error", "fail_on_failure", "action_fail", "fail_below_min")
_SAYS_NOTHING = {"action", "actions", "github", "gh", "ghaction", "gha", "lite"}
# Without these, a script of github-script only talks to GitHub.
_MAY_JUDGE = re.compile(r"\b(setFailed|throw|exit\w*|exec|require|import|exportVariable)\b")
_ONLY_INSTALLS = re.compile(
    "(actions|astral-sh|oven-sh|denoland|ruby)/setup-[a-z]+|pnpm/action-setup|swatinem/rust-cache"
    "|dtolnay/rust-toolchain|step-security/harden-runner"
)
# These choose the tool's version, how it reports or how long it may try, and not what it accepts.
_HAS_NO_BEARING = re.compile(
    r"([\w-]*(version|version-file|token|cache[\w-]*|checksum|format|output[\w-]*|reporter|summary"
    r"|logs|level|color|matchers?|_seconds)|annotat\w+|install-(mode|go)|verify|use_pyproject"
    r"|jupyter|(allow-)?prereleases?|debug|verbose|checkbox|filter_mode|tool_name|no-comments"
    r"|requirements-?files|timeout_minutes|max_attempts|retry_on\w*|warning_on_retry)=.*"
    r"|(only-new-issues|changed-files|use-cross)=false",
    re.DOTALL,
)
_ALWAYS_GREEN = "trap 'exit 0' EXIT # as the action does, by its `"
_READS_ITS_RESULT = re.compile(r"outputs\.(exit_|results)|lychee_exit_code|HADOLINT_RESULTS")


def _name_of(task: Task) -> str:
    """Its owner counts only where nothing else tells, as in `coverallsapp/github-action`."""
    owner, _, rest = task.action.partition("/")
    words = [word for word in words_of_name(rest) if word not in _SAYS_NOTHING]
    return "-".join(words or words_of_name(owner))


def _is_named_as_no_check(task: Task) -> bool:
    name = _name_of(task)
    if _IS_A_CHECK.search(name) and not _SERVES_A_CHECK.search(name):
        return False
    title = "" if task.name.lower() == task.action else task.name.lower()
    if purpose.names_a_chore(title):  # "Install the linter" is one, and "Install and test" is not
        title = "-".join(["setup", *re.split(" and |&", title)[1:]])
    is_titled_so = _IS_NO_CHECK.match(title) and not _IS_A_CHECK.search(title)
    return bool(_IS_NO_CHECK.search(name) or is_titled_so)


def _is_told_to_check(task: Task) -> bool:
    """As goreleaser is by `args: check`, or a reporter of tests that fails for a failed one."""
    switches = {"fail-on-error": "true"} if task.action in _REPORTERS_THAT_FAIL else {}
    is_on = any({**switches, **task.inputs}.get(name, "false") != "false" for name in _SWITCHES)
    if is_on and re.search("test|junit|coverage", _name_of(task)):
        return True
    commands = (task.inputs.get(name, "") for name in ("run", "command", "args", "arguments"))
    return any(map(purpose.runs_a_tool, commands))


def _is_in_doubt(use: Use) -> bool:
    """Only GitHub knows an input that has a bearing."""
    return any("${{" in use.task.inputs.get(name, "") for name in use.asked)


def is_passed_over(task: Task) -> bool:
    """It prepares the job, reports on it or acts for it, and checks nothing."""
    if task.action == "actions/github-script" and "script" in task.inputs:
        return not _MAY_JUDGE.search(task.inputs["script"]) or purpose.names_a_chore(task.name)
    if task.action not in KNOWN:
        return _is_named_as_no_check(task) and not _is_told_to_check(task)
    with suppress(NoCommand):
        script = KNOWN[task.action](use := Use(task)).script
        if task.action in RUNNERS:
            judges = (purpose.looks_like_a_check, purpose.looks_like_a_build)
            return not any(looks(task.name, script) for looks in judges) and not _is_in_doubt(use)
        asks_about_the_tool = not {"--version", "-V", "--help"}.isdisjoint(script.split())
        return asks_about_the_tool or not (script or _is_in_doubt(use))
    return False


def reports(task: Task) -> bool:
    if not is_passed_over(task):
        return False
    if task.action in KNOWN:
        return task.action not in RUNNERS and KNOWN[task.action](Use(task)).only_reports
    return bool(re.search(rf"\b({_REPORTS})\b(?!-artifact)", _name_of(task)))


def brings_no_files(task: Task) -> bool:
    """Into the workspace. An action that we do not know may."""
    is_a_checker = task.action in KNOWN and task.action not in RUNNERS
    return is_a_checker or bool(_ONLY_INSTALLS.fullmatch(task.action))


def input_that_keeps_it_green(script: str) -> str:
    """If that is the command of an action which is set never to fail."""
    is_so = script.startswith(_ALWAYS_GREEN)
    return script.removeprefix(_ALWAYS_GREEN).partition("`")[0] if is_so else ""


def as_command(task: Task) -> Task:
    if task.action not in KNOWN:
        raise NoCommand(
            f"it uses {task.uses.partition('@')[0]}, an action that only GitHub can run. If that "
            "wraps a command, give the command to `unearned probe`"
        )
    call = KNOWN[task.action](use := Use(task))
    script = call.script
    if not script:
        raise NoCommand("whether it checks anything depends on inputs that are not known here")
    for name in sorted(task.inputs.keys() - use.asked):
        if not _HAS_NO_BEARING.fullmatch(f"{name}={task.inputs[name]}"):
            raise NoCommand(
                f"it is not known what its input `{name}` does to the command. Give that command "
                "to `unearned probe`"
            )
    if call.passes_by:
        if _READS_ITS_RESULT.search(use.file_text):
            raise NoCommand(
                f"by its input `{call.passes_by}` it leaves the verdict to a later step, which "
                "reads what only the action itself writes"
            )
        # `|| true` would earn the advice to remove it, from a workflow that does not have it.
        script = f"{_ALWAYS_GREEN}{call.passes_by}`\n{script}"
    return task._replace(
        script=script,
        folder=call.folder or ".",
        shell=call.shell,
        # The action itself may want a token, and its command does not.
        unknowns=task.unknowns if _is_in_doubt(use) or task.action in RUNNERS else (),
    )
