"""The scripts of a `package.json`."""

from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path

from unearned.system.config import read_json, require_kind

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


class Package:
    def __init__(self, path: str) -> None:
        self._folder = Path(path).parent
        content = read_json(Path(path))
        require_kind(content, dict, path)
        scripts = content.get("scripts") or {}
        require_kind(scripts, dict, f"{path}: 'scripts'")
        self.scripts = {name: line for name, line in scripts.items() if isinstance(line, str)}
        self._workspaces = content.get("workspaces")

    def workspaces(self) -> list[str]:
        """The `package.json` of each, where npm and yarn list them."""
        listed = self._workspaces
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        patterns = (f"{each}/package.json" for each in listed) if isinstance(listed, list) else ()
        found = (name for each in patterns for name in glob(each, root_dir=self._folder))
        return sorted(str(self._folder / name) for name in found)

    def manager(self) -> str:
        used = (name for lock, name in _LOCK_FILES.items() if (self._folder / lock).exists())
        return next(used, "npm")

    def reached(self, pattern: str) -> dict[str, str]:
        """The scripts of that name, with those that run before and after each."""
        names = [name for name in self.scripts if fnmatchcase(name, pattern) or name == pattern]
        hooked = (f"{hook}{name}" for name in names for hook in ("pre", "", "post"))
        return {name: self.scripts[name] for name in hooked if name in self.scripts}
