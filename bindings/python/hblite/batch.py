"""Writes that are sent together."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from hblite import _native

if TYPE_CHECKING:
    from hblite.table import Table

Text: TypeAlias = bytes | str
Data: TypeAlias = Mapping[bytes, Text] | Mapping[str, Text] | Mapping[Text, Text]

SKIP_WAL = 1  # hblite::Durability


class Batch:
    """Puts and deletes that share one sync. As through Thrift, the deletes apply after the puts.

    For one thread at a time. Leaving a `with` block sends the batch, even on an exception unless
    `transaction` is set.
    """

    def __init__(
        self,
        table: Table,
        timestamp: int | None = None,
        batch_size: int | None = None,
        transaction: bool = False,
        wal: bool = True,
    ) -> None:
        if batch_size is not None and transaction:
            raise TypeError("A 'transaction' is sent whole, so it takes no 'batch_size'")
        if batch_size is not None and batch_size < 1:
            raise ValueError("'batch_size' must be at least 1")
        self._table = table
        self._timestamp = None if timestamp is None else operator.index(timestamp)
        self._batch_size = batch_size
        self._transaction = transaction
        self._wal = wal
        self._families: tuple[bytes, ...] = ()
        self._puts: dict[Text, list[tuple[dict[Any, Any], int]]] = {}
        self._deletes: dict[Text, list[tuple[tuple[Text, ...], int]]] = {}
        self._cells = 0

    def put(self, row: Text, data: Data, wal: bool | None = None) -> None:
        """`data` maps "family:qualifier" to a value."""
        self._puts.setdefault(row, []).append(({**data}, self._durability(wal)))
        self._count(len(data))

    def delete(
        self, row: Text, columns: Iterable[Text] | None = None, wal: bool | None = None
    ) -> None:
        """Every version of the columns or families, or of the whole row."""
        if columns is None:
            columns = self._families = self._families or self._table._family_names()
        elif isinstance(columns, bytes | str):
            raise TypeError("'columns' must be a list of names, not one name")
        names = tuple(columns)
        self._deletes.setdefault(row, []).append((names, self._durability(wal)))
        self._count(len(names))

    def send(self) -> None:
        if self._puts or self._deletes:
            store = self._table.connection._store()
            _native.write(store, self._table.name, self._puts, self._deletes, self._timestamp)
            self._puts, self._deletes, self._cells = {}, {}, 0

    def _durability(self, wal: bool | None) -> int:
        logged = self._wal if wal is None else wal
        return self._table.connection._durability if logged else SKIP_WAL

    def _count(self, cells: int) -> None:
        self._cells += cells
        if self._batch_size and self._cells >= self._batch_size:
            self.send()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *rest: object) -> None:
        if exception_type is None or not self._transaction:
            self.send()
