"""The commands that a probe must not repeat. In doubt, a command is taken for one of them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from unearned.checks.knowledge.tools import tools_in
from unearned.system.shell.commands import Command, is_interpreter, words_of_name

INSTALLS, PUBLISHES, CONNECTS = "installs", "deploys or publishes", "reaches the network"
INSTALLS_AND_RUNS = "installs what it runs"
_ALWAYS = ""  # in place of subcommands: whatever it is asked to do

# Programs, and the subcommands with which they have the effect.
_EFFECTS = {
    INSTALLS: {
        "pip gem bundle composer luarocks": "install update download wheel require",
        "npm pnpm yarn bun": "install i ci clean-install ic install-clean add update",
        "apt apt-get apk dnf yum zypper brew snap choco": "install add update upgrade bundle",
        "conda mamba micromamba": "install create update",
        "uv poetry pdm pipenv rye pixi": "install sync add lock update",
        "cargo rustup": "install binstall fetch update add",
        "go": "install get download tidy vendor",
        "mvn mvnw dotnet cmake meson ninja playwright cypress": "install --install restore",
        "mvn mvnw tflint": "dependency:go-offline dependency:resolve --init",
        "corepack pacman cpanm": _ALWAYS,
    },
    INSTALLS_AND_RUNS: {
        "npm pnpm yarn bun": "dlx install-test it install-ci-test cit clean-install-test sit",
        "uv hatch pixi": "run test fmt build tool",
        "uvx pipx bunx tox nox prek sudo cibuildwheel": _ALWAYS,
    },
    PUBLISHES: {
        "npm pnpm yarn bun cargo poetry uv hatch flit pdm lerna changeset": "publish",
        "git gem dotnet docker podman": "push --push",
        "gh glab": "release create edit comment merge close delete upload workflow",
        "kubectl": "apply create delete rollout set",
        "aws gcloud gsutil az": "cp sync rsync deploy upload",
        "twine": "upload",
        "mvn mvnw gradle gradlew mkdocs": "deploy publish release gh-deploy",
        "helm": "install upgrade push rollback uninstall",
        "terraform tofu pulumi cdk": "apply destroy up deploy import",
        "cargo rake": "release",
        "npx": "np",  # by itself, that word is far likelier to be NumPy
        "release-it surge ghp-import": _ALWAYS,
        "semantic-release goreleaser vercel netlify wrangler flyctl heroku firebase serverless "
        "ansible-playbook gh-pages scp sftp codecov codecovcli coveralls php-coveralls": _ALWAYS,
    },
    CONNECTS: {
        "git": "clone fetch pull ls-remote submodule lfs",
        "npm pnpm yarn cargo bundle composer": "audit outdated view deny",
        "helm terraform tofu": "init plan repo dependency dep test",
        "curl wget ssh rsync ftp nc gh glab aws gcloud gsutil az kubectl docker podman "
        "docker-compose sonar-scanner snyk trivy grype pip-audit "
        "pip_audit safety govulncheck osv-scanner lychee linkchecker linkcheck "
        "markdown-link-check": _ALWAYS,
    },
}


def _by_program() -> dict[str, list[tuple[str, list[str]]]]:
    rules: dict[str, list[tuple[str, list[str]]]] = {}
    for kind, table in _EFFECTS.items():
        for programs, subcommands in table.items():
            for program in programs.split():
                rules.setdefault(program, []).append((kind, subcommands.split()))
    return rules


_BY_PROGRAM = _by_program()
# In the name of a script, a target or a step.
_TELLING_WORDS = {
    INSTALLS: {"install", "bootstrap"},
    PUBLISHES: {"deploy", "publish", "upload", "push"},
    CONNECTS: {"download", "linkcheck", "docker"},
}
_TAKES_TASKS = re.compile("[cg]?make|ninja|mvnw?|gradlew?|ant|rake|just|task")
_ONLY_CHECKS = ("goreleaser", "check")
_ADDRESS = re.compile(r"(\S+=)?(https?|ssh|s3|gs)://(?!localhost\b|127\.0\.0\.1\b)")
_CHANGES_HOME = re.compile(
    r"""(?:>|\b(?:rm|cp|mv|ln|tee|mkdir)\b[^;&|\n]{0,200}?\s)\s*"?(?:~|\$\{?HOME\b\}?)/"""
    r"|\bconfig (?:--global|set)\b"
)
_NETWORK_LIBRARY = re.compile(
    r"^[ \t]*(?:import|from) +(requests|httpx|urllib\.request|urllib3|aiohttp|boto3|paramiko)\b"
    r"""|(?:require\(|from )["'](?:node:)?(https?|axios|node-fetch|undici)["']"""
    r"|\b(fetch|urlopen)\(",
    re.MULTILINE,
)


class Effect(NamedTuple):
    kind: str  # completes "it"
    words: str  # that show it


def effect_in_name(name: str) -> str | None:
    words = words_of_name(name)
    # Elsewhere it is a kind of build, as in "test in release mode".
    if words[:1] == ["release"] and words[1:2] != ["build"]:
        return PUBLISHES
    return next((effect for effect, own in _TELLING_WORDS.items() if own & set(words)), None)


def changes_home(script: str) -> bool:
    """A runner's home folder is thrown away after the job. Its user's is not."""
    return bool(_CHANGES_HOME.search(script))


def network_library_in(source: str) -> str | None:
    match = _NETWORK_LIBRARY.search(source)
    return next(filter(None, match.groups())) if match else None


def _effects_of_program(name: str, rest: tuple[str, ...]) -> Iterator[Effect]:
    if (
        (name == "uv" and "--no-sync" in rest)
        or "--syntax-check" in rest
        or (name, *rest) == _ONLY_CHECKS
    ):
        return
    if name == "go" and rest[:1] == ("run",) and any("@" in word for word in rest):
        yield Effect(INSTALLS_AND_RUNS, "go run, with a version")
    if is_interpreter(name) and rest[:2] == ("-m", "build"):
        yield Effect(INSTALLS_AND_RUNS, "python -m build")
    if name == "yarn" and all(word.startswith("-") and word != "--version" for word in rest):
        yield Effect(INSTALLS, "yarn")
    for kind, subcommands in _BY_PROGRAM.get(name, ()):
        if not subcommands:
            yield Effect(kind, name)
        # What follows `run` or `exec` is a script or a program, with words of its own.
        for before, word in zip((name, *rest), rest, strict=False):
            if word in subcommands and before != "--profile":
                yield Effect(kind, f"go mod {word}" if rest[0] == "mod" else f"{name} {word}")
            if word in ("run", "exec", "--"):
                break


def _effects_of_unknown_program(command: Command) -> Iterator[Effect]:
    """By its subcommand, as in `$PIP install`, `mix hex.publish` or `gradle publishPlugin`."""
    for word in command.words[1:3]:
        verb = re.fullmatch(r"(?:[\w-]+[.:])?([a-z]+)(?:[A-Z]\w*|:\w+)?", word)
        if verb and (kind := effect_in_name(verb[1])) and verb[1] != "release":
            yield Effect(kind, f"{command.names[0]} {word}")


def _effects_of_words(command: Command) -> Iterator[Effect]:
    takes_only_files = bool(tools_in([command.words[:1]]))  # as pytest and mypy do
    for position, (word, name) in enumerate(zip(command.words, command.names, strict=True)):
        if _ADDRESS.match(word):
            yield Effect(CONNECTS, word)
        # A program may be given a path such as tests/docker.
        is_operand = position > 0 and "/" in word and "bin/" not in word
        if not is_operand and not (position and takes_only_files):
            program = re.sub(r"(?<=^pip)[\d.]+$", "", name)
            yield from _effects_of_program(program, command.words[position + 1 :])
    yield from _effects_of_unknown_program(command)


def _checks_as_well(command: Command) -> bool:
    """To a build tool, `install` is one task among others, and Maven's runs the tests first."""
    names = takewhile(lambda name: not name.startswith("install"), command.names)
    has_a_check = tools_in([command.words]) or {"test", "tests", "check", "lint"} & {*command.words}
    return any(map(_TAKES_TASKS.fullmatch, names)) and bool(has_a_check)


def effects_of(command: Command) -> Iterator[Effect]:
    for effect in _effects_of_words(command):
        is_more = effect.kind == INSTALLS and _checks_as_well(command)
        yield effect._replace(kind=INSTALLS_AND_RUNS) if is_more else effect


def only_installs(command: Command) -> bool:
    """Its other words, such as `tox` or `test`, then name what is installed."""
    return any(effect.kind == INSTALLS for effect in effects_of(command))
