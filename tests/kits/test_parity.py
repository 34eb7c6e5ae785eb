"""Random calls get the same answers from the module as from happybase through the Thrift gateway."""

import itertools
import os
import random
from collections import Counter

import pytest
from thriftpy2.thrift import TException

import hblite

CALLS = int(os.environ.get("HBLITE_PARITY_CALLS", "1000"))
ROWS = [b"a", b"ab", b"a\xff", b"b", "b\xe9", b"c", b"\xff", b"\xff\xff", b"\x00"]
COLUMNS = [b"f:a", b"f:b", b"f:", b"f:a:b", b"g:a", "g:\xe9", b"g:\xff"]
FILTERS = [
    "KeyOnlyFilter()",
    "FirstKeyOnlyFilter()",
    "PrefixFilter('a')",
    "ValueFilter(>=, 'binary:5')",
    "SingleColumnValueFilter('f', 'a', <, 'binary:5', true, true)",
    "ColumnPaginationFilter(2, 1) OR QualifierFilter(=, 'regexstring:^b')",
    "Broken(",
]


class Calls:
    """Each method returns a function of a connection. Every write names its time."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.time = 10

    def some(self, **choices):
        return {key: make() for key, make in choices.items() if self.dice.random() < 0.3}

    def rare(self, usual, odd):
        return self.dice.choice(odd if self.dice.random() < 0.02 else usual)

    def row(self):
        return self.rare(ROWS, [b""])

    def column(self):
        return self.rare([*COLUMNS, b"f", b"g"], [b"none:q", b"none"])

    def columns(self):
        return [self.column() for _ in range(self.dice.randrange(4))]

    def data(self):
        columns = [self.rare(COLUMNS, [b"f", b"none:q"]) for _ in range(self.dice.randrange(5))]
        return {column: self.dice.choice([b"", b"1", "7", b"9\x00"]) for column in columns}

    def recent(self):
        return self.time - self.dice.randrange(8)

    def options(self):
        return self.some(timestamp=self.recent, include_timestamp=lambda: True)

    def on_table(self, method, *arguments, **options):
        name = self.rare(["t"], ["missing"])
        return lambda db: getattr(db.table(name), method)(*arguments, **options)

    def put(self):
        self.time += 1
        return self.on_table("put", self.row(), self.data(), self.recent(), self.time % 5 > 0)

    def delete(self):
        options = self.some(columns=self.columns)
        return self.on_table("delete", self.row(), timestamp=self.recent() - 3, **options)

    def batch(self):
        self.time += 1
        time, options = self.time, self.some(batch_size=lambda: self.dice.randint(1, 4))
        # happybase tells a str from its bytes, so each row is spelled one way.
        steps = [
            ("put", self.dice.choice(ROWS), self.data())
            if self.dice.random() < 0.8
            else ("delete", self.dice.choice(ROWS), self.dice.choice([None, [b"f"], [b"g:a"]]))
            for _ in range(self.dice.randrange(5))
        ]
        # Which of a batch's other rows a bad one takes with it is not promised.
        steps = [
            step for step in steps if not {b"f", b"none:q"} & set(step[2] or ()) or step[0] != "put"
        ]

        def call(db):
            with db.table("t").batch(time, **options) as batch:
                for method, *arguments in steps:
                    getattr(batch, method)(*arguments)

        return call

    def get(self):
        return self.on_table("row", self.row(), **self.options(), **self.some(columns=self.columns))

    def gets(self):
        rows = [self.row() for _ in range(self.dice.randint(1, 4))]
        return self.on_table("rows", rows, **self.options(), **self.some(columns=self.columns))

    def cells(self):
        options = self.options() | self.some(versions=lambda: self.dice.randrange(4))
        return self.on_table("cells", self.row(), self.column(), **options)

    def scan(self):
        def count():
            return self.dice.randint(1, 3)

        def prefix():
            return self.dice.choice([b"", b"a", b"a\xff", b"\xff"])

        options = self.options() | self.some(
            columns=self.columns,
            filter=lambda: self.dice.choice(FILTERS),
            batch_size=count,
            scan_batching=count,
            limit=count,
            sorted_columns=lambda: True,
            reverse=lambda: True,
        )
        options |= self.some(row_prefix=prefix) or self.some(row_start=self.row, row_stop=self.row)
        scan = self.on_table("scan", **options)
        return lambda db: list(scan(db))

    def count(self):
        row, amount = self.row(), self.dice.randint(-5, 5)
        column, method = self.dice.choice(["f:n", "g"]), self.dice.choice(["inc", "dec", "set"])

        def call(db):
            getattr(db.table("counters"), f"counter_{method}")(row, column, amount)
            return db.table("counters").counter_get(row, column)

        return call


def answer(call, connection):
    try:
        return call(connection)
    except (hblite.Error, TException):
        return "refused"
    except (TypeError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("seed", range(4))
def test_rows(happybase_connection, seed):
    both = happybase_connection, hblite.Connection(":memory:")
    for connection, name in itertools.product(both, ["t", "counters"]):
        connection.create_table(name, {"f": {"max_versions": 2}, "g": {"max_versions": 5}})
    calls, seen = Calls(seed), Counter()
    kinds = ["put", "put", "batch", "delete", "get", "gets", "cells", "scan", "scan", "count"]
    for number in range(CALLS):
        kind = calls.dice.choice(kinds)
        call = getattr(calls, kind)()
        served, embedded = (answer(call, connection) for connection in both)
        assert embedded == served, (number, kind, [c.cell_contents for c in call.__closure__])
        seen["refused" if served == "refused" else bool(served)] += 1
    assert seen[True] > CALLS / 4 and CALLS / 100 < seen["refused"] < CALLS / 5


def test_tables(hblite_server):
    options = {
        "max_versions": 7,
        "compression": "snappy",
        "in_memory": True,
        "bloom_filter_type": "ROWCOL",
        "block_cache_enabled": True,
        "time_to_live": 60,
    }
    uncached = {"bloom_filter_type": "NONE", "block_cache_enabled": False}

    def story(db):
        steps = [
            lambda: db.create_table("t", {"f": options, "g:": uncached}),
            lambda: db.create_table("t", {"f": {}}),
            lambda: db.create_table("bad name", {"f": {}}),
            lambda: db.create_table("u", {}),
            lambda: db.create_table("u", {"f": {"max_versions": 0}}),
            lambda: db.create_table("u", {"f": {"compression": "rar"}}),
            db.tables,
            db.table("t").families,
            db.table("missing").families,
            db.table("missing").regions,
            lambda: [(sorted(r), r["start_key"], len(r["name"])) for r in db.table("t").regions()],
            lambda: db.compact_table("t", major=True),
            lambda: db.delete_table("t"),
            lambda: db.enable_table("t"),
            lambda: db.disable_table("t"),
            lambda: db.is_table_enabled("t"),
            lambda: db.table("t").row("r"),
            lambda: db.is_table_enabled("missing"),
            lambda: db.enable_table("t"),
            lambda: db.delete_table("t", disable=True),
            db.tables,
        ]
        return [answer(lambda _, step=step: step(), db) for step in steps]

    embedded = story(hblite.Connection(":memory:", table_prefix="app"))
    assert embedded == story(hblite_server.connect(table_prefix="app"))
    assert embedded[6] == [b"t"]
