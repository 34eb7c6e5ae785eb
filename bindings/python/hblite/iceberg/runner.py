"""Runs a job: each table a step, once or at every interval, trying again what may pass."""

import itertools
import logging
import os
import threading
import time
from contextlib import ExitStack

import pyarrow as pa
from pyiceberg import exceptions
from pyiceberg.catalog import Catalog

from hblite.errors import Unavailable
from hblite.feed import Feed
from hblite.iceberg import JobError, catalogs, describe
from hblite.iceberg.job import Job
from hblite.iceberg.sync import Stopped, Sync

log = logging.getLogger(__name__)

_BATCH_TRIES = 5
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 30.0

# The runner does the waiting, since it can be stopped meanwhile.
_CLIENT = {"hbase.client.retries.number": "1"}

_PASSING = (
    Unavailable,
    OSError,
    exceptions.CommitFailedException,
    exceptions.CommitStateUnknownException,
    exceptions.ServerError,
    exceptions.ServiceUnavailableError,
    exceptions.TableAlreadyExistsError,
    exceptions.TooManyRequestsError,
)
_LASTING = (FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError)
# By name, since only some catalogs have Thrift or SQLAlchemy to import.
_PASSING_NAMES = ("TTransportException", "OperationalError")


def _may_pass(error: Exception) -> bool:
    if isinstance(error, _LASTING):
        return False
    return isinstance(error, _PASSING) or type(error).__name__ in _PASSING_NAMES


class _Runner:
    def __init__(self, job: Job, stop: threading.Event, cleanup: ExitStack) -> None:
        self._job = job
        self._stop = stop
        self._cleanup = cleanup
        self._feed: Feed | None = None
        self._catalog: Catalog | None = None
        self._syncs: dict[str, Sync] = {}
        self._due: list[Sync] = []

    def _open_feed(self) -> Feed:
        store, configuration = self._job.store, self._job.configuration
        if "://" in store:
            return Feed(store, configuration=_CLIENT | configuration)
        # Opening would make a store of a mistyped path.
        if not os.path.isdir(store) or not os.listdir(store):
            raise JobError(f"There is no store in {store}")
        return Feed(store, configuration=configuration)

    def _find_tables(self) -> None:
        """Adds those that are new. A dropped one stays, so that its Iceberg table is emptied."""
        job = self._job
        self._feed = self._feed or self._cleanup.enter_context(self._open_feed())
        self._catalog = self._catalog or self._cleanup.enter_context(catalogs.connect(job.catalog))
        named = [name.removeprefix("default:") for name in job.tables if "*" not in name]
        for table in [*named, *self._feed.tables()]:
            if table not in self._syncs and (route := job.route(table)):
                for other in self._syncs.values():
                    if (other.route.target, other.route.branch) == (route.target, route.branch):
                        raise JobError(
                            f"Two tables cannot go into one: {other.route}, and {route}. "
                            'Use "${database_name}" and "${table_name}" in namespace and table'
                        )
                self._syncs[table] = Sync(job, route, self._feed, self._catalog, self._stop)
        if not self._syncs and not job.streaming:
            raise JobError(f"The store has no table like {', '.join(job.tables)}")

    def _try_round(self) -> None:
        """Goes on with the tables that the last try left. One that fails goes to the back."""
        if not self._due:
            self._find_tables()
            self._due = list(self._syncs.values())
        while self._due and not self._stop.is_set():
            sync = self._due.pop(0)
            try:
                sync.step()
            except Exception as error:
                error.add_note(str(sync.route))
                self._due.append(sync)
                raise
        if self._due:
            raise Stopped

    def round(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        for tries in itertools.count(1):
            try:
                return self._try_round()
            except Exception as error:
                if not _may_pass(error) or (not self._job.streaming and tries == _BATCH_TRIES):
                    raise
                log.warning("%s. Trying again in %.1f s", describe(error), pause)
            if self._stop.wait(pause):
                raise Stopped
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def run(job: Job, stop: threading.Event) -> bool:
    with ExitStack() as cleanup:
        runner = _Runner(job, stop, cleanup)
        try:
            while True:
                began = time.monotonic()
                runner.round()
                pa.default_memory_pool().release_unused()
                if not job.streaming or stop.wait(began + job.interval_seconds - time.monotonic()):
                    return True
        except Stopped:
            return job.streaming
