"""hblite in this process, with the interface of happybase. `hblite.testing` runs the server."""

from hblite.batch import Batch
from hblite.connection import Connection
from hblite.errors import AlreadyExists, Closed, Error, IllegalArgument, IOError, Locked
from hblite.pool import ConnectionPool, NoConnectionsAvailable
from hblite.table import Table

__all__ = [
    "AlreadyExists",
    "Batch",
    "Closed",
    "Connection",
    "ConnectionPool",
    "Error",
    "IOError",
    "IllegalArgument",
    "Locked",
    "NoConnectionsAvailable",
    "Table",
]
