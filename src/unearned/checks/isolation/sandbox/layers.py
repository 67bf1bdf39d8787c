"""The private layers over real folders, which take a run's writes."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from unearned.checks.isolation.sandbox.entering import Mount
from unearned.system.paths import remove_tree


class Layer:
    """One folder: what set-up steps left over the real one, and over that what a run writes."""

    def __init__(self, store: str, name: str, target: str, real: str, is_optional: bool) -> None:
        self._store, self._name, self.target = store, name, target
        self.lower, self._is_optional = [real], is_optional
        self._mode = stat.S_IMODE(os.stat(real).st_mode)
        self._upper = Path(store, name)

    def mount(self) -> Mount:
        if not self._upper.exists():
            self._upper.mkdir()
            self._upper.chmod(self._mode)
        work = Path(f"{self._upper}.work")  # a volatile overlay will not use one twice
        remove_tree(work)
        work.mkdir()
        return Mount(self.target, tuple(self.lower), self._name, self._is_optional)

    def hide(self, names: Iterable[str]) -> None:
        """In an overlay, a device with the number 0 stands for a file that was removed."""
        for name in sorted(names):
            path = self._upper / name
            if any(folder.is_char_device() for folder in path.parents):  # it is hidden already
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            os.mknod(path, stat.S_IFCHR)
        self.keep()

    def keep(self) -> None:
        if self._upper.exists() and os.listdir(self._upper):
            self.lower.insert(0, f"{self._name}.{len(self.lower)}")
            self._upper.rename(Path(self._store, self.lower[0]))

    def restore(self) -> None:
        remove_tree(self._upper)
