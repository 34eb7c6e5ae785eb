"""What keeps a table small under endless commits. None of it changes a row."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from pyiceberg.manifest import ManifestFile
from pyiceberg.table import FileScanTask, Table
from pyiceberg.table.locations import load_location_provider
from pyiceberg.table.refs import SnapshotRefType
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.table.update import AssertRefSnapshotId, RemoveSnapshotsUpdate

from hblite.iceberg.draft import EqualityDeletes, FileName, commit_on_head, crowd, delete_files
from hblite.iceberg.local_files import local_path
from hblite.iceberg.progress import Progress
from hblite.iceberg.writer import Writer

MAX_AGE = "history.expire.max-snapshot-age-ms"
MIN_COUNT = "history.expire.min-snapshots-to-keep"
_ICEBERG_MAX_AGE_MS = 5 * 24 * 3600 * 1000


def merge_small_files(writer: Writer) -> None:
    """Into the draft: each partition's crowd of small files, of those that the sink wrote."""
    draft, layout = writer.draft, writer.layout
    try:
        tasks = draft.files()
    except EqualityDeletes:
        return
    small: defaultdict[object, list[tuple[FileName, FileScanTask]]] = defaultdict(list)
    for task in tasks:
        name = FileName.of(task.file.file_path)
        if (
            name is not None
            and name.memory_bytes < layout.file_bytes // 2
            and task.file.record_count < layout.file_rows // 2
        ):
            small[task.file.spec_id, task.file.partition].append((name, task))
    for files in small.values():
        chosen = crowd(files, lambda each: each[0].memory_bytes)
        for _, task in sorted(chosen, key=lambda each: each[0].sequence):
            for rows in layout.read(task):
                writer.append(rows)
            draft.remove(task.file)
        if chosen:
            writer.write_held()
    writer.flush()


def _referenced(table: Table, snapshots: Iterable[Snapshot]) -> set[str]:
    paths: set[str] = set()
    manifests: set[ManifestFile] = set()
    for snapshot in snapshots:
        paths.add(snapshot.manifest_list)
        manifests.update(snapshot.manifests(table.io))
    for manifest in manifests:
        paths.add(manifest.manifest_path)
        paths.update(entry.data_file.file_path for entry in manifest.fetch_manifest_entry(table.io))
    return paths


def _retained(table: Table) -> set[int]:
    """The snapshots that Iceberg's retention rules keep, for the table and for each branch."""
    now = time.time() * 1000
    max_age = int(table.properties.get(MAX_AGE, _ICEBERG_MAX_AGE_MS))
    snapshots = {snapshot.snapshot_id: snapshot for snapshot in table.snapshots()}
    kept, on_a_branch = set(), set()
    for ref in table.refs().values():
        kept.add(ref.snapshot_id)
        if ref.snapshot_ref_type == SnapshotRefType.BRANCH:
            count = ref.min_snapshots_to_keep or int(table.properties.get(MIN_COUNT, 1))
            snapshot = snapshots.get(ref.snapshot_id)
            while snapshot is not None:
                on_a_branch.add(snapshot.snapshot_id)
                if count > 0 or now - snapshot.timestamp_ms <= (ref.max_snapshot_age_ms or max_age):
                    kept.add(snapshot.snapshot_id)
                count -= 1
                snapshot = snapshots.get(snapshot.parent_snapshot_id or 0)
    loose = (snapshots[each] for each in snapshots.keys() - on_a_branch)
    return kept | {each.snapshot_id for each in loose if now - each.timestamp_ms <= max_age}


def expire_snapshots(table: Table, branch: str, is_ours: Callable[[str], bool]) -> None:
    """Of those whose subscription is ours, and deletes the files that only they held."""
    if table.properties.get("gc.enabled", "true").lower() != "true":
        return
    kept = _retained(table)
    ours = [
        snapshot
        for snapshot in table.snapshots()
        if (progress := Progress.of(snapshot)) and is_ours(progress.subscription)
    ]
    due = [snapshot for snapshot in ours if snapshot.snapshot_id not in kept]
    # Finding the files reads every manifest, so it waits until a fair share is due.
    if not due or 4 * len(due) < len(ours):
        return
    files = _referenced(table, due)
    removal = RemoveSnapshotsUpdate(snapshot_ids=[snapshot.snapshot_id for snapshot in due])
    unmoved = [
        AssertRefSnapshotId(ref=name, snapshot_id=ref.snapshot_id)
        for name, ref in table.refs().items()
        if name != branch
    ]
    commit_on_head(table, branch, [removal], unmoved)
    delete_files(table.io, files - _referenced(table, table.snapshots()))


def remove_leftovers(table: Table, write_props: dict[str, str], owner: str, sequence: int) -> None:
    """Removes the owner's local files that nothing refers to, as a kill leaves them.

    The branch has a snapshot of that sequence number, so no draft begun before it can still commit.
    """
    places = load_location_provider(table.location(), {**table.properties, **write_props})
    committed = {snapshot.snapshot_id for snapshot in table.snapshots()}
    suspects = [
        path
        for folder in filter(None, map(local_path, (places.data_path, places.metadata_path)))
        for path in folder.rglob(f"*hblite-{owner}-*")
        if (name := FileName.of(path.name))
        and name.sequence < sequence
        and name.snapshot_id not in committed
    ]
    if suspects:
        # A snapshot that has expired may have left its files to later ones.
        used = {path.rpartition("/")[2] for path in _referenced(table, table.snapshots())}
        delete_files(table.io, (str(path) for path in suspects if path.name not in used))
