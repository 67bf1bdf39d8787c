"""Installed outside the checkout, as users get it."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import PYTHON, ROOT, tool

pytestmark = pytest.mark.tools


@pytest.fixture
def clone(tmp_path):
    junk = shutil.ignore_patterns(
        ".git", ".venv*", ".*cache", "__pycache__", "*.egg-info", "build", "dist"
    )
    return shutil.copytree(ROOT, tmp_path / "clone", ignore=junk)


def shell(line, **options):
    plain = [
        entry
        for entry in os.environ["PATH"].split(os.pathsep)
        if not Path(entry, "unearned").exists()
    ]
    base = str(Path(os.path.realpath(sys.executable)).parent)
    environment = {**os.environ, "PATH": os.pathsep.join([base, *plain])}
    return subprocess.run(
        ["bash", "-c", line], capture_output=True, text=True, env=environment, **options
    )


def assert_works_from(requirement, clone):
    shutil.copy(clone / "examples/vacuous_checker.py", ".")
    pip = f"{PYTHON} -m pip --python env/bin/python install -q"
    assert shell(f"python3 -m venv --without-pip env && {pip} '{requirement}'").returncode == 0
    shutil.rmtree(clone)
    assert "2 of 42 external suites run" in shell("env/bin/unearned --run").stdout
    scored = shell("env/bin/unearned score --subject 'python3 vacuous_checker.py'")
    assert (scored.returncode, "2/8 = 25.0%" in scored.stdout) == (1, True)
    # The command that the terminal shows works as pasted, though the virtualenv is not active.
    pasted = scored.stdout.partition("To reproduce it:\n")[2].partition("\n\n")[0]
    assert shell(pasted).stdout == "safe: no deadlock among 0 nodes\n"


def test_from_a_built_wheel(clone, small_library):
    subprocess.run(
        [sys.executable, "-m", "build", "-o", "dist", clone], check=True, capture_output=True
    )
    (wheel,) = Path("dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "unearned/py.typed" in archive.namelist()
        metadata = archive.read(
            next(name for name in archive.namelist() if name.endswith("/METADATA"))
        ).decode()
    assert all("extra ==" in line for line in re.findall("Requires-Dist:.*", metadata))
    assert_works_from(wheel, clone)
    assert shell("env/bin/unearned selftest").returncode == 0


def test_from_a_git_url(clone, small_library):
    tool("git")
    identity = "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false"
    assert (
        shell(f"git init -q && git add . && git {identity} commit -qm all", cwd=clone).returncode
        == 0
    )
    assert_works_from(f"git+{clone.as_uri()}", clone)


def test_the_readmes_first_screen(clone):
    readme = (clone / "README.md").read_text(encoding="utf-8")
    install = re.search(r"```sh\n(.*?)```", readme, re.DOTALL)[1]
    offline = re.search(r"`(PYTHONPATH=.*?)`", readme)[1]
    (clone / "examples/tiny-repo/unearned.toml").unlink(missing_ok=True)
    done = shell(install + re.search(r"^\$ (.*)", readme, re.MULTILINE)[1], cwd=clone)
    from_a_file = (
        f"{offline} init examples/tiny-repo; {offline} audit examples/tiny-repo/unearned.toml"
    )
    for each in (done, shell(from_a_file, cwd=clone)):
        assert "2 checks: 1 cannot fail, 1 earned." in each.stdout
        assert each.returncode == 1
