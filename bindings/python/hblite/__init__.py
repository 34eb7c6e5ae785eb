"""hblite in this process, with the interface of happybase. `hblite.testing` runs the server."""

from hblite.batch import Batch
from hblite.connection import Connection
from hblite.errors import (
    AlreadyExists,
    Closed,
    Error,
    IllegalArgument,
    IOError,
    Locked,
    SnapshotNeeded,
    Unavailable,
)
from hblite.feed import Feed
from hblite.pool import ConnectionPool, NoConnectionsAvailable
from hblite.table import Table

__all__ = [
    "AlreadyExists",
    "Batch",
    "Closed",
    "Connection",
    "ConnectionPool",
    "Error",
    "Feed",
    "IOError",
    "IllegalArgument",
    "Locked",
    "NoConnectionsAvailable",
    "SnapshotNeeded",
    "Table",
    "Unavailable",
]
