"""How far a branch has got: the feed's position, committed in the snapshot that holds its rows.

A snapshot's summary is the truth, since it goes back with a rollback. A table property repeats it,
for the day when all of the sink's snapshots have been compacted over and expired.
"""

import json
from typing import NamedTuple

from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot, ancestors_of

from hblite.iceberg.draft import head


class Progress(NamedTuple):
    source: str
    subscription: str
    position: str
    mapping: str  # A digest of all that decides what a row becomes.

    def summary(self) -> dict[str, str]:
        return {f"hblite.{name}": value for name, value in self._asdict().items()}

    def properties(self, table: Table, branch: str, snapshot_id: int) -> dict[str, str]:
        """For the commit that will add that snapshot to `table`."""
        note = [list(self), snapshot_id, table.metadata.next_sequence_number()]
        return {_property(branch): json.dumps(note)}

    @staticmethod
    def of(snapshot: Snapshot) -> "Progress | None":
        summary = snapshot.summary.additional_properties if snapshot.summary else {}
        if "hblite.position" not in summary:
            return None
        return Progress(*(summary[f"hblite.{name}"] for name in Progress._fields))


class Found(NamedTuple):
    progress: Progress
    sequence: int  # Of the snapshot that made it.
    is_undone: bool = False  # The branch has been rolled back to before that snapshot.
    is_certain: bool = True  # Otherwise expiry has hidden whether it has.


def _property(branch: str) -> str:
    return f"hblite.progress.{branch}"


def find(table: Table, branch: str) -> Found | None:
    oldest = None
    for oldest in ancestors_of(head(table, branch), table.metadata):
        if progress := Progress.of(oldest):
            return Found(progress, oldest.sequence_number or 0)
    note = table.properties.get(_property(branch if branch in table.refs() else "main"))
    if oldest is None or note is None:
        return None
    fields, snapshot_id, sequence = json.loads(note)
    return Found(
        Progress(*fields),
        sequence,
        is_undone=(oldest.sequence_number or 0) < sequence,
        is_certain=oldest.parent_snapshot_id == snapshot_id,
    )
