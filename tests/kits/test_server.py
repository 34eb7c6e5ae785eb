"""The pytest kit: its process, its fixtures and its client of the controls."""

import os
import select
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from thriftpy2.thrift import TException

from hblite.controls import ControlsError
from hblite.testing import Server

pytest_plugins = ["pytester"]


@pytest.fixture
def table(happybase_connection):
    happybase_connection.create_table("t", {"f": {"time_to_live": 3600}})
    return happybase_connection.table("t")


def ends_with(line):
    """Kills the runner once it has printed a line, and says whether its server then ends."""
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        assert runner.stdout.readline().strip() == b"ready"
        children = Path(f"/proc/{runner.pid}/task").glob("*/children")
        pids = [int(pid) for file in children for pid in file.read_text().split()]
        (server,) = [pid for pid in pids if b"serve\0" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        watched = os.pidfd_open(server)
        assert not select.select([watched], [], [], 0.05)[0]
        runner.kill()
        ended = bool(select.select([watched], [], [], 10)[0])
        if not ended:
            signal.pidfd_send_signal(watched, signal.SIGKILL)
        os.close(watched)
        return ended


def test_the_server_ends_with_a_killed_python_whose_forked_child_lives_on():
    script = """import os, hblite.testing
server = hblite.testing.Server()
if os.fork(): print('ready', flush=True)
os.read(0, 1)"""
    assert ends_with([sys.executable, "-c", script])


def test_the_server_ends_with_a_killed_jvm(tmp_path):
    classes = os.environ["HBLITE_KIT_CLASSPATH"]
    assert ends_with(["java", f"-Djava.io.tmpdir={tmp_path}", "-cp", classes, "hblite.kits.Idle"])
    assert os.listdir(tmp_path) == []


def test_a_crash_and_a_failed_start_are_reported(capfd):
    server = Server()
    os.kill(server.pid, signal.SIGKILL)
    with pytest.raises(RuntimeError, match="-9"):
        server.close()
    with pytest.raises(RuntimeError, match="status"):
        Server(configuration={"hbase.rpc.timeout": "soon"})
    assert "hbase.rpc.timeout" in capfd.readouterr().err


def test_a_folder_is_served_with_controls(tmp_path):
    with Server(tmp_path) as server:
        server.connect().create_table("t", {"f": {}})
    with Server(tmp_path) as server:
        assert server.connect().tables() == [b"t"]
        assert server.controls.checkpoints() == []


def test_the_command():
    command = [Path(sys.executable).with_name("hblite"), "shell", "--memory"]
    script = b"create 't', 'f'\nput 't', 'r', 'f:q', 'v'\nscan 't'\n"
    assert b"value=v" in subprocess.check_output(command, input=script)


def test_each_test_starts_from_what_wider_fixtures_left(pytester):
    pytester.makeini("[pytest]\nhblite_configuration = hbase.client.keyvalue.maxsize = 1000")
    pytester.makepyfile("""
        import pytest

        @pytest.fixture(scope="module", autouse=True)
        def schema(hblite_session):
            hblite_session.connect().create_table("t", {"f": {}})

        @pytest.mark.parametrize("_", range(2))
        def test_makes_a_mess(happybase_connection, hblite_controls, _):
            assert hblite_controls.requests() == [] and hblite_controls.now() > 5
            assert happybase_connection.table("t").counter_inc("r", "f:n") == 1
            hblite_controls.set_clock(5)
            hblite_controls.inject("too_busy", count=-1)
            hblite_controls.stop_server()
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=2)


def test_clock(table, hblite_controls):
    hblite_controls.set_clock(datetime(2030, 1, 1, tzinfo=UTC))
    start = hblite_controls.now()
    assert start == 1_893_456_000_000
    hblite_controls.step_clock(10)
    table.put("r", {"f:q": "1"})
    table.put("r", {"f:q": "2"})
    (_, second), (_, first) = table.cells("r", "f:q", include_timestamp=True)
    assert second - first == 10
    hblite_controls.freeze_clock()
    hblite_controls.advance_clock(timedelta(hours=2))
    hblite_controls.resume_clock()
    assert table.row("r") == {}
    hblite_controls.use_system_clock()
    assert abs(hblite_controls.now() / 1000 - datetime.now(UTC).timestamp()) < 60


def test_checkpoints_and_reset(table, hblite_controls):
    hblite_controls.save('é "x"')
    table.put("r", {"f:q": "v"})
    hblite_controls.restore('é "x"')
    assert table.row("r") == {}
    hblite_controls.delete_checkpoint('é "x"')
    with pytest.raises(ControlsError, match="gone"):
        hblite_controls.restore("gone")
    hblite_controls.reset()
    assert table.connection.tables() == []


def test_faults_requests_and_hazards(table, hblite_controls):
    key = b"\\x41\\n\x00\xff"
    fault = hblite_controls.inject("too_busy", table="t", method="get", skip=1)
    table.row(key)
    with pytest.raises(TException):
        table.row(key)
    assert hblite_controls.fired(fault) == 1
    log = hblite_controls.requests("t", "get")
    assert [(call.row, call.fault) for call in log] == [(key, None), (key, "too_busy")]

    table.delete(key, timestamp=hblite_controls.now() + 1000)
    table.put(key, {b"f:\xfe": "v"}, timestamp=hblite_controls.now())
    (hazard,) = hblite_controls.hazards()
    assert (hazard.kind, hazard.row, hazard.qualifier) == ("hidden_put", key, b"\xfe")
