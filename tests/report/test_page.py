"""The page of `--html`, in a real browser."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from mapping import CODE, RUFF
from probing import git, repository
from support import EXAMPLES, cli, tool

from unearned.checks.audit.result import AuditReport
from unearned.checks.model.duties import Duty
from unearned.checks.model.guards import LEVELS, Entry, GuardMap, MappedCheck
from unearned.checks.model.verdicts import Verdict
from unearned.report.checks.map_view import map_blocks
from unearned.report.writers import WRITERS, Result

pytestmark = pytest.mark.tools
QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
QUIET += "--disable-component-update --disable-sync --no-proxy-server --window-size=1280,900"


@pytest.fixture
def browser(tmp_path, monkeypatch):
    """Opens a file, and gives what a script says of it."""
    monkeypatch.setenv("TMPDIR", "/tmp")  # the path of its socket must be short
    flags = [*QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    argv = [tool("chromedriver"), "--port=0"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as driver:
        ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
        address = f"http://127.0.0.1:{next(filter(None, ports))[1]}/session"

        def ask(path, body, method="POST"):
            request = Request(address + path, json.dumps(body).encode(), method=method)
            with build_opener(ProxyHandler({})).open(request, timeout=120) as answer:
                return json.load(answer)["value"]

        def look(file, script):
            ask(f"/{session}/url", {"url": Path(file).absolute().as_uri()})
            return ask(f"/{session}/execute/sync", {"script": ALL + script, "args": []})

        try:
            wanted = {"goog:chromeOptions": {"binary": tool("chromium"), "args": flags}}
            session = ask("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            yield look
            ask(f"/{session}", {}, "DELETE")
        finally:
            driver.terminate()


ALL = "const all = (selector) => [...document.querySelectorAll(selector)];"


def test_names_stay_text_and_nothing_is_loaded(browser, sandbox):
    names = ['"><img src=x onerror=alert(1)>.py', "a&amp;\u202eb.py"]
    files = {f"src/<script>/{name}": CODE for name in names}
    repo = repository({**RUFF, **files, "src/a.py": CODE}, committed=True)
    done = cli("map", "--in", repo, "--step", "ruff check src/a.py # </pre>", "--html", "a.html")
    assert done.returncode == 1
    shown, boxes, active, loaded, text = browser(
        "a.html",
        """return [
            all(".box .finding").map((each) => each.innerText),
            all(".box > h4").map((each) => each.textContent),
            all("script, img, link, iframe, a, [onerror]").length,
            performance.getEntriesByType("resource").length,
            document.body.innerText]""",
    )
    assert shown == [names[0], "a&amp;<U+202E>b.py"]
    assert (boxes, active, loaded) == (["src/ 1 of 3", "<script>/ 0 of 2"], 0, 0)
    assert "lint: 1 of 3 files checked" in text
    assert "replay 'ruff check src/a.py # </pre>'" in text


def test_an_audits_page_says_each_thing_once(browser, sandbox):
    shutil.copytree(EXAMPLES / "tiny-repo", "repo")
    git("repo", "init", "-q")
    git("repo", "add", "-A")
    assert cli("audit", "--html", "../a.html", cwd="repo").returncode == 1
    text = browser("a.html", "return document.body.innerText")
    facts = (
        "began to fail",
        "set -o pipefail",
        "`Install`",
        "`Publish`",
        "of 1 file run",
        "replay",
    )
    assert [text.count(fact) for fact in facts] == [1] * len(facts)


def test_it_reads_at_5000_files_and_without_colour(browser):
    verdicts = [*list(LEVELS) * 10, *[Verdict.EARNED] * 4940]
    entries = [
        Entry(f"src/p{at % 20}/m{at % 100}/file_{at}.py", Duty.LINT, verdict, "Why.", "Lint", ":")
        for at, verdict in enumerate(verdicts)
    ]
    found = GuardMap(".", entries, [MappedCheck("Lint", None, {}, 1, None)])
    with open("a.html", "w") as stream:
        WRITERS["html"](Result("map", AuditReport(".", (), map=found), map_blocks), stream)
    count, signs, overflows, height, outside, findings = browser(
        "a.html",
        """const within = (inner, outer) => inner.left >= outer.left && inner.right <= outer.right
            && inner.top >= outer.top && inner.bottom <= outer.bottom;
        const place = (element) => element.getBoundingClientRect();
        return [
            all(".box .file").length,
            all(".legend .file").map((each) => getComputedStyle(each, "::before").content),
            document.documentElement.scrollWidth > innerWidth,
            place(all("#lint")[0]).height,
            all(".box .file, .box .box").filter(
                (each) => !within(place(each), place(each.parentElement.closest(".box")))).length,
            all(".box .finding").filter((each) => each.scrollWidth <= each.offsetWidth).length]""",
    )
    assert (count, len(set(signs)), overflows, outside) == (5000, len(LEVELS), False, 0)
    assert findings == 10  # each with its whole name in sight
    assert height < 5 * 900
