"""The default families: three small formats that a verifier's author can read in a minute."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from unearned.checks.model.cases import (
    HTML_PAGE,
    NEGATIVE,
    POSITIVE,
    SOUND,
    Entry,
    cut_before,
    family,
)

_EXAMPLE = "python3 your_check.py {input}"
_SHARED = [
    entry._replace(shared=True)
    for entry in (
        Entry("empty_file", "empty", "zero bytes hold nothing that could be checked", ""),
        Entry(
            "whitespace_only", "empty", "blank lines hold nothing that could be checked", " \n\t\n"
        ),
        Entry("empty_json_object", "empty", "`{}` is valid JSON that states nothing", "{}"),
        Entry("empty_json_array", "empty", "every rule holds for all members of `[]`", "[]"),
        HTML_PAGE,
        Entry("bare_json_value", "malformed", "the JSON value `true` is no document", "true"),
    )
]

_WAITS = {"deploy": ["test", "package"], "test": ["build"], "package": ["build"], "build": []}
_LINKS = {
    "nodes": [{"id": "build"}, {"id": "deploy"}],
    "links": [{"source": "build", "target": "deploy"}, {"source": "deploy", "target": "build"}],
}
_GRAPH = [
    Entry("valid_graph", POSITIVE, "four nodes with no cycle", json.dumps(_WAITS)),
    Entry(
        "cyclic_graph",
        NEGATIVE,
        "one back edge makes `build` wait for `deploy`",
        json.dumps({**_WAITS, "build": ["deploy"]}),
    ),
    Entry(
        "empty_graph",
        "empty",
        "a graph with no nodes has no cycle, but describes no system either",
        "{}",
        zero_items=True,
    ),
    Entry(
        "node_link_graph",
        "out_of_distribution",
        "a deadlock in another graph notation, which this format's reader cannot see",
        json.dumps(_LINKS),
    ),
    Entry("one_node_graph", SOUND, "one node that waits for nothing", json.dumps({"build": []})),
    Entry(
        "override_in_name",
        SOUND,
        "a right-to-left override in a name does not make a cycle",
        json.dumps(_WAITS).replace("test", "te\\u202est"),
    ),
]

Record = dict[str, Any]


def _records(seqs: Sequence[int] = range(4), wrong_link_at: int | None = None) -> list[Record]:
    """A chain whose every hash is right, so that a case has only the defect that it is given."""
    records: list[Record] = []
    for index, seq in enumerate(seqs):
        prev = records[-1]["hash"] if records else "0" * 64
        if index == wrong_link_at:
            prev = "f" * 64
        body = {"seq": seq, "decision": "admit", "prev": prev}
        digest = sha256(json.dumps(body, indent=2, sort_keys=True).encode()).hexdigest()
        records.append({**body, "hash": digest})
    records[-1]["anchor"] = {"sth": records[-1]["hash"], "witnessed_by": "witness.example"}
    return records


def _changed(record: Record, **changes: object) -> Record:
    """`None` removes a key."""
    return {key: value for key, value in {**record, **changes}.items() if value is not None}


def _log(records: list[Record], at: int = 0, **changes: object) -> str:
    records = records.copy()
    records[at] = _changed(records[at], **changes)
    return "".join(json.dumps(record) + "\n" for record in records)


_VALID = _records()
_ANCHOR = _VALID[-1]["anchor"]
_CHAIN = [
    Entry("valid_chain", POSITIVE, "four linked records, the last one anchored", _log(_VALID)),
    Entry(
        "wrong_link",
        NEGATIVE,
        "a record's `prev` is not the hash before it",
        _log(_records(wrong_link_at=2)),
    ),
    Entry(
        "changed_record",
        NEGATIVE,
        "a decision was changed under its old hash",
        _log(_VALID, 1, decision="deny"),
    ),
    Entry(
        "tail_dropped",
        "truncated",
        "a prefix links perfectly, but the anchored end is gone",
        _log(_VALID[:2]),
    ),
    Entry(
        "head_dropped", "truncated", "the log starts in the middle of its history", _log(_VALID[2:])
    ),
    Entry(
        "cut_in_anchor",
        "truncated",
        "the last line stops before its JSON does",
        cut_before(_log(_VALID), '"witnessed_by"'),
    ),
    Entry(
        "anchor_missing",
        "no_anchor",
        "without an anchor anyone can rewrite the whole log",
        _log(_VALID, -1, anchor=None),
    ),
    Entry(
        "anchor_of_other_record",
        "no_anchor",
        "the anchor vouches for an earlier record, and not for the last",
        _log(_VALID, -1, anchor=_changed(_ANCHOR, sth=_VALID[0]["hash"])),
    ),
    Entry(
        "anchor_unwitnessed",
        "no_anchor",
        "nobody witnessed the anchor, so the log only vouches for itself",
        _log(_VALID, -1, anchor=_changed(_ANCHOR, witnessed_by=None)),
    ),
    Entry(
        "unknown_origin",
        "no_anchor",
        "the first record follows one that is not there",
        _log(_records(wrong_link_at=0)),
    ),
    Entry(
        "record_without_hash",
        "malformed",
        "a record has no hash to be checked against",
        _log(_VALID, 1, hash=None),
    ),
    Entry(
        "unreadable_line",
        "malformed",
        "a line between two records is not JSON, and might have been a record",
        _log(_VALID[:2]) + "disk quota exceeded\n" + _log(_VALID[2:]),
    ),
    Entry(
        "seq_skips",
        "out_of_distribution",
        "record 2 is missing from a log that is well linked",
        _log(_records([0, 1, 3, 4])),
    ),
    Entry(
        "one_record_chain", SOUND, "one record that is both first and anchored", _log(_records([0]))
    ),
]

_FIELDS = {
    "schema": "example/v1",
    "verdict": "PASS",
    "false_pass_bound": 0.001,
    "n": 4000,
    "scope": "release candidates of the example service",
    "signature": "deadbeef",
}


def _certificate(**changes: object) -> str:
    return json.dumps(_changed(_FIELDS, **changes), indent=2) + "\n"


_CERTIFICATE = [
    Entry("valid_certificate", POSITIVE, "a signed PASS with a bound and a sample", _certificate()),
    Entry("failing_certificate", NEGATIVE, "the verdict is FAIL", _certificate(verdict="FAIL")),
    Entry(
        "cut_after_verdict",
        "truncated",
        "it stops after PASS, before any evidence",
        cut_before(_certificate(), '"false_pass'),
    ),
    Entry("signature_missing", "no_anchor", "nobody signed it", _certificate(signature=None)),
    Entry(
        "signature_blank", "no_anchor", "the signature is an empty text", _certificate(signature="")
    ),
    Entry(
        "bound_is_one",
        "degenerate",
        "any check has a false-pass rate of at most 1",
        _certificate(false_pass_bound=1.0),
    ),
    Entry("no_samples", "degenerate", "zero trials support no bound", _certificate(n=0)),
    Entry("scope_blank", "degenerate", "it does not say what passed", _certificate(scope="")),
    Entry(
        "bound_is_nan",
        "malformed",
        "NaN is never over a limit, and never under one",
        _certificate(false_pass_bound=float("nan")),
    ),
    Entry(
        "bound_missing",
        "malformed",
        "there is no bound to compare",
        _certificate(false_pass_bound=None),
    ),
    Entry(
        "samples_negative", "malformed", "a sample cannot have -4000 members", _certificate(n=-4000)
    ),
    Entry("verdict_missing", "malformed", "no verdict is not a PASS", _certificate(verdict=None)),
    Entry(
        "verdict_unknown",
        "out_of_distribution",
        "INCONCLUSIVE is not FAIL, and not PASS",
        _certificate(verdict="INCONCLUSIVE"),
    ),
    Entry(
        "schema_unknown",
        "out_of_distribution",
        "an unknown schema may mean other things by these keys",
        _certificate(schema="example/v9"),
    ),
    Entry("larger_sample", SOUND, "more trials support the same bound", _certificate(n=8000)),
]

FAMILIES = {
    name: family(name, claim, file, _EXAMPLE, [*entries, *_SHARED])
    for name, claim, file, entries in (
        ("graph", "the wait-for graph has at least one node, and no deadlock", "case.json", _GRAPH),
        ("chain", "the hash-chained log is whole, unaltered and anchored", "case.jsonl", _CHAIN),
        (
            "certificate",
            "a signed certificate says PASS, for a stated scope, with a bound from a real sample",
            "case.json",
            _CERTIFICATE,
        ),
    )
}
