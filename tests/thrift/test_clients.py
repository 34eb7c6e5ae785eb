"""What happybase meets, over real sockets, when it or another client goes wrong."""

import contextlib
import http.client
import itertools
import json
import socket
import subprocess

import happybase
import pytest
from thriftpy2.thrift import TException

DIALECTS = list(itertools.product(["buffered", "framed"], ["binary", "compact"]))


@contextlib.contextmanager
def serving(transport, protocol, *flags):
    command = ["build/release/hblite", "serve", "--memory", *flags]
    command += ["--zk-port", "0", "--rpc-port", "0", "--thrift-port", "0", "--http-port", "0"]
    command += ["-D", f"hbase.regionserver.thrift.framed={transport == 'framed'}"]
    command += ["-D", f"hbase.regionserver.thrift.compact={protocol == 'compact'}"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as server:
        try:
            yield json.loads(server.stdout.readline()), server.stderr
        finally:
            server.kill()


def connect(ports, transport, protocol):
    return happybase.Connection(
        "127.0.0.1", ports["thrift"], timeout=20_000, transport=transport, protocol=protocol
    )


def new_table(connection):
    connection.create_table("t", {"f": {}})
    return connection.table("t")


@pytest.mark.parametrize(("served", "spoken"), list(itertools.permutations(DIALECTS, 2)))
def test_the_wrong_dialect_is_told_what_to_change(served, spoken):
    with serving(*served) as (ports, log):
        words = f"client uses the {spoken[0]} transport and the {spoken[1]} protocol"
        with pytest.raises(TException, match=words):
            connect(ports, *spoken).tables()
        assert words in log.readline()


def test_a_large_frame_is_refused_and_the_connection_carries_on():
    with serving("framed", "binary") as (ports, _):
        table = new_table(connect(ports, "framed", "binary"))
        with pytest.raises(TException, match="max_frame_size_in_mb"):
            table.put(b"large", {b"f:q": bytes(9 << 20)})
        table.put(b"small", {b"f:q": b"v"})
        assert [key for key, _ in table.scan()] == [b"small"]


def test_stalled_clients_hold_up_nobody_and_are_cut_off():
    dialect = ("buffered", "binary")
    with serving(*dialect, "-D", "hblite.server.stall.timeout=1000") as (ports, _):
        table = new_table(connect(ports, *dialect))
        table.put(b"r", {b"f:q": bytes(9 << 20)})

        half_sent = socket.create_connection(("127.0.0.1", ports["thrift"]), timeout=20)
        half_sent.sendall(b"\x80\x01\x00\x01\x00\x00\x00\x06get")
        never_reads = connect(ports, *dialect)
        for _ in range(10):
            never_reads.client._send("getRow", tableName=b"t", row=b"r")

        assert len(table.row(b"r")[b"f:q"]) == 9 << 20
        assert half_sent.recv(1) == b""
        assert table.row(b"missing") == {}, "An idle client is not cut off"


def test_the_controls_reach_a_connected_client():
    with serving("buffered", "binary") as (ports, _):
        controls = http.client.HTTPConnection("127.0.0.1", ports["http"], timeout=20)

        def post(path, **body):
            controls.request("POST", f"/controls/{path}", json.dumps(body))
            response = controls.getresponse()
            assert response.status == 200, response.read()
            response.read()

        connection = connect(ports, "buffered", "binary")
        table = new_table(connection)
        post("faults", kind="too_busy", table="t")
        with pytest.raises(TException, match="RegionTooBusyException"):
            table.put(b"a", {b"f:q": b"v"})
        table.put(b"b", {b"f:q": b"v"})

        rows = table.scan(batch_size=1)
        assert next(rows)[0] == b"b"
        post("clock/advance", ms=120_000)
        with pytest.raises(TException, match="scanner ID is invalid"):
            next(rows)

        post("reset")
        assert connection.tables() == []
