"""Follows a table: first a snapshot, then every change, as cells or as Arrow record batches.

with hblite.Feed("hbase+rpc://127.0.0.1:16020") as feed:
    feed.subscribe("lake", "metrics")
    with feed.snapshot("lake") as stream:  # Later: feed.read("lake", position)
        for batch in stream.batches(mapping):
            write(pyarrow.record_batch(batch))
    feed.acknowledge("lake", stream.header.position)
"""

from __future__ import annotations

import os
import threading
from collections import abc, deque
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

from hblite import _native, _stores
from hblite.batch import Text
from hblite.connection import Connection
from hblite.errors import Closed

Encoding: TypeAlias = Literal["binary", "text"]
View: TypeAlias = Literal["every_change", "changed_rows", "written_rows"]
Kind: TypeAlias = Literal["row", "write", "expiry", "create", "alter", "truncate", "drop"]


class Column(NamedTuple):
    """One column of a record batch. docs/arrow.md has the types and their encodings.

    `source` is one of:
      "family:qualifier"  the newest value of that column; JSON, if `type` is nested
      "family"            the family, as a ROW whose fields are qualifiers, or as a MAP
      ":key"              the row key
      ":part"             the next part of the row key; the parts must use up the key
      ":deleted"          a BOOLEAN: the row is gone, and all but its key columns are null

    `type` is as in SQL: "BIGINT", "DECIMAL(10,2)", "TIMESTAMP_TZ", "ROW<a INT, b ARRAY<STRING>>".
    `encoding` is "binary" for Bytes.toBytes and Flink. `width` is the length in bytes of a key or
    a part, where its type or a delimiter does not tell; a number as text is padded to it by zeros.
    """

    name: str
    source: Text
    type: str = "STRING"
    encoding: Encoding = "binary"
    width: int = 0


@dataclass(frozen=True)
class Mapping:
    """How rows become columns. `pyarrow.schema(mapping)` is the schema before any discovery.

    With `discover` set to a type, a qualifier that no column takes becomes a new column of that
    type, named by `discovered_name`, or a new field if its family is a ROW. Without it, such cells
    are left out. Unless `case_sensitive`, qualifiers and names match whatever their ASCII case, and a
    row with two cells that differ only so is an error.
    """

    columns: abc.Sequence[Column]
    key_delimiter: Text = b""
    null_string: Text | None = b"null"  # A STRING cell that means NULL, as in Flink.
    case_sensitive: bool = True
    discover: str | None = None
    discover_encoding: Encoding = "binary"
    discovered_name: str = "{family}_{qualifier}"
    max_columns: int = 1000  # Fields of a family's ROW count.

    def __arrow_c_schema__(self) -> object:
        """Raises IllegalArgument if the mapping makes no sense."""
        return _native.arrow_schema(self)


class RecordBatch:
    """For `pyarrow.record_batch`, or any library that takes Arrow's PyCapsule protocol."""

    def __init__(self, handle: _native.Batch, num_rows: int, columns: tuple[Column, ...]) -> None:
        self._handle = handle
        self.num_rows = num_rows
        # The mapping's columns, then those discovered so far. Pass them to the next stream to
        # have the same schema, and to have a new qualifier whose name collides refused.
        self.columns = columns

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        """Shares the buffers, and may be called again. The schema is always the batch's own."""
        return _native.export_batch(self._handle)


class TableSchema(NamedTuple):
    """A table's attributes and those of each family, by HBase's names, such as b"TTL"."""

    name: str
    families: dict[bytes, dict[bytes, bytes]]
    attributes: dict[bytes, bytes]


class Header(NamedTuple):
    """What is known of a stream before its first change."""

    position: str  # Where it ends. Store it with the data.
    table: TableSchema | None  # As it is there; None if it is dropped.
    is_whole_table: bool  # Its rows are all the table's, and any other row is gone.


class Cell(NamedTuple):
    family: bytes
    qualifier: bytes
    timestamp: int
    type: str  # "Put", or a marker such as "DeleteColumn".
    value: bytes


class Change(NamedTuple):
    """By `kind`:

    row       `cells` is all that a get of `row` finds: nothing if it is gone
    write     one atomic write gave `row` these `cells`, puts and markers
    expiry    `row` may read otherwise with no write
    create    the table is there again, empty, with `schema`
    alter     the table now has `schema`
    truncate  the rows from `row` up to `end_row` are gone; an empty bound is open
    drop      the table is gone
    """

    kind: Kind
    sequence: int
    row: bytes
    cells: list[Cell]
    end_row: bytes
    schema: TableSchema | None


class Subscription(NamedTuple):
    name: str
    table: str
    oldest: str | None  # The first position that a read may start from.
    why_none: str
    log_bytes: int  # Kept only for it.


def _schema(fields: _native._Schema | None) -> TableSchema | None:
    return None if fields is None else TableSchema(*fields)


def _change(fields: _native._Change) -> Change:
    kind, sequence, row, cells, end_row, schema = fields
    return Change(kind, sequence, row, [Cell(*cell) for cell in cells], end_row, _schema(schema))


class Stream:
    """Changes up to the moment that it was opened. Read it once, by `batches` or by iterating.

    Any thread may read it, and others run meanwhile. After an error it is of no more use: read
    again from the same position. It holds files of the store until it ends or is closed.
    """

    def __init__(self, feed: Feed, handle: _native.Stream) -> None:
        position, table, is_whole_table = _native.stream_header(handle)
        self.header = Header(position, _schema(table), is_whole_table)
        self._handle = handle
        self._feed = feed  # Collecting it would close its store.
        self._lock = threading.RLock()
        self._schema_changes: list[Change] | None = None
        self._unread: deque[Change] = deque()

    def schema_changes(self) -> list[Change]:
        """The creates, alters, truncates and drops that come before any other change, in order."""
        with self._lock:
            if self._schema_changes is None:
                self._schema_changes = list(map(_change, _native.schema_changes(self._handle)))
                self._unread.extend(self._schema_changes)
            return list(self._schema_changes)

    def batches(
        self, mapping: Mapping, max_rows: int = 65_536, max_bytes: int = 32 << 20
    ) -> abc.Iterator[RecordBatch]:
        """The rows, in the order of their keys' bytes. No batch is empty, and each has its schema.

        A batch ends with the row that takes it to `max_bytes`. A deleted row needs a ":deleted"
        column. Raises IllegalArgument, naming row and column, for a value that does not decode.
        """
        with self._lock:
            _native.start_batches(self._handle, mapping, max_rows, max_bytes)
            self.schema_changes()
        return iter(self._next_batch, None)

    def _next_batch(self) -> RecordBatch | None:
        with self._lock:
            found = _native.next_batch(self._handle)
        if found is None:
            return None
        handle, num_rows, columns = found
        return RecordBatch(handle, num_rows, tuple(Column(*column) for column in columns))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Change:
        with self._lock:
            if self._schema_changes is None:
                self.schema_changes()
            if self._unread:
                return self._unread.popleft()
            fields = _native.next_change(self._handle)
        if fields is None:
            raise StopIteration
        return _change(fields)

    def close(self) -> None:
        """Batches that were read stay valid."""
        with self._lock:
            self._unread.clear()
            _native.close_stream(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Feed:
    """The change feed of an open Connection, a folder, or the URL of `hblite serve`.

    A URL is "hbase+rpc://HOST:PORT" or "hbase+zk://HOST:PORT". `configuration` and `conf_dir`
    are as for a Connection. Tables go by their full names, with no prefix. Threads may share a
    feed. A server that is away, or has lost a stream, gives Unavailable: try again, from the same
    position.
    """

    def __init__(
        self,
        store: Connection | str | os.PathLike[str],
        *,
        configuration: abc.Mapping[str, str] | None = None,
        conf_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        self._connection: Connection | None = None
        self._remote: _native.Store | None = None
        self._owns_connection = not isinstance(store, Connection)
        if isinstance(store, Connection):
            if configuration or conf_dir:
                raise ValueError("A Connection has its configuration already")
            self._connection = store
        elif isinstance(store, str) and "://" in store:
            self._remote = _native.connect(
                store, dict(configuration or {}), _stores.real_path(conf_dir)
            )
        else:
            self._connection = Connection(store, configuration=configuration, conf_dir=conf_dir)

    def _store(self) -> _native.Store:
        if self._connection is not None:
            return self._connection._store()
        remote = self._remote
        if remote is None:
            raise Closed("The feed is closed")
        return remote

    def tables(self) -> list[str]:
        """Each as "table" or "namespace:table"."""
        return [name.decode() for name in _native.tables(self._store())]

    def subscribe(self, name: str, table: Text) -> None:
        """Durable on return. Does nothing if that name follows that table already."""
        _native.subscribe(self._store(), name, table)

    def unsubscribe(self, name: str) -> None:
        _native.unsubscribe(self._store(), name)

    def subscriptions(self) -> list[Subscription]:
        """Sorted by name."""
        return [Subscription(*fields) for fields in _native.subscriptions(self._store())]

    def snapshot(self, name: str) -> Stream:
        """Every row, by key, as of one moment. From then on the subscription keeps what follows."""
        return Stream(self, _native.read_feed(self._store(), name, None, "changed_rows"))

    def read(self, name: str, position: str, view: View = "changed_rows") -> Stream:
        """What has happened since `position`. This or the stream may raise SnapshotNeeded.

        changed_rows  the changes of schema, then each row that may have changed, as it is now
        written_rows  the same, but only rows that were given a put and still exist
        every_change  each write, expiry and change of schema, in order; it has no batches
        """
        if not isinstance(position, str):
            raise TypeError(f"A position is a str, not {position!r}")
        return Stream(self, _native.read_feed(self._store(), name, position, view))

    def acknowledge(self, name: str, position: str) -> None:
        """Promises to read from nothing earlier, which frees the log before it."""
        _native.acknowledge(self._store(), name, position)

    def close(self) -> None:
        """Closes what it opened, and leaves open a Connection that it was given."""
        connection, remote = self._connection, self._remote
        self._connection = self._remote = None
        if connection is not None and self._owns_connection:
            connection.close()
        if remote is not None:
            _native.close(remote)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
