"""What the in-process module does beyond happybase: folders, threads, closing, forks and exits."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import pytest

import hblite


@pytest.fixture
def table(tmp_path):
    with hblite.Connection(tmp_path, durability="async") as connection:
        connection.create_table("t", {"f": {}})
        yield connection.table("t")


def fill(table, rows):
    with table.batch(batch_size=5000) as batch:
        for i in range(rows):
            batch.put(b"%06d" % i, {b"f:a": b"1", b"f:b": b"2"})


def run(folder, script):
    head = f"import hblite, os, sys, threading, time; db = hblite.Connection({str(folder)!r})\n"
    head += "db.create_table('t', {'f': {}}); t = db.table('t')\n"
    return subprocess.run(
        [sys.executable, "-c", head + script], capture_output=True, timeout=60, check=False
    )


def stored(folder):
    with hblite.Connection(folder) as connection:
        return dict(connection.table("t").scan())


def test_a_put_survives_a_kill(tmp_path):
    ended = run(tmp_path, "t.put('r', {'f:q': 'é'}); os.kill(os.getpid(), 9)")
    assert ended.returncode == -signal.SIGKILL
    assert stored(tmp_path) == {b"r": {b"f:q": "é".encode()}}


def test_exiting_flushes_what_skipped_the_log(tmp_path):
    ended = run(tmp_path, "t.put('r', {'f:q': 'v'}, wal=False)")
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert stored(tmp_path) == {b"r": {b"f:q": b"v"}}


def test_exiting_with_daemon_threads_inside_calls(tmp_path):
    script = """
def work():
    while True:
        try: t.put('r', {'f:q': 'v'}); list(t.scan())
        except hblite.Closed: pass
for _ in range(4): threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)"""
    ended = run(tmp_path, script)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_forked_child_leaves_the_store_alone(tmp_path):
    script = """
t.put('r', {'f:q': 'before'}); scan = t.scan(); next(scan)
files = sorted(os.listdir(db.host))
if os.fork() == 0:
    try: t.put('r', {'f:q': 'child'})
    except hblite.Closed as error: print(error)
    try: hblite.Connection(db.host)
    except hblite.Locked: print('locked')
    del scan; db.close(); sys.exit()
assert os.wait()[1] == 0 and sorted(os.listdir(db.host)) == files
t.put('s', {'f:q': 'after'})"""
    ended = run(tmp_path, script)
    assert ended.returncode == 0, ended.stderr
    assert b"fork" in ended.stdout and b"locked" in ended.stdout
    assert stored(tmp_path) == {b"r": {b"f:q": b"before"}, b"s": {b"f:q": b"after"}}


def test_connections_share_a_folder_until_the_last_one_goes(tmp_path):
    def locked():
        return b"Locked" in run(tmp_path / "store", "").stderr

    first = hblite.Connection(tmp_path / "store")
    (tmp_path / "link").symlink_to(tmp_path / "store")
    second = hblite.Connection(tmp_path / "link")
    with pytest.raises(ValueError, match="already open"):
        hblite.Connection(tmp_path / "store", memory_budget=1 << 20)
    first.create_table("a", {"f": {}})
    first.close()
    first.close()
    assert second.tables() == [b"a"]
    assert locked()
    del second
    gc.collect()
    assert not locked()


def test_memory_is_private_and_outlasts_close(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    connection = hblite.Connection(":memory:")
    connection.create_table("t", {"f": {}})
    connection.close()
    connection.open()
    assert connection.tables() == [b"t"]
    assert hblite.Connection(":memory:").tables() == []
    assert os.listdir() == []


def test_use_after_close(table):
    fill(table, 10)
    scan, batch = table.scan(batch_size=1), table.batch()
    next(scan)
    batch.put("r", {"f:q": "v"})
    table.connection.close()
    for use in [lambda: next(scan), batch.send, lambda: table.row("r"), table.families]:
        with pytest.raises(hblite.Closed):
            use()
    table.connection.open()
    batch.send()
    assert table.row("r") == {b"f:q": b"v"}


def test_closing_under_running_threads_loses_no_answered_write(table):
    answered, ends = [], []

    def work():
        try:
            while True:
                answered.append(table.counter_inc("r", "f:n"))
                list(table.scan())
        except hblite.Error as error:
            ends.append(type(error))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    while len(answered) < 200 and not ends:
        time.sleep(0.001)
    table.connection.close()
    for thread in threads:
        thread.join()
    table.connection.open()
    assert ends == [hblite.Closed] * 4
    assert len(set(answered)) == len(answered) <= table.counter_get("r", "f:n")


def test_other_threads_run_during_a_call(table):
    fill(table, 20_000)
    # With so long an interval, the other thread gets the GIL only if a call lets go of it.
    usual, go, ran = sys.getswitchinterval(), threading.Event(), []
    thread = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    thread.start()
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(500):
            assert list(table.scan(filter="ValueFilter(=, 'binary:none')")) == []
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(usual)
        thread.join()


def test_calls_keep_no_python_objects(table):
    def calls():
        for _ in range(300):
            table.put(b"r" * 50, {b"f:" + os.urandom(1): os.urandom(50)}, timestamp=10**6)
            table.rows([b"r" * 50], include_timestamp=True)
            table.cells(b"r" * 50, "f")
            next(table.scan(include_timestamp=True))
            table.delete("s", [b"f:" + os.urandom(50)])
            table.families()
            with pytest.raises(TypeError):
                table.put("r", {"f:a": os.urandom(500), "f:b": 1})
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        warm = calls()
        assert calls() - warm < 9000  # One object of each round would be more.
    finally:
        tracemalloc.stop()


def test_a_batch_keeps_data_as_it_was_given(table):
    data = {"f:q": "1"}
    with table.batch() as batch:
        batch.put("a", data)
        data["f:q"] = "2"
        batch.put("b", data)
    assert list(table.scan()) == [(b"a", {b"f:q": b"1"}), (b"b", {b"f:q": b"2"})]


def test_wide_and_large_rows(table):
    wide = {b"f:%d" % i: b"%d" % i for i in range(1000)}
    large = {b"f:q": os.urandom(1 << 20)}
    for key, row in (b"a", wide), (b"b", large), (b"c", wide):
        table.put(key, row)
    assert list(table.scan()) == [(b"a", wide), (b"b", large), (b"c", wide)]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda t: t.put("r", {"f:a": "v", "f:q": 7}), TypeError, "int"),
        (lambda t: t.put("r", {"f": "v"}), hblite.IllegalArgument, "family:qualifier"),
        (lambda t: t.put("r", {"f:a": "v", "g:q": "v"}), hblite.IOError, "g"),
        (lambda t: t.put("", {"f:q": "v"}), hblite.IllegalArgument, "(?i)row"),
        (lambda t: t.put("r", {"f:q": "\ud800"}), UnicodeEncodeError, "surrogate"),
        (lambda t: t.put("r", {"f:q": "v"}, timestamp=1.5), TypeError, "timestamp"),
        (lambda t: t.put("r", {"f:q": "v"}, timestamp=2**63), OverflowError, "big"),
        (lambda t: t.delete("r", "f:q"), TypeError, "list"),
        (lambda t: t.rows("key"), TypeError, "list"),
        (lambda t: next(t.scan(filter="NoFilter()")), hblite.IllegalArgument, "NoFilter"),
        (lambda t: t.connection.create_table("u", {"f": {"ttl": 1}}), TypeError, "ttl"),
        (lambda t: t.connection.create_table("t", {"f": {}}), hblite.AlreadyExists, "t"),
        (lambda t: hblite.Connection(":memory:", memory_budget=-1), hblite.Error, "budget"),
        (lambda t: hblite.Connection(""), ValueError, "folder"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(table, call, error, words):
    with pytest.raises(error, match=words):
        call(table)
    assert list(table.scan()) == []


def test_a_full_pool_times_out():
    pool, errors = hblite.ConnectionPool(1, host=":memory:"), []

    def second():
        with pytest.raises(hblite.NoConnectionsAvailable) as error, pool.connection(timeout=0.01):
            pass
        errors.append(error)

    with pool.connection() as outer, pool.connection() as inner:
        thread = threading.Thread(target=second)
        thread.start()
        thread.join()
    assert outer is inner and len(errors) == 1


def test_a_new_family_has_a_cache_and_a_bloom_filter():
    with hblite.Connection(":memory:") as db:
        db.create_table("t", {"f": None})
        family = db.table("t").families()[b"f"]
    assert (family["block_cache_enabled"], family["bloom_filter_type"]) == (True, b"ROW")
