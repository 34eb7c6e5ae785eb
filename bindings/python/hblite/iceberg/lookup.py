"""Which rows of which files have given keys.

A file's bounds rule it out where they can. But the files of a partitioned table each span most
keys, so the rest are joined with the keys many at a time: one by one would cost keys times files.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.conversions import from_bytes
from pyiceberg.manifest import DataFile
from pyiceberg.table import FileScanTask
from pyiceberg.types import PrimitiveType

from hblite.iceberg import schemas
from hblite.iceberg.writer import Layout

# No column of a file has a space in its name.
ROW, _FILE = "hblite row", "hblite file"
_LEAST_JOIN_ROWS = 1 << 17


def _comparable(keys: pa.Table) -> pa.Table:
    # Arrow's quick join takes no large strings.
    small = {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}
    columns = [
        schemas.as_stored(each.cast(small.get(each.type, each.type))) for each in keys.columns
    ]
    return pa.table(columns, names=keys.column_names)


def keys_of(layout: Layout, tables: Sequence[pa.Table]) -> pa.Table:
    """In the form that `find` takes."""
    return _comparable(layout.convert(tables, only_keys=True))


def _may_hold(layout: Layout, file: DataFile, keys: pa.Table, ranges: list[dict[str, Any]]) -> bool:
    for field, name, span in zip(layout.key_fields, layout.key_names, ranges, strict=True):
        kind, low, high = cast(PrimitiveType, field.field_type), span["min"], span["max"]
        if (bound := (file.lower_bounds or {}).get(field.field_id)) is not None:
            low = max(low, from_bytes(kind, bound))
        if (bound := (file.upper_bounds or {}).get(field.field_id)) is not None:
            high = min(high, from_bytes(kind, bound))
        if low > high:
            return False
        if len(keys) <= max(file.record_count, 1000):  # Otherwise reading the file costs less.
            keys = keys.filter(
                pc.and_(pc.greater_equal(keys[name], low), pc.less_equal(keys[name], high))
            )
    return len(keys) > 0


def _in_groups(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    held, count = [], 0
    for table in tables:
        held.append(table)
        count += len(table)
        if count >= rows:
            yield pa.concat_tables(held)
            held, count = [], 0
    if held:
        yield pa.concat_tables(held)


def find(
    layout: Layout, files: Sequence[FileScanTask], keys: pa.Table, check: Callable[[], None]
) -> dict[int, pa.Table]:
    """By a file's index: the number of each row found, as ROW, with the other columns of `keys`."""
    names = layout.key_names
    ranges = [pc.min_max(keys[name]).as_py() for name in names]

    def stored_keys() -> Iterator[pa.Table]:
        for index, task in enumerate(files):
            first = 0
            if _may_hold(layout, task.file, keys, ranges):
                for piece in map(_comparable, layout.read(task, only_keys=True)):
                    check()
                    numbered = piece.append_column(ROW, pa.arange(first, first + len(piece)))
                    yield numbered.append_column(_FILE, pa.repeat(index, len(piece)))
                    first += len(piece)

    joined = [
        group.join(keys, names, join_type="inner", use_threads=False).drop_columns(names)
        for group in _in_groups(stored_keys(), max(len(keys), _LEAST_JOIN_ROWS))
    ]
    if not joined:
        return {}
    hits, found, first = pa.concat_tables(joined).sort_by(_FILE), {}, 0
    for run in pc.value_counts(hits[_FILE]).to_pylist():
        found[run["values"]] = hits.slice(first, run["counts"])
        first += run["counts"]
    return found
