"""Upsert and append, the save modes, branches, and upkeep."""

import random
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lake import scan
from pyiceberg.schema import Schema
from pyiceberg.types import NestedField, StringType

from hblite.iceberg import JobError, lookup

APPEND = "iceberg.table.upsert-mode-enabled = false\n"
SMALL_FILES = "iceberg.table.write-props.write.target-file-size-bytes = 4000\n"
SCHEMA = Schema(NestedField(1, "rowkey", StringType()), NestedField(2, "f_v", StringType()))


def test_by_default_the_iceberg_table_is_a_copy(lake, check):
    lake.run()
    check([])
    lake.put(range(5))
    lake.run()
    lake.put([1, 9], "null")
    lake.t.delete("k00002")
    lake.t.delete("never there")
    lake.run()
    check(scan(lake.t))
    assert lake.table().schema().identifier_field_names() == {"rowkey"}
    assert lake.table().current_snapshot().summary["total-records"] == "5"


@pytest.mark.parametrize("prefix", ["", "a prefix that is longer than sixteen letters "])
def test_only_files_that_hold_a_changed_key_are_read_and_rewritten(
    lake, check, prefix, monkeypatch
):
    for number in range(0, 1000, 2):
        lake.t.put(f"{prefix}{number:04}", {"f:v": "a" * 40})
    lake.run(SMALL_FILES)
    before = lake.live_files()
    assert len(before) >= 6
    lake.t.put(f"{prefix}0501", {"f:v": "new, among the old"})
    lake.run(SMALL_FILES)
    assert before < lake.live_files()
    assert lake.table().current_snapshot().summary.operation.value == "append"

    before, opened = lake.live_files(), set()
    io = type(lake.table().io)
    new_input = io.new_input
    monkeypatch.setattr(io, "new_input", lambda io, at: opened.add(at) or new_input(io, at))
    lake.t.put(f"{prefix}0002", {"f:v": "changed"})
    lake.t.delete(f"{prefix}0998")
    lake.run(SMALL_FILES)
    assert len(before - lake.live_files()) == len(lake.live_files() - before) == 2
    assert opened & before == before - lake.live_files()
    check(scan(lake.t))


@pytest.mark.parametrize("partitions", ["", "bucket(rowkey, 3)"])
def test_a_change_larger_than_the_buffers(lake, check, partitions, monkeypatch):
    monkeypatch.setattr("hblite.iceberg.writer._BUFFER_BYTES", 20_000)
    sink = SMALL_FILES.replace("4000", "16000") + f'iceberg.table.partition-keys = "{partitions}"'
    lake.put(range(0, 6000, 2))
    lake.run(sink)
    lake.put(range(0, 7000, 3), "b")
    for number in range(0, 6000, 50):
        lake.t.delete(f"k{number:05}")
    lake.run(sink)
    check(scan(lake.t))
    assert lake.stray_files() == set()


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_large_file_of_another_writer_is_rewritten(lake, check, has_ids, monkeypatch):
    monkeypatch.setattr("hblite.iceberg.reader._BATCH_ROWS", 100)
    rows = pa.table({"rowkey": [f"k{number:05}" for number in range(2000)], "f_v": ["old"] * 2000})
    if has_ids:
        lake.create(SCHEMA).append(rows)
    else:
        pq.write_table(rows, lake.folder / "added.parquet")
        lake.create(SCHEMA).add_files([str(lake.folder / "added.parquet")])
    lake.put(range(0, 2000, 111))
    lake.run(SMALL_FILES)
    check(
        (
            dict(enumerate(rows.to_pylist()))
            | dict(zip(range(0, 2000, 111), scan(lake.t), strict=True))
        ).values()
    )
    assert len(lake.live_files()) > 5


def test_work_does_not_grow_as_keys_times_files(lake, check, monkeypatch):
    """Each of these files spans all keys."""
    sink, joined, find = (
        'iceberg.table.partition-keys = "bucket(rowkey, 20)"',
        [],
        lookup._in_groups,
    )
    lake.put(range(2000))
    lake.run(sink)
    lake.put(range(2000), "b")
    monkeypatch.setattr(lookup, "_LEAST_JOIN_ROWS", 1)
    monkeypatch.setattr(
        lookup,
        "_in_groups",
        lambda *both: (joined.append(len(each)) or each for each in find(*both)),
    )
    lake.run(sink)
    check(scan(lake.t))
    assert joined == [2000]
    assert len(lake.live_files()) == 20


def test_a_key_of_parts_in_another_order_than_its_bytes(lake, check):
    source = """columns { a { from = ":part", type = SMALLINT }, b { from = ":part", type = DATE }
        v = "f:v" }"""
    dice, model = random.Random(1), {}
    for step in range(4):
        for _ in range(300):
            key = (dice.randint(-9, 9), dice.randint(-9, 9))
            if dice.random() < 0.3:
                lake.t.delete(struct.pack(">hi", *key))
                model.pop(key, None)
            else:
                lake.t.put(struct.pack(">hi", *key), {"f:v": str(step)})
                model[key] = str(step)
        lake.run(SMALL_FILES.replace("4000", "800") + 'iceberg.table.primary-keys = "B, a"', source)
        check([{"a": a, "b": b, "v": v} for (a, b), v in model.items()])
    with pytest.raises(JobError, match="which here is a,b"):
        lake.run("iceberg.table.primary-keys = a", source)


def test_append_keeps_each_state_of_a_row(lake, check):
    lake.put([1, 2])
    lake.run(APPEND)
    history = scan(lake.t)
    lake.put([1], "b")
    lake.t.delete("k00002")
    lake.run(APPEND)
    lake.run(APPEND)
    check([*history, {"rowkey": "k00001", "f_v": "b"}])
    assert [each.summary.operation.value for each in lake.table().snapshots()] == ["append"] * 2


@pytest.mark.parametrize("mode", ["", APPEND])
def test_a_table_that_is_dropped_and_made_again(lake, check, mode):
    lake.put([1])
    lake.run(mode)
    kept = scan(lake.t) if mode else []
    lake.store.delete_table("t", disable=True)
    lake.run(mode)
    check(kept)
    lake.store.create_table("t", {"f": {}})
    lake.put([2])
    lake.run(mode)
    check(kept + scan(lake.t))


OLD = [{"rowkey": "k00001", "f_v": "old"}, {"rowkey": "x", "f_v": "it's"}, {"rowkey": "y"}]
NEW = [{"rowkey": "k00001", "f_v": "a"}]
CUSTOM = 'data_save_mode = CUSTOM_PROCESSING, custom_sql = "DELETE FROM default.t {}"'


@pytest.mark.parametrize(
    "sink, kept",
    [
        ("", OLD[1:]),
        (APPEND, OLD),
        ("schema_save_mode = IGNORE", OLD[1:]),
        ("schema_save_mode = ERROR_WHEN_SCHEMA_NOT_EXIST", OLD[1:]),
        ("schema_save_mode = RECREATE_SCHEMA", []),
        ("data_save_mode = DROP_DATA", []),
        (APPEND + CUSTOM.format(""), []),
        (APPEND + CUSTOM.format("WHERE F_V != 'old'"), [OLD[0], OLD[2]]),
        (CUSTOM.format("where f_v = 'it''s' or rowkey in ('none', 'other')"), OLD[2:]),
    ],
)
def test_save_modes_on_a_table_with_rows(lake, check, sink, kept):
    table = lake.create(SCHEMA)
    table.append(pa.Table.from_pylist(OLD, SCHEMA.as_arrow()))
    lake.put([1])
    lake.run(sink)
    check(kept + NEW)
    is_new_table = lake.table().metadata.table_uuid != table.metadata.table_uuid
    assert is_new_table == ("RECREATE" in sink)
    assert len(lake.table().snapshots()) == (1 if is_new_table else 2)
    lake.run(sink)
    check(kept + NEW)
    assert len(lake.feed.subscriptions()) == 1
    assert lake.stray_files() == set()


@pytest.mark.parametrize("mode", ["ERROR_WHEN_SCHEMA_NOT_EXIST", "IGNORE"])
def test_modes_that_make_no_table(lake, mode):
    with pytest.raises(JobError, match=f"no such Iceberg table, and schema_save_mode is {mode}"):
        lake.run(f"schema_save_mode = {mode}")


def test_error_when_data_exists_minds_only_the_rows_of_others(lake, check):
    sink = "data_save_mode = ERROR_WHEN_DATA_EXISTS"
    lake.create(SCHEMA)
    lake.append_foreign(rowkey="x")
    with pytest.raises(JobError, match="has rows, and data_save_mode is ERROR_WHEN_DATA_EXISTS"):
        lake.run(sink)
    assert lake.feed.subscriptions() == []
    lake.table().delete()
    for number in (1, 2):
        lake.put([number])
        lake.run(sink)
    check(scan(lake.t))


def test_each_batch_run_with_drop_data_starts_over(lake, check):
    for value in "ab":
        lake.put([1], value)
        lake.run(APPEND + "data_save_mode = DROP_DATA")
        check(scan(lake.t))


def test_properties(lake):
    lake.put([1])
    lake.run("""iceberg.table.auto-create-props {
            owner = me, write.parquet.compression-codec = gzip }
        iceberg.table.write-props { write.parquet.compression-codec = SNAPPY }""")
    (first,) = lake.live_files()
    lake.put([2])
    lake.run()
    (second,) = lake.live_files() - {first}
    codecs = [pq.read_metadata(path).row_group(0).column(0).compression for path in (first, second)]
    assert codecs == ["SNAPPY", "GZIP"]
    assert lake.table().properties["owner"] == "me"


def test_a_branch(lake, check):
    sink = "iceberg.table.commit-branch = audit"
    lake.put([1])
    lake.run(sink)
    assert lake.table().current_snapshot() is None
    head = lake.table().refs()["audit"].snapshot_id
    with lake.table().manage_snapshots() as manage:
        manage.create_branch(head, "audit", min_snapshots_to_keep=7)
    lake.table().manage_snapshots().create_tag(head, "v1").commit()
    lake.put([1], "b")
    lake.run(sink)
    check(scan(lake.t), branch="audit")
    assert lake.table().refs()["audit"].min_snapshots_to_keep == 7
    with pytest.raises(JobError, match="names a tag"):
        lake.run("iceberg.table.commit-branch = v1")


def test_a_new_branch_starts_at_main(lake, check):
    lake.create(SCHEMA)
    lake.append_foreign(rowkey="x")
    lake.put([1])
    lake.run("iceberg.table.commit-branch = audit")
    check([{"rowkey": "x"}])
    check([{"rowkey": "x"}, *NEW], branch="audit")


@pytest.mark.parametrize("mode", ["", APPEND])
def test_many_commits_leave_a_table_small(lake, check, mode):
    sink = f"""{mode} iceberg.table.auto-create-props {{ write.metadata.previous-versions-max = 3
        history.expire {{ max-snapshot-age-ms = 1, min-snapshots-to-keep = 3 }} }}"""
    lake.put([0])
    lake.run(sink)
    first = lake.table().current_snapshot().snapshot_id
    lake.table().manage_snapshots().create_tag(first, "first").commit()
    for number in range(1, 40):
        lake.put([number] if mode or number % 5 else [number, number - 1])
        lake.run(sink)
    check(scan(lake.t))
    table = lake.table()
    assert len(lake.live_files()) <= 9
    assert len(table.current_snapshot().manifests(table.io)) <= 9
    assert len(table.snapshots()) <= 5
    assert len(list((lake.folder / "lake").rglob("*.json"))) == 4
    assert lake.stray_files() == set()
    assert lake.rows(branch="first") == scan(lake.t)[:1]
    if mode:
        assert {each.summary.operation.value for each in table.snapshots()} <= {"append", "replace"}


def test_snapshots_of_others_and_of_a_table_without_gc_stay(lake):
    properties = {"history.expire.max-snapshot-age-ms": "1", "gc.enabled": "false"}
    lake.create(SCHEMA, properties=properties)
    lake.append_foreign(rowkey="x")
    for number in range(3):
        lake.put([number])
        lake.run()
    assert len(lake.table().snapshots()) == 4
    lake.table().transaction().remove_properties("gc.enabled").commit_transaction()
    lake.put([3])
    lake.run()
    assert [each.sequence_number for each in lake.table().snapshots()] == [1, 5]
    assert lake.stray_files() == set()
