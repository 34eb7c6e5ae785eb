from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, type_check_only

from hblite.feed import Encoding, Kind, Mapping, View

_Text: TypeAlias = bytes | str
_Rows: TypeAlias = list[tuple[bytes, dict[bytes, Any]]]
_Schema: TypeAlias = tuple[str, dict[bytes, dict[bytes, bytes]], dict[bytes, bytes]]
_Cell: TypeAlias = tuple[bytes, bytes, int, str, bytes]
_Change: TypeAlias = tuple[Kind, int, bytes, list[_Cell], bytes, _Schema | None]
_Column: TypeAlias = tuple[str, bytes, str, Encoding, int]

@type_check_only
class Store: ...

@type_check_only
class Cursor: ...

@type_check_only
class Stream: ...

@type_check_only
class Batch: ...

def open(
    folder: bytes | None,
    memory_budget: int,
    configuration: dict[str, str],
    conf_dir: bytes | None,
    /,
) -> Store: ...
def connect(url: str, configuration: dict[str, str], conf_dir: bytes | None, /) -> Store: ...
def close(store: Store, /) -> None: ...
def create_table(
    store: Store, table: bytes, families: dict[_Text, dict[str, _Text]], /
) -> None: ...
def administer(
    store: Store,
    table: bytes,
    verb: Literal["enable", "disable", "delete", "compact", "major_compact"],
    /,
) -> None: ...
def tables(store: Store, /) -> list[bytes]: ...
def is_enabled(store: Store, table: bytes, /) -> bool: ...

# Each family's versions, TTL and attributes.
def families(store: Store, table: bytes, /) -> dict[bytes, tuple[int, int, dict[bytes, bytes]]]: ...

# Each region's id, start key and end key.
def regions(store: Store, table: bytes, /) -> list[tuple[int, bytes, bytes]]: ...
def rows(
    store: Store,
    table: bytes,
    keys: Iterable[_Text],
    columns: Iterable[_Text] | None,
    timestamp: int | None,
    with_timestamps: bool,
    /,
) -> _Rows: ...
def cells(
    store: Store,
    table: bytes,
    key: _Text,
    column: _Text,
    versions: int,
    timestamp: int | None,
    with_timestamps: bool,
    /,
) -> list[Any]: ...
def scan(
    store: Store,
    table: bytes,
    start: _Text | None,
    stop: _Text | None,
    columns: Iterable[_Text] | None,
    timestamp: int | None,
    filter: _Text | None,
    batch: int,
    reverse: bool,
    /,
) -> Cursor: ...

# Empty at the end. A cursor is for one thread at a time.
def fetch(cursor: Cursor, most: int, with_timestamps: bool, /) -> _Rows: ...

# By row, each change with its durability. All puts apply before any delete.
def write(
    store: Store,
    table: bytes,
    puts: dict[_Text, list[tuple[dict[Any, Any], int]]],
    deletes: dict[_Text, list[tuple[tuple[_Text, ...], int]]],
    timestamp: int | None,
    /,
) -> None: ...
def increment(
    store: Store, table: bytes, key: _Text, column: _Text, amount: int, durability: int, /
) -> int: ...

# The change feed. A stream is for one thread at a time.
def subscribe(store: Store, name: str, table: _Text, /) -> None: ...
def unsubscribe(store: Store, name: str, /) -> None: ...
def subscriptions(store: Store, /) -> list[tuple[str, str, str | None, str, int]]: ...
def acknowledge(store: Store, name: str, position: str, /) -> None: ...
def read_feed(store: Store, name: str, position: str | None, view: View, /) -> Stream: ...
def stream_header(stream: Stream, /) -> tuple[str, _Schema | None, bool]: ...
def schema_changes(stream: Stream, /) -> list[_Change]: ...
def next_change(stream: Stream, /) -> _Change | None: ...
def close_stream(stream: Stream, /) -> None: ...
def arrow_schema(mapping: Mapping, /) -> object: ...
def start_batches(stream: Stream, mapping: Mapping, max_rows: int, max_bytes: int, /) -> None: ...
def next_batch(stream: Stream, /) -> tuple[Batch, int, list[_Column]] | None: ...
def export_batch(batch: Batch, /) -> tuple[object, object]: ...
