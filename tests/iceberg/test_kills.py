"""A streaming job and its server, each killed again and again under random changes.

One job keeps a copy of `t`, which must come to equal a scan. Another appends `log`, whose rows are
written once each, so that a row that is sent twice shows.
"""

import json
import os
import random
import signal
import subprocess
import time

import happybase
import pytest
from lake import SINK, scan, wait_for

from hblite.__main__ import COMMAND

TTL_MS = 3_600_000
LONGEST_LIFE_MS = 1500

TABLES = f"""
alter 't', {{NAME => 'f', VERSIONS => 3}}, {{NAME => 'g', TTL => {TTL_MS // 1000}}}
create 'log', 'f'
"""
SINK_OPTIONS = """
iceberg.table.write-props.write.target-file-size-bytes = 16000
iceberg.table.auto-create-props.history.expire {
  max-snapshot-age-ms = 1, min-snapshots-to-keep = 4
}
"""


class Server:
    """On the same ports after each kill."""

    def __init__(self, folder):
        self.folder = folder
        self.ports = {"zk": 0, "rpc": 0, "thrift": 0, "http": 0}
        self.start()
        self.url = f"hbase+rpc://127.0.0.1:{self.ports['rpc']}"

    def start(self):
        ports = [
            f"--{name}-port={port if name == 'rpc' else 0}" for name, port in self.ports.items()
        ]
        command = [COMMAND, "serve", self.folder, "--no-env", "--exit-with-stdin", *ports]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        ready = json.loads(self.process.stdout.readline())
        self.ports |= {"rpc": ready["rpc"], "thrift": ready["thrift"]}

    def kill(self, number=signal.SIGKILL):
        self.process.send_signal(number)
        self.process.communicate()

    def shell(self, script):
        shell = subprocess.Popen(
            [COMMAND, "shell", self.url],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            text=True,
        )
        shell.stdin.write(script)
        shell.stdin.close()
        return shell

    def scan(self, table):
        connection = happybase.Connection("127.0.0.1", self.ports["thrift"])
        try:
            return scan(connection.table(table))
        finally:
            connection.close()


class Changes:
    def __init__(self, dice):
        self.dice = dice
        self.columns = ["f:part", "f:c0", "g:c0"]
        self.times = [int(time.time() * 1000)]
        self.logged = 0

    def write(self):
        dice, now = self.dice, int(time.time() * 1000)
        row, column = f"'t', 'r{dice.randrange(600):03}'", dice.choice(self.columns)
        value, when = f"'{dice.randrange(4)}'", dice.choice(self.times[-6:])
        life = dice.randrange(LONGEST_LIFE_MS)
        kinds = {
            f"put {row}, '{column}', {value}": 30,
            f"put {row}, '{column}', {value}, {when}": 15,
            f"put {row}, '{column}', {value}, {{TTL => {life + 1}}}": 6,
            f"put {row}, 'g:c0', {value}, {now - TTL_MS + life}": 6,
            f"append {row}, 'f:c0', {value}": 2,
            f"delete {row}, '{column}'": 5,
            f"delete {row}, '{column}', {when}": 3,
            f"delete {row}, '{column[0]}', {when}": 3,
            f"deleteall {row}, '{column}'": 3,
            f"deleteall {row}, '{column[0]}', {when}": 2,
            f"deleteall {row}": 3,
            f"put 'log', 'n{self.logged:06}', 'f:v', {value}": 15,
        }
        self.logged += 1
        return dice.choices(list(kinds), list(kinds.values()))[0]

    def script(self):
        dice = self.dice
        self.times.append(int(time.time() * 1000))
        if dice.random() < 0.3:
            self.columns.append(f"{dice.choice('fg')}:c{len(self.columns)}")
        lines = [self.write() for _ in range(250)]
        for command in ("flush 't'", "compact 't'", "major_compact 't'", "flush 'log'"):
            if dice.random() < 0.4:
                lines.insert(dice.randrange(len(lines)), command)
        return "\n".join(lines) + "\n"


@pytest.fixture
def server(lake):
    lake.store.close()
    server = Server(lake.folder / "store")
    yield server
    server.kill()


def test_after_kills_the_iceberg_table_equals_a_scan(lake, check, server, request):
    kills = 1 if request.config.getoption("short") else 20
    seed = int(os.environ.get("HBLITE_SEED", "1"))
    dice = random.Random(seed)
    changes = Changes(dice)
    assert server.shell(TABLES).wait() == 0

    source = f'store = "{server.url}"\n'
    options = {
        "t": (
            SINK_OPTIONS + 'iceberg.table.partition-keys = "f_part"',
            source + 'other_columns = STRING, columns.f_part = "f:part"',
        ),
        "log": (SINK_OPTIONS + "iceberg.table.upsert-mode-enabled = false", source + "table = log"),
    }
    env = "job.mode = STREAMING, checkpoint.interval = 30"
    logs = {name: lake.folder / f"{name}.log" for name in options}

    def start(name):
        with logs[name].open("a") as log:
            return subprocess.Popen(
                [*SINK, lake.job(*options[name], env, f"{name}.conf")], stderr=log
            )

    def commits(name):
        return logs[name].read_text().count(" written, ")

    def write_until_both_commit():
        before = {name: commits(name) for name in sinks}
        assert server.shell(changes.script()).wait() == 0
        for name, sink in sinks.items():
            wait_for(lambda name=name: commits(name) > before[name], sink)

    victims = ["sink", "server"] * kills + ["server, gently"] * (1 + kills // 10)
    dice.shuffle(victims)
    sinks = {name: start(name) for name in options}
    try:
        for turn, victim in enumerate(victims):
            write_until_both_commit()
            if turn % 4 == 1:
                assert server.shell(f"split 't', 'r{(turn * 233) % 600:03}'\n").wait() == 0
            shell = server.shell(changes.script())
            time.sleep(dice.uniform(0.01, 0.3))
            if victim != "sink":
                server.kill(signal.SIGKILL if victim == "server" else signal.SIGTERM)
                shell.kill()  # Its retry of a put could write a row of the log twice.
                shell.wait()
                server.start()
                continue
            for name, sink in sinks.items():
                assert sink.poll() is None
                sink.kill()
                sink.wait()
                sinks[name] = start(name)
            assert shell.wait() == 0
        write_until_both_commit()
        time.sleep(LONGEST_LIFE_MS / 1000)  # From here on nothing expires.
        for sink in sinks.values():
            sink.send_signal(signal.SIGTERM)
        assert [sink.wait() for sink in sinks.values()] == [0, 0]
    finally:
        for name, sink in sinks.items():
            sink.kill()
            sink.wait()
            print(logs[name].read_text())

    assert server.shell("put 't', 'last', 'f:c0', '1'\nput 'log', 'last', 'f:v', '1'\n").wait() == 0
    for name, blocks in options.items():
        lake.run(*blocks)
        expected = server.scan(name)
        assert len(expected) > 100
        check(expected, f"default.{name}")
        # Only a version of the metadata can be left for good, by a kill just before its removal.
        strays = lake.stray_files(name)
        assert [each for each in strays if not each.endswith(".metadata.json")] == []
        # A new load would have mended whatever had gone wrong before it.
        assert "replacing all rows" not in logs[name].read_text()
