"""The sandbox as a place: the tree at the checkout's own path, inside walls."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import TypeVar

from unearned.checks.isolation.copy.inventory import Inventory
from unearned.checks.isolation.place import Entrance, Place
from unearned.checks.isolation.sandbox import machine, user_files
from unearned.checks.isolation.sandbox.addresses import Routes, routes_in
from unearned.checks.isolation.sandbox.asking import answer_within, require_linux
from unearned.checks.isolation.sandbox.entering import Mount, Walls, enter
from unearned.checks.isolation.sandbox.layers import Layer
from unearned.checks.isolation.sandbox.relay import (
    CLOSED_VARIABLES,
    JAVA_OPTIONS,
    OPEN_VARIABLES,
    Relay,
)
from unearned.checks.isolation.variables import (
    PROXY_VARIABLE,
    of_a_fresh_runner,
    without_credentials,
)
from unearned.checks.model.result import SANDBOX
from unearned.system.paths import is_plain_folder, is_within

T = TypeVar("T")


class Sandbox(Place):
    """`base` holds the copy. Of the folder above it, a step may write only to `tmp` and `job`."""

    name = SANDBOX

    def __init__(self, inventory: Inventory, base: str, is_fresh: bool) -> None:
        """If it `is_fresh`, as a runner is, it has none of the user's personal settings."""
        require_linux()
        self._inventory, self._base, self.root = inventory, base, inventory.root
        self._covered = {
            original: place
            for original, place in sorted(inventory.places.items())  # a folder before its parts
            if place == inventory.top or place in inventory.git_folders
        }
        self.is_online = False  # the relay is open. That is for runs on the healthy tree alone
        own = of_a_fresh_runner(os.environ) if is_fresh else without_credentials(os.environ)
        self._own = {name: text for name, text in own.items() if not PROXY_VARIABLE.fullmatch(name)}
        self.variables = {}
        self.alias = ""  # a second path for the tree
        self._home = os.path.dirname(base)
        self._store = f"{self._home}-layers"
        self.temporary = f"{self._home}/tmp"
        for folder in (f"{self._store}/view", self.temporary):
            os.makedirs(folder)
        self._names = map(str, count(1))  # for what lies in the store
        folders = machine.writable_folders(os.path.dirname(self.root))
        folders = [folder for folder in folders if not is_within(folder, self.root)]
        self._machine = [self._layer(folder, folder, is_optional=True) for folder in folders]
        for layer, names in self._by_layer(machine.open_folders_of_others()):
            layer.make(names)
        self._temporary = self._layer(self.temporary, self.temporary, is_optional=False)
        self._shared: dict[str, Layer] = {}  # by their paths in the copy
        sockets = (s for s in machine.sockets() if not is_within(s, self.root))
        self._hidden = [Mount(path, [os.devnull], is_optional=True) for path in sorted(sockets)]
        self._hidden += [self._stand_in(*each) for each in user_files.stand_ins().items()]
        self._answer([], os.getpid)  # so that a refusal comes before any work
        for path in inventory.shared:
            self.share(path, inventory.original_of(path))
        if is_fresh:
            named = [path for text in self._own.values() for path in text.split(os.pathsep)]
            self._hide(user_files.personal_settings(self.root, named))

    def new_path(self) -> str:
        """One at which to keep something, out of the step's reach."""
        return f"{self._store}/{next(self._names)}"

    def _layer(self, target: str, real: str, is_optional: bool) -> Layer:
        return Layer(self._store, next(self._names), target, real, is_optional)

    def _stand_in(self, path: str, content: bytes | None) -> Mount:
        if content is None:
            return Mount(path, is_optional=True)
        name = next(self._names)
        Path(self._store, name).write_bytes(content)
        return Mount(path, [name], is_optional=True)

    def _by_layer(self, paths: Iterable[str]) -> Iterator[tuple[Layer, list[str]]]:
        """Each of the machine's, with the paths that lie in it, as names from its top."""
        left = set(paths)
        for layer in reversed(self._machine):  # an inner one comes after the one that holds it
            own = {path for path in left if is_within(path, layer.target)}
            left -= own
            yield layer, [os.path.relpath(path, layer.target) for path in own]

    def show(self, folder: str, hidden: Iterable[str]) -> None:
        """A real folder gets a layer of its own, so that steps can run there with no copy made."""
        self._machine.append(self._layer(folder, folder, is_optional=False))
        self._hide(hidden)

    def _hide(self, paths: Iterable[str]) -> None:
        """Where there is no layer to remove one in, it is empty."""
        left = set(paths)
        for layer, names in self._by_layer(left - {layer.target for layer in self._machine}):
            layer.hide(names)
            left -= {os.path.join(layer.target, name) for name in names}
        for path in sorted(filter(os.path.exists, left)):
            self._hidden.append(self._stand_in(path, None if os.path.isdir(path) else b""))

    def _is_covering(self, path: str) -> bool:
        return any(is_within(path, place) for place in self._covered.values())

    def link_text(self, path: str, text: str) -> str:
        target = self._inventory.redirected.get(path)
        if target is None or (self._is_covering(path) and self._is_covering(target)):
            return text
        if self._is_covering(target):
            return self._inventory.original_of(target)
        return os.path.join(self._base, target)

    def share(self, path: str, real: str) -> None:
        """A large folder of the tree gets a layer, so that it need not be copied or scanned."""
        target = self._inventory.original_of(path)
        self._shared[path] = self._layer(target, real, is_optional=False)
        if path.endswith("/node_modules") and os.path.lexists(f"{real}/.cache"):
            self._shared[path].hide([".cache"])  # it could carry a verdict over from the checkout

    def _tree(self) -> list[Mount]:
        """The checkout, and any git folder that it has elsewhere, are covered by their copies."""
        base, places = self._base, self._inventory.places.values()
        linked = (f"{base}/{os.path.dirname(place)}" for place in places if "/" in place)
        mounts = [Mount(each, [each], is_optional=True) for each in (f"{self._home}/job", *linked)]
        mounts += (Mount(real, [f"{base}/{place}"]) for real, place in self._covered.items())
        # An edit may have moved the folder that a shared one lies in.
        in_place = (path for path in self._shared if is_plain_folder(f"{base}/{path}"))
        return mounts + [self._shared[path].mount() for path in in_place]

    def _walls(self, tree: list[Mount], make_network: Callable[[], None]) -> Walls:
        mounts = [layer.mount() for layer in self._machine]
        mounts += self._hidden
        # `rm -rf /tmp/*` must not take away the wrappers that later runs need.
        home = Mount(self._home, [self._home], is_writable=False)
        mounts += [Mount(os.path.dirname(self._home)), home, self._temporary.mount(), *tree]
        return Walls(self._store, mounts, make_network, (self.root, self.alias))

    def _answer(self, tree: list[Mount], question: Callable[[], T]) -> T:
        entrance = partial(enter, self._walls(tree, lambda: None), "/")
        return answer_within(entrance, lambda _: question())

    def look(self, question: Callable[[], T]) -> T:
        return self._answer(self._tree(), question)

    @cached_property
    def _routes(self) -> Routes:
        return routes_in(os.environ, user_files.package_settings())

    @contextmanager
    def entrance(self, folder: str, is_offline: bool) -> Iterator[Entrance]:
        with Relay(self._routes, self.is_online) as relay:
            walls = self._walls(self._tree(), relay.make_network)
            yield Entrance(partial(enter, walls, folder), relay.told)

    def inherited(self) -> Mapping[str, str]:
        of_the_relay = OPEN_VARIABLES if self.is_online else CLOSED_VARIABLES
        return {**self._own, **self.variables, **of_the_relay}

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, str]:
        joined = {name: f"{own} {variables.get(name, '')}" for name, own in JAVA_OPTIONS.items()}
        return {**variables, **joined}

    def _layers(self, with_shared: bool = True) -> list[Layer]:
        return [*self._machine, self._temporary, *(self._shared.values() if with_shared else ())]

    def keep(self, with_dependencies: bool) -> None:
        """What the runs since the last `restore` wrote stays for all later ones."""
        for layer in self._layers(with_dependencies):
            layer.keep()

    def keep_caches(self, in_the_tree: Collection[str]) -> None:
        for layer, names in self._by_layer(machine.caches()):
            layer.keep_only(names)
        for path in self._shared.keys() & in_the_tree:
            self._shared[path].keep()

    def restore(self) -> None:
        for layer in self._layers():
            layer.restore()

    def mark(self) -> Callable[[], None]:
        """Gives a function that brings back the layers and the variables that it has now."""
        shared, variables = dict(self._shared), self.variables
        lowers = {layer: layer.lower for layer in self._layers()}

        def go_back() -> None:
            self._shared, self.variables = dict(shared), variables
            for layer, lower in lowers.items():
                layer.lower = lower

        return go_back
