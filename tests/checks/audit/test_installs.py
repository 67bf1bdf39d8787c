"""A job's own `pip install .` runs again with each defect, though only its first run is online."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from jobs import job, project, run, workflow
from mapping import TEST
from probing import git
from support import cli_json, module, tool, write

pytestmark = [pytest.mark.tools, pytest.mark.usefixtures("sandbox")]
BACKEND = """
import zipfile


def pack(folder, name, code, v=1):
    wheel, info = f"{name}-{v}-py3-none-any.whl", f"{name}-{v}.dist-info"
    with zipfile.ZipFile(f"{folder}/{wheel}", "w") as archive:
        archive.writestr(f"{name}.py", code)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {v}")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        archive.writestr(f"{info}/RECORD", "")
    return wheel


def build_wheel(folder, config_settings=None, metadata_directory=None):
    return pack(folder, "shop", open("src/shop.py").read())
"""
FILES = {
    "pyproject.toml": '[build-system]\nrequires = ["packer"]\nbuild-backend = "packer"\n',
    "src/shop.py": "def one():\n    return 1\n",
    "tests/test_a.py": "import shop\n" + TEST.replace("(1, 1)", "(shop.one(), 1)"),
    "unearned.toml": 'live = true\n[[check]]\nname = "Test"\ndefects = "sed -i s/1/2/ src/shop.py"',
}


@pytest.fixture
def index(monkeypatch):
    """On the loopback, with a build backend that no machine has."""
    backend = {}
    exec(BACKEND, backend)
    for name in ("packer", "extra"):
        Path("index", name).mkdir(parents=True)
        backend["pack"](f"index/{name}", name, BACKEND)
    handler = partial(SimpleHTTPRequestHandler, directory=Path("index").absolute())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}")
        yield backend["pack"]
        server.shutdown()


def test_a_build_that_needed_the_index_meets_the_defect_with_no_network(index):
    module("pip")
    install = run("python -m pip install -q --upgrade --target ~/site .", name="Install")
    test = run("PYTHONPATH=~/site python -m unittest discover -s tests", name="Test")
    report = cli_json("audit", "--online", cwd=project(workflow(a=job(install, test)), FILES))
    (check,) = report["checks"]
    assert (check["status"], [each["rejected"] for each in check["defects"]]) == ("earned", [True])


def test_a_check_that_installs_anew_in_each_run_as_nox_does(index):
    module("pip")
    anew = "export PYTHONPATH=$(mktemp -d); python -m pip install -q --target $PYTHONPATH extra ."
    test = run(f"{anew}; python -m unittest discover -s tests", name="Test")
    report = cli_json("audit", "--online", cwd=project(workflow(a=job(test)), FILES))
    assert [check["status"] for check in report["checks"]] == ["earned"]


@pytest.mark.parametrize(("committed", "status"), [("2021", "earned"), ("2023", "no_score")])
def test_a_check_that_a_new_release_broke_gets_the_packages_of_its_commit(
    index, monkeypatch, committed, status
):
    tool("uv")
    releases = {"2020": index("index/extra", "extra", "", 1)}
    releases["2022"] = index("index/extra", "extra", "raise ValueError('too new')", 2)
    link = '<a href="{1}" data-upload-time="{0}-01-01T00:00:00Z">{1}</a>'
    write("index/extra/index.html", "".join(link.format(*each) for each in releases.items()))
    install = run("uv pip install -q --python python3 --target ~/site extra", name="Install")
    test = run("PYTHONPATH=~/site python -m unittest discover -s tests", name="Test")
    repo = project(workflow(a=job(install, test)), {"tests/test_a.py": f"import extra\n{TEST}"})
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{committed}-06-01T12:00:00Z")
    git(repo, "commit", "-q", "--amend", "--no-edit")
    report = cli_json("audit", "--online", cwd=repo)
    assert [check["status"] for check in report["checks"]] == [status]
    notes = ["With today's packages, `Test` exited 1 (ValueError: too new)."]
    notes += ["So it asked for packages from before 2021-06-02."]
    assert report["jobs"][0]["notes"] == (notes if status == "earned" else [])
