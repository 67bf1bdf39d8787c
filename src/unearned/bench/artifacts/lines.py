"""A corpus file as a stream of decoded text, whatever its compression and encoding."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from unearned.errors import UnearnedError
from unearned.system.files import refuse_lfs_pointer, undecodable

MAX_RECORD_CHARS = 64 << 20

_FOREIGN = {
    b"PAR1": "a Parquet file. Export it to CSV or JSONL, for example with "
    "pandas.read_parquet(path).to_json('corpus.jsonl', orient='records', lines=True)",
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save it as CSV UTF-8",
    **dict.fromkeys(
        (b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd"), "compressed, but not by gzip. Unpack it"
    ),
}


def too_long(path: Path, line: int) -> UnearnedError:
    return UnearnedError(
        f"{path}, line {line}: a record is over the limit of {MAX_RECORD_CHARS >> 20} Mi "
        "characters. Close the quote or bracket that opens there, or shorten the record"
    )


def pieces(path: Path, size: int) -> Iterator[str]:
    """The text a line at a time, with lines over `size` cut up. Line ends are left as they are."""
    line = 1
    try:
        with ExitStack() as stack:
            raw: io.BufferedReader | gzip.GzipFile = stack.enter_context(path.open("rb"))
            if raw.peek(4)[:2] == b"\x1f\x8b":
                raw = stack.enter_context(gzip.GzipFile(fileobj=raw))
            refuse_lfs_pointer(path, raw.peek(64))
            head = raw.peek(4)[:4]
            if head in _FOREIGN:
                raise UnearnedError(f"{path} is {_FOREIGN[head]}")
            text = stack.enter_context(
                io.TextIOWrapper(raw, json.detect_encoding(head), newline="")
            )
            while piece := text.readline(size):
                yield piece
                if piece[-1] in "\r\n":
                    line += 1
    except UnicodeDecodeError as error:
        raise undecodable(path, error, first_line=line) from None
    except (OSError, EOFError, zlib.error) as error:
        raise UnearnedError(
            f"{path}, line {line}: cannot read on ({error}). Use a complete, readable copy"
        ) from None


def lines(path: Path) -> Iterator[str]:
    for number, line in enumerate(pieces(path, MAX_RECORD_CHARS + 1), 1):
        if len(line) > MAX_RECORD_CHARS:
            raise too_long(path, number)
        yield line
