"""A connection to a store, and its tables."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from hblite import _families, _native, _stores
from hblite.batch import Text
from hblite.errors import Closed
from hblite.table import Table, to_bytes

MEMORY = ":memory:"

# hblite::Durability. With none named, a table's own level applies, or else a sync to the disk.
_DURABILITIES = {None: 0, "async": 2, "sync": 3, "fsync": 4}


def _check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"'{name}' must be one of {choices}, not {value!r}")


class Connection:
    """happybase's Connection, whose `host` is a folder or ":memory:". Threads may share it.

    `port`, `timeout`, `compat`, `transport` and `protocol` describe a network, and have no effect.
    `conf_dir` is a folder with an hbase-site.xml, and `configuration` overrides its keys.
    """

    def __init__(
        self,
        host: str | os.PathLike[str] = "",
        port: int | None = None,
        timeout: int | None = None,
        autoconnect: bool = True,
        table_prefix: Text | None = None,
        table_prefix_separator: Text = b"_",
        compat: str = "0.98",
        transport: str = "buffered",
        protocol: str = "binary",
        *,
        durability: Literal["fsync", "sync", "async"] | None = None,
        memory_budget: int = 256 << 20,
        configuration: Mapping[str, str] | None = None,
        conf_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        _check_choice("compat", compat, "0.90", "0.92", "0.94", "0.96", "0.98")
        _check_choice("transport", transport, "buffered", "framed")
        _check_choice("protocol", protocol, "binary", "compact")
        _check_choice("durability", durability, *_DURABILITIES)
        self.host, self.port, self.timeout, self.compat = host, port, timeout, compat
        self.table_prefix = None if table_prefix is None else to_bytes(table_prefix)
        self.table_prefix_separator = to_bytes(table_prefix_separator)
        self._durability = _DURABILITIES[durability]
        self._settings = _stores.Settings(
            memory_budget, dict(configuration or {}), _stores.real_path(conf_dir)
        )
        self._folder = None if host == MEMORY else _stores.real_path(host)
        # It lasts as long as this object, so that closing and opening again loses nothing.
        self._memory = _stores.Store(None, self._settings) if host == MEMORY else None
        self._handle: _native.Store | None = None
        self._release: Callable[[], object] = lambda: None
        if autoconnect:
            self.open()

    def open(self) -> None:
        """Creates the store if its folder is missing or empty, and recovers it after a crash."""
        with _stores._lock:
            if self._handle is not None:
                return
            if self._memory is not None:
                self._handle = self._memory.handle
            elif self._folder is not None:
                store = _stores.acquire(self._folder, self._settings)
                self._release = weakref.finalize(self, store.release)
                self._handle = store.handle
            else:
                raise ValueError(f"'host' must be a folder or {MEMORY!r}")

    def close(self) -> None:
        """The last connection to a folder flushes and unlocks it. Exiting Python does so too."""
        with _stores._lock:
            self._handle = None
            self._release()

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _store(self) -> _native.Store:
        handle = self._handle
        if handle is None:
            raise Closed(f"The connection to {self.host} is closed")
        return handle

    def _table_name(self, name: Text) -> bytes:
        if self.table_prefix is None:
            return to_bytes(name)
        return self.table_prefix + self.table_prefix_separator + to_bytes(name)

    def table(self, name: Text, use_prefix: bool = True) -> Table:
        """The table need not exist until it is used."""
        return Table(self._table_name(name) if use_prefix else to_bytes(name), self)

    def tables(self) -> list[bytes]:
        """With a prefix, the tables that have it, by the rest of their names."""
        prefix = self._table_name(b"")
        names = _native.tables(self._store())
        return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]

    def create_table(self, name: Text, families: Mapping[str, Mapping[str, Any] | None]) -> None:
        """`families` maps each name to options such as `max_versions` and `time_to_live`."""
        if not isinstance(families, Mapping):
            raise TypeError("'families' must map each family's name to its options")
        if not families:
            raise ValueError(f"Table {name!r} needs at least one family")
        _native.create_table(
            self._store(),
            self._table_name(name),
            {family: _families.to_attributes(options) for family, options in families.items()},
        )

    def delete_table(self, name: Text, disable: bool = False) -> None:
        """The table has to be disabled, unless `disable` is set."""
        if disable and self.is_table_enabled(name):
            self.disable_table(name)
        _native.administer(self._store(), self._table_name(name), "delete")

    def enable_table(self, name: Text) -> None:
        _native.administer(self._store(), self._table_name(name), "enable")

    def disable_table(self, name: Text) -> None:
        _native.administer(self._store(), self._table_name(name), "disable")

    def is_table_enabled(self, name: Text) -> bool:
        return _native.is_enabled(self._store(), self._table_name(name))

    def compact_table(self, name: Text, major: bool = False) -> None:
        """Returns once the compaction is done."""
        _native.administer(
            self._store(), self._table_name(name), "major_compact" if major else "compact"
        )
