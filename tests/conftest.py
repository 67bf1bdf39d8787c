import json
import os
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from unearned.checks.score import scorer
from unearned.checks.score.overlap import SoloRun
from unearned.system.threads import usable_cores

pytest.register_assert_rewrite("support")

import probing  # noqa: E402
import support  # noqa: E402
from layouts import lay_out  # noqa: E402

IN_MEMORY = "/dev/shm"
NEED_THE_SANDBOX = tuple(
    f"tests/checks/{folder}" for folder in ("accidents", "audit", "guards", "isolation")
)


def pytest_configure():
    """The tests make and remove small files by the thousand, which is far quicker in memory."""
    if os.access(IN_MEMORY, os.W_OK):
        disk = os.statvfs(IN_MEMORY)
        if disk.f_bavail * disk.f_frsize > 2 << 30 and not disk.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", IN_MEMORY)


def pytest_xdist_auto_num_workers():
    return usable_cores() + 2  # many tests wait for a timeout or a slow subject


def pytest_runtest_setup(item):
    if item.nodeid.startswith(NEED_THE_SANDBOX):
        support.need(_allows_a_sandbox(), "a machine that allows the sandbox")
    if item.get_closest_marker("tools"):
        support.need(find_spec("disarm"), "the `tools` extra")


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """An empty folder, no data and no network, whatever this machine has."""
    for name in list(os.environ):
        if name.startswith(("UNEARNED_", "GITHUB_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("COLUMNS", "NO_COLOR", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("UNEARNED_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "share"))
    monkeypatch.setenv("UNEARNED_MIRROR", "http://127.0.0.1:1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))
    monkeypatch.setattr(tempfile, "tempdir", None)  # it remembers the folder
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sandbox(isolated, tmp_path, monkeypatch):
    """With a home folder of the test's own."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    support.need(_allows_a_sandbox(), "a machine that allows the sandbox")
    return tmp_path / "home"


@cache
def _allows_a_sandbox():
    with tempfile.TemporaryDirectory() as folder:
        return "no sandbox" not in support.cli("replay", "true", "--in", folder).stderr


@pytest.fixture
def no_sandbox(isolated, monkeypatch):
    """For steps that count their runs, or otherwise tell the test through a real file."""
    monkeypatch.setattr(probing, "WAY", ["--no-sandbox"])


@pytest.fixture(params=["sandbox", "copy"])
def way(request, isolated):
    """Each way to keep a step from the checkout."""
    if request.param == "copy":
        request.getfixturevalue("no_sandbox")
    return request.param


@pytest.fixture
def overlapping(monkeypatch):
    """`score` lets runs overlap by their CPU time, so a small command's do on a slow machine."""
    monkeypatch.setattr(scorer, "run_alone", lambda _: SoloRun(length=600))


@pytest.fixture
def small_library(isolated, monkeypatch):
    """One package in place of the whole standard library, for `cpython-source`."""
    monkeypatch.setenv("UNEARNED_CPYTHON_SOURCE", str(Path(json.__file__).parent))


@pytest.fixture
def real_data(isolated, monkeypatch):
    monkeypatch.setenv("UNEARNED_DATA", str(support.real_data()))
    return support.real_data()


@pytest.fixture
def all_data(real_data, monkeypatch, tmp_path):
    """The real data where there is any, and made-up data for the rest."""
    lay_out()
    for folder in real_data.iterdir():
        if not (tmp_path / "data" / folder.name).exists():
            (tmp_path / "data" / folder.name).symlink_to(folder)
    monkeypatch.setenv("UNEARNED_DATA", str(tmp_path / "data"))
