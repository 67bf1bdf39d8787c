"""The private layers over real folders, which take a run's writes."""

import os
import stat
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from unearned.checks.isolation.sandbox import machine
from unearned.checks.isolation.sandbox.asking import answer_within, require_linux
from unearned.checks.isolation.sandbox.entering import Mount, Walls, enter
from unearned.system.paths import is_plain_folder, remove_tree, work_tree_of
from unearned.system.progress import Progress

T = TypeVar("T")


class Layer:
    """One folder: what set-up steps left over the real one, and over that what a run writes."""

    def __init__(self, store: str, name: str, target: str, real: str, is_optional: bool) -> None:
        self._store, self._name, self.target = store, name, target
        self.lower: tuple[str, ...] = (real,)  # the highest first
        self._upper, self._is_optional = Path(store, name), is_optional
        self._mode = stat.S_IMODE(os.stat(real).st_mode)

    def mount(self) -> Mount:
        if not self._upper.exists():
            self._upper.mkdir()
            self._upper.chmod(self._mode)
        work = Path(f"{self._upper}.work")  # a volatile overlay will not use one twice
        remove_tree(work)
        work.mkdir()
        return Mount(self.target, self.lower, self._name, self._is_optional)

    def hide(self, names: Iterable[str]) -> None:
        """In an overlay, a device with the number 0 stands for a file that was removed."""
        for name in sorted(names):
            path = self._upper / name
            if any(folder.is_char_device() for folder in path.parents):  # it is hidden already
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            os.mknod(path, stat.S_IFCHR)
        self.keep()

    def make(self, names: Iterable[str]) -> None:
        """Folders that are then the user's own. An overlay cannot copy one of another user's."""
        for name in names:
            (self._upper / name).mkdir(parents=True, exist_ok=True)
        self.keep()

    def keep_only(self, names: Collection[str]) -> None:
        """What was written within these folders stays. The rest is still the run's own."""
        if "." in names:
            return self.keep()
        lower = f"{self._name}.{len(self.lower)}"
        for name in sorted(names):
            if is_plain_folder(self._upper / name):
                Path(self._store, lower, name).parent.mkdir(parents=True, exist_ok=True)
                (self._upper / name).rename(Path(self._store, lower, name))
                self.lower = tuple(dict.fromkeys((lower, *self.lower)))

    def keep(self) -> None:
        if self._upper.exists() and os.listdir(self._upper):
            self.lower = (f"{self._name}.{len(self.lower)}", *self.lower)
            self._upper.rename(Path(self._store, self.lower[0]))

    def restore(self) -> None:
        remove_tree(self._upper)


def in_a_private_layer(
    work: Callable[[Progress], T], folder: str, store: Path, real: Path, progress: Progress
) -> T:
    """For a subject of `score`: it keeps its network and variables, and what it writes is dropped.

    The layers lie in `store`. The folder `real` gets none, so that a daemon can read it too.
    Raises `NoSandbox` before the work begins.
    """
    require_linux()
    (store / "view").mkdir()
    top = work_tree_of(folder)
    folders = machine.writable_folders(top, os.path.dirname(top), os.getcwd())
    layers = (Layer(str(store), str(at), each, each, True) for at, each in enumerate(folders))
    mounts = [layer.mount() for layer in layers]
    # A socket that is seen through a layer does not answer.
    mounts += (Mount(path, [path], is_optional=True) for path in machine.listed_sockets())
    mounts += [Mount(str(store)), Mount(str(real), [str(real)])]
    entrance = partial(enter, Walls(str(store), mounts, None), os.getcwd())
    return answer_within(entrance, work, progress, is_last=True)
