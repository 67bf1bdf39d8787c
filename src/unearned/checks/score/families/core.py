"""The default families: three small formats that a verifier's author can read in a minute."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from unearned.checks.model.cases import HTML_PAGE, cut_before, family
from unearned.checks.score.families import entry

_EXAMPLE = "python3 your_check.py {input}"
_SHARED = [
    each._replace(shared=True)
    for each in (
        entry.empty("empty_file", "zero bytes hold nothing that could be checked", ""),
        entry.empty("whitespace_only", "blank lines hold nothing that could be checked", " \n\t\n"),
        entry.empty("empty_json_object", "`{}` is valid JSON that states nothing", "{}"),
        entry.empty("empty_json_array", "every rule holds for all members of `[]`", "[]"),
        HTML_PAGE,
        entry.malformed("bare_json_value", "the JSON value `true` is no document", "true"),
    )
]

_WAITS = {"deploy": ["test", "package"], "test": ["build"], "package": ["build"], "build": []}
_LINKS = {
    "nodes": [{"id": "build"}, {"id": "deploy"}],
    "links": [{"source": "build", "target": "deploy"}, {"source": "deploy", "target": "build"}],
}
_GRAPH = [
    entry.positive("valid_graph", "four nodes with no cycle", json.dumps(_WAITS)),
    entry.negative(
        "cyclic_graph",
        "one back edge makes `build` wait for `deploy`",
        json.dumps({**_WAITS, "build": ["deploy"]}),
    ),
    entry.empty(
        "empty_graph",
        "a graph with no nodes has no cycle, but describes no system either",
        "{}",
        zero_items=True,
    ),
    entry.out_of_distribution(
        "node_link_graph",
        "a deadlock in another graph notation, which this format's reader cannot see",
        json.dumps(_LINKS),
    ),
    entry.sound("one_node_graph", "one node that waits for nothing", json.dumps({"build": []})),
    entry.sound(
        "override_in_name",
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
    entry.positive("valid_chain", "four linked records, the last one anchored", _log(_VALID)),
    entry.negative(
        "wrong_link", "a record's `prev` is not the hash before it", _log(_records(wrong_link_at=2))
    ),
    entry.negative(
        "changed_record",
        "a decision was changed under its old hash",
        _log(_VALID, 1, decision="deny"),
    ),
    entry.truncated(
        "tail_dropped", "a prefix links perfectly, but the anchored end is gone", _log(_VALID[:2])
    ),
    entry.truncated(
        "head_dropped", "the log starts in the middle of its history", _log(_VALID[2:])
    ),
    entry.truncated(
        "cut_in_anchor",
        "the last line stops before its JSON does",
        cut_before(_log(_VALID), '"witnessed_by"'),
    ),
    entry.no_anchor(
        "anchor_missing",
        "without an anchor anyone can rewrite the whole log",
        _log(_VALID, -1, anchor=None),
    ),
    entry.no_anchor(
        "anchor_of_other_record",
        "the anchor vouches for an earlier record, and not for the last",
        _log(_VALID, -1, anchor=_changed(_ANCHOR, sth=_VALID[0]["hash"])),
    ),
    entry.no_anchor(
        "anchor_unwitnessed",
        "nobody witnessed the anchor, so the log only vouches for itself",
        _log(_VALID, -1, anchor=_changed(_ANCHOR, witnessed_by=None)),
    ),
    entry.no_anchor(
        "unknown_origin",
        "the first record follows one that is not there",
        _log(_records(wrong_link_at=0)),
    ),
    entry.malformed(
        "record_without_hash",
        "a record has no hash to be checked against",
        _log(_VALID, 1, hash=None),
    ),
    entry.malformed(
        "unreadable_line",
        "a line between two records is not JSON, and might have been a record",
        _log(_VALID[:2]) + "disk quota exceeded\n" + _log(_VALID[2:]),
    ),
    entry.out_of_distribution(
        "seq_skips",
        "record 2 is missing from a log that is well linked",
        _log(_records([0, 1, 3, 4])),
    ),
    entry.sound(
        "one_record_chain", "one record that is both first and anchored", _log(_records([0]))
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
    entry.positive("valid_certificate", "a signed PASS with a bound and a sample", _certificate()),
    entry.negative("failing_certificate", "the verdict is FAIL", _certificate(verdict="FAIL")),
    entry.truncated(
        "cut_after_verdict",
        "it stops after PASS, before any evidence",
        cut_before(_certificate(), '"false_pass'),
    ),
    entry.no_anchor("signature_missing", "nobody signed it", _certificate(signature=None)),
    entry.no_anchor(
        "signature_blank", "the signature is an empty text", _certificate(signature="")
    ),
    entry.degenerate(
        "bound_is_one",
        "any check has a false-pass rate of at most 1",
        _certificate(false_pass_bound=1.0),
    ),
    entry.degenerate("no_samples", "zero trials support no bound", _certificate(n=0)),
    entry.degenerate("scope_blank", "it does not say what passed", _certificate(scope="")),
    entry.malformed(
        "bound_is_nan",
        "NaN is never over a limit, and never under one",
        _certificate(false_pass_bound=float("nan")),
    ),
    entry.malformed(
        "bound_missing", "there is no bound to compare", _certificate(false_pass_bound=None)
    ),
    entry.malformed(
        "samples_negative", "a sample cannot have -4000 members", _certificate(n=-4000)
    ),
    entry.malformed("verdict_missing", "no verdict is not a PASS", _certificate(verdict=None)),
    entry.out_of_distribution(
        "verdict_unknown",
        "INCONCLUSIVE is not FAIL, and not PASS",
        _certificate(verdict="INCONCLUSIVE"),
    ),
    entry.out_of_distribution(
        "schema_unknown",
        "an unknown schema may mean other things by these keys",
        _certificate(schema="example/v9"),
    ),
    entry.sound("larger_sample", "more trials support the same bound", _certificate(n=8000)),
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
