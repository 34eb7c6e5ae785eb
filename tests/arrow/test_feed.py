"""Python's feed, embedded and served, with PyArrow as the judge of its batches."""

import datetime as dt
import gc
import json
import random
import struct
import threading
from decimal import Decimal

import pyarrow as pa
import pytest

import hblite
from hblite.feed import Column, Mapping
from hblite.testing import Server

KEY = Column("id", ":key", "INT")
GONE = Column("gone", ":deleted", "BOOLEAN")
EPOCH = dt.datetime(1970, 1, 1)
MILLISECOND = dt.timedelta(milliseconds=1)


def key(number):
    return struct.pack(">i", number)


@pytest.fixture
def db():
    with hblite.Connection(":memory:") as connection:
        connection.create_table("t", {"f": {}, "g": {}})
        yield connection


@pytest.fixture
def feed(db):
    with hblite.Feed(db) as opened:
        opened.subscribe("s", "t")
        yield opened


def rows_of(stream, mapping, **limits):
    rows = []
    for batch in stream.batches(mapping, **limits):
        imported = pa.record_batch(batch)
        imported.validate(full=True)
        assert imported.num_rows == batch.num_rows
        assert imported.schema == pa.schema(Mapping(batch.columns))
        rows += imported.to_pylist()
    return rows


def packed(code):
    return lambda value: struct.pack(">" + code, value)


def integer(bits):
    return lambda r: r.randrange(-(1 << bits - 1), 1 << bits - 1)


def moment(r):
    return EPOCH + r.randrange(-(10**13), 10**14) * MILLISECOND


def millis(value):
    return struct.pack(">q", (value.replace(tzinfo=None) - EPOCH) // MILLISECOND)


def big_decimal(value):
    unscaled = int(f"{value:f}".replace(".", ""))
    return struct.pack(">i", 5) + unscaled.to_bytes(unscaled.bit_length() // 8 + 1, signed=True)


def iso(value):
    return value.isoformat()


# Each type's name, its type in Arrow, a random value, and that value in binary and as text.
TYPES = [
    ("BOOLEAN", pa.bool_(), lambda r: r.random() < 0.5, lambda v: b"\xff" if v else b"\0", str),
    ("TINYINT", pa.int8(), integer(8), packed("b"), str),
    ("SMALLINT", pa.int16(), integer(16), packed("h"), str),
    ("INT", pa.int32(), integer(32), packed("i"), str),
    ("BIGINT", pa.int64(), integer(64), packed("q"), str),
    ("FLOAT", pa.float32(), lambda r: r.randrange(1 << 24) / 64, packed("f"), str),
    ("DOUBLE", pa.float64(), lambda r: r.gauss() * 10 ** r.randint(-99, 99), packed("d"), str),
    (
        "DECIMAL(38,5)",
        pa.decimal128(38, 5),
        lambda r: Decimal(f"{integer(r.randint(1, 126))(r)}E-5"),
        big_decimal,
        str,
    ),
    ("DATE", pa.date32(), lambda r: moment(r).date(), lambda v: key((v - EPOCH.date()).days), iso),
    (
        "TIME",
        pa.time64("us"),
        lambda r: moment(r).time(),
        lambda v: millis(dt.datetime.combine(EPOCH, v))[4:],
        iso,
    ),
    ("TIMESTAMP", pa.timestamp("us"), moment, millis, str),
    (
        "TIMESTAMP_TZ",
        pa.timestamp("us", "UTC"),
        lambda r: moment(r).replace(tzinfo=dt.UTC),
        millis,
        lambda v: iso(v.astimezone(dt.timezone(dt.timedelta(minutes=-210)))),
    ),
    ("STRING", pa.string(), lambda r: "".join(r.choices("aé€😀\0", k=9)), str.encode, str),
    ("BYTES", pa.binary(), lambda r: r.randbytes(r.randint(1, 40)), bytes, bytes),
    (
        "ARRAY<ROW<a INT, b MAP<STRING, DOUBLE>>>",
        pa.list_(pa.struct([("a", pa.int32()), ("b", pa.map_(pa.string(), pa.float64()))])),
        lambda r: r.choices([None, {"a": 1, "b": None}, {"a": None, "b": [("k", 0.5)]}], k=3),
        None,
        lambda v: json.dumps([e and {**e, "b": e["b"] and dict(e["b"])} for e in v]),
    ),
]


@pytest.mark.parametrize("case", TYPES, ids=lambda case: case[0])
def test_random_values_of_each_type(db, feed, case):
    name, arrow_type, make, binary, text = case
    mapping = Mapping(
        [
            KEY,
            Column("binary", "f:b", name),
            Column("row", "f", f"ROW<t {name}>", "text"),
            Column("map", "g", f"MAP<STRING, {name}>", "text"),
        ]
    )
    assert pa.schema(mapping).field("binary").type == arrow_type
    assert not pa.schema(mapping).field("id").nullable
    r = random.Random(name)
    expected = []
    with db.table("t").batch() as batch:
        for number in range(300):
            value = make(r) if r.random() < 0.7 else None
            cells = {"f:other": b""}
            if value is not None:
                cells = {"f:b": (binary or text)(value), "f:t": text(value), "g:k": text(value)}
            batch.put(key(number), cells)
            entries = [] if value is None else [("k", value)]
            expected.append({"id": number, "binary": value, "row": {"t": value}, "map": entries})
    assert rows_of(feed.snapshot("s"), mapping, max_rows=77) == expected


def follow(db, feed):
    table = db.table("t")
    table.put(key(1), {"f:a": "x"})
    with feed.snapshot("s") as stream:
        assert stream.header.is_whole_table
        assert list(stream.header.table.families) == [b"f", b"g"]
        assert [(c.kind, c.row, c.cells[0].value) for c in stream] == [("row", key(1), b"x")]
    position = stream.header.position
    feed.acknowledge("s", position)
    assert [each[:3] for each in feed.subscriptions()] == [("s", "t", position)]

    table.delete(key(1))
    table.put(key(2), {"f:b": "y"})
    mapping = Mapping([KEY, GONE], discover="STRING")
    deleted, written = {"id": 1, "gone": True}, {"id": 2, "gone": False, "f_b": "y"}
    assert rows_of(feed.read("s", position), mapping, max_bytes=1) == [deleted, written]
    assert rows_of(feed.read("s", position, "written_rows"), mapping) == [written]
    changes = feed.read("s", position, "every_change")
    assert [change.cells[0].type for change in changes] == ["DeleteFamily", "Put"]

    db.delete_table("t", disable=True)
    db.create_table("t", {"h": {}})
    table.put(key(3), {"h:c": "z"})
    stream = feed.read("s", position)
    assert rows_of(stream, mapping) == [{"id": 3, "gone": False, "h_c": "z"}]
    drop, create = stream.schema_changes()
    assert (drop.kind, drop.schema, list(create.schema.families)) == ("drop", None, [b"h"])
    assert [change.kind for change in feed.read("s", position)] == ["drop", "create", "row"]

    feed.acknowledge("s", stream.header.position)
    with pytest.raises(hblite.SnapshotNeeded):
        list(feed.read("s", position))
    feed.unsubscribe("s")
    with pytest.raises(hblite.IllegalArgument):
        feed.snapshot("s")


def test_follows_an_embedded_table(db, feed):
    follow(db, feed)


def test_follows_a_served_table():
    keys = {"hbase.client.retries.number": "0", "hbase.client.scanner.max.result.size": "1"}
    with Server() as server:
        db = server.connect()
        db.create_table("t", {"f": {}, "g": {}})
        feed = hblite.Feed(f"hbase+rpc://{server.host}:{server.rpc_port}", configuration=keys)
        assert feed.tables() == ["t"]
        feed.subscribe("s", "t")
        follow(db, feed)
        feed.subscribe("s", "t")
        for number in range(9):
            db.table("t").put(key(number), {"h:a": "x"})
        stream = feed.snapshot("s")
    with pytest.raises(hblite.Unavailable, match="broke off"):
        list(stream)
    feed.close()
    with pytest.raises(hblite.Closed):
        feed.tables()


def test_a_stream_and_a_batch_keep_what_they_need(tmp_path):
    with hblite.Connection(tmp_path) as db:
        db.create_table("t", {"f": {}})
        db.table("t").put(key(7), {"f:a": "x"})
    hblite.Feed(tmp_path).subscribe("s", "t")
    batches = hblite.Feed(tmp_path).snapshot("s").batches(Mapping([KEY]))
    gc.collect()
    (batch,) = batches
    batch.__arrow_c_array__()
    first, second = pa.record_batch(batch), pa.record_batch(batch)
    del batches, batch, first
    gc.collect()
    assert second.to_pylist() == [{"id": 7}]


def test_a_failed_or_closed_stream_does_not_look_finished(db, feed):
    db.table("t").put(b"seven", {"f:a": "x"})
    stream = feed.snapshot("s")
    batches = stream.batches(Mapping([KEY]))
    for reader in (batches, batches, stream):
        with pytest.raises(hblite.IllegalArgument, match="Row 'seven': Column 'id'"):
            next(reader)
    stream.close()
    with pytest.raises(hblite.Closed):
        next(stream)


def test_bad_arguments_are_named(db, feed):
    position = feed.snapshot("s").header.position
    with pytest.raises(ValueError, match="'view' must be one of"):
        feed.read("s", position, "rows")
    with pytest.raises(TypeError):
        feed.read("s", None)
    with pytest.raises(hblite.IllegalArgument, match="not a position"):
        feed.read("s", "now")
    with pytest.raises(ValueError, match="'encoding' must be one of binary, text"):
        pa.schema(Mapping([Column("a", "f:a", "INT", "json")]))
    with pytest.raises(ValueError, match="'width' is negative"):
        pa.schema(Mapping([KEY._replace(width=-1)]))


def test_threads_share_a_stream(db, feed):
    with db.table("t").batch() as batch:
        for number in range(5000):
            batch.put(key(number), {"f:a": "x"})
    batches = feed.snapshot("s").batches(Mapping([KEY]), max_rows=10)
    seen = []

    def read():
        for each in batches:
            seen.extend(pa.record_batch(each)["id"].to_pylist())

    threads = [threading.Thread(target=read) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(seen) == list(range(5000))


def test_reads_a_site_file(tmp_path):
    (tmp_path / "hbase-site.xml").write_text(
        '<configuration><property name="hbase.server.keyvalue.maxsize" value="100"/>'
        "</configuration>"
    )
    db = hblite.Connection(":memory:", conf_dir=tmp_path)
    db.create_table("t", {"f": {}})
    with pytest.raises(hblite.Error, match="100"):
        db.table("t").put("r", {"f:a": "x" * 200})
