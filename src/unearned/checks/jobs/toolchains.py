"""Gives a job the program that an action would install, and tells which version it got."""

import os
import re
import shlex
from collections.abc import Callable, Mapping
from typing import NamedTuple

from unearned.checks.ci.github.installers import Wanted
from unearned.checks.isolation.sandbox.workspace import SetUp
from unearned.checks.jobs.plan import versions

# Runs a script in the job, with or without the network.
ScriptRunner = Callable[[str, bool], SetUp]
# A hosted runner has these from the start.
OF_A_RUNNER = ("pipx", "yarn")
_TITLES = {"python": "Python", "node": "Node", "go": "Go", "java": "Java", "ruby": "Ruby"}
_TITLES |= {"php": "PHP", "cargo": "Rust"}
# The checkers that are a part of each, by the first word of their names in the table of tools.
_PARTS = {"python": {"unittest", "compileall"}, "go": {"go", "gofmt"}}
_ON_THE_PATH = 'echo {0} >>"$GITHUB_PATH"; PATH={0}:$PATH'
_DATES = ("UV_EXCLUDE_NEWER", "PIP_UPLOADED_PRIOR_TO", "npm_config_before")
DATING_PIP = '[ -z "$PIP_UPLOADED_PRIOR_TO" ] || {} -m pip install -q "pip>=26"'  # or it is ignored
_BY_PIP = f"""\
python3 -m venv {{own}}
{DATING_PIP.format("{own}/bin/python")}
{{own}}/bin/pip install -q {{package}}
mkdir -p {{tools}}/bin
ln -sf {{own}}/bin/{{program}}* {{tools}}/bin"""
_BY_RUSTUP = """\
rustup toolchain list | grep -q ^{0}[.-]
export RUSTUP_TOOLCHAIN={0}; echo RUSTUP_TOOLCHAIN={0} >>"$GITHUB_ENV\""""


class Provided(NamedTuple):
    wanted: Wanted
    version: str  # that the job has. Empty if it has none
    is_fit: bool
    job_files: Mapping[str, str] = {}  # what it wrote to GITHUB_PATH and the like
    is_installed: bool = False

    @property
    def told(self) -> str:
        """It follows "It"."""
        title = _TITLES.get(self.wanted.program, self.wanted.program)
        if self.is_fit:
            return f"ran with {title} {self.version}"
        return f"asks for {title} {self.wanted.version}, and ran with {self.version}"

    def has_part(self, tool: str) -> bool:
        return tool.split()[0] in _PARTS.get(self.wanted.program, {self.wanted.program})


def dating_variables(day: str) -> dict[str, str]:
    return dict.fromkeys(_DATES, f"{day}T00:00:00Z") if day else {}


def _requirement(package: str, version: str) -> str:
    if re.fullmatch(r"[\d.]+(\.x)?", version):
        return f"{package}=={version.removesuffix('.x')}.*"
    return package + version if version.startswith(tuple("<>~!")) else package


def _with_python(version: str, tools: str) -> str:
    folder, other = f"{tools}/python-{version}", versions.installed_beside("python", version)
    making = [other, "-m", "venv"] if other else ["uv", "venv", "-q", "--seed", "--python", version]
    return f"{shlex.join([*making, folder])}\n{_ON_THE_PATH.format(shlex.quote(f'{folder}/bin'))}"


def _installing(wanted: Wanted, tools: str, is_online: bool) -> str:
    """A script, if there is a way to get it."""
    program, version = wanted
    way, package = versions.package_of(program)
    if program == "cargo":
        return _BY_RUSTUP.format(shlex.quote(version))
    if program == "python":  # another has none of the user's packages, so it needs the network
        return _with_python(version, tools) if is_online else ""
    if other := versions.installed_beside(program, version):
        return _ON_THE_PATH.format(shlex.quote(os.path.dirname(other)))
    if is_online and way == versions.PIP:
        words = {
            "own": f"{tools}/{package}",
            "package": _requirement(package, version),
            "tools": tools,
        }
        return _BY_PIP.format(program=program, **{k: shlex.quote(v) for k, v in words.items()})
    if is_online and way == versions.NPM:
        options = ["--force", "--prefix", tools, f"{package}@{version or 'latest'}"]
        return f"{way} {shlex.join(options)}"
    return ""


def _version_shown(done: SetUp) -> str:
    answer = done.run.attempt.output.rpartition("the version:")[2]
    return versions.version_in(answer) if done.run.passed else ""


def provide(wanted: Wanted, tools: str, is_online: bool, run: ScriptRunner) -> Provided:
    """`tools` is a folder of the job's own, whose `bin` is on its `PATH`."""
    question = f"echo the version:; {versions.question_to(wanted.program)}"
    own = _version_shown(run(question, False))
    is_a_channel = wanted.version.startswith(("beta", "nightly"))
    if own and versions.is_fit(wanted.version, own) and not is_a_channel:
        return Provided(wanted, own, True)
    if script := _installing(wanted, tools, is_online):
        done = run(f"{script}\nhash -r; {question}", is_online)
        if version := _version_shown(done):
            return Provided(wanted, version, True, done.job_files, is_installed=True)
    return Provided(wanted, own, False)
