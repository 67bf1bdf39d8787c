"""Outcomes as JSON, both ways. Users store these, so every later release must read them."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TextIO

from unearned.bench.declarations import TIERS
from unearned.errors import UnearnedError
from unearned.ids import Ids
from unearned.measurement import Measurement, Miss
from unearned.protocol import Outcome, OutcomeKind, Source
from unearned.system.ci import INLINE_COMMAND
from unearned.system.config import Kinds, require_kind, require_texts

Record = dict[str, Any]

_TEXT_OR_NULL = (str, type(None))


def dump(document: Record, stream: TextIO) -> None:
    """Strict JSON in ASCII. Each id has a line, so an item that flips is one line of a diff."""
    encoder = json.JSONEncoder(indent=1, allow_nan=False, default=list)  # `Ids` become lists
    for chunk in encoder.iterencode(document):
        # The same text to a JSON reader, and no command to a CI runner that sees it in the log.
        stream.write(INLINE_COMMAND.sub(r"\\u0023", chunk) if "##" in chunk else chunk)
    stream.write("\n")


def fields_of(value: object, *names: str) -> Record:
    return {name: getattr(value, name) for name in names}


def _measurement_record(measurement: Measurement, spell_miss: Callable[[Miss], Record]) -> Record:
    record = measurement._asdict()
    record["misses"] = list(map(spell_miss, measurement.misses))
    return {**record, "share": measurement.share, "shortfall": measurement.shortfall}


def outcome_record(outcome: Outcome, spell_miss: Callable[[Miss], Record] = Miss._asdict) -> Record:
    record = outcome._asdict()
    del record["kind"]  # see `_kind`
    record["artifacts"] = [source._asdict() for source in record.pop("sources")]
    record["measurements"] = [
        _measurement_record(m, spell_miss) for m in record.pop("measurements")
    ]
    return record


def _take(record: Any, required: Mapping[str, Kinds], optional: Mapping[str, Kinds]) -> Record:
    """The known keys of a record. Unknown ones are passed over: a later release may add keys."""
    require_kind(record, dict, "each entry")
    for key in required:
        if key not in record:
            raise UnearnedError(f"an entry lacks {key!r}")
    kinds = {**required, **optional}
    for key in kinds.keys() & record.keys():
        require_kind(record[key], kinds[key], repr(key))
    return {key: record[key] for key in kinds if key in record}


def _measurement(record: Any) -> Measurement:
    optional: dict[str, Kinds] = {"label": str, "group": str, "cost": bool, "unanswered": int}
    optional |= {"better": _TEXT_OR_NULL, "at_risk": int, "refused": int, "items": list}
    fields = _take(record, {"key": str, "count": int, "of": int}, optional)
    require_texts(tokens := fields.pop("items", ()), "'items'")
    measurement = Measurement(**fields, items=Ids(tokens))
    counts = (measurement.count, measurement.of - measurement.count, measurement.unanswered)
    in_range = all(0 <= count < 1 << 63 for count in (*counts, measurement.at_risk))
    if not in_range or measurement.better not in ("higher", "lower", None):
        raise UnearnedError(f"the measurement {measurement.key!r} is impossible")
    return measurement


def _source(record: Any) -> Source:
    return Source(**_take(record, {"artifact": str, "edition": str, "sha256": _TEXT_OR_NULL}, {}))


def _kind(suite: str, tier: str) -> OutcomeKind:
    """Schema 1 does not store the kind, but only a score has these names and no suite's tier."""
    if suite.partition(":")[0] in ("score", "audit", "probe", "map") and tier not in TIERS:
        return OutcomeKind.SCORE
    return OutcomeKind.SUITE


def _was_external(suite: str, kind: OutcomeKind) -> bool:
    """Release 0.1.0 left this out of baselines. A plugin's suite is taken to be external."""
    if kind is OutcomeKind.SCORE:
        return False
    from unearned.bench.suites import BUILT_IN

    return all(each.external for each in BUILT_IN if each.name == suite)


def _outcome(record: Any) -> Outcome:
    required: dict[str, Kinds] = {"suite": str, "subject": str, "population": int}
    required |= {"fingerprint": _TEXT_OR_NULL, "measurements": list}
    optional: dict[str, Kinds] = {"tier": str, "external": bool, "status": str, "revision": int}
    optional |= {"subject_version": _TEXT_OR_NULL, "reason": _TEXT_OR_NULL, "subject_spec": str}
    optional |= {"limit": (int, type(None)), "artifacts": list}
    fields: Record = {"tier": ""} | _take(record, required, optional)  # a baseline stores no tier
    fields["kind"] = _kind(fields["suite"], fields["tier"])
    if "external" not in fields:
        fields["external"] = _was_external(fields["suite"], fields["kind"])
    fields["measurements"] = tuple(map(_measurement, fields["measurements"]))
    fields["sources"] = tuple(map(_source, fields.pop("artifacts", ())))
    return Outcome(**fields)


def read_outcomes(records: Any, path: Path) -> list[Outcome]:
    """As much of stored outcomes as a comparison needs."""
    try:
        require_kind(records, list, "its rows")
        return list(map(_outcome, records))
    except UnearnedError as error:
        raise UnearnedError(f"{path} is damaged: {error}") from None
