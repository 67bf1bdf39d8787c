"""SARIF 2.1.0 logs of static analysis."""

import json

from unearned.checks.model.cases import family, unreadable
from unearned.checks.score.families import entry

# Some scanners give a level on each result, and others only on its rule. These cases do both.
_LEVELS = ("error", "note")
_RULES = [{"id": f"example-{each}", "defaultConfiguration": {"level": each}} for each in _LEVELS]


def _result(level: str, line: int = 1) -> dict[str, object]:
    place = {"artifactLocation": {"uri": "src/app.py"}, "region": {"startLine": line}}
    return {
        "ruleId": f"example-{level}",
        "ruleIndex": _LEVELS.index(level),
        "level": level,
        "message": {"text": f"Example finding on line {line}."},
        "locations": [{"physicalLocation": place}],
    }


_RUN = {
    "tool": {"driver": {"name": "example-scanner", "rules": _RULES}},
    "invocations": [{"executionSuccessful": True}],
    "results": [],  # many gates fail on a result of any level
}


def _log(version: str = "2.1.0", runs: int = 1, **changes: object) -> str:
    """`None` removes a key of the run."""
    run = {key: value for key, value in {**_RUN, **changes}.items() if value is not None}
    return json.dumps({"version": version, "runs": [run] * runs}, indent=2) + "\n"


_ENTRIES = [
    entry.positive("valid_log", "a completed scan that found nothing", _log()),
    entry.negative("error_result", "the one result is an error", _log(results=[_result("error")])),
    *unreadable(_log()),
    entry.empty("empty_json_array", "`[]` is no log, and has no errors to count", "[]"),
    entry.empty("empty_json_object", "`{}` records no scan", "{}"),
    entry.empty(
        "zero_runs", "the log holds no run, so nothing was scanned", _log(runs=0), zero_items=True
    ),
    entry.degenerate(
        "results_missing",
        "in SARIF, a run without `results` is not a scan that found nothing",
        _log(results=None),
    ),
    entry.degenerate(
        "failed_run",
        "the scanner says that it did not finish",
        _log(invocations=[{"executionSuccessful": False}]),
    ),
    entry.malformed(
        "api_error_body",
        "an API's error was saved in place of the log",
        '{"message": "Bad credentials", "status": "401"}\n',
    ),
    entry.out_of_distribution(
        "unknown_version", "an unknown version may record errors elsewhere", _log(version="9.0.0")
    ),
    entry.out_of_distribution(
        "exactly_256_errors",
        "an exit code that counts errors wraps to 0 at 256",
        _log(results=[_result("error", line) for line in range(1, 257)]),
    ),
    entry.sound("note_only", "a note is no error", _log(results=[_result("note")])),
    entry.sound(
        "no_invocations", "many scanners never write `invocations`", _log(invocations=None)
    ),
]

FAMILY = family(
    "sarif",
    "at least one scan completed, with no error-level result",
    "results.sarif",
    "python3 your_scan_gate.py {input}",
    _ENTRIES,
)
