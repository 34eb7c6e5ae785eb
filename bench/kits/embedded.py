"""The in-process module beside sqlite3, and beside happybase on `hblite serve`. Takes ROWS."""

import itertools
import os
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Protocol

import hblite
from hblite.testing import Server

COLUMNS = [b"f:column%d" % i for i in range(10)]
BATCH_ROWS = 500
ROUNDS = 3

Row = dict[bytes, bytes]
Rows = list[tuple[bytes, Row]]


class Store(Protocol):
    def write(self, rows: Rows) -> None: ...
    def row(self, key: bytes) -> Row: ...
    def scan(self) -> Iterator[tuple[bytes, Row]]: ...


class Happy:
    def __init__(self, connection: Any) -> None:
        family = {"max_versions": 1, "block_cache_enabled": True, "bloom_filter_type": "ROW"}
        connection.create_table("t", {"f": family})
        self.table = connection.table("t")
        self.row: Callable[..., Row] = self.table.row
        self.scan: Callable[..., Iterator[tuple[bytes, Row]]] = self.table.scan

    def write(self, rows: Rows) -> None:
        with self.table.batch() as batch:
            for key, row in rows:
                batch.put(key, row)


class Sqlite:
    """A record for each cell, so that a row may have any columns. It keeps no timestamps."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.db = connection
        self.db.executescript("""
            PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-262144;
            CREATE TABLE t (key BLOB, name BLOB, value BLOB, PRIMARY KEY (key, name)) WITHOUT ROWID
        """)

    def write(self, rows: Rows) -> None:
        cells = [(key, name, value) for key, row in rows for name, value in row.items()]
        with self.db:
            self.db.executemany("INSERT OR REPLACE INTO t VALUES (?, ?, ?)", cells)

    def row(self, key: bytes) -> Row:
        return dict(self.db.execute("SELECT name, value FROM t WHERE key = ?", (key,)))

    def scan(self) -> Iterator[tuple[bytes, Row]]:
        last, row = b"", dict[bytes, bytes]()
        for key, name, value in self.db.execute("SELECT * FROM t"):
            if key != last:
                if row:
                    yield last, row
                last, row = key, {}
            row[name] = value
        yield last, row


@contextmanager
def opened(name: str) -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as folder:
        if name == "hblite":
            with hblite.Connection(folder) as connection:
                yield Happy(connection)
        elif name == "sqlite3":
            with closing(sqlite3.connect(os.path.join(folder, "db"))) as db:
                yield Sqlite(db)
        else:
            with Server(folder, arguments=["--no-controls"]) as server:
                yield Happy(server.connect())


def rate(count: int, work: Callable[[], object]) -> float:
    began = time.perf_counter()
    if work() is False:
        raise SystemExit("A store gave a wrong answer")
    return count / (time.perf_counter() - began)


def measure(store: Store, rows: Rows) -> dict[str, float]:
    sample = random.Random(2).choices(rows, k=10_000)
    batches = [rows[i : i + BATCH_ROWS] for i in range(0, len(rows), BATCH_ROWS)]
    cells = len(rows) * len(COLUMNS)
    return {
        "Load": rate(len(rows), lambda: list(map(store.write, batches))),
        "Get": rate(len(sample), lambda: all(store.row(key) == row for key, row in sample)),
        "Scan": rate(len(rows), lambda: sum(len(row) for _, row in store.scan()) == cells),
        "Put one row": rate(1000, lambda: list(map(store.write, ([r] for r in sample[:1000])))),
    }


def main() -> None:
    dice = random.Random(1)
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    rows = [(dice.randbytes(16), {c: dice.randbytes(100) for c in COLUMNS}) for _ in range(count)]
    runs: dict[str, list[dict[str, float]]] = {"hblite": [], "sqlite3": [], "happybase": []}
    for _, name in itertools.product(range(ROUNDS), runs):
        with opened(name) as store:
            runs[name].append(measure(store, rows))
    print("| Rows a second |", " | ".join(runs), "| To the best peer |\n|---|---|---|---|---|")
    for work in runs["hblite"][0]:
        rates = [statistics.median(run[work] for run in runs[name]) for name in runs]
        figures = " | ".join(f"{rate:,.0f}" for rate in rates)
        print(f"| {work} | {figures} | {rates[0] / max(rates[1:]):.1f} |")


if __name__ == "__main__":
    main()
