"""Fixtures that pytest finds once the package is installed. Nothing starts until a test asks."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pytest

from hblite.controls import Controls
from hblite.testing import Server


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("hblite_configuration", "HBase keys for hblite, as key=value", type="linelist")


@pytest.fixture(scope="session")
def hblite_session(pytestconfig: pytest.Config) -> Iterator[Server]:
    """One server for the whole run. What wider fixtures write to it is there for every test."""
    lines = pytestconfig.getini("hblite_configuration")
    if bad := [line for line in lines if "=" not in line]:
        raise pytest.UsageError(f"hblite_configuration takes key=value, not {bad[0]!r}")
    keys = {key.strip(): value.strip() for key, value in (line.split("=", 1) for line in lines)}
    with Server(configuration=keys) as server:
        yield server


@pytest.fixture
def hblite_server(hblite_session: Server) -> Iterator[Server]:
    """The server, with empty logs. Whatever the test does to it is undone afterwards."""
    controls = hblite_session.controls
    controls.save("pytest")
    controls.clear_requests()
    controls.clear_hazards()
    yield hblite_session
    controls.clear_faults()
    controls.start_server()
    controls.restore("pytest")


@pytest.fixture
def hblite_controls(hblite_server: Server) -> Controls:
    """The clock, checkpoints, faults, request log and hazards of `hblite_server`."""
    return hblite_server.controls


@pytest.fixture
def happybase_connection(hblite_server: Server) -> Iterator[Any]:
    """A happybase.Connection to `hblite_server`."""
    with closing(hblite_server.connect()) as connection:
        yield connection
