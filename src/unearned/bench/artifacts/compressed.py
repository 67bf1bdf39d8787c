"""Unicode's own files, of which Debian ships the large ones compressed."""

from importlib import import_module
from pathlib import Path

from unearned.errors import UnearnedError
from unearned.system.files import MAX_FILE_BYTES

COMPRESSIONS = {".bz2": "bz2", ".gz": "gzip", ".xz": "lzma"}  # each with its module


def unpacked(path: Path) -> bytes:
    """Of a file with one of those suffixes."""
    try:
        with import_module(COMPRESSIONS[path.suffix]).open(path) as stream:
            content: bytes = stream.read(MAX_FILE_BYTES + 1)
    except Exception as error:  # each of the modules has errors of its own
        raise UnearnedError(f"cannot unpack {path}: {error}. Use a complete copy") from None
    if len(content) > MAX_FILE_BYTES:
        raise UnearnedError(f"{path} unpacks to over {MAX_FILE_BYTES >> 20} MiB. Use the real file")
    return content
