"""Copy on write: a file that holds a changed or deleted row is written again."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, Any, NamedTuple, cast

import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.conversions import from_bytes
from pyiceberg.expressions import AlwaysTrue, BooleanExpression
from pyiceberg.expressions.visitors import bind
from pyiceberg.io.pyarrow import expression_to_pyarrow
from pyiceberg.manifest import DataFile
from pyiceberg.table import FileScanTask
from pyiceberg.types import PrimitiveType

from hblite.iceberg import JobError, schemas
from hblite.iceberg.draft import head
from hblite.iceberg.reader import without
from hblite.iceberg.writer import Layout, Partition, Writer

_ROW = "hblite row"  # No column of a file has such a name.


def _numbered(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    first = 0
    for rows in pieces:
        yield rows.append_column(_ROW, pa.arange(first, first + rows.num_rows))
        first += rows.num_rows


def _stored(keys: pa.Table) -> pa.Table:
    return pa.table(list(map(schemas.as_stored, keys.columns)), names=keys.column_names)


def _matches(rows: pa.Table, keys: pa.Table) -> pa.Table:
    """Those of the numbered rows that have one of the keys."""
    return rows.join(keys, keys.column_names, join_type="left semi", use_threads=False)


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

    def replace(old: DataFile, new: list[DataFile] | None) -> None:
        if new is not None:
            draft.remove(old)
            draft.add(new)

    scan = draft.table.scan(condition, case_sensitive=case_sensitive, snapshot_id=base.snapshot_id)
    candidates = {task.file for task in scan.plan_files()}
    for task in draft.files():
        if task.file in candidates:
            writer.submit(partial(replace, task.file), rewrite, task)
    writer.wait()


class _Rewritten(NamedTuple):
    files: list[DataFile]
    placed: list[pa.Array]  # The numbers, within their partition, of the new rows that it took.


class _Changes:
    """Changed keys, and the new rows of some of them. It never changes, so threads share it."""

    def __init__(self, layout: Layout, keys: Sequence[pa.Table], rows: Sequence[pa.Table]) -> None:
        self._layout = layout
        self._keys = _stored(layout.convert(keys, only_keys=True))
        self._ranges = [pc.min_max(column).as_py() for column in self._keys.columns]
        self.rows = dict(layout.split(layout.convert(rows)))

    def _bounds(self, file: DataFile) -> list[tuple[Any, Any]]:
        """For each key column, the range that the file shares with the changes."""
        bounds = []
        for field, own in zip(self._layout.key_fields, self._ranges, strict=True):
            kind, low, high = cast(PrimitiveType, field.field_type), own["min"], own["max"]
            if (bound := (file.lower_bounds or {}).get(field.field_id)) is not None:
                low = max(low, from_bytes(kind, bound))
            if (bound := (file.upper_bounds or {}).get(field.field_id)) is not None:
                high = min(high, from_bytes(kind, bound))
            bounds.append((low, high))
        return bounds

    def may_touch(self, file: DataFile) -> bool:
        return all(low <= high for low, high in self._bounds(file))

    def rewrite(self, task: FileScanTask) -> _Rewritten | None:
        """None if the file holds none of the keys."""
        layout, keys = self._layout, self._keys
        for at, (low, high) in enumerate(self._bounds(task.file)):
            keys = keys.filter(
                pc.and_(pc.greater_equal(keys[at], low), pc.less_equal(keys[at], high))
            )
        if not keys.num_rows:
            return None
        old_keys = _numbered(map(_stored, layout.read(task, only_keys=True)))
        hits = pa.concat_tables(_matches(piece, keys) for piece in old_keys)
        if not hits.num_rows:
            return None
        result, first = _Rewritten([], []), 0
        for piece in layout.read(task):
            here = hits.filter((pc.field(_ROW) >= first) & (pc.field(_ROW) < first + len(piece)))
            rows = without(piece, here[_ROW], first)
            first += len(piece)
            new = self.rows.get(_partition(task.file))
            if new is not None and task.file.spec_id == layout.spec.spec_id:
                # A new row takes the place of the old, so that files keep their ranges of keys.
                (new_keys,) = _numbered([_stored(new.select(layout.key_names))])
                numbers = _matches(new_keys, here.drop_columns(_ROW))[_ROW]
                rows = pa.concat_tables([rows, new.take(numbers)])
                result.placed.extend(numbers.chunks)
            result.files.extend(_write_back(layout, task.file, rows))
        return result


class Upsert:
    """Takes each changed key once, and rewrites nothing before `finish`: the feed will not wait.

    A row that no file holds, or that changes partition, is appended. So are the rows of a change
    too large to hold, whose keys wait in temporary files.
    """

    def __init__(self, writer: Writer, cleanup: ExitStack) -> None:
        self._writer = writer
        self._cleanup = cleanup
        self._old: dict[DataFile, FileScanTask] = {t.file: t for t in writer.draft.files()}
        self._spilled: list[IO[bytes]] = []
        self._keys: list[pa.Table] = []
        self._rows: list[pa.Table] = []
        self._key_bytes = 0
        self._row_bytes = 0

    def apply(self, keys: pa.Table, rows: pa.Table) -> None:
        """`rows` are those of the keys that still exist."""
        if not self._old:
            self._writer.append(rows)
            return
        limit = self._writer.layout.buffer_bytes // 2
        if self._key_bytes > limit:
            self._spill_keys()
        self._keys.append(keys)
        self._rows.append(rows)
        self._key_bytes += keys.nbytes
        self._row_bytes += rows.nbytes
        while self._rows and self._row_bytes > limit:
            self._writer.append(self._rows.pop(0))

    def _spill_keys(self) -> None:
        file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with pa.ipc.new_file(file, self._keys[0].schema) as spill:
            spill.write(pa.concat_tables(self._keys))
        self._spilled.append(file)
        self._keys, self._key_bytes = [], 0

    def finish(self) -> None:
        layout = self._writer.layout
        for file in self._spilled:
            self._rewrite(_Changes(layout, [pa.ipc.open_file(file).read_all()], []))
        if self._keys:
            self._rewrite(_Changes(layout, self._keys, self._rows))

    def _rewrite(self, changes: _Changes) -> None:
        writer = self._writer
        placed: defaultdict[Partition, list[pa.Array]] = defaultdict(list)

        def replace(old: DataFile, result: _Rewritten | None) -> None:
            if result is not None:
                del self._old[old]
                self._old.update((file, FileScanTask(file)) for file in result.files)
                writer.draft.remove(old)
                writer.draft.add(result.files)
                placed[_partition(old)] += result.placed

        for file, task in list(self._old.items()):
            if changes.may_touch(file):
                writer.submit(partial(replace, file), changes.rewrite, task)
        writer.wait()
        for partition, rows in changes.rows.items():
            left = without(rows, pa.chunked_array(placed[partition], pa.int64()))
            writer.submit(writer.draft.add, writer.layout.write, partition, left)
