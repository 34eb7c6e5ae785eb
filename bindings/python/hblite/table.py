"""Reads and writes of one table."""

from __future__ import annotations

import sys
from collections import OrderedDict
from collections.abc import Generator, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from hblite import _families, _native
from hblite.batch import SKIP_WAL, Batch, Data, Text

if TYPE_CHECKING:
    from hblite.connection import Connection

Names: TypeAlias = Sequence[Text]
Stamped: TypeAlias = tuple[bytes, int]

_ALL_VERSIONS = 2**31 - 1
_FIRST_FETCH = 8  # Rows. Many scans are left after a few.


def to_bytes(text: Text) -> bytes:
    if isinstance(text, str):
        return text.encode()
    if isinstance(text, bytes):
        return text
    raise TypeError(f"Expected bytes or str, not {type(text).__name__}")


def _check_columns(columns: Names | None) -> None:
    if columns is not None and not isinstance(columns, list | tuple):
        raise TypeError("'columns' must be a list or tuple of names")


def _check_positive(**arguments: int | None) -> None:
    for name, value in arguments.items():
        if value is not None and value < 1:
            raise ValueError(f"'{name}' must be at least 1")


def _successor(prefix: bytes) -> bytes | None:
    stem = prefix.rstrip(b"\xff")
    return stem[:-1] + bytes([stem[-1] + 1]) if stem else None


class Table:
    """happybase's Table.

    A column is "family:qualifier", and "family" alone stands for all of its columns. A read with a
    `timestamp` sees only older cells. With `include_timestamp`, a value is (value, timestamp).
    """

    def __init__(self, name: bytes, connection: Connection) -> None:
        self.name = name
        self.connection = connection

    def __repr__(self) -> str:
        return f"<hblite.Table name={self.name!r}>"

    def families(self) -> dict[bytes, dict[str, Any]]:
        """The options of each family."""
        families = _native.families(self.connection._store(), self.name)
        return {name: _families.to_options(name, *family) for name, family in families.items()}

    def _family_names(self) -> tuple[bytes, ...]:
        return tuple(_native.families(self.connection._store(), self.name))

    def regions(self) -> list[dict[str, Any]]:
        """In key order. No server holds them, so `server_name` is empty and `port` is 0."""
        import hashlib  # Slow to load, and needed only here.

        regions = []
        for number, start, end in _native.regions(self.connection._store(), self.name):
            stem = b"%b,%b,%d" % (self.name, start, number)
            name = b"%b.%b." % (stem, hashlib.md5(stem, usedforsecurity=False).hexdigest().encode())
            keys = {"start_key": start, "end_key": end}
            regions.append(
                {**keys, "id": number, "name": name, "version": 1, "server_name": b"", "port": 0}
            )
        return regions

    @overload
    def row(
        self,
        row: Text,
        columns: Names | None = None,
        timestamp: int | None = None,
        include_timestamp: Literal[False] = False,
    ) -> dict[bytes, bytes]: ...
    @overload
    def row(
        self,
        row: Text,
        columns: Names | None = None,
        timestamp: int | None = None,
        *,
        include_timestamp: Literal[True],
    ) -> dict[bytes, Stamped]: ...
    @overload
    def row(
        self,
        row: Text,
        columns: Names | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
    ) -> dict[bytes, Any]: ...
    def row(
        self,
        row: Text,
        columns: Names | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
    ) -> dict[bytes, Any]:
        """The newest value of each column. Empty if there is no such row."""
        _check_columns(columns)
        store = self.connection._store()
        found = _native.rows(store, self.name, (row,), columns, timestamp, include_timestamp)
        return found[0][1] if found else {}

    @overload
    def rows(
        self,
        rows: Iterable[Text],
        columns: Names | None = None,
        timestamp: int | None = None,
        include_timestamp: Literal[False] = False,
    ) -> list[tuple[bytes, dict[bytes, bytes]]]: ...
    @overload
    def rows(
        self,
        rows: Iterable[Text],
        columns: Names | None = None,
        timestamp: int | None = None,
        *,
        include_timestamp: Literal[True],
    ) -> list[tuple[bytes, dict[bytes, Stamped]]]: ...
    @overload
    def rows(
        self,
        rows: Iterable[Text],
        columns: Names | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
    ) -> list[tuple[bytes, dict[bytes, Any]]]: ...
    def rows(
        self,
        rows: Iterable[Text],
        columns: Names | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
    ) -> list[tuple[bytes, dict[bytes, Any]]]:
        """(key, row) for each of the rows that exists, in the order asked for."""
        if isinstance(rows, bytes | str):
            raise TypeError("'rows' must be a list of keys, not one key")
        if isinstance(rows, list | tuple) and not rows:
            return {}  # type: ignore[return-value]  # As happybase does, and its tests expect.
        _check_columns(columns)
        store = self.connection._store()
        return _native.rows(store, self.name, rows, columns, timestamp, include_timestamp)

    @overload
    def cells(
        self,
        row: Text,
        column: Text,
        versions: int | None = None,
        timestamp: int | None = None,
        include_timestamp: Literal[False] = False,
    ) -> list[bytes]: ...
    @overload
    def cells(
        self,
        row: Text,
        column: Text,
        versions: int | None = None,
        timestamp: int | None = None,
        *,
        include_timestamp: Literal[True],
    ) -> list[Stamped]: ...
    @overload
    def cells(
        self,
        row: Text,
        column: Text,
        versions: int | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
    ) -> list[Any]: ...
    def cells(
        self,
        row: Text,
        column: Text,
        versions: int | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
    ) -> list[Any]:
        """The versions of one column, newest first."""
        _check_positive(versions=versions)
        store, most = self.connection._store(), versions or _ALL_VERSIONS
        return _native.cells(store, self.name, row, column, most, timestamp, include_timestamp)

    @overload
    def scan(
        self,
        row_start: Text | None = None,
        row_stop: Text | None = None,
        row_prefix: Text | None = None,
        columns: Names | None = None,
        filter: Text | None = None,
        timestamp: int | None = None,
        include_timestamp: Literal[False] = False,
        batch_size: int = 1000,
        scan_batching: int | None = None,
        limit: int | None = None,
        sorted_columns: bool = False,
        reverse: bool = False,
    ) -> Generator[tuple[bytes, dict[bytes, bytes]], None, None]: ...
    @overload
    def scan(
        self,
        row_start: Text | None = None,
        row_stop: Text | None = None,
        row_prefix: Text | None = None,
        columns: Names | None = None,
        filter: Text | None = None,
        timestamp: int | None = None,
        *,
        include_timestamp: Literal[True],
        batch_size: int = 1000,
        scan_batching: int | None = None,
        limit: int | None = None,
        sorted_columns: bool = False,
        reverse: bool = False,
    ) -> Generator[tuple[bytes, dict[bytes, Stamped]], None, None]: ...
    @overload
    def scan(
        self,
        row_start: Text | None = None,
        row_stop: Text | None = None,
        row_prefix: Text | None = None,
        columns: Names | None = None,
        filter: Text | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
        batch_size: int = 1000,
        scan_batching: int | None = None,
        limit: int | None = None,
        sorted_columns: bool = False,
        reverse: bool = False,
    ) -> Generator[tuple[bytes, dict[bytes, Any]], None, None]: ...
    def scan(
        self,
        row_start: Text | None = None,
        row_stop: Text | None = None,
        row_prefix: Text | None = None,
        columns: Names | None = None,
        filter: Text | None = None,
        timestamp: int | None = None,
        include_timestamp: bool = False,
        batch_size: int = 1000,
        scan_batching: int | None = None,
        limit: int | None = None,
        sorted_columns: bool = False,
        reverse: bool = False,
    ) -> Generator[tuple[bytes, dict[bytes, Any]], None, None]:
        """(key, row) from `row_start` up to, but without, `row_stop`.

        `filter` is in HBase's filter language. `scan_batching` cuts rows into that many cells.
        """
        _check_positive(batch_size=batch_size, limit=limit, scan_batching=scan_batching)
        if isinstance(columns, bytes | str):
            raise TypeError("'columns' must be a list of names, not one name")
        if row_prefix is not None:
            if row_start is not None or row_stop is not None:
                raise TypeError("'row_prefix' takes the place of 'row_start' and 'row_stop'")
            row_start, row_stop = row_prefix, _successor(to_bytes(row_prefix))
            if reverse:
                row_start, row_stop = row_stop, row_start
        store, cells = self.connection._store(), scan_batching or 0
        cursor = _native.scan(
            store, self.name, row_start, row_stop, columns, timestamp, filter, cells, reverse
        )
        left, ahead = limit or sys.maxsize, min(_FIRST_FETCH, batch_size)
        while left and (rows := _native.fetch(cursor, min(ahead, left), include_timestamp)):
            left -= len(rows)
            ahead = min(2 * ahead, batch_size)
            if sorted_columns:
                rows = [(key, OrderedDict(row)) for key, row in rows]
            yield from rows
            self.connection._store()  # Others may keep the store open after this one has closed.

    def put(self, row: Text, data: Data, timestamp: int | None = None, wal: bool = True) -> None:
        """`data` maps columns to values. Without `wal`, a crash loses it until it is flushed."""
        cells: dict[Any, Any] = {**data}
        change = (cells, self.connection._durability if wal else SKIP_WAL)
        _native.write(self.connection._store(), self.name, {row: [change]}, {}, timestamp)

    def delete(
        self,
        row: Text,
        columns: Iterable[Text] | None = None,
        timestamp: int | None = None,
        wal: bool = True,
    ) -> None:
        """The columns or families, or the whole row: every version up to `timestamp`."""
        with self.batch(timestamp, wal=wal) as batch:
            batch.delete(row, columns)

    def batch(
        self,
        timestamp: int | None = None,
        batch_size: int | None = None,
        transaction: bool = False,
        wal: bool = True,
    ) -> Batch:
        """With `batch_size`, it sends itself whenever it holds that many cells."""
        return Batch(self, timestamp, batch_size, transaction, wal)

    def counter_get(self, row: Text, column: Text) -> int:
        """A counter that is missing is created as 0."""
        return self.counter_inc(row, column, 0)

    def counter_set(self, row: Text, column: Text, value: int = 0) -> None:
        self.put(row, {column: value.to_bytes(8, "big", signed=True)})

    def counter_inc(self, row: Text, column: Text, value: int = 1) -> int:
        """Atomic. Returns the new value."""
        store, durability = self.connection._store(), self.connection._durability
        return _native.increment(store, self.name, row, column, value, durability)

    def counter_dec(self, row: Text, column: Text, value: int = 1) -> int:
        return self.counter_inc(row, column, -value)
