"""A pytest plugin that runs happybase's own tests on the module. HAPPYBASE_HOST names a folder."""

import builtins
import sys

import pytest

import hblite

builtins.assert_raises = pytest.raises
sys.modules["happybase"] = hblite


def pytest_collection_modifyitems(items):
    # This one breaks the connection's Thrift transport, and the module has none.
    items[:] = [item for item in items if item.name != "test_connection_pool"]
    if len(items) != 24:
        raise pytest.UsageError(f"Expected 24 of happybase's tests, but found {len(items)}")
