"""Lets pytest run happybase's own tests, which were written for nose."""

import builtins
import os

import pytest

builtins.assert_raises = pytest.raises


def pytest_collection_modifyitems(items):
    if len(items) != 25:
        raise pytest.UsageError(f"Expected happybase's 25 tests, but found {len(items)}")
    for item in items:
        if settings := getattr(item.module, "connection_kwargs", None):
            settings["port"] = int(os.environ["HAPPYBASE_PORT"])
            settings["protocol"] = os.environ["HAPPYBASE_PROTOCOL"]
