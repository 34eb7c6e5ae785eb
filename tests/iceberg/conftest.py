import os

import pytest
from lake import Lake, Peer, ordered

# So that neither boto nor Arrow looks for a cloud's credentials, however the tests are started.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="none",
    AWS_SECRET_ACCESS_KEY="none",
    AWS_REGION="us-east-1",
    AWS_DEFAULT_REGION="us-east-1",
)


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true", help="leave out all that needs a JVM")


def pytest_collection_modifyitems(config, items):
    if config.getoption("short"):
        items[:] = [item for item in items if "java" not in item.fixturenames]


@pytest.fixture
def lake(tmp_path):
    lake = Lake(tmp_path)
    yield lake
    lake.store.close()


@pytest.fixture(scope="session")
def java():
    peer = Peer()
    yield peer
    peer.process.communicate()


@pytest.fixture
def check(request, lake):
    """Asserts an Iceberg table's rows by PyIceberg and, unless the run is short, by Java."""
    java = None if request.config.getoption("short") else request.getfixturevalue("java")

    def check(expected, table="default.t", branch="main"):
        assert lake.rows(table, branch) == ordered(expected)
        assert java is None or java.rows(lake, table, branch=branch) == ordered(expected)

    return check
