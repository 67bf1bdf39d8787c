"""The scripts of a `package.json` or a `composer.json`."""

import re
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path

from unearned.checks.tasks.file_names import COMPOSER
from unearned.system.config import read_json, require_kind

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def _as_shell(script: object) -> str:
    """Composer's may be a list, in which `@php` starts that program and `@lint` another script."""
    lines = "\n".join(map(str, script if isinstance(script, list) else [script]))
    return re.sub(r"(?m)^@(php|composer|putenv)\b|^@", lambda at: at[1] or "composer ", lines)


class Package:
    def __init__(self, path: str) -> None:
        self._folder, self._is_composers = Path(path).parent, Path(path).name == COMPOSER
        content = read_json(Path(path))
        require_kind(content, dict, path)
        scripts = content.get("scripts") or {}
        require_kind(scripts, dict, f"{path}: 'scripts'")
        if self._is_composers:
            scripts = {name: _as_shell(script) for name, script in scripts.items()}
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
        return "composer" if self._is_composers else next(used, "npm")

    def reached(self, pattern: str) -> dict[str, str]:
        """The scripts of that name, with those that run before and after each."""
        names = [name for name in self.scripts if fnmatchcase(name, pattern) or name == pattern]
        hooked = (f"{hook}{name}" for name in names for hook in ("pre", "", "post"))
        return {name: self.scripts[name] for name in hooked if name in self.scripts}
