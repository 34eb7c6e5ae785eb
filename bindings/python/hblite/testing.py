"""`hblite serve` for tests: a process on free ports that ends with this one, and its controls."""

from __future__ import annotations

import json
import os
import subprocess
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, Self

from hblite.__main__ import COMMAND
from hblite.controls import Controls

_STOP_SECONDS = 30

_lock = threading.Lock()
_running: weakref.WeakSet[subprocess.Popen[bytes]] = weakref.WeakSet()


def _let_go() -> None:
    """A server ends when its stdin does, so a forked child must not hold that open."""
    for process in _running:
        if process.stdin is not None:
            process.stdin.close()
    _running.clear()
    _lock.release()


os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_let_go)


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if owner == os.getpid():
        try:
            process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


class Server:
    """Ready once it is made. It keeps its data in memory, unless it is given a folder.

    `configuration` holds HBase keys, and `arguments` further flags of `hblite serve`. The variable
    HBLITE_COMMAND names another build of the command. The server logs to our stderr.
    """

    host = "127.0.0.1"

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        configuration: Mapping[str, str] | None = None,
        arguments: Sequence[str] = (),
    ) -> None:
        line = [os.environ.get("HBLITE_COMMAND", str(COMMAND)), "serve"]
        line += ["--memory" if folder is None else os.path.abspath(folder)]
        line += [] if "--no-controls" in arguments else ["--controls"]
        # A developer's HBASE_CONF_DIR must not change what a test sees.
        line += ["--no-env", "--exit-with-stdin", "--zk-port=0", "--rpc-port=0", *arguments]
        for key, value in (configuration or {}).items():
            line += ["-D", f"{key}={value}"]
        with _lock:
            self._process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            _running.add(self._process)
        self._stop = weakref.finalize(self, _stop, self._process, os.getpid())
        assert self._process.stdout is not None
        ready = self._process.stdout.readline()
        if not ready:
            self._stop()
            raise RuntimeError(f"{line} ended with status {self._process.returncode}; see stderr")
        ports = json.loads(ready)
        self.pid = self._process.pid
        self.zookeeper_port: int = ports["zookeeper"]
        self.rpc_port: int = ports["rpc"]
        self.thrift_port: int = ports["thrift"]
        self.http_port: int = ports["http"]
        self.controls = Controls(self.host, self.http_port)

    def connect(self, **arguments: Any) -> Any:
        """A new happybase.Connection to this server."""
        import happybase

        return happybase.Connection(self.host, self.thrift_port, **arguments)

    def close(self) -> None:
        """Waits for the process to end, and raises if it had crashed. Repeatable."""
        if self._stop.alive:
            self._stop()
            if self._process.returncode:
                raise RuntimeError(f"hblite ended with status {self._process.returncode}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
