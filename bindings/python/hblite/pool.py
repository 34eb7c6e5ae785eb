"""happybase's pool, for code that is written around one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hblite.connection import Connection


class NoConnectionsAvailable(RuntimeError):
    """Every place in the pool stayed taken for the whole timeout."""


class ConnectionPool:
    """Lets `size` threads at a time use one Connection, which is made from the other arguments."""

    def __init__(self, size: int, **arguments: Any) -> None:
        if not isinstance(size, int):
            raise TypeError("'size' must be an integer")
        if size < 1:
            raise ValueError("'size' must be at least 1")
        self._connection = Connection(**{**arguments, "autoconnect": True})
        self._places = threading.Semaphore(size)
        self._thread = threading.local()

    @contextmanager
    def connection(self, timeout: float | None = None) -> Iterator[Connection]:
        """A thread that holds a place already takes no second one."""
        if getattr(self._thread, "inside", False):
            yield self._connection
            return
        if not self._places.acquire(timeout=timeout):
            raise NoConnectionsAvailable(f"The pool stayed full for {timeout} s")
        self._thread.inside = True
        try:
            self._connection.open()
            yield self._connection
        finally:
            self._thread.inside = False
            self._places.release()
