"""Brings one Iceberg table up to date, exactly once.

A step starts from what the catalog says and from nothing that it remembers, so a kill, a lost
answer and a second sink all come to the same: the next step finds what was committed. The feed is
told to forget only after that.
"""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Operation, Snapshot

from hblite.errors import Error, IllegalArgument, SnapshotNeeded
from hblite.feed import Feed, Stream, View
from hblite.iceberg import JobError, progress, rewrite, target, upkeep
from hblite.iceberg.draft import Draft, ManifestCache, head
from hblite.iceberg.job import Job, Route
from hblite.iceberg.progress import Found, Progress
from hblite.iceberg.subscriptions import Subscriptions
from hblite.iceberg.transfer import Counts, Transfer, layout
from hblite.iceberg.writer import Writer

log = logging.getLogger(__name__)

_START_AGAIN = (
    "To start again, write to a new table, or run once as a BATCH job with "
    "data_save_mode = DROP_DATA, which replaces the table's rows"
)


class Stopped(Exception):
    pass


class Sync:
    def __init__(
        self, job: Job, route: Route, feed: Feed, catalog: Catalog, stop: threading.Event
    ) -> None:
        self.route = route
        self._job = job
        self._feed = feed
        self._catalog = catalog
        self._stop = stop
        self._run = secrets.token_hex(4)
        self._mapping = route.mapping_digest()
        # Each run of a batch job is a new job to SeaTunnel, and these two can be done again safely.
        replaces = (
            route.schema_save_mode == "RECREATE_SCHEMA" or route.data_save_mode == "DROP_DATA"
        )
        self._starts_over = replaces and not job.streaming
        self._has_created = False
        self._acknowledged: Progress | None = None
        self._manifests: ManifestCache = {}
        self._is_swept = False

    def step(self) -> None:
        table, found = self._open()
        base = head(table, self.route.branch)
        try:
            committed = self._advance(table, found)
        except BaseException as error:
            self._is_swept = False
            # Another sink that is ahead takes away the log and the files that this one was using.
            if isinstance(error, SnapshotNeeded | IllegalArgument | JobError | FileNotFoundError):
                newer = target.load(self._catalog, self.route)
                if newer is None or _id(head(newer, self.route.branch)) != _id(base):
                    raise CommitFailedException(
                        f"The table was changed meanwhile: {error}"
                    ) from error
            raise
        if committed:
            self._starts_over = False
            self._tidy(table, committed)

    def _subscriptions(self, table: Table) -> Subscriptions:
        return Subscriptions(self._feed, self.route.source, table, self.route.branch)

    def _open(self) -> tuple[Table, Found | None]:
        route = self.route
        table = target.load(self._catalog, route)
        found = progress.find(table, route.branch) if table and not self._starts_over else None
        if found is None and route.source not in self._feed.tables():
            raise JobError(f"The store has no table {route.source}")
        may_recreate = found is None and not self._has_created
        if table is None or (may_recreate and target.is_to_be_recreated(table, route)):
            old, table = table, target.create(self._catalog, route, replacing=table)
            self._has_created = True
            if old is not None:
                subscriptions = self._subscriptions(old)
                for name in subscriptions.names():
                    subscriptions.remove(name)
        target.check(table, route)
        return table, found

    def _advance(self, table: Table, found: Found | None) -> Progress | None:
        """What it committed, if anything."""
        if found is None:
            return self._load(table, None)
        try:
            return self._follow(table, found)
        except SnapshotNeeded as error:
            if not self.route.upsert:
                raise JobError(
                    f"Cannot go on: {error}. Appending the whole table again would duplicate "
                    f"its rows. {_START_AGAIN}"
                ) from error
            log.warning("%s: replacing all rows: %s", self.route, error)
        return self._load(table, found)

    def _follow(self, table: Table, found: Found) -> Progress | None:
        route, done, subscriptions = self.route, found.progress, self._subscriptions(table)
        if done.source != route.source:
            raise JobError(
                f"The Iceberg table follows another table, {done.source}. {_START_AGAIN}"
            )
        if not subscriptions.owns(done.subscription):
            raise SnapshotNeeded("the rows were written for another branch")
        names = subscriptions.names()
        if not names:
            raise JobError(
                f"The Iceberg table follows the subscription {done.subscription}, which this store "
                f"lacks: it is another store or a backup, or that was removed. {_START_AGAIN}"
            )
        if found.is_undone or done.subscription not in names:
            raise SnapshotNeeded("the Iceberg table was rolled back")
        # A rollback cannot make an append repeat itself, nor can a new mapping change its old rows.
        if route.upsert and not found.is_certain:
            raise SnapshotNeeded("expiry of snapshots hides whether the table was rolled back")
        if route.upsert and done.mapping != self._mapping:
            raise SnapshotNeeded("the job's mapping has changed")

        with self._feed.read(done.subscription, done.position, "every_change") as stream:
            is_idle = next(stream, None) is None
        if self._acknowledged not in (None, done):
            log.warning("%s: found a commit that this run did not see through", route)
        self._acknowledge(table, done, found.sequence)
        # The feed keeps no log for an idle table, so its position can stay where it is.
        if is_idle:
            log.log(logging.DEBUG if self._job.streaming else logging.INFO, "%s: no change", route)
            return None
        view: View = "changed_rows" if route.upsert else "written_rows"
        read = partial(self._feed.read, done.subscription, done.position, view)
        with self._draft(table) as draft:
            return self._commit(draft, read, done.subscription, found)

    def _load(self, table: Table, found: Found | None) -> Progress:
        subscriptions = self._subscriptions(table)
        name = subscriptions.add(table.last_sequence_number, self._run)
        with self._draft(table) as draft:
            try:
                return self._commit(draft, partial(self._feed.snapshot, name), name, found)
            except BaseException:
                if not draft.may_be_committed:
                    with suppress(Error):
                        subscriptions.remove(name)
                else:
                    self._run = secrets.token_hex(4)  # The next snapshot must not restart it.
                raise

    def _draft(self, table: Table) -> Draft:
        owner = self._subscriptions(table).owner
        return Draft(table, self.route.branch, owner, self._manifests)

    def _writer(self, draft: Draft) -> Writer:
        def check() -> None:
            if self._stop.is_set():
                raise Stopped

        return Writer(draft, layout(draft, self.route), self._job.threads, check)

    def _commit(
        self, draft: Draft, read: Callable[[], Stream], subscription: str, found: Found | None
    ) -> Progress:
        route, table = self.route, draft.table
        transfer = Transfer(route, draft, route.evolves or target.is_new(table), self._writer)
        with transfer.writer as writer:
            # Before the stream opens, as a server would not keep it through a long delete.
            if found is None:
                _apply_data_save_mode(route, writer)
            with read() as stream:
                if found is None:
                    _check_families(route, stream)
                elif stream.header.is_whole_table:
                    draft.clear()
                counts = transfer.run(stream)
        done = Progress(route.source, subscription, stream.header.position, self._mapping)
        only_adds = not route.upsert and (
            found is not None or route.data_save_mode == "APPEND_DATA"
        )
        self._publish(draft, done, may_follow_others=only_adds)
        log.info("%s: %s", route, _report(counts, draft))
        return done

    def _publish(
        self,
        draft: Draft,
        done: Progress,
        may_follow_others: bool,
        operation: Operation | None = None,
    ) -> None:
        table, branch = draft.table, self.route.branch
        newer = self._catalog.load_table(self.route.target)
        has_moved = _id(head(newer, branch)) != _id(head(table, branch))
        if has_moved and not (
            may_follow_others and progress.find(newer, branch) == progress.find(table, branch)
        ):
            raise CommitFailedException("The table was changed meanwhile")
        draft.rebase(newer)
        summary = done.summary() | ({"app-name": self._job.name} if self._job.name else {})
        draft.commit(summary, done.properties(table, branch, draft.snapshot_id), operation)

    def _acknowledge(self, table: Table, done: Progress, sequence: int) -> None:
        if done == self._acknowledged:
            return
        self._feed.acknowledge(done.subscription, done.position)
        if self._acknowledged is None or self._acknowledged.subscription != done.subscription:
            self._subscriptions(table).remove_older(sequence, but=done.subscription)
        self._acknowledged = done

    def _tidy(self, table: Table, done: Progress) -> None:
        route, subscriptions = self.route, self._subscriptions(table)
        sequence = table.last_sequence_number
        self._acknowledge(table, done, sequence)
        if not self._is_swept:
            upkeep.remove_leftovers(table, route.write_props, subscriptions.owner, sequence)
            self._is_swept = True
        try:
            with self._draft(table) as draft, self._writer(draft) as writer:
                upkeep.merge_small_files(writer)
                if draft.removed:
                    self._publish(draft, done, may_follow_others=False, operation=Operation.REPLACE)
            upkeep.expire_snapshots(table, route.branch, subscriptions.owns)
        except (CommitFailedException, FileNotFoundError) as error:
            log.info("%s: upkeep gives way to another writer: %s", route, error)


def _id(snapshot: Snapshot | None) -> int | None:
    return snapshot.snapshot_id if snapshot else None


def _check_families(route: Route, stream: Stream) -> None:
    """Only at a first load: a family that is dropped later leaves its columns null."""
    table = stream.header.table
    for column in route.mapping.columns:
        family = str(column.source).partition(":")[0]
        if table and family and family.encode() not in table.families:
            raise JobError(
                f"The column {column.name} is from a family that the table lacks: {family}"
            )


def _apply_data_save_mode(route: Route, writer: Writer) -> None:
    """In the draft of the first load, so that the old rows go only as the new ones come."""
    if route.data_save_mode == "DROP_DATA":
        writer.draft.clear()
    elif route.custom_delete is not None:
        rewrite.delete_where(writer, route.custom_delete, route.mapping.case_sensitive)
    elif route.data_save_mode == "ERROR_WHEN_DATA_EXISTS" and writer.draft.files():
        raise JobError("The Iceberg table has rows, and data_save_mode is ERROR_WHEN_DATA_EXISTS")


def _report(counts: Counts, draft: Draft) -> str:
    return (
        f"rows: {counts.written:,} written, {counts.deleted:,} deleted; "
        f"files: {len(draft.added):,} added, {len(draft.removed):,} removed"
    )
