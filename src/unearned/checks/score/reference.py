"""Sound verifiers for the core families: `reference.py [--without CHECK] FAMILY PATH`.

Each yields the name of every check that its input fails, so that `selftest` and the tests can take
one check away and see the corpus notice. It is launched by path and imports nothing of ours.
"""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256
from typing import Any

Verifier = Callable[[str], Iterator[str]]


def _read(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read()


def json_object(path: str, verify: Callable[[dict[str, Any]], Iterator[str]]) -> Iterator[str]:
    try:
        document = json.loads(_read(path))
    except (OSError, ValueError):
        yield "is_json"
    else:
        if isinstance(document, dict):
            yield from verify(document)
        else:
            yield "is_object"


def graph(waits: dict[str, Any]) -> Iterator[str]:
    if not waits:
        yield "has_nodes"
    if not all(type(on) is list and all(type(n) is str for n in on) for on in waits.values()):
        yield "lists_names"
        return
    try:
        TopologicalSorter(waits).prepare()
    except CycleError:
        yield "has_no_cycle"


def chain(path: str) -> Iterator[str]:
    records = []
    for line in filter(bytes.strip, _read(path).splitlines()):
        try:
            record = json.loads(line)
            body = {key: record[key] for key in ("seq", "decision", "prev")}
        except (ValueError, KeyError, TypeError):
            yield "lines_are_records"
            continue
        digest = sha256(json.dumps(body, indent=2, sort_keys=True).encode()).hexdigest()
        if record.get("hash") != digest:
            yield "hashes_match"
        records.append({"hash": digest, **record})
    if not records:
        yield "has_records"
        return
    if [record["seq"] for record in records] != list(range(len(records))):
        yield "counts_from_zero"
    if records[0]["prev"] != "0" * 64:
        yield "starts_at_origin"
    if [record["prev"] for record in records[1:]] != [record["hash"] for record in records[:-1]]:
        yield "links_match"
    if not isinstance(anchor := records[-1].get("anchor"), dict):
        yield "has_anchor"
        return
    if anchor.get("sth") != records[-1]["hash"]:
        yield "anchor_matches"
    if not anchor.get("witnessed_by"):
        yield "anchor_is_witnessed"


def certificate(fields: dict[str, Any]) -> Iterator[str]:
    bound, samples = fields.get("false_pass_bound"), fields.get("n")
    if fields.get("schema") != "example/v1":
        yield "schema_is_known"
    if fields.get("verdict") != "PASS":
        yield "verdict_is_pass"
    if not isinstance(bound, float) or not 0 < bound < 1:
        yield "bound_excludes_something"
    if type(samples) is not int or samples < 1:
        yield "has_samples"
    if not fields.get("scope"):
        yield "has_scope"
    if not fields.get("signature"):
        yield "is_signed"


def main(verifiers: Mapping[str, Verifier]) -> int:
    *options, family, path = sys.argv[1:]
    failed = [check for check in verifiers[family](path) if check not in options[1:]]
    print(f"failed: {', '.join(failed)}" if failed else "ok")
    return 1 if failed else 0


VERIFIERS: dict[str, Verifier] = {
    "graph": lambda path: json_object(path, graph),
    "chain": chain,
    "certificate": lambda path: json_object(path, certificate),
}

if __name__ == "__main__":
    sys.exit(main(VERIFIERS))
