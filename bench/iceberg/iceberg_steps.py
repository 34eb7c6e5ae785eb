"""The steps of contest.py that need Arrow: the data, the peer's side, and the check.

They work in the current folder, where expected.arrow is what both Iceberg tables must hold.
"""

import gc
import importlib
import itertools
import os
import random
import sys

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, feather
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

SCHEMA = pa.schema(
    [
        pa.field("id", pa.string(), nullable=False),
        *((name, pa.string()) for name in ("name", "city", "note")),
        ("visits", pa.int64()),
        ("price", pa.float64()),
    ]
)
CHANGES = 10_000
ROWS_A_FETCH = 500  # Quicker than 10,000.
ROWS_AN_APPEND = 500_000


def rows_for(numbers: pa.Array, seed: int) -> pa.Table:
    dice = random.Random(seed)

    def below(limit: int) -> pa.Array:
        fractions = pc.random(len(numbers), initializer=dice.getrandbits(32))
        return pc.floor(pc.multiply(fractions, limit)).cast(pa.int64())

    def words(count: int, length: int) -> pa.Array:
        return pa.array(dice.randbytes(length // 2).hex() for _ in range(count)).take(below(count))

    join = pc.binary_join_element_wise
    columns = [
        join("user", pc.utf8_lpad(numbers.cast(pa.string()), 12, "0"), ""),
        join(words(5000, 6), words(5000, 8), " "),
        words(500, 10),
        join(*(words(2000, 8) for _ in range(4)), " "),
        below(100_000),
        pc.divide(below(1_000_000), 100.0),
    ]
    return pa.table(columns, schema=SCHEMA)


def save(rows: pa.Table, name: str) -> None:
    header = ["HBASE_ROW_KEY", *(f"f:{column}" for column in SCHEMA.names[1:])]
    csv.write_csv(rows.rename_columns(header), f"{name}.csv")


def make(count: str) -> None:
    """Even keys, which leaves the odd ones for new rows."""
    rows = rows_for(pa.arange(0, 2 * int(count), 2), seed=1)
    save(rows, "rows")
    feather.write_feather(rows, "expected.arrow", compression="uncompressed")


def change(spread: str) -> None:
    """Nine updates to each new row. The peer's upsert cannot delete."""
    old, dice = feather.read_table("expected.arrow", memory_map=False), random.Random(spread)
    count = int(old["id"][-1].as_py()[4:]) // 2 + 1
    first = (count - CHANGES) // 3
    places = (
        dice.sample(range(count), CHANGES) if spread == "random" else range(first, first + CHANGES)
    )
    numbers = sorted(2 * place + (at % 10 == 0) for at, place in enumerate(places))
    rows = rows_for(pa.array(numbers), seed=dice.getrandbits(32))
    save(rows, "changes")
    feather.write_feather(rows, "changes.arrow")
    new = pa.concat_tables([old.filter(pc.invert(pc.is_in(old["id"], rows["id"]))), rows])
    feather.write_feather(new.sort_by("id"), "expected.arrow", compression="uncompressed")


def catalog() -> SqlCatalog:
    return SqlCatalog("peer", uri="sqlite:///peer.db", warehouse=f"file://{os.getcwd()}/peer")


def export(port: str) -> None:
    """Arrow parses the numbers."""
    import happybase

    peer = catalog()
    peer.create_namespace("default")
    table = peer.create_table("default.t", SCHEMA)
    scan = happybase.Connection("127.0.0.1", int(port)).table("t").scan(batch_size=ROWS_A_FETCH)
    cells = [f"f:{name}".encode() for name in SCHEMA.names[1:]]

    def fetch() -> pa.Table | None:
        rows = list(itertools.islice(scan, ROWS_A_FETCH))
        columns = [[key for key, _ in rows], *([row[cell] for _, row in rows] for cell in cells)]
        arrays = [pa.array(column, pa.string()) for column in columns]
        return pa.table(arrays, names=SCHEMA.names).cast(SCHEMA) if rows else None

    fetches = iter(fetch, None)
    while parts := list(itertools.islice(fetches, ROWS_AN_APPEND // ROWS_A_FETCH)):
        table.append(pa.concat_tables(parts).combine_chunks())


def upsert() -> None:
    """It is handed the changes, where hblite has to find them."""
    catalog().load_table("default.t").upsert(feather.read_table("changes.arrow"), ["id"])


def check(*sides: str) -> None:
    expected = feather.read_table("expected.arrow")
    for side in sides:
        if side == "ours":
            table = StaticTable.from_metadata(os.path.abspath("ours/default/t")).scan()
        else:
            table = catalog().load_table("default.t").scan()
        if not table.to_arrow().select(SCHEMA.names).cast(SCHEMA).sort_by("id").equals(expected):
            raise SystemExit(f"The table of '{side}' is not as expected")


def warm() -> None:
    for module in (
        "happybase",
        "hblite.iceberg.runner",
        "pyarrow.dataset",
        "pyiceberg.table.upsert_util",
    ):
        importlib.import_module(module)


def main() -> None:
    gc.freeze()
    globals()[sys.argv[1]](*sys.argv[2:])
