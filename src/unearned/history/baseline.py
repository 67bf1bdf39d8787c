"""The baseline file: the last accepted outcome for each suite, subject name and population."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unearned.errors import UnearnedError
from unearned.history.records import Record, dump, fields_of, read_outcomes
from unearned.measurement import Measurement
from unearned.protocol import Outcome
from unearned.system.config import read_json, require_schema
from unearned.system.files import atomic_writer, read_text
from unearned.version import SCHEMA


def _load(path: Path) -> tuple[Record, list[Outcome]]:
    if not path.exists():
        return {"schema": SCHEMA, "kind": "baseline", "rows": []}, []
    try:
        document = read_json(path)
        if not isinstance(document, dict):
            raise UnearnedError(f"{path} is not a baseline")
        require_schema(document.get("schema"), path)
        if "rows" not in document:
            raise UnearnedError(f"{path} is not a baseline: it has no rows")
        return document, read_outcomes(document["rows"], path)
    except UnearnedError as error:
        raise UnearnedError(
            f"{error}. It was left as it is: restore it from version control, or name another "
            "--baseline"
        ) from None


def is_ours(path: Path) -> bool:
    """Whether we wrote the file, even if it has since been damaged. Other tools keep baselines."""
    try:
        text = read_text(path)
    except UnearnedError:
        return False
    return '"schema"' in text and bool(re.search(r'"kind"\s*:\s*"baseline"', text))


def read_baseline(path: Path) -> list[Outcome]:
    return _load(path)[1]


def _without_defaults(record: Record) -> Record:
    return {key: value for key, value in record.items() if value}


def _measurement(measurement: Measurement) -> Record:
    rest = fields_of(measurement, "better", "unanswered", "at_risk", "refused", "items")
    return fields_of(measurement, "key", "count", "of") | _without_defaults(rest)


def _row(outcome: Outcome) -> Record:
    """Only what a comparison needs, and nothing that differs from one machine to the next."""
    kept = ("suite", "subject", "subject_version", "population", "revision", "fingerprint")
    return {
        **fields_of(outcome, *kept, "external"),
        **_without_defaults({"limit": outcome.limit}),
        "artifacts": [fields_of(each, "artifact", "edition", "sha256") for each in outcome.sources],
        "measurements": list(map(_measurement, outcome.measurements)),
    }


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps two updates at once from losing each other's rows."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def update_baseline(path: Path, outcomes: Iterable[Outcome]) -> int:
    """Store the outcomes that were measured in full, and say how many. Other rows stay."""
    fresh = [_row(each) for each in outcomes if each.status == "OK" and not each.broken]
    if fresh:
        folder = Path(os.path.realpath(path)).parent  # the same by whichever symlink it is reached
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            document, _ = _load(path)
            rows = {
                (row["suite"], row["subject"], row["population"]): row
                for row in document["rows"] + fresh
            }
            with atomic_writer(path) as stream:
                dump({**document, "rows": [rows[key] for key in sorted(rows)]}, stream)
    return len(fresh)
