"""One line of the served benchmark through happybase: PORT TABLE LINE SECONDS.

Prints the count of rows or operations, the seconds, the p99 of a call in µs, and its CPU seconds.
"""

import random
import sys
import time
from collections.abc import Iterator
from itertools import count, islice

import happybase

ROWS = 20_000
COLUMNS = [b"f:field%d" % number for number in range(10)]


def key(row: int) -> bytes:
    return b"user%016x" % (row * 0x9E3779B97F4A7C15 % 2**64)


def any_key() -> bytes:
    return key(random.randrange(ROWS))


def check(right: bool) -> int:
    if not right:
        sys.exit("The server gave a wrong answer")
    return 1


class Lines:
    """Each method makes one call, or one scan, and returns its count of rows or operations."""

    def __init__(self, table: happybase.Table) -> None:
        self.table = table
        self.unloaded: Iterator[int] = iter(range(ROWS))
        self.counts = count(1)

    def load(self) -> int:
        rows = list(islice(self.unloaded, 500))
        with self.table.batch() as batch:
            for row in rows:
                batch.put(key(row), {column: random.randbytes(100) for column in COLUMNS})
        return len(rows)

    def get(self) -> int:
        return check(len(self.table.row(any_key())) == len(COLUMNS))

    def put(self) -> int:
        self.table.put(any_key(), {COLUMNS[0]: random.randbytes(100)})
        return 1

    def scan(self) -> int:
        return ROWS * check(sum(len(row) for _, row in self.table.scan()) == ROWS * len(COLUMNS))

    def filtered_scan(self) -> int:
        none = b"SingleColumnValueFilter('f', 'field5', =, 'binary:none')"
        return ROWS * check(not list(self.table.scan(filter=none)))

    def multi_get(self) -> int:
        keys = [key(row) for row in random.sample(range(ROWS), 100)]
        return len(keys) * check(len(self.table.rows(keys)) == len(keys))

    def short_scan(self) -> int:
        start = any_key()
        return check(next(iter(list(self.table.scan(row_start=start, limit=10))))[0] == start)

    def cell_versions(self) -> int:
        return check(len(self.table.cells(any_key(), COLUMNS[1], versions=3)) == 1)

    def increment(self) -> int:
        return check(self.table.counter_inc(b"counter", b"f:n") == next(self.counts))

    def put_and_get_1mb(self) -> int:
        self.table.put(b"big", {COLUMNS[0]: bytes(1_000_000)})
        return check(len(self.table.row(b"big")[COLUMNS[0]]) == 1_000_000)

    def delete(self) -> int:
        self.table.delete(any_key())
        return 1

    def regions(self) -> int:
        return check(len(self.table.regions()) >= 1)


def main(port: str, table: str, name: str, seconds: str) -> None:
    lines = Lines(happybase.Connection("127.0.0.1", int(port)).table(table))
    call = getattr(lines, name.replace("-", "_"))
    latencies = []
    done = 0
    cpu_start = time.process_time()
    start = now = time.perf_counter()
    while done < ROWS if name == "load" else now < start + float(seconds):
        done += call()
        before, now = now, time.perf_counter()
        latencies.append(now - before)
    p99 = sorted(latencies)[len(latencies) * 99 // 100]
    print(done, now - start, p99 * 1e6, time.process_time() - cpu_start)


if __name__ == "__main__":
    main(*sys.argv[1:])
