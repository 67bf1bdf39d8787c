import json
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from unearned.system.threads import usable_cores

pytest.register_assert_rewrite("support")

import support  # noqa: E402
from layouts import lay_out  # noqa: E402


def pytest_xdist_auto_num_workers():
    return usable_cores() + 1  # many tests wait for a timeout or a slow subject


def pytest_runtest_setup(item):
    if item.get_closest_marker("tools"):
        support.need(find_spec("disarm"), "the `tools` extra")


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """An empty folder, no data and no network, whatever this machine has."""
    for name in list(os.environ):
        if name.startswith("UNEARNED_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("COLUMNS", "NO_COLOR", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("UNEARNED_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("UNEARNED_MIRROR", "http://127.0.0.1:1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))
    monkeypatch.setattr(tempfile, "tempdir", None)  # it remembers the folder
    monkeypatch.chdir(tmp_path)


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
