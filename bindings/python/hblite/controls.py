"""A client of a server's controls: clock, reset, checkpoints, faults, request log and hazards."""

from __future__ import annotations

import codecs
import dataclasses
import json
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, timedelta
from http.client import HTTPConnection
from typing import Any, Literal, TypeAlias, TypeVar
from urllib.parse import urlencode

FaultKind: TypeAlias = Literal[
    "region_moved", "not_serving", "too_busy", "scanner_expired", "delay", "drop_before",
    "drop_after", "partial_batch",
]  # fmt: skip
Method: TypeAlias = Literal[
    "get", "put", "delete", "increment", "append", "check_and_mutate", "multi", "scan", "next",
    "endpoint", "admin",
]  # fmt: skip

_TIMEOUT_SECONDS = 60
_Record = TypeVar("_Record")


class ControlsError(Exception):
    """The server refused a control, for the reason in the message."""


@dataclasses.dataclass(frozen=True)
class Request:
    """A call that a client made. `row` is its first row, or a scan's start."""

    id: int
    protocol: str
    call: str
    method: Method
    table: str = ""
    row: bytes = b""
    actions: int = 0
    stop_row: bytes = b""
    full_scan: bool = False
    fault: FaultKind | None = None
    error: str | None = None


@dataclasses.dataclass(frozen=True)
class Hazard:
    """Something that could go wrong on a real cluster: how often it was seen, and the first case."""

    kind: str
    message: str
    count: int
    table: str = ""
    family: bytes = b""
    row: bytes = b""
    qualifier: bytes = b""
    timestamp: int = 0


def _to_text(key: bytes | str) -> str:
    return "".join(f"\\x{byte:02X}" for byte in (key.encode() if isinstance(key, str) else key))


def _record(kind: type[_Record], given: dict[str, Any]) -> _Record:
    values = {}
    for name, annotation in kind.__annotations__.items():
        if name in given and annotation == "bytes":
            values[name] = codecs.decode(given[name], "unicode_escape").encode("latin-1")
        elif name in given:
            values[name] = given[name]
    return kind(**values)


def _milliseconds(span: timedelta | int) -> int:
    return span // timedelta(milliseconds=1) if isinstance(span, timedelta) else span


class Controls:
    """Each call has taken effect when it returns. Numbers are milliseconds. Threads may share it."""

    def __init__(self, host: str = "127.0.0.1", port: int = 16010) -> None:
        self._address = host, port

    def _call(self, verb: str, path: str, **body: object) -> Any:
        given = {key: value for key, value in body.items() if value is not None}
        with closing(HTTPConnection(*self._address, timeout=_TIMEOUT_SECONDS)) as http:
            http.request(verb, f"/controls/{path}", json.dumps(given).encode() if given else None)
            response = http.getresponse()
            answer = json.load(response)
        if response.status != 200:
            raise ControlsError(answer["error"])
        return answer

    def now(self) -> int:
        """The server's time, since 1970."""
        return int(self._call("GET", "clock")["now_ms"])

    def freeze_clock(self) -> None:
        self._call("POST", "clock/freeze")

    def set_clock(self, now: datetime | int) -> None:
        """Stops the clock at that time, which the next cell gets."""
        now_ms = round(now.timestamp() * 1000) if isinstance(now, datetime) else now
        self._call("POST", "clock/set", now_ms=now_ms)

    def advance_clock(self, by: timedelta | int) -> None:
        self._call("POST", "clock/advance", ms=_milliseconds(by))

    def step_clock(self, by: timedelta | int = 1) -> None:
        """Stops the clock, and moves it after each write that it stamps."""
        self._call("POST", "clock/step", ms=_milliseconds(by))

    def resume_clock(self) -> None:
        self._call("POST", "clock/resume")

    def use_system_clock(self) -> None:
        self._call("POST", "clock/system")

    def reset(self) -> None:
        """Makes the server as new, but for its checkpoints. Connections stay open."""
        self._call("POST", "reset")

    def save(self, name: str) -> None:
        """Makes a checkpoint of the data and the clock."""
        self._call("POST", "checkpoints/save", name=name)

    def restore(self, name: str) -> None:
        self._call("POST", "checkpoints/restore", name=name)

    def delete_checkpoint(self, name: str) -> None:
        self._call("POST", "checkpoints/delete", name=name)

    def checkpoints(self) -> list[str]:
        return list(self._call("GET", "checkpoints")["checkpoints"])

    def inject(
        self,
        kind: FaultKind,
        *,
        table: str | None = None,
        method: Method | None = None,
        count: int = 1,
        skip: int = 0,
        delay: timedelta | int | None = None,
        rows: Iterable[bytes | str] | None = None,
        retriable: bool | None = None,
    ) -> int:
        """Strikes `count` matching calls (-1 for all) after `skip` of them. Returns its id."""
        fault = self._call(
            "POST",
            "faults",
            kind=kind,
            table=table,
            method=method,
            count=count,
            skip=skip,
            ms=None if delay is None else _milliseconds(delay),
            rows=None if rows is None else [_to_text(row) for row in rows],
            retriable=retriable,
        )
        return int(fault["id"])

    def fired(self, fault: int) -> int:
        """How many calls the fault with that id has struck."""
        for known in self._call("GET", "faults")["faults"]:
            if known["id"] == fault:
                return int(known["fired"])
        raise ControlsError(f"There is no fault {fault}")

    def clear_faults(self) -> None:
        self._call("DELETE", "faults")

    def stop_server(self) -> None:
        """Closes the RPC and Thrift ports and their connections. The data stays."""
        self._call("POST", "server/stop")

    def start_server(self) -> None:
        self._call("POST", "server/start")

    def requests(self, table: str | None = None, method: Method | None = None) -> list[Request]:
        """Oldest first. Raises if the log has overflowed, when a count from it would be wrong."""
        query = {key: value for key, value in {"table": table, "method": method}.items() if value}
        log = self._call("GET", f"requests?{urlencode(query)}")
        if log["dropped"]:
            raise ControlsError(f"The log dropped {log['dropped']} calls; use clear_requests")
        return [_record(Request, request) for request in log["requests"]]

    def clear_requests(self) -> None:
        self._call("DELETE", "requests")

    def hazards(self) -> list[Hazard]:
        return [_record(Hazard, hazard) for hazard in self._call("GET", "hazards")["hazards"]]

    def clear_hazards(self) -> None:
        self._call("DELETE", "hazards")
