"""The next snapshot of a branch, from its first file to its commit.

PyIceberg's own transactions answer a conflict by committing again on the new head, which would
add a second sink's rows twice. So a draft writes its manifests with the library, and then asks the
catalog for exactly one commit, on exactly the head that it saw.
"""

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

from pyiceberg.catalog import MetastoreCatalog
from pyiceberg.exceptions import BadRequestError, CommitFailedException
from pyiceberg.io import FileIO
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    write_manifest,
    write_manifest_list,
)
from pyiceberg.schema import Schema
from pyiceberg.table import FileScanTask, Table
from pyiceberg.table import update as change
from pyiceberg.table.delete_file_index import DeleteFileIndex
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import SnapshotRefType
from pyiceberg.table.snapshots import (
    Operation,
    Snapshot,
    SnapshotSummaryCollector,
    Summary,
    update_snapshot_summaries,
)

from hblite.iceberg import JobError
from hblite.iceberg.hadoop import HadoopCatalog

T = TypeVar("T")
ManifestCache: TypeAlias = dict[ManifestFile, list[ManifestEntry]]
log = logging.getLogger(__name__)

_FILES_IN_A_MANIFEST = 512  # Removing one file rewrites its manifest.
_LEAST_CROWD = 8
_NAME = re.compile(r"hblite-([0-9a-f]+)-(\d+)-(\d+)-\d+(?:-(\d+))?\.(?:avro|parquet)$")


class FileName(NamedTuple):
    """What the name of a draft's file says."""

    owner: str
    sequence: int  # The table's last sequence number when the draft was begun.
    snapshot_id: int
    memory_bytes: int  # Of a data file's rows in Arrow.

    @staticmethod
    def of(path: str) -> "FileName | None":
        found = _NAME.search(path)
        return FileName(found[1], *(int(n or 0) for n in found.groups()[1:])) if found else None


class EqualityDeletes(JobError):
    pass


def crowd(items: Iterable[T], size: Callable[[T], int]) -> list[T]:
    """The smallest items, if they are many and merging them at least doubles the largest.

    So an item is merged a logarithmic number of times, and as few are left unmerged.
    """
    ordered, total, count = sorted(items, key=size), 0, 0
    for seen, item in enumerate(ordered, 1):
        if seen >= _LEAST_CROWD and size(item) <= total:
            count = seen
        total += size(item)
    return ordered[:count]


def head(table: Table, branch: str) -> Snapshot | None:
    """As in Java, a branch that is not there yet starts at main."""
    return table.snapshot_by_name(branch) or table.current_snapshot()


def delete_files(io: FileIO, paths: Iterable[str]) -> None:
    for path in paths:
        try:
            io.delete(path)
        except FileNotFoundError:
            pass
        except OSError as error:
            log.warning("Cannot remove %s: %s", path, error)


class _AssertHead(change.AssertRefSnapshotId):
    def validate(self, base_metadata: TableMetadata | None) -> None:
        # PyIceberg would refuse a table's first snapshot on any branch but main. Java does not.
        if base_metadata is None or base_metadata.snapshots or self.snapshot_id is not None:
            super().validate(base_metadata)


def commit_on_head(
    table: Table,
    branch: str,
    updates: Sequence[change.TableUpdate],
    requirements: Sequence[change.TableRequirement] = (),
) -> None:
    """Updates `table`. Raises CommitFailedException, having done nothing, if its branch moved."""
    before, ref = table.metadata, table.metadata.refs.get(branch)
    required = (
        change.AssertTableUUID(uuid=before.table_uuid),
        _AssertHead(ref=branch, snapshot_id=ref.snapshot_id if ref else None),
        *requirements,
    )
    try:
        response = table.catalog.commit_table(table, required, tuple(updates))
    except (ValueError, BadRequestError) as error:
        # So it goes if another branch has taken our sequence number. But an answer that cannot be
        # read is a ValueError too, and then the commit may have been made.
        now = table.catalog.load_table(table.name())
        if now.metadata_location != table.metadata_location and now.refs().get(branch) == ref:
            raise CommitFailedException(str(error)) from error
        raise
    table.metadata, table.metadata_location = response.metadata, response.metadata_location
    # A REST catalog looks after its own files.
    removes = table.properties.get("write.metadata.delete-after-commit.enabled", "true")
    if removes.lower() == "true" and isinstance(table.catalog, MetastoreCatalog | HadoopCatalog):
        kept = {entry.metadata_file for entry in table.metadata.metadata_log}
        delete_files(table.io, {entry.metadata_file for entry in before.metadata_log} - kept)


def _live_count(manifest: ManifestFile) -> int:
    return (manifest.added_files_count or 0) + (manifest.existing_files_count or 0)


class Draft:
    """Discards its files when left, unless they are committed or may be."""

    def __init__(self, table: Table, branch: str, owner: str, cache: ManifestCache) -> None:
        self.table = table
        self.branch = branch
        self.schema = table.schema()
        self.snapshot_id = table.metadata.new_snapshot_id()
        self.added: dict[str, DataFile] = {}
        self.removed: dict[str, DataFile] = {}
        self.is_cleared = False
        self._stem = f"hblite-{owner}-{table.last_sequence_number}-{self.snapshot_id}"
        self._numbers = itertools.count()
        self._written: list[str] = []
        self.may_be_committed = False
        self._cache = cache

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.may_be_committed:
            delete_files(self.table.io, self._written)

    def new_file(self, ending: str, place: Callable[[str], str]) -> str:
        """A location for a file. Any thread may ask."""
        location = place(f"{self._stem}-{next(self._numbers)}{ending}")
        self._written.append(location)
        return location

    def evolve(self, schema: Schema) -> None:
        self.schema = Schema(
            *schema.fields,
            schema_id=max(self.table.schemas()) + 1,
            identifier_field_ids=self.schema.identifier_field_ids,
        )

    def add(self, files: Iterable[DataFile]) -> None:
        self.added.update((file.file_path, file) for file in files)

    def remove(self, file: DataFile) -> None:
        if self.added.pop(file.file_path, None) is None:
            self.removed[file.file_path] = file
        else:
            self.table.io.delete(file.file_path)

    def clear(self) -> None:
        """Removes all that the branch holds."""
        self.is_cleared = True
        for manifest in self._manifests():
            for entry in self._live(manifest):
                self.remove(entry.data_file)

    def rebase(self, newer: Table) -> None:
        """Goes on from a later state of the table. The caller judges a branch that has moved."""
        old, new = self.table.metadata, newer.metadata
        for field in ("table_uuid", "current_schema_id", "last_column_id", "default_spec_id"):
            if getattr(old, field) != getattr(new, field):
                raise CommitFailedException("The table was altered meanwhile")
        if self.schema.schema_id != old.current_schema_id:
            self.schema = self.schema.model_copy(update={"schema_id": max(newer.schemas()) + 1})
        self.table.metadata, self.table.metadata_location = new, newer.metadata_location

    def _manifests(self) -> list[ManifestFile]:
        base = head(self.table, self.branch)
        manifests = base.manifests(self.table.io) if base else []
        for gone in self._cache.keys() - manifests:
            del self._cache[gone]
        return [each for each in manifests if each.has_added_files() or each.has_existing_files()]

    def _live(self, manifest: ManifestFile) -> list[ManifestEntry]:
        if manifest not in self._cache:
            self._cache[manifest] = manifest.fetch_manifest_entry(self.table.io)
        return self._cache[manifest]

    def files(self) -> list[FileScanTask]:
        """The data files as the draft stands, each with the position deletes that bear on it."""
        data, deletes = [], DeleteFileIndex()
        for entry in itertools.chain.from_iterable(map(self._live, self._manifests())):
            file = entry.data_file
            if file.file_path in self.removed:
                continue
            if file.content == DataFileContent.DATA:
                data.append((entry.sequence_number or 0, file))
            elif file.content == DataFileContent.POSITION_DELETES:
                deletes.add_delete_file(entry, file.partition)
            else:
                raise EqualityDeletes(
                    "The Iceberg table has equality deletes, which PyIceberg cannot read. Compact "
                    "it with the engine that wrote them, or set data_save_mode = DROP_DATA"
                )
        tasks = [FileScanTask(f, deletes.for_data_file(at, f, f.partition)) for at, f in data]
        return tasks + [FileScanTask(file) for file in self.added.values()]

    def _place(self, name: str) -> str:
        return self.table.location_provider().new_metadata_location(name)

    def _write_manifests(self, spec_id: int, entries: list[ManifestEntry]) -> list[ManifestFile]:
        manifests = []
        for first in range(0, len(entries), _FILES_IN_A_MANIFEST):
            output = self.table.io.new_output(self.new_file(".avro", self._place))
            spec = self.table.specs()[spec_id]
            with write_manifest(
                2, spec, self.schema, output, self.snapshot_id, "deflate"
            ) as writer:
                for entry in entries[first : first + _FILES_IN_A_MANIFEST]:
                    if entry.snapshot_id == self.snapshot_id:
                        writer.add(entry)
                    elif entry.data_file.file_path in self.removed:
                        writer.delete(entry)
                    else:
                        writer.existing(entry)
            manifests.append(writer.to_manifest_file())
        return manifests

    def _next_manifests(self) -> list[ManifestFile]:
        """Rewrites those that lose a file, and merges a crowd of small ones."""
        old = self._manifests()
        data = [each for each in old if each.content == ManifestContent.DATA]
        small = [each for each in data if 0 < _live_count(each) < _FILES_IN_A_MANIFEST // 2]
        rewritten = set(crowd(small, _live_count))
        for manifest in data if self.removed else ():
            if any(entry.data_file.file_path in self.removed for entry in self._live(manifest)):
                rewritten.add(manifest)
        by_spec: defaultdict[int, list[ManifestEntry]] = defaultdict(list)
        for manifest in filter(rewritten.__contains__, data):
            by_spec[manifest.partition_spec_id] += self._live(manifest)
        for file in self.added.values():
            entry = ManifestEntry.from_args(
                status=ManifestEntryStatus.ADDED, snapshot_id=self.snapshot_id, data_file=file
            )
            by_spec[file.spec_id].append(entry)
        new = [each for item in by_spec.items() for each in self._write_manifests(*item)]
        return new if self.is_cleared else new + [each for each in old if each not in rewritten]

    def _summary(self, properties: dict[str, str], operation: Operation | None) -> Summary:
        counts, specs = SnapshotSummaryCollector(), self.table.specs()
        for file in self.added.values():
            counts.add_file(file, self.schema, specs[file.spec_id])
        for file in self.removed.values():
            counts.remove_file(file, self.schema, specs[file.spec_id])
        base = head(self.table, self.branch)
        kind = Operation.OVERWRITE if self.added else Operation.DELETE
        summary = update_snapshot_summaries(
            Summary(kind if self.removed else Operation.APPEND, **counts.build(), **properties),
            base.summary if base else None,
        )
        return Summary(operation or summary.operation, **summary.additional_properties)

    def _snapshot(self, summary: Summary) -> Snapshot:
        base, manifests = head(self.table, self.branch), self._next_manifests()
        snapshot = Snapshot(
            snapshot_id=self.snapshot_id,
            parent_snapshot_id=base.snapshot_id if base else None,
            sequence_number=self.table.metadata.next_sequence_number(),
            manifest_list=self.new_file(".avro", self._place),
            summary=summary,
            schema_id=self.schema.schema_id,
        )
        output = self.table.io.new_output(snapshot.manifest_list)
        with write_manifest_list(
            2,
            output,
            self.snapshot_id,
            snapshot.parent_snapshot_id,
            snapshot.sequence_number,
            "deflate",
        ) as writer:
            writer.add_manifests(manifests)
        return snapshot

    def commit(
        self,
        summary: dict[str, str],
        properties: dict[str, str],
        operation: Operation | None = None,
    ) -> None:
        """Commits the files, the schema, and the snapshot's and table's properties, as one."""
        metadata = self.table.metadata
        updates: list[change.TableUpdate] = []
        requirements: list[change.TableRequirement] = []
        if self.schema.schema_id != metadata.current_schema_id:
            updates += [change.AddSchemaUpdate(schema=self.schema), change.SetCurrentSchemaUpdate()]
            requirements += [
                change.AssertCurrentSchemaId(current_schema_id=metadata.current_schema_id),
                change.AssertLastAssignedFieldId(last_assigned_field_id=metadata.last_column_id),
            ]
        ref = metadata.refs.get(self.branch)
        settings: dict[str, Any] = ref.model_dump() if ref else {"type": SnapshotRefType.BRANCH}
        settings |= {"snapshot-id": self.snapshot_id, "ref-name": self.branch}
        updates += [
            change.AddSnapshotUpdate(snapshot=self._snapshot(self._summary(summary, operation))),
            change.SetSnapshotRefUpdate(**settings),
            change.SetPropertiesUpdate(updates=properties),
        ]
        self.may_be_committed = True
        try:
            commit_on_head(self.table, self.branch, updates, requirements)
        except CommitFailedException:
            # Even a refusal is no proof: a client or a proxy may have sent the commit twice.
            now = self.table.catalog.load_table(self.table.name())
            self.may_be_committed = now.snapshot_by_id(self.snapshot_id) is not None
            raise
