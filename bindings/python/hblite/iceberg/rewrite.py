"""Copy on write: a file that holds a changed or deleted row is written again, once."""

import tempfile
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.expressions import AlwaysTrue, BooleanExpression
from pyiceberg.expressions.visitors import bind
from pyiceberg.io.pyarrow import expression_to_pyarrow
from pyiceberg.manifest import DataFile
from pyiceberg.table import FileScanTask

from hblite.iceberg import JobError, lookup
from hblite.iceberg.draft import Draft, head
from hblite.iceberg.lookup import ROW
from hblite.iceberg.reader import without
from hblite.iceberg.writer import Layout, Partition, Writer

# Of a changed key's new row: the number of its partition, and its own number there.
_PART, _PLACE = "hblite part", "hblite place"


def _replace(draft: Draft, old: DataFile, new: list[DataFile] | None) -> None:
    if new is not None:
        draft.remove(old)
        draft.add(new)


def _write_back(layout: Layout, file: DataFile, rows: pa.Table) -> list[DataFile]:
    if file.spec_id == layout.spec.spec_id:
        return layout.write(_partition(file), rows)
    return [each for part in layout.split(rows) for each in layout.write(*part)]


def _partition(file: DataFile) -> Partition:
    return tuple(file.partition[at] for at in range(len(file.partition)))


def delete_where(writer: Writer, condition: BooleanExpression, case_sensitive: bool) -> None:
    draft, layout = writer.draft, writer.layout
    base = head(draft.table, draft.branch)
    try:
        bound = bind(draft.schema, condition, case_sensitive)
    except (TypeError, ValueError) as error:
        raise JobError(f"In the condition of custom_sql: {error}") from error
    if base is None or condition == AlwaysTrue():
        draft.clear()
        return
    expression = expression_to_pyarrow(bound, layout.file_schema)

    def rewrite(task: FileScanTask) -> list[DataFile] | None:
        if not any(len(rows.filter(expression)) for rows in layout.read(task)):
            return None
        kept = ~expression | expression.is_null()
        pieces = (rows.filter(kept) for rows in layout.read(task))
        return [file for rows in pieces for file in _write_back(layout, task.file, rows)]

    scan = draft.table.scan(condition, case_sensitive=case_sensitive, snapshot_id=base.snapshot_id)
    candidates = {task.file for task in scan.plan_files()}
    for task in draft.files():
        if task.file in candidates:
            writer.submit(partial(_replace, draft, task.file), rewrite, task)
    writer.wait()


def _rewrite(
    layout: Layout, task: FileScanTask, is_gone: pa.Array, new: pa.Table | None
) -> list[DataFile]:
    """Each new row has as ROW the number of the old one that it stands for."""
    files, first = [], 0
    for piece in layout.read(task):
        rows = piece.filter(pc.invert(is_gone.slice(first, len(piece))))
        if new is not None:
            is_here = pc.and_(
                pc.greater_equal(new[ROW], first), pc.less(new[ROW], first + len(piece))
            )
            rows = pa.concat_tables([rows, new.drop_columns(ROW).filter(is_here)])
        files += _write_back(layout, task.file, rows)
        first += len(piece)
    return files


class Upsert:
    """Takes each changed key once, and reads no file before `finish`: the feed will not wait.

    A new row takes the place of the old, so that files keep their ranges of keys. One that no file
    holds, or that changes partition, is appended. So are the rows of a change too large to hold,
    whose keys wait in temporary files.
    """

    def __init__(self, writer: Writer, cleanup: ExitStack) -> None:
        self._writer = writer
        self._cleanup = cleanup
        self._old = writer.draft.files()
        self._spilled: list[IO[bytes]] = []
        self._keys: list[pa.Table] = []
        self._rows: list[pa.Table] = []
        self._key_bytes = 0
        self._row_bytes = 0
        self._is_gone: dict[int, pa.Array] = {}  # By a file's place in _old: a bit for each row.

    def apply(self, keys: pa.Table, rows: pa.Table) -> None:
        """`rows` are those of the keys that still exist."""
        if not self._old:
            self._writer.append(rows)
            return
        limit = self._writer.layout.buffer_bytes // 4
        if self._key_bytes > limit // 4:
            self._spill_keys()
        self._keys.append(keys)
        self._rows.append(rows)
        self._key_bytes += keys.nbytes
        self._row_bytes += rows.nbytes
        while self._rows and (self._row_bytes > limit or self._spilled):
            self._writer.append(self._rows.pop(0))

    def _spill_keys(self) -> None:
        file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with pa.ipc.new_file(file, self._keys[0].schema) as spill:
            spill.write(pa.concat_tables(self._keys))
        self._spilled.append(file)
        self._keys, self._key_bytes = [], 0

    def _mark(self, keys: pa.Table) -> dict[int, pa.Table]:
        """Marks the old rows of the keys as gone, and gives them as `lookup.find` does."""
        found = lookup.find(self._writer.layout, self._old, keys, self._writer.check)
        for number, hits in found.items():
            mask = pc.is_in(pa.arange(0, self._old[number].file.record_count), hits[ROW])
            self._is_gone[number] = pc.or_(mask, self._is_gone.get(number, False))
        return found

    def finish(self) -> None:
        if not self._keys:
            return
        writer, layout = self._writer, self._writer.layout
        for file in self._spilled:
            self._mark(lookup.keys_of(layout, [pa.ipc.open_file(file).read_all()]))
        new = dict(layout.split(layout.convert(self._rows).combine_chunks()))
        parts = {partition: number for number, partition in enumerate(new)}
        found = self._mark(_with_places(layout, self._keys, list(new.values())))

        placed: defaultdict[Partition, list[pa.Array]] = defaultdict(list)
        for number, is_gone in sorted(self._is_gone.items()):
            task, rows = self._old[number], None
            partition = _partition(task.file)
            if partition in new and task.file.spec_id == layout.spec.spec_id:
                hits = found[number].filter(pc.equal(found[number][_PART], parts[partition]))
                rows = new[partition].take(hits[_PLACE]).append_column(ROW, hits[ROW])
                placed[partition] += hits[_PLACE].chunks
            then = partial(_replace, writer.draft, task.file)
            writer.submit(then, _rewrite, layout, task, is_gone, rows)
        for partition, rows in new.items():
            left = without(rows, pa.chunked_array(placed[partition], pa.int64()))
            writer.submit(writer.draft.add, layout.write, partition, left)


def _with_places(layout: Layout, changed: list[pa.Table], parts: list[pa.Table]) -> pa.Table:
    keys = lookup.keys_of(layout, changed)
    if not parts:
        return keys
    places = pa.concat_tables(
        lookup.keys_of(layout, [rows])
        .append_column(_PART, pa.repeat(number, len(rows)))
        .append_column(_PLACE, pa.arange(0, len(rows)))
        for number, rows in enumerate(parts)
    )
    return keys.join(places, layout.key_names, join_type="left outer", use_threads=False)
