"""Failures at chosen moments, and other writers. Append shows a repeat that upsert would hide."""

import os
import shutil
import threading

import pytest
from lake import scan
from pyiceberg.exceptions import CommitFailedException, CommitStateUnknownException

import hblite
import hblite.iceberg
from hblite.iceberg import JobError
from hblite.iceberg.draft import Draft
from hblite.iceberg.hadoop import HadoopCatalog
from hblite.iceberg.transfer import Transfer

APPEND = "iceberg.table.upsert-mode-enabled = false\n"
both_modes = pytest.mark.parametrize("mode", ["", APPEND], ids=["upsert", "append"])


class Killed(BaseException):
    pass


@pytest.fixture
def once(monkeypatch):
    """Has `instead(call)` take the place of the next call of a method."""

    def once(owner, name, instead):
        real = getattr(owner, name)

        def patched(*arguments, **named):
            monkeypatch.setattr(owner, name, real)
            return instead(lambda: real(*arguments, **named))

        monkeypatch.setattr(owner, name, patched)

    return once


def then_raise(error, after_the_call):
    def instead(call):
        if after_the_call:
            call()
        raise error

    return instead


def roll_back(lake, steps):
    table = lake.table()
    earlier = table.snapshots()[-1 - steps].snapshot_id
    table.manage_snapshots().rollback_to_snapshot(earlier).commit()


def expire_all_but_the_head(lake):
    table = lake.table()
    head = table.current_snapshot().snapshot_id
    others = [each.snapshot_id for each in table.snapshots() if each.snapshot_id != head]
    table.maintenance.expire_snapshots().by_ids(others).commit()


@both_modes
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "error, is_made",
    [
        (CommitStateUnknownException(), True),
        (CommitStateUnknownException(), False),
        (CommitFailedException("sent twice"), True),
    ],
)
def test_a_commit_whose_outcome_is_unknown(lake, check, once, mode, is_first, error, is_made):
    if not is_first:
        lake.run(mode)
    lake.put(range(3))
    once(HadoopCatalog, "commit_table", then_raise(error, is_made))
    lake.run(mode)
    check(scan(lake.t))
    assert lake.stray_files() == set()
    (subscription,) = lake.feed.subscriptions()
    assert subscription.oldest == lake.table().current_snapshot().summary["hblite.position"]


@pytest.mark.parametrize("is_made", [True, False])
@pytest.mark.parametrize(
    "mode", ["schema_save_mode = RECREATE_SCHEMA", "data_save_mode = DROP_DATA"]
)
def test_a_streaming_job_applies_its_save_mode_until_its_first_commit(
    lake, check, once, mode, is_made
):
    def stream_once():
        stop = threading.Event()
        once(hblite.Feed, "acknowledge", lambda call: (call(), stop.set()))
        hblite.iceberg.run(lake.job(APPEND + mode, env="job.mode = STREAMING"), stop)

    lake.put([1])
    once(HadoopCatalog, "commit_table", then_raise(Killed(), is_made))
    with pytest.raises(Killed):
        hblite.iceberg.run(lake.job(APPEND + mode, env="job.mode = STREAMING"))
    lake.append_foreign(rowkey="x")
    stream_once()
    check(scan(lake.t) + ([{"rowkey": "x"}] if is_made else []))
    assert len(lake.feed.subscriptions()) == 1


@both_modes
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("moment", [(Transfer, "run"), (HadoopCatalog, "commit_table")])
def test_a_second_sink_gets_ahead(lake, check, once, mode, is_first, moment):
    def second_sink_then(call):
        lake.put([2])
        lake.run(mode)
        lake.put([3])
        return call()

    if not is_first:
        lake.run(mode)
    lake.put([1])
    once(*moment, second_sink_then)
    lake.run(mode)
    check(scan(lake.t))
    assert lake.stray_files() == set()
    assert len(lake.feed.subscriptions()) == 1


def test_the_earlier_of_two_first_loads_wins(lake, check, once):
    def second_sink_fails_then(call):
        lake.put([2])
        once(HadoopCatalog, "commit_table", then_raise(Killed(), after_the_call=False))
        with pytest.raises(Killed):
            lake.run(APPEND)
        return call()

    lake.put([1])
    once(Draft, "commit", second_sink_fails_then)
    lake.run(APPEND)
    lake.run(APPEND)
    check(scan(lake.t))
    assert lake.stray_files() == set()
    assert len(lake.feed.subscriptions()) == 1


@both_modes
def test_a_foreign_commit_during_a_step(lake, check, once, mode, caplog):
    lake.put([1])
    lake.run(mode)
    lake.put([2])
    once(Transfer, "run", lambda call: (lake.append_foreign(rowkey="x"), call())[1])
    lake.run(mode)
    check([*scan(lake.t), {"rowkey": "x"}])
    assert ("Trying again" in caplog.text) == (mode != APPEND)


def test_two_targets_of_one_table_go_at_their_own_pace(lake, check):
    targets = ["table = a", "table = b", "table = a, iceberg.table.commit-branch = x"]
    for number, target in enumerate(targets * 2):
        lake.put([number])
        lake.run(target)
    assert len(lake.feed.subscriptions()) == 3
    check(scan(lake.t)[:4], "default.a")
    check(scan(lake.t)[:5], "default.b")
    check(scan(lake.t), "default.a", branch="x")


def test_an_idle_table_makes_no_snapshot_but_a_silent_change_does(lake):
    lake.store.create_table("busy", {"f": {}})
    lake.put([1])
    lake.run(APPEND)
    before = lake.table().metadata_location
    lake.store.table("busy").put("k", {"f:v": "x"})
    lake.run(APPEND)
    assert lake.table().metadata_location == before
    (old,) = lake.feed.subscriptions()
    lake.t.delete("k00001")
    lake.run(APPEND)
    (new,) = lake.feed.subscriptions()
    assert old.oldest != new.oldest == lake.table().current_snapshot().summary["hblite.position"]


@both_modes
def test_foreign_commits_and_expiry_of_every_snapshot_of_the_sink(lake, check, mode):
    lake.put([1])
    lake.run(mode)
    lake.append_foreign(rowkey="x")
    lake.table().delete("rowkey = 'x'")
    expire_all_but_the_head(lake)
    lake.put([2])
    lake.run(mode)
    check(scan(lake.t))


@pytest.mark.parametrize("is_hidden", [False, True])
def test_upsert_mends_a_rollback(lake, check, is_hidden):
    for number in range(3):
        lake.put([number])
        lake.run()
    roll_back(lake, 2)
    if is_hidden:
        lake.append_foreign(rowkey="x")
        expire_all_but_the_head(lake)
    lake.run()
    check(scan(lake.t))
    assert len(lake.feed.subscriptions()) == 1


def test_append_stops_at_a_rollback(lake, check):
    for number in range(2):
        lake.put([number])
        lake.run(APPEND)
    roll_back(lake, 1)
    with pytest.raises(JobError, match="would duplicate its rows.*DROP_DATA"):
        lake.run(APPEND)
    check(scan(lake.t)[:1])
    lake.run(APPEND + "data_save_mode = DROP_DATA")
    lake.put([2])
    lake.run(APPEND)
    check(scan(lake.t))


@both_modes
def test_past_the_cap_of_the_log(lake, check, mode):
    lake.store.close()
    cap = {"hblite.feed.max.log.size": "1"}
    source = "configuration.hblite.feed.max.log.size = 1"
    with hblite.Connection(lake.folder / "store", configuration=cap) as store:
        store.table("t").put("gone", {"f:v": "a"})
        before = scan(store.table("t"))
    lake.run(mode, source)
    with hblite.Connection(lake.folder / "store", configuration=cap) as store:
        store.table("t").delete("gone")
        store.table("t").put("new", {"f:v": "b"})
        after = scan(store.table("t"))
    if mode:
        with pytest.raises(JobError, match="hblite.feed.max.log.size.*would duplicate"):
            lake.run(mode, source)
        check(before)
    else:
        lake.run(mode, source)
        check(after)
        first, second = lake.table().snapshots()
        assert first.summary["hblite.subscription"] != second.summary["hblite.subscription"]


def test_another_store_or_table_replaces_nothing(lake, check):
    lake.put([1])
    lake.run()
    lake.store.create_table("u", {"f": {}})
    with pytest.raises(JobError, match="follows another table, t"):
        lake.run("table = t", "table = u")
    with hblite.Connection(lake.folder / "other") as other:
        other.create_table("t", {"f": {}})
    with pytest.raises(JobError, match="which this store lacks"):
        lake.run(source="store = other")
    check(scan(lake.t))


def test_a_warehouse_that_was_deleted_is_filled_again(lake, check):
    lake.put([1])
    lake.run(APPEND)
    shutil.rmtree(lake.folder / "lake")
    lake.run(APPEND)
    check(scan(lake.t))


def test_a_stop_in_mid_step_leaves_nothing(lake, once):
    lake.put(range(2000))
    stop = threading.Event()
    once(Draft, "new_file", lambda call: (stop.set(), call())[1])
    sink = "iceberg.table.write-props.write.target-file-size-bytes = 4000"
    assert not hblite.iceberg.run(lake.job(sink), stop)
    assert lake.table().snapshots() == []
    assert lake.stray_files() == set()
    assert lake.feed.subscriptions() == []


def test_all_is_on_disk_before_the_feed_forgets(lake, once, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (synced.add(os.fstat(fd).st_ino), fsync(fd)))

    def check_then(call):
        paths = [lake.folder, lake.folder / "lake", *(lake.folder / "lake").rglob("*")]
        assert [path for path in paths if path.stat().st_ino not in synced] == []
        checked.append(len(paths))
        return call()

    checked = []
    lake.put([1])
    once(hblite.Feed, "acknowledge", check_then)
    lake.run("iceberg.table.partition-keys = rowkey")
    assert checked == [13]
