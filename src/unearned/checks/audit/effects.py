"""The commands that a probe must not repeat. In doubt, a command is taken for one of them."""

import re

from unearned.system.shell.commands import Command, words_of_name
from unearned.system.shell.interpreters import is_interpreter

INSTALLS, PUBLISHES, CONNECTS = "installs", "deploys or publishes", "reaches the network"
_ALWAYS = ""  # in place of subcommands: whatever it is asked to do

# Programs, and the subcommands with which they have the effect.
_EFFECTS = {
    INSTALLS: {
        "pip gem bundle composer luarocks": "install update download wheel require",
        "npm pnpm yarn bun": "install i ci add update dlx install-test it install-ci-test cit",
        "apt apt-get apk dnf yum zypper brew snap choco": "install add update upgrade bundle",
        "conda mamba micromamba": "install create update",
        "uv poetry pdm pipenv rye pixi": "install sync add lock update tool",
        "uv hatch pixi": "run test fmt build",
        "cargo rustup": "install binstall fetch update add",
        "go": "install get download tidy vendor",
        "mvn mvnw dotnet cmake meson ninja playwright cypress": "install --install restore",
        "uvx pipx bunx tox nox prek corepack pacman cpanm sudo cibuildwheel": _ALWAYS,
    },
    PUBLISHES: {
        "npm pnpm yarn bun cargo poetry uv hatch flit pdm lerna changeset": "publish",
        "git gem dotnet": "push",
        "twine": "upload",
        "mvn mvnw gradle gradlew mkdocs": "deploy publish release gh-deploy",
        "helm": "install upgrade push rollback uninstall",
        "terraform tofu pulumi cdk": "apply destroy up deploy import",
        "semantic-release goreleaser vercel netlify wrangler flyctl heroku firebase serverless "
        "ansible-playbook gh-pages": _ALWAYS,
    },
    CONNECTS: {
        "git": "clone fetch pull ls-remote submodule lfs",
        "npm pnpm yarn cargo bundle composer": "audit outdated view deny",
        "helm terraform tofu": "init plan repo dependency dep test",
        "curl wget ssh scp sftp rsync ftp nc gh glab aws gcloud gsutil az kubectl docker podman "
        "docker-compose codecov codecovcli coveralls sonar-scanner snyk trivy grype pip-audit "
        "pip_audit safety govulncheck osv-scanner lychee linkchecker linkcheck "
        "markdown-link-check": _ALWAYS,
    },
}
_BY_PROGRAM = {
    effect: [(programs.split(), subcommands.split()) for programs, subcommands in table.items()]
    for effect, table in _EFFECTS.items()
}
# In the name of a script, a target or a step.
_TELLING_WORDS = {
    INSTALLS: {"install", "bootstrap"},
    PUBLISHES: {"deploy", "publish", "upload", "push"},
    CONNECTS: {"download", "linkcheck"},
}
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


def effect_in_name(name: str) -> str | None:
    words = words_of_name(name)
    if words[:1] == ["release"]:  # elsewhere it is a kind of build, as in "test in release mode"
        return PUBLISHES
    return next((effect for effect, own in _TELLING_WORDS.items() if own & set(words)), None)


def changes_home(script: str) -> bool:
    """A runner's home folder is thrown away after the job. Its user's is not."""
    return bool(_CHANGES_HOME.search(script))


def network_library_in(source: str) -> str | None:
    match = _NETWORK_LIBRARY.search(source)
    return next(filter(None, match.groups())) if match else None


def _effect_of_program(name: str, rest: tuple[str, ...]) -> tuple[str, str] | None:
    if name == "uv" and "--no-sync" in rest:
        return None
    if name == "go" and rest[:1] == ("run",) and any("@" in word for word in rest):
        return INSTALLS, "go run, with a version"
    if is_interpreter(name) and rest[:2] == ("-m", "build"):
        return INSTALLS, "python -m build"
    if name == "yarn" and all(word.startswith("-") and word != "--version" for word in rest):
        return INSTALLS, "yarn"
    for effect, rules in _BY_PROGRAM.items():
        for programs, subcommands in rules:
            if name in programs and not subcommands:
                return effect, name
            if name in programs:
                # What follows `run` or `exec` is a script or a program, with words of its own.
                for word in rest:
                    if word in subcommands:
                        return effect, f"go mod {word}" if rest[0] == "mod" else f"{name} {word}"
                    if word in ("run", "exec", "--"):
                        break
    return None


def _effect_of_unknown_program(command: Command) -> tuple[str, str] | None:
    """By its subcommand, as in `$PIP install`, `mix hex.publish` or `gradle publishPlugin`."""
    for word in command.words[1:3]:
        verb = re.fullmatch(r"(?:\w+[.:])?([a-z]+)(?:[A-Z]\w*|:\w+)?", word)
        if verb and (effect := effect_in_name(verb[1])) and verb[1] != "release":
            return effect, f"{command.names[0]} {word}"
    return None


def effect_of(command: Command) -> tuple[str, str] | None:
    """What it does that a probe must not repeat, and the words that show it."""
    for position, (word, name) in enumerate(zip(command.words, command.names, strict=True)):
        if _ADDRESS.match(word):
            return CONNECTS, word
        # A program may be given a path such as tests/docker.
        is_operand = position > 0 and "/" in word and "bin/" not in word
        program = re.sub(r"(?<=^pip)[\d.]+$", "", name)
        if not is_operand and (found := _effect_of_program(program, command.words[position + 1 :])):
            return found
    return _effect_of_unknown_program(command)
