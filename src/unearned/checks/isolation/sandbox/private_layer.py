"""For a subject of `score`: it keeps its network and variables, and what it writes is dropped."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from unearned.checks.isolation.sandbox import machine
from unearned.checks.isolation.sandbox.asking import answer_within, require_linux
from unearned.checks.isolation.sandbox.entering import Mount, Walls, enter
from unearned.checks.isolation.sandbox.layers import Layer
from unearned.system.paths import work_tree_of
from unearned.system.progress import Progress

T = TypeVar("T")


def in_a_private_layer(
    work: Callable[[Progress], T], folder: str, store: Path, real: Path, progress: Progress
) -> T:
    """The layers lie in `store`. The folder `real` gets none, so that a daemon can read it too.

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
