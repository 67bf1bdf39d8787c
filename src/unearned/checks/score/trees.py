"""A case's files on disk. Users' files are read into memory, so no subject gets the originals."""

from pathlib import Path
from stat import S_IXUSR

from unearned.checks.model.cases import CaseFiles, Executable
from unearned.errors import UnearnedError
from unearned.system.files import read_bytes

MAX_BYTES = 64 << 20
MAX_FILES = 10_000
_CACHES = (".git", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".DS_Store")


def read_tree(path: Path, name: str) -> dict[str, bytes | None]:
    """The files of `path` as a case holds them, under `name`. Symlinks are followed."""
    files: dict[str, bytes | None] = {}
    size = 0
    pending = [(path, name)]
    while pending:
        here, key = pending.pop()
        try:
            if here.is_dir():
                files[key] = None
                children = (child for child in here.iterdir() if child.name not in _CACHES)
                pending += [(child, f"{key}/{child.name}".lstrip("/")) for child in children]
            elif here.is_file():
                size += here.stat().st_size
                content = read_bytes(here) if size <= MAX_BYTES else b""
                files[key] = Executable(content) if here.stat().st_mode & S_IXUSR else content
            elif here.is_symlink() and not here.exists():
                raise UnearnedError(
                    f"{here} is a dangling symlink: it points to {here.readlink()}, which leads to "
                    "no file. Mend or remove it"
                )
            else:
                raise UnearnedError(
                    f"{here} is not a file or a folder that exists. Correct the path"
                )
        except OSError as error:
            raise UnearnedError(f"cannot read {here}: {error.strerror}") from None
        if size > MAX_BYTES or len(files) > MAX_FILES:
            raise UnearnedError(
                f"{path} is over the limit of {MAX_BYTES >> 20} MiB or {MAX_FILES:,} files, and "
                "each run gets a copy. Use a smaller example"
            )
    return {key: files[key] for key in sorted(files) if key}


def write_files(files: CaseFiles, folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        (path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
        if content is not None:
            path.write_bytes(content)
        if isinstance(content, Executable):
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2)  # whoever may read it may run it
