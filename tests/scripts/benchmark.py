"""Speed and scale, as medians of ratios between runs made side by side. Not part of the test run.

    pip install '.[tools]'
    UNEARNED_DATA=/path/to/data python tests/scripts/benchmark.py [--pairs N] [OTHER]

OTHER is --scale, --probe, --audit, --map or --plan. It exits 1 if a target is missed. With
`--shared-machine`, where other work may slow it, it only says so. Memory is read from /proc, so it
needs Linux.
"""

import argparse
import compileall
import csv
import json
import os
import platform
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import unearned
from unearned.bench.artifacts.locate import place
from unearned.system.threads import usable_cores

BIN = Path(sys.executable).parent
UNEARNED, PEER = BIN / "unearned", BIN / "abstain-bench"
CHECKER = Path(__file__).resolve().parents[2] / "examples/vacuous_checker.py"
BITABUSE_ROWS = 325_580
DEPENDENCY_FILES = 10_000
IN_MEMORY = "/dev/shm"
STEP = "sleep 1; sh lint.sh"

FULL_RUN = """
import unearned

report = unearned.run("disarm", only_available=True, include_introspective=True)
assert {outcome.status for outcome in report.outcomes} == {"OK"}
print(len(report.suites), report.subject_seconds)
"""
PLAIN_LOOP = """
import sys
from disarm import canonicalize

unstable = total = 0
for line in open(sys.argv[1], encoding="utf-8"):
    point, name, _ = line.split(";", 2)
    last = int(point, 16)
    if not name.endswith("Last>"):
        first = last
    if not name.endswith("First>"):
        for point in range(first, last + 1):
            once = canonicalize(chr(point))
            unstable += canonicalize(once) != once
            total += 1
print(f"{unstable} of {total:,}")
"""


def seconds(argv, expect):
    started = time.perf_counter()
    done = subprocess.run(argv, capture_output=True, text=True)
    elapsed = time.perf_counter() - started
    if expect not in done.stdout:  # a run that failed fast would look like a win
        sys.exit(f"{argv} did not print {expect!r}:\n{done.stdout}{done.stderr}")
    return elapsed


def paired(title, ours, theirs, target, pairs):
    seconds(*ours), seconds(*theirs)  # warm the caches
    times = []
    for turn in range(pairs):
        order = 1 if turn % 2 else -1
        times.append([seconds(*side) for side in (ours, theirs)[::order]][::order])
    ratio = median(mine / other for mine, other in times)
    mine, other = (median(side) * 1000 for side in zip(*times, strict=True))
    print(f"{title:22} {ratio:5.2f}  (at most {target})  {mine:.0f} ms beside {other:.0f} ms")
    return ratio <= target


def speed(pairs):
    subject = ["score", "--subject", shlex.join([sys.executable, str(CHECKER)]) + " {input}"]
    census = [UNEARNED, "--run", "--subject", "disarm", "--include-introspective"]
    census += ["--select", "fixed-point-census"]
    loop = [sys.executable, "-c", PLAIN_LOOP, place("ucd").path / "UnicodeData.txt"]
    listing = ([PEER, "corpus"], "cases")
    met = [
        paired("score", ([UNEARNED, *subject], "2/8"), ([PEER, *subject], "25.0%"), 0.7, pairs),
        paired("fixed-point-census", (census, "0 of 299,382"), (loop, "0 of 299,382"), 1.3, pairs),
        paired("--list", ([UNEARNED, "--list"], "can run"), listing, 1.0, 3 * pairs),
        paired("--version", ([UNEARNED, "--version"], "unearned"), listing, 1.0, 3 * pairs),
    ]
    return all([*met, full_run()])


def watched(argv, **options):
    """A process's wall time, its peak memory with its children's, and what it printed."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as printed:
        with subprocess.Popen(argv, stdout=printed, **options) as process:
            while process.poll() is None:
                peak = max(peak, resident_mb(process.pid))
                time.sleep(0.05)
        wall = time.perf_counter() - started
        printed.seek(0)
        return wall, peak, printed.read()


def full_run():
    runs = []
    for _ in range(5):
        wall, peak, printed = watched([sys.executable, "-c", FULL_RUN])
        suites, inside = map(float, printed.split())
        runs.append((wall / inside, wall, inside, peak))
    ratio, wall, inside, _ = map(median, zip(*runs, strict=True))
    peak = max(run[-1] for run in runs)
    print(
        f"{f'{suites:.0f} suites on disarm':22} {ratio:5.2f}  (at most 1.05)  {wall:.1f} s beside "
        f"{inside:.1f} s inside the subject's calls, {peak:.0f} MB (under 250)"
    )
    return ratio <= 1.05 and peak < 250


def write_corpus(path, rows):
    chance = random.Random(0)
    words = ["your", "account", "was", "accessed", "please", "confirm", "the", "payment", "today"]
    twins = str.maketrans("aeocp", "\u0430\u0435\u03bf\u0441\u0440")
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "text", "label"])
        for row in range(rows):
            first, *rest = [*chance.choices(words, k=12), str(row)]
            rest = [word.translate(twins) if chance.random() < 0.2 else word for word in rest]
            text = " ".join([first.translate(twins), *rest])
            writer.writerow([row, text, text.translate({v: k for k, v in twins.items()})])


def resident_mb(root):
    """The memory of a process and its children together."""
    pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if root in (int(stat.parent.name), int(fields[1])):
            pages += int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def corpus_run(corpus, rows):
    report = corpus.with_suffix(".json")
    argv = [UNEARNED, "--run", "--subject", "disarm", "--select", "bitabuse", "--json", report]
    environment = {**os.environ, "UNEARNED_BITABUSE": str(corpus)}
    wall, peak, printed = watched(argv, env=environment)
    if f"of {rows:,}" not in printed:
        sys.exit(f"the run did not measure {rows:,} rows")
    return wall, peak


def scale():
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_corpus(small, BITABUSE_ROWS)
        write_corpus(large, 10 * BITABUSE_ROWS)
        before = corpus_run(small, BITABUSE_ROWS)
        long, large_mb = corpus_run(large, 10 * BITABUSE_ROWS)
        after = corpus_run(small, BITABUSE_ROWS)
    short, small_mb = median([before[0], after[0]]), max(before[1], after[1])
    print(f"{BITABUSE_ROWS:,} rows: {short:.1f} s, {small_mb:.0f} MB (under 150)")
    print(
        f"ten times that: {long / short:.1f} times as long (at most 11), {large_mb:.0f} MB (under "
        "500)"
    )
    return small_mb < 150 and large_mb < 500 and long / short <= 11


def write_project(root, dependency_files):
    files = {
        "lint.sh": "cat node_modules/0/*.js >/dev/null\n! grep -rf lint.cfg src\n",
        "lint.cfg": "debugger\n",
        "src/app.js": "let a = 1;\n",
        "src/util.js": "let b = 2;\n",
        **{f"node_modules/{n // 20}/{n}.js": "//\n" * 700 for n in range(dependency_files)},
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def probe_run(root):
    """Its wall time, the time that as many bare runs of the step take, and its peak memory."""
    bare = seconds(["bash", "-ec", f"cd {shlex.quote(str(root))}; {STEP}; echo ran"], "ran")
    report = root.with_suffix(".json")
    argv = [UNEARNED, "probe", STEP, "--in", root, "--json", report]
    variables = {**os.environ, "TMPDIR": str(root.parent)}
    wall, peak, _ = watched(argv, env=variables)
    document = json.loads(report.read_text())
    if not document["unearned_passes"]:
        sys.exit("the probe did not find the step's flaw")
    return wall, document["runs"] * bare, peak


def probe_runs(place, sizes):
    """One probe for each size, with the trees and their copies under `place`."""
    with tempfile.TemporaryDirectory(dir=place) as folder:
        for size in set(sizes):
            write_project(Path(folder, str(size)), size)
        os.sync()  # so that writing the trees is not charged to the probe
        return [probe_run(Path(folder, str(size))) for size in sizes]


def cpu_seconds(argv, expect):
    before = os.times()
    seconds(argv, expect)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def trivial_probe():
    """Its CPU time, with that of its runs, beside that of a start of the program."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "src").mkdir()
        Path(folder, "src/app.js").write_text("let a = 1;\n")
        probing = [UNEARNED, "probe", "if grep -r debugger src; then exit 1; fi", "--in", folder]
        pairs = [
            (cpu_seconds(probing, "2/4"), cpu_seconds([UNEARNED, "--list"], "can run"))
            for _ in range(9)
        ]
    probe, start = map(median, zip(*pairs, strict=True))
    print(f"a trivial probe: {probe:.2f} s of CPU (under 0.3), {probe / start:.1f} times --list's")
    return probe < 0.3


def probe_cost(is_brief):
    is_cheap = trivial_probe()
    on_disk = probe_runs(None, [DEPENDENCY_FILES] * (1 if is_brief else 3))
    wall, runs, small_mb = map(median, zip(*on_disk, strict=True))
    print(
        f"{DEPENDENCY_FILES:,} files: {wall / runs:.2f} times its runs (at most 1.2), {wall:.1f} s "
        f"beside {runs:.1f} s, {small_mb:.0f} MB (under 100)"
    )
    met = is_cheap and wall / runs <= 1.2 and small_mb < 100
    if is_brief:
        return met
    # On a disk, the small copy is removed before it is written back and the large one after, which
    # can cost ten times as much for each file. In memory, both sizes meet the same file system.
    has_room = os.path.isdir(IN_MEMORY) and shutil.disk_usage(IN_MEMORY).free > 2 << 30
    place = IN_MEMORY if has_room else tempfile.gettempdir()
    measured = probe_runs(place, [DEPENDENCY_FILES, 10 * DEPENDENCY_FILES, DEPENDENCY_FILES])
    before, large, after = (total - bare for total, bare, _ in measured)
    growth = large / median([before, after])
    print(
        f"ten times that, in {place}: {growth:.1f} times its own cost (at most 10), "
        f"{measured[1][2]:.0f} MB"
    )
    return met and growth <= 10


def audit_cost():
    """A live audit of a two-second step, in a repository with a large ignored node_modules."""
    step = STEP.replace("sleep 1", "sleep 2")
    with tempfile.TemporaryDirectory() as folder:
        root, report = Path(folder, "project"), Path(folder, "report.json")
        write_project(root, 10 * DEPENDENCY_FILES)
        (root / ".gitignore").write_text("node_modules\n")
        (root / ".github/workflows").mkdir(parents=True)
        steps = [{"uses": "actions/checkout@v4"}, {"name": "Lint", "run": step}]
        workflow = {"on": "pull_request", "jobs": {"a": {"runs-on": "ubuntu", "steps": steps}}}
        (root / ".github/workflows/ci.yml").write_text(json.dumps(workflow))
        commit = "git -c user.name=dev -c user.email=dev@example.invalid commit -qm First"
        subprocess.run(f"git init -q && git add -A && {commit}", shell=True, cwd=root, check=True)
        os.sync()
        bare = seconds(["bash", "-ec", f"cd {shlex.quote(str(root))}; {step}; echo ran"], "ran")
        wall, peak, _ = watched([UNEARNED, "audit", "--accidents", "--json", report], cwd=root)
        document = json.loads(report.read_text())
    if document["exit_code"] != 1:
        sys.exit("the audit did not find the step's flaw")
    runs = document["runs"]
    print(
        f"a live audit: {wall / (runs * bare):.2f} times its {runs} runs (at most 1.1), "
        f"{wall:.1f} s, {peak:.0f} MB (under 100)"
    )
    return wall <= 1.1 * runs * bare and peak < 100


MAPPED_STEPS = {
    "test": "python -m pytest -q -p no:xdist --tb=line src/inside",
    "type": "mypy --cache-dir /dev/null src/inside",
    "lint": "ruff check --select F src/inside",
    "format": "ruff format --check src/inside",
}


def map_cost():
    """Each file holds a test, and one in ten lies outside the folder that the check is given."""
    met = True
    for count in (50, 5000):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(count):
                place = "inside" if number % 10 else "outside"
                path = Path(folder, f"src/{place}/part_{number // 100}/test_{number}.py")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("def test_it() -> None:\n    assert True\n")
            for duty, step in MAPPED_STEPS.items():
                argv = [UNEARNED, "map", "--in", folder, "--step", step, "--json"]
                began = time.perf_counter()
                report = json.loads(subprocess.run(argv, capture_output=True).stdout)
                wall, runs = time.perf_counter() - began, report["runs"]
                expected = {"files": count, "guarded": count * 9 // 10, "unknown": 0}
                if report["duties"] != {duty: expected}:
                    sys.exit(f"the map of {step} is wrong: {report['duties']}")
                print(f"a map of {count:5,} files, {duty:6}: {runs} runs (at most 6), {wall:.1f} s")
                met = met and runs <= 6
    return met


GATES = {
    "an if": {"if": "contains(needs.*.result, 'failure')", "run": "exit 1"},
    "a loop": {"run": "for r in ${{ join(needs.*.result, ' ') }}; do test $r != failure; done"},
}


def plan_seconds(count, gate):
    """Every job has a check of its own, and the one gate passes those that time out."""
    jobs = {}
    for number in range(count - 1):
        steps = [{"uses": "actions/checkout@v4"}, {"run": f"pytest tests/part_{number}"}]
        jobs[f"part_{number}"] = {"runs-on": "ubuntu-latest", "steps": steps}
    jobs["gate"] = {"runs-on": "ubuntu-latest", "if": "always()", "needs": [*jobs], "steps": [gate]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, ".github/workflows/ci.yml")
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({"on": "pull_request", "jobs": jobs}, indent=1))
        began = time.perf_counter()
        argv = [UNEARNED, "audit", "--plan", "--json"]
        report = json.loads(subprocess.run(argv, cwd=folder, capture_output=True).stdout)
        wall = time.perf_counter() - began
    causes = [finding["cause"] for finding in report["workflow_findings"]]
    is_refused = "over 500 jobs" in str(report["not_audited"])
    if (causes, is_refused) != (([], True) if count > 500 else (["gate-passes-timeout"], False)):
        sys.exit(f"the plan of {count} jobs is wrong: {causes}")
    return wall


def plan_cost():
    met = True
    for name, gate in GATES.items():
        small, most, large = (
            median(plan_seconds(count, gate) for _ in range(5)) for count in (100, 500, 1000)
        )
        print(
            f"a plan, with {name} as its gate: 100 jobs {small:.2f} s (under 1), 500 jobs "
            f"{most / small:.1f} times that, 1,000 jobs {large / small:.1f} times (at most 10)"
        )
        met = met and small < 1 and max(most, large) <= 10 * small
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=15, help="pairs of runs for each ratio")
    parser.add_argument("--scale", action="store_true", help="measure large corpora instead")
    parser.add_argument("--probe", action="store_true", help="measure a probe's own cost instead")
    parser.add_argument("--audit", action="store_true", help="measure a live audit's instead")
    parser.add_argument("--map", action="store_true", help="count the runs of a map instead")
    parser.add_argument("--plan", action="store_true", help="time the play of a workflow instead")
    parser.add_argument("--brief", action="store_true", help="with --probe: one tree, and one run")
    parser.add_argument(
        "--shared-machine", action="store_true", help="say if a target is missed, but exit 0"
    )
    args = parser.parse_args()
    # As pip does on installing, but an editable install may have been denied.
    compileall.compile_dir(Path(unearned.__file__).parent, quiet=1)
    print(f"Python {platform.python_version()}, {platform.machine()}, {usable_cores()} cores")
    if args.probe:
        met = probe_cost(args.brief)
    elif args.audit:
        met = audit_cost()
    elif args.plan:
        met = plan_cost()
    elif args.map:
        met = map_cost()
    elif args.scale:
        met = scale()
    else:
        met = speed(args.pairs)
    print("Every target was met." if met else "A target was missed.")
    sys.exit(not (met or args.shared_machine))
