"""Types, schema evolution and partitions."""

import datetime as dt
import struct
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from lake import plain, scan
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import DoubleType, LongType, NestedField, StringType, TimestamptzType

import hblite
from hblite.iceberg import JobError

EVOLVE = "iceberg.table.schema-evolution-enabled = true"
MOMENT = dt.datetime(1969, 12, 31, 23, 59, 58, 500_000)

# Each with its Iceberg type, its value, and the value's cell as bytes and as text.
TYPES = {
    "BOOLEAN": ("boolean", True, b"\xff", "true"),
    "TINYINT": ("int", -3, struct.pack(">b", -3), "-3"),
    "SMALLINT": ("int", -300, struct.pack(">h", -300), "-300"),
    "INT": ("int", -70_000, struct.pack(">i", -70_000), "-70000"),
    "BIGINT": ("long", 2**62 + 1, struct.pack(">q", 2**62 + 1), str(2**62 + 1)),
    "FLOAT": ("float", 1.5, struct.pack(">f", 1.5), "1.5"),
    "DOUBLE": ("double", -0.1, struct.pack(">d", -0.1), "-0.1"),
    "DECIMAL(6,2)": ("decimal(6, 2)", Decimal("-12.30"), struct.pack(">ib", 1, -123), "-12.3"),
    "DECIMAL(30,0)": ("decimal(30, 0)", Decimal(77), struct.pack(">ib", 0, 77), "77"),
    "DATE": ("date", MOMENT.date(), struct.pack(">i", -1), "1969-12-31"),
    "TIME": ("time", MOMENT.time(), struct.pack(">i", 86_398_500), "23:59:58.5"),
    "TIMESTAMP": ("timestamp", MOMENT, struct.pack(">q", -1500), "1969-12-31T23:59:58.5"),
    "TIMESTAMP_TZ": (
        "timestamptz",
        MOMENT,
        struct.pack(">q", -1500),
        "1970-01-01T00:59:58.5+01:00",
    ),
    "STRING": ("string", "é/😀" * 200, "é/😀".encode() * 200, "é/😀" * 200),
    "BYTES": ("binary", b"a\x00b", b"a\x00b", "a\x00b"),
    "ARRAY<TINYINT>": ("list<int>", [1, None], "[1,null]", "[1,null]"),
    "MAP<STRING,DATE>": ("map<string, date>", [["a", 1]], *['{"a":"1970-01-02"}'] * 2),
}


def columns(**types):
    each = (f'{name} {{ from = "f:{name}", type = "{kind}" }}' for name, kind in types.items())
    return f"columns {{ {', '.join(each)} }}"


def types_of(table):
    return {field.name: str(field.field_type) for field in table.schema().fields}


@pytest.mark.parametrize("encoding", ["binary", "text"])
def test_every_type_is_written_and_rewritten(lake, check, encoding):
    names = {f"c{at}": kind for at, kind in enumerate(TYPES)}
    cells = {f"f:{n}": TYPES[kind][2 if encoding == "binary" else 3] for n, kind in names.items()}
    source = f"encoding = {encoding}, {columns(**names)}"
    for key in "ac":
        lake.t.put(key, cells)
    lake.t.put("b", {"g:unmapped": "x"})
    lake.run(source=source)
    for name, kind in names.items():
        assert types_of(lake.table())[name].startswith(TYPES[kind][0])
    lake.t.delete("a")
    lake.run(source=source)
    full = {name: plain(TYPES[kind][1]) for name, kind in names.items()}
    check([{"rowkey": "b"}, {"rowkey": "c"} | full])


def test_a_rewrite_keeps_a_null_list_of_structs(lake):
    """PyIceberg reads it as empty, so the file is the judge."""
    source = columns(a="ARRAY<ROW<x INT>>", b="MAP<STRING,ROW<y INT>>")
    lake.t.put("1", {"f:v": "x"})
    lake.t.put("2", {"f:a": "[]", "f:b": "{}"})
    lake.t.put("3", {"f:v": "x"})
    lake.run(source=source)
    lake.t.put("3", {"f:a": '[{"x":1},null]', "f:b": '{"k":{"y":2}}'})
    lake.run(source=source)
    (file,) = lake.live_files()
    assert plain(pq.read_table(file).to_pylist()) == [
        {"rowkey": "1"},
        {"rowkey": "2", "a": [], "b": []},
        {"rowkey": "3", "a": [{"x": 1}, None], "b": [["k", {"y": 2}]]},
    ]


def test_a_family_is_a_struct_that_grows_or_a_map(lake, check):
    source = """other_columns = STRING, columns {
        f { from = f, type = "ROW<a STRING>" }, g { from = g, type = "MAP<STRING,STRING>" } }"""
    lake.t.put("1", {"f:a": "a", "g:x y": "x"})
    lake.t.put("2", {"f:a": "b"})
    lake.run(source=source)
    lake.t.put("2", {"f:b-1": "new"})
    lake.run(source=source)
    rows = lake.rows()
    assert [row["f"] for row in rows] == [{"a": "a"}, {"a": "b", "b-1": "new"}]
    assert rows[0]["g"] == [["x y", "x"]]
    check(rows)


def test_new_qualifiers_become_columns_whatever_their_names(lake, check):
    lake.put(range(3000))
    lake.t.put("k02900", {"g:late": "in the first load's last batch"})
    lake.run("iceberg.table.write-props.write.target-file-size-bytes = 20000")
    for name in ("a.b", "a b", "é", "1", "", "a-b"):
        lake.t.put("k00001", {f"f:{name}": name + "!"})
    lake.run()
    lake.t.put("k00002", {"f:v": "b"})
    lake.run()
    check(scan(lake.t))


def test_without_evolution_a_new_qualifier_stops_the_job(lake, check):
    fixed = "iceberg.table.schema-evolution-enabled = false"
    lake.put([1])
    lake.run(fixed)
    before = scan(lake.t)
    lake.t.put("k", {"f:new": "x"})
    with pytest.raises(JobError, match="needs the new column f_new. Set iceberg.table.schema-evo"):
        lake.run(fixed)
    check(before)
    lake.run()
    check(scan(lake.t))


def test_two_qualifiers_never_share_a_column(lake):
    lake.store.create_table("u", {"a": {}, "a_b": {}})
    lake.store.table("u").put("1", {"a:b_c": "x"})
    lake.run(source="table = u")
    lake.store.table("u").put("2", {"a_b:c": "y"})
    with pytest.raises(JobError, match="a_b:c would become the column a_b_c, which holds a:b_c"):
        lake.run(source="table = u")


@pytest.mark.parametrize("upsert", ["true", "false"])
def test_types_widen_and_never_narrow(lake, check, upsert):
    mode, text = f"iceberg.table.upsert-mode-enabled = {upsert}\n", "encoding = text\n"
    lake.t.put("1", {"f:a": "1", "f:b": "1.5", "f:c": "1.5"})
    lake.run(mode, text + columns(a="INT", b="FLOAT", c="DECIMAL(3,1)"))
    lake.t.put("2", {"f:a": str(2**40), "f:b": "0.1", "f:c": "1234567890.1"})
    wider = text + columns(a="BIGINT", b="DOUBLE", c="DECIMAL(20,1)")
    with pytest.raises(JobError, match="needs a as long where it was int"):
        lake.run(mode, wider)
    lake.run(mode + EVOLVE, wider)
    expected = [
        {"rowkey": "1", "a": 1, "b": 1.5, "c": "1.5"},
        {"rowkey": "2", "a": 2**40, "b": 0.1, "c": "1234567890.1"},
    ]
    check(expected)
    lake.t.put("3", {"f:a": "3"})
    with pytest.raises(JobError, match="The column a is long in Iceberg, and cannot become string"):
        lake.run(mode + EVOLVE, text + columns(a="STRING"))
    check(expected)


def test_a_job_that_is_corrected_after_its_first_load_failed(lake, check):
    lake.t.put("1", {"f:a": "one"})
    with pytest.raises(JobError, match="from a family that the table lacks: F"):
        lake.run(source='columns.a = "F:a"')
    with pytest.raises(hblite.IllegalArgument):
        lake.run(source=columns(a="INT"))
    lake.run(source=columns(a="STRING"))
    check([{"rowkey": "1", "a": "one"}])


def test_columns_are_limited_across_runs(lake):
    lake.t.put("1", {f"f:{number}": "x" for number in range(30)})
    lake.run()
    lake.t.put("2", {f"g:{number}": "x" for number in range(980)})
    with pytest.raises(JobError, match="over 1000 columns"):
        lake.run()


def test_a_new_mapping_reaches_the_old_rows(lake, check):
    lake.t.put("1", {"f:a": "a", "f:b": "b"})
    lake.run(source=columns(a="STRING"))
    lake.run(EVOLVE, columns(a="STRING", b="STRING"))
    check([{"rowkey": "1", "a": "a", "b": "b"}])


def test_an_existing_table_is_matched_by_name(lake, check):
    lake.create(
        Schema(
            NestedField(1, "Extra", StringType()),
            NestedField(2, "AT", TimestamptzType()),
            NestedField(3, "B", DoubleType()),
            NestedField(4, "A", LongType(), required=True),
            NestedField(5, "RowKey", StringType()),
        )
    )
    source = "encoding = text\n" + columns(a="INT", b="FLOAT", at="TIMESTAMP")
    lake.t.put("1", {"f:a": "1", "f:B": "0.5", "f:at": "1970-01-01T00:00:01"})
    with pytest.raises(JobError, match="needs the new column rowkey"):
        lake.run("case_sensitive = true", source)
    lake.run(source=source)
    lake.t.put("1", {"f:a": "2"})
    lake.run(source=source)
    check([{"RowKey": "1", "A": 2, "B": 0.5, "AT": 1_000_000}])
    lake.t.put("2", {"f:b": "1"})
    with pytest.raises(JobError, match="In the row '2', the column A has no value"):
        lake.run(source=source)


def test_case_sensitive_keeps_qualifiers_apart(lake, check):
    lake.t.put("1", {"f:a": "small", "f:A": "big"})
    with pytest.raises(hblite.IllegalArgument, match="(?i)f:a"):
        lake.run()
    lake.run("case_sensitive = true")
    check(scan(lake.t))


@pytest.mark.parametrize(
    "kind, bad, message",
    [
        ("BIGINT", b"123", "k02500.*f:a|f:a.*k02500"),
        ("TIMESTAMP", struct.pack(">q", 2**50), "row 'k02500', the column a is outside the years"),
    ],
)
def test_a_bad_value_stops_the_job_with_nothing_committed(lake, check, kind, bad, message):
    sink = "iceberg.table.write-props.write.target-file-size-bytes = 8000"
    lake.put(range(3000), struct.pack(">q", 1), "f:a")
    lake.run(sink, columns(a=kind))
    before, rows = lake.table().metadata_location, lake.rows()
    lake.put(range(3000), struct.pack(">q", 2), "f:a")
    lake.put([2500], bad, "f:a")
    with pytest.raises(hblite.Error, match=message):
        lake.run(sink, columns(a=kind))
    assert lake.table().metadata_location == before
    assert lake.stray_files() == set()
    lake.put([2500], struct.pack(">q", 2), "f:a")
    lake.run(sink, columns(a=kind))
    check([row | {"a": 2 * row["a"]} for row in rows])


@pytest.mark.parametrize(
    "kind, keys",
    [
        *((kind, "c") for kind in TYPES if "<" not in kind and kind != "DOUBLE"),
        *((kind, "bucket(c, 7)") for kind in ("TINYINT", "DECIMAL(6,2)", "DATE", "TIME", "BYTES")),
        *((kind, "bucket(c, 7), hours(c)") for kind in ("TIMESTAMP", "TIMESTAMP_TZ")),
        *((kind, "bucket(c,7),truncate(c, 2)") for kind in ("BIGINT", "STRING", "BYTES")),
        *((kind, "truncate(c, 50)") for kind in ("INT", "DECIMAL(6,2)")),
        *((k, f"{by}(c)") for k in ("DATE", "TIMESTAMP_TZ") for by in ("year", "month", "DAYS")),
    ],
)
def test_each_transform_agrees_with_java(lake, java, kind, keys):
    """Java checks each row against its file's partition."""
    sink, source = f'iceberg.table.partition-keys = "{keys}"', columns(c=kind)
    for key in "abc":
        lake.t.put(key, {"f:c": TYPES[kind][2], "f:v": "x"})
    lake.t.put("null", {"f:v": "x"})
    lake.run(sink, source)
    lake.t.delete("a", ["f:c"])
    lake.t.put("b", {"f:v": "y"})
    lake.run(sink, source)
    full = [{"rowkey": key, "c": plain(TYPES[kind][1])} for key in "bc"]
    assert java.rows(lake) == lake.rows() == [*full, {"rowkey": "a"}, {"rowkey": "null"}]
    assert len(lake.live_files()) == 3


def test_partitions_that_would_be_misread_are_refused(lake):
    with pytest.raises(JobError, match="Partitions by the DOUBLE c are not supported"):
        lake.run("iceberg.table.partition-keys = c", columns(c="DOUBLE"))
    lake.t.put("k", {"f:v_trunc": "x"})
    with pytest.raises(JobError, match="cannot both be named f_v_trunc"):
        lake.run(
            'iceberg.table.partition-keys = "truncate(f_v, 1)"',
            'other_columns = STRING, columns.f_v = "f:v"',
        )


def test_rows_move_between_partitions_and_specs(lake, check):
    sink = 'iceberg.table.partition-keys = "f_v, bucket(rowkey, 2)"'
    source = 'other_columns = STRING, columns.f_v = "f:v", columns.g_w = "g:w"'
    lake.put(range(20), "a")
    lake.put(range(20, 40), "../b")
    lake.run(sink, source)
    assert [field.name for field in lake.table().spec().fields] == ["f_v", "rowkey_bucket"]
    lake.put(range(15, 25), "c")
    lake.put([0, 39], "w", "g:w")
    lake.run(sink, source)
    check(scan(lake.t))
    assert len(lake.live_files()) == 6
    with lake.table().update_spec() as spec:
        spec.remove_field("f_v").add_field("g_w", IdentityTransform())
    lake.put([1, 16], "w", "g:w")
    lake.run(sink, source)
    check(scan(lake.t))
    assert lake.table().scan("g_w = 'w'").to_arrow().num_rows == 4
    assert lake.stray_files() == set()
