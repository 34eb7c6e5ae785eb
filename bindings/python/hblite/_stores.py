"""The open stores of this process. Connections to one folder share a store, as they would a cluster."""

import os
import threading
from typing import NamedTuple

from hblite import _native


class Settings(NamedTuple):
    memory_budget: int
    configuration: dict[str, str]
    conf_dir: bytes | None


def real_path(path: str | os.PathLike[str] | None) -> bytes | None:
    return os.fsencode(os.path.realpath(path)) if path else None


class Store:
    """Open while it has users."""

    def __init__(self, folder: bytes | None, settings: Settings) -> None:
        self.handle = _native.open(folder, *settings)
        self.settings = settings
        self.users = 0
        self._folder = folder
        self._process = os.getpid()

    def release(self) -> None:
        if self._process != os.getpid():
            return
        with _lock:
            self.users -= 1
            if self.users == 0 and self._folder is not None:
                del _open[self._folder]
                _native.close(self.handle)


# Reentrant, because the collector may release a connection at any point.
_lock = threading.RLock()
_open: dict[bytes, Store] = {}


def acquire(folder: bytes, settings: Settings) -> Store:
    with _lock:
        store = _open.get(folder)
        if store is not None:
            store.users += 1
        if store is None or folder not in _open:
            store = _open[folder] = Store(folder, settings)
            store.users = 1
        if store.settings != settings:
            store.release()
            raise ValueError(f"{os.fsdecode(folder)} is already open with {store.settings}")
        return store


def _forget_the_parents() -> None:
    global _lock
    _lock = threading.RLock()
    _open.clear()


os.register_at_fork(after_in_child=_forget_the_parents)
