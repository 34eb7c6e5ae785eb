from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, type_check_only

_Text: TypeAlias = bytes | str
_Rows: TypeAlias = list[tuple[bytes, dict[bytes, Any]]]

@type_check_only
class Store: ...

@type_check_only
class Cursor: ...

def open(folder: bytes | None, memory_budget: int, configuration: dict[str, str], /) -> Store: ...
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
